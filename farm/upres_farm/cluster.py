"""What the dispatcher needs of a cluster, and what a task knows of the worker that runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Worker:
    address: str  # unique in the cluster
    name: str
    host: str
    streams: int  # the tasks that it runs at once


@dataclass(frozen=True)
class Node:
    """A worker, as a task sees it."""

    name: str
    gpu: str | None  # a value for CUDA_VISIBLE_DEVICES; None keeps the worker's own
    # Takes the frames encoded so far. A task calls it often, and stops if it raises.
    report: Callable[[int], None]


class Cluster(Protocol):
    def workers(self) -> list[Worker]:
        """Those that take work now."""

    def run(self, worker: Worker, task: Callable[[Node], Result], report: Callable[[int], None]) -> Result:
        """Wait for the task. Raises what it raises, or WorkerLostError."""

    def close(self) -> None:
        """Make every call of run() return soon."""
