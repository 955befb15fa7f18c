"""Choosing a worker for each task, and another one when it fails there."""

import math
import threading
import time
from bisect import insort
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic

from .cluster import Cluster, Node, Result, Worker
from .errors import (
    CannotSplitError,
    FarmError,
    InterruptError,
    SessionRefusedError,
    SetupError,
    WorkerLostError,
)

TRIES = 3  # failures on workers that have shown themselves sound, after which the fault is the task's
MOST_TRIES = 10  # on workers of any kind
MOST_LOSSES = 4  # workers that may die under one task
STRIKES = 2  # failures in a row, of tasks that ran well elsewhere, that set a worker aside
SESSION_WAITS_SECONDS = (1, 2, 4, 8)  # for a session that another program holds
REGROW_AFTER = 10  # finished tasks, after which a machine that refused sessions tries one more stream
REFRESH_SECONDS = 0.5


@dataclass(eq=False)
class Task(Generic[Result]):
    name: str  # for messages, such as "chunk 3"
    call: Callable[[Node], Result]
    priority: tuple[int, ...]  # the lowest goes first
    say: Callable[[str], None]
    report: Callable[[int], None] = lambda frames: None
    repeats: bool = True  # whether it is worth a second try on the same worker

    future: Future[Result] = field(default_factory=Future)
    failures: list[tuple["_Record", Exception]] = field(default_factory=list)
    losses: int = 0
    waits: int = 0
    not_before: float = 0  # on time.monotonic()
    crowd: int = 0  # the most tasks that ran on its machine during this try, itself included


@dataclass(eq=False)
class _Record:
    """How a worker has done."""

    worker: Worker
    running: int = 0
    has_succeeded: bool = False
    # The tasks that failed here since its last success, but for those that turned out to fail anywhere.
    failed: set[Task[Any]] = field(default_factory=set)
    is_set_aside: bool = False


@dataclass
class _Machine:
    """GeForce cards share one limit on NVENC sessions for the whole machine, which only a refusal shows."""

    running: set[Task[Any]] = field(default_factory=set)
    limit: float = math.inf
    successes: int = 0  # since the limit last changed


class Dispatcher:
    """Each running task has a thread here. One lock guards all state."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lock = threading.RLock()
        self._records: dict[str, _Record] = {}  # of the workers that are there, by address
        self._machines: defaultdict[str, _Machine] = defaultdict(_Machine)
        self._queue: list[tuple[tuple[int, ...], int, Task[Any]]] = []
        self._arrivals = count()
        self._threads: list[threading.Thread] = []
        self._ended = threading.Event()
        self.error: FarmError | None = None  # what ended the run
        self.set_aside: list[str] = []  # the names of workers
        self._refresh()
        threading.Thread(target=self._watch, daemon=True).start()

    def streams(self) -> int:
        with self._lock:
            return sum(record.worker.streams for record in self._usable())

    def submit(self, task: Task[Result]) -> Future[Result]:
        with self._lock:
            if self.error:
                raise self.error
            self._enqueue(task)
            self._deal()
        return task.future

    def cancel(self, future: Future[Any]) -> None:
        """Drop the task if it waits, and ignore its outcome if it runs."""
        with self._lock:
            if future.cancel():
                self._queue = [entry for entry in self._queue if entry[-1].future is not future]
                for record in self._records.values():
                    record.failed = {task for task in record.failed if task.future is not future}

    def abort(self, error: FarmError) -> None:
        """Every task, now and later, ends with this error."""
        with self._lock:
            self.error = self.error or error
            self._ended.set()
            running = [task for machine in self._machines.values() for task in machine.running]
            for task in [*running, *(task for *_, task in self._queue)]:
                if not task.future.done():
                    task.future.set_exception(self.error)
            self._queue.clear()

    def close(self) -> None:
        self.abort(InterruptError("the run is over"))
        self._cluster.close()
        for thread in self._threads:
            thread.join()

    def _watch(self) -> None:
        while not self._ended.wait(REFRESH_SECONDS):
            try:
                self._refresh()
            except FarmError as error:
                self.abort(error)

    def _refresh(self) -> None:
        workers = self._cluster.workers()
        with self._lock:
            self._records = {each.address: self._records.get(each.address, _Record(each)) for each in workers}
            self._deal()

    def _usable(self) -> list[_Record]:
        everyone = list(self._records.values())
        return [record for record in everyone if not record.is_set_aside] or everyone

    def _enqueue(self, task: Task[Any]) -> None:
        insort(self._queue, (task.priority, next(self._arrivals), task))

    def _deal(self) -> None:
        for entry in list(self._queue):
            if not any(map(self._has_room, self._usable())):
                break
            task = entry[-1]
            free = list(filter(self._has_room, self._candidates(task)))
            if free and task.not_before <= time.monotonic():
                self._queue.remove(entry)
                self._start(task, min(free, key=lambda record: record.running / record.worker.streams))

    def _has_room(self, record: _Record) -> bool:
        machine = self._machines[record.worker.host]
        return record.running < record.worker.streams and len(machine.running) < machine.limit

    def _candidates(self, task: Task[Any]) -> list[_Record]:
        usable = self._usable()
        if not task.failures:
            # A broken worker fails at once, so it would be handed the whole queue before a verdict is in.
            return [record for record in usable if len(record.failed) < STRIKES] or usable
        untried = self._untried(task)
        hosts = {record.worker.host for record, _ in task.failures}
        return [record for record in untried if record.worker.host not in hosts] or untried or usable

    def _untried(self, task: Task[Any]) -> list[_Record]:
        tried = {record for record, _ in task.failures}
        return [record for record in self._usable() if record not in tried]

    def _start(self, task: Task[Any], record: _Record) -> None:
        machine = self._machines[record.worker.host]
        record.running += 1
        machine.running.add(task)
        task.crowd = 0
        for each in machine.running:
            each.crowd = max(each.crowd, len(machine.running))
        thread = threading.Thread(target=self._run, args=(task, record))
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def _run(self, task: Task[Any], record: _Record) -> None:
        result, error = None, None
        try:
            result = self._cluster.run(record.worker, task.call, task.report)
        except Exception as raised:  # a worker can raise anything
            error = raised
        with self._lock:
            record.running -= 1
            self._machines[record.worker.host].running.remove(task)
            if task.future.done():
                self._acquit(task)
            elif error is None:
                self._note_success(task, record)
                task.future.set_result(result)
            elif self._may_try_again(task, record, error):
                self._enqueue(task)
            else:
                self._acquit(task)
                task.future.set_exception(_cause(task, error))
            self._deal()

    def _note_success(self, task: Task[Any], record: _Record) -> None:
        record.has_succeeded = True
        record.failed.clear()
        machine = self._machines[record.worker.host]
        machine.successes += 1
        if machine.successes % REGROW_AFTER == 0:
            machine.limit += 1
        for culprit, error in dict(task.failures).items():
            name = culprit.worker.name
            task.say(f"{task.name} failed on {name}, and then ran on {record.worker.name}: {error}")
            strikes = sum(each is task or each.future.done() for each in culprit.failed)
            if strikes >= STRIKES and not culprit.is_set_aside:
                culprit.is_set_aside = True
                self.set_aside.append(name)
                task.say(f"the worker {name} on {culprit.worker.host} keeps failing, and is set aside")

    def _acquit(self, task: Task[Any]) -> None:
        for record, _ in task.failures:
            record.failed.discard(task)

    def _may_try_again(self, task: Task[Any], record: _Record, error: Exception) -> bool:
        if isinstance(error, CannotSplitError):
            return False
        if isinstance(error, WorkerLostError):
            task.losses += 1
            task.say(f"lost the worker {record.worker.name} while it ran {task.name}")
            return task.losses < MOST_LOSSES
        if isinstance(error, SessionRefusedError) and self._make_room(task, record.worker.host):
            return True
        task.failures.append((record, error))
        record.failed.add(task)
        if not self._untried(task):
            return task.repeats and len(task.failures) < TRIES
        sound = sum(each.has_succeeded for each, _ in task.failures)
        return sound < TRIES and len(task.failures) < MOST_TRIES

    def _make_room(self, task: Task[Any], host: str) -> bool:
        """Run fewer streams on the machine or, if this one was alone there, wait a while."""
        machine = self._machines[host]
        if task.crowd > 1:
            if machine.limit == math.inf:
                task.say(f"NVENC refused a session on {host}, so fewer streams run there")
            machine.limit, machine.successes = max(1, min(machine.limit, task.crowd) - 1), 0
            return True
        if task.waits == len(SESSION_WAITS_SECONDS):
            return False
        task.not_before = time.monotonic() + SESSION_WAITS_SECONDS[task.waits]
        task.waits += 1
        return True


def _cause(task: Task[Any], last: Exception) -> Exception:
    """A broken worker's error may have nothing to do with the task."""
    if not task.failures or last is not task.failures[-1][1]:
        return last
    ranked = sorted(
        task.failures, key=lambda each: (not isinstance(each[1], SetupError), each[0].has_succeeded)
    )
    return ranked[-1][1]
