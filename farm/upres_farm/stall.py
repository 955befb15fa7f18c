"""Telling an ffmpeg that hangs, as on a GPU that has stopped answering, from one that is slow."""

import time
from dataclasses import dataclass
from pathlib import Path

import psutil

STALL_SECONDS = 300.0
IDLE_LOAD = 0.01  # of one core; a program that only waits still wakes for its timers


@dataclass(frozen=True)
class _Work:
    """What a process and its children have done so far."""

    processes: frozenset[int]
    cpu_seconds: float
    bytes_moved: int


def family_of(pid: int) -> list[psutil.Process]:
    """A process and all its descendants, since ffmpeg may be behind a script."""
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def _work_of(pid: int) -> _Work | None:
    """None if ffmpeg's work cannot be seen, as when a script waits in a queue or runs it in a container."""
    try:
        family = family_of(pid)
        if not any("ffmpeg" in Path(each.exe()).name for each in family):
            return None
        times = [each.cpu_times() for each in family]
        counters = [each.io_counters() for each in family]
    except (psutil.Error, AttributeError):  # a child may end on the way, and a kernel may lack the counters
        return None
    return _Work(
        frozenset(each.pid for each in family),
        sum(each.user + each.system for each in times),
        sum(each.read_chars + each.write_chars for each in counters),
    )


class StallWatch:
    """A slow encoder computes, and slow storage moves bytes. An ffmpeg that does neither has stalled."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._looked = time.monotonic()
        self._last: _Work | None = None

    def has_stalled(self) -> bool:
        if time.monotonic() < self._looked + STALL_SECONDS:
            return False
        before, work = self._last, _work_of(self._pid)
        self._looked, self._last = time.monotonic(), work
        if not before or not work:
            return False
        return (
            work.processes == before.processes
            and work.bytes_moved == before.bytes_moved
            and work.cpu_seconds - before.cpu_seconds < IDLE_LOAD * STALL_SECONDS
        )
