"""Telling a program that hangs, as on a GPU that has stopped answering, from one that is slow."""

import time
from dataclasses import dataclass

import psutil

STALL_SECONDS = 300.0
IDLE_LOAD = 0.01  # of one core; a program that only waits still wakes for its timers


@dataclass(frozen=True)
class _Work:
    """What a process and its children have done so far."""

    processes: frozenset[int]
    cpu_seconds: float
    bytes_moved: int


def _work_of(pid: int) -> _Work | None:
    """None if it cannot be read, as when a child ends on the way or belongs to another user."""
    try:
        parent = psutil.Process(pid)
        family = [parent, *parent.children(recursive=True)]  # ffmpeg may be behind a script
        times = [each.cpu_times() for each in family]
        counters = [each.io_counters() for each in family]
    except (psutil.Error, AttributeError):  # a kernel may be built without the counters
        return None
    return _Work(
        frozenset(each.pid for each in family),
        sum(each.user + each.system for each in times),
        sum(each.read_chars + each.write_chars for each in counters),
    )


class StallWatch:
    """A slow encoder computes, and slow storage moves bytes. A program that does neither has stalled."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._looked = time.monotonic()
        self._last: tuple[int, _Work] | None = None

    def has_stalled(self, printed: int) -> bool:
        """`printed` counts its output, which also shows work that is done elsewhere, as in a container."""
        if time.monotonic() < self._looked + STALL_SECONDS:
            return False
        last, work = self._last, _work_of(self._pid)
        self._looked, self._last = time.monotonic(), (printed, work) if work else None
        if not last or not work:
            return False
        printed_before, before = last
        return (
            printed == printed_before
            and work.processes == before.processes
            and work.bytes_moved == before.bytes_moved
            and work.cpu_seconds - before.cpu_seconds < IDLE_LOAD * STALL_SECONDS
        )
