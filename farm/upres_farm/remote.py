"""The user's Dask cluster."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Generic

from distributed import Client, Future, KilledWorker, Scheduler, Security, get_worker

from .cluster import Node, Result, Worker
from .errors import FarmError, WorkerLostError
from .files import unique_name

POLL_SECONDS = 0.2


class DaskCluster:
    def __init__(self, address: str, ca_file: str | None, cert: str | None, key: str | None) -> None:
        """Without TLS files, Dask's own configuration decides about security."""
        given = {"tls_ca_file": ca_file, "tls_client_cert": cert, "tls_client_key": key}
        files = {name: path for name, path in given.items() if path}
        # A lost scheduler fails the job with a message; Dask would add a traceback.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            security = Security(require_encryption=True, **files) if files else None
            self._client = Client(address, security=security)
        except (AssertionError, OSError, RuntimeError, TypeError, ValueError) as error:
            raise FarmError(
                f"cannot reach the scheduler at {address}: {error}; check the address and the TLS files"
            ) from error
        self._present: set[str] = set()
        self._is_closed = False
        self._demand: Future[int] | None = None
        self._reports: dict[str, Callable[[int], None]] = {}  # by the key of each running task
        self._topic = f"upres-farm-{unique_name()}"
        self._client.subscribe_topic(self._topic, lambda event: self._pass_on(*event[1]))

    def workers(self) -> list[Worker]:
        try:
            workers: list[Worker] = self._client.run_on_scheduler(_list_workers)
        except Exception as error:  # Dask has no one type for a closed connection
            raise FarmError(f"lost the scheduler ({error}); run the same command again to resume") from error
        self._present = {worker.address for worker in workers}
        if not workers and (self._demand is None or self._demand.done()):
            self._demand = self._client.submit(int, pure=False)  # wakes a cluster that scales by demand
        return workers

    def run(self, worker: Worker, task: Callable[[Node], Result], report: Callable[[int], None]) -> Result:
        key, done = f"upres-{unique_name()}", threading.Event()
        self._reports[key] = report
        future = self._client.submit(_Call(task, self._topic, key), key=key, workers=[worker.address])
        try:
            future.add_done_callback(lambda _: done.set())
            while not done.wait(POLL_SECONDS):
                if self._is_closed or worker.address not in self._present:
                    raise WorkerLostError("the worker left the cluster")
            result: Result = future.result()
            return result
        except (KilledWorker, CancelledError) as error:
            raise WorkerLostError("the scheduler dropped the task") from error
        finally:
            del self._reports[key]
            future.release()

    def close(self) -> None:
        self._is_closed = True
        self._client.close()

    def _pass_on(self, key: str, frames: int) -> None:
        if report := self._reports.get(key):
            report(frames)


@dataclass
class _Call(Generic[Result]):
    """A task with its arguments, which Dask passes on without searching them for futures."""

    task: Callable[[Node], Result]
    topic: str
    key: str
    reported: int = 0

    def __call__(self) -> Result:
        return self.task(Node(str(get_worker().name), None, self._report))

    def _report(self, frames: int) -> None:
        if frames != self.reported:
            self.reported = frames
            get_worker().log_event(self.topic, (self.key, frames))


def _list_workers(dask_scheduler: Scheduler) -> list[Worker]:
    states = dask_scheduler.workers.values()
    return [Worker(state.address, str(state.name), state.host, state.nthreads) for state in states]
