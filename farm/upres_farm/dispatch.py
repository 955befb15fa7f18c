"""Handing tasks to Dask and waiting for them."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from distributed import Client, Future, KilledWorker

from .errors import FarmError
from .files import unique_name

RETRIES = 2  # after a failure of ffmpeg; Dask itself runs a lost worker's tasks again
POLL_SECONDS = 0.2

Result = TypeVar("Result")


class _Task(Generic[Result]):
    """A call with its arguments, which Dask passes on without searching them for futures."""

    def __init__(self, call: partial[Result]) -> None:
        self._call = call

    def __call__(self) -> Result:
        return self._call()


@dataclass(frozen=True)
class Dispatcher:
    client: Client
    stop: threading.Event
    priority: int  # earlier files go first, so that a folder's outputs appear one after another

    def streams(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def one(self, call: partial[Result], retries: int = RETRIES) -> Result:
        [(_, result)] = self.each([call], retries)
        return result

    def each(self, calls: Sequence[partial[Result]], retries: int = RETRIES) -> Iterator[tuple[int, Result]]:
        """Yields each call's position and result, as they finish. Leaving early drops the rest."""
        finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
        positions = {}
        try:
            for position, call in enumerate(calls):
                key = f"{call.func.__name__}-{unique_name()}"
                future = self.client.submit(_Task(call), key=key, retries=retries, priority=self.priority)
                positions[future] = position
                future.add_done_callback(finished.put)
            for _ in calls:
                future = self._next(finished)
                yield positions[future], future.result()
        except KilledWorker as error:
            raise FarmError("the same task killed several workers; is memory short?") from error
        except CancelledError as error:
            raise FarmError("the scheduler dropped the job; run it again to resume") from error
        finally:
            for future in positions:
                future.release()

    def listen(self, topic: str, handler: Callable[[int, int], None]) -> None:
        self.client.subscribe_topic(topic, lambda event: handler(*event[1]))

    def _next(self, finished: "queue.SimpleQueue[Future[Result]]") -> "Future[Result]":
        while not self.stop.is_set():
            try:
                return finished.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
        raise FarmError("interrupted; run the same command again to resume")
