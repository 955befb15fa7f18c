"""Runs networks in stages against the clock. The jobs of a stage share the GPU, which one cannot fill."""

import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import torch

from upres.model import files
from upres.model.files import Network

from ..loop import Descent, Length, say
from ..modelfile import model_path
from .trunk import Trunk

BORROWED_RATE = 0.6  # scales the rate of a model that starts from another
_MIN_SECONDS = 0.01  # a run that is out of time still takes one group of steps


@dataclass(frozen=True)
class Settings:
    output: Path
    init: Path | None
    length: Length  # seconds are for all the runs together, steps for each
    seed: int
    rate_factor: float  # of the models that continue their own file
    shares: list[float]  # of the time: the gauge's if there is one to train, then each stage's
    compiles: bool  # the activation, whose separate kernels take longer than the convolutions


class _Job(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def share(self) -> float:
        """Of its stage's time."""


Job = TypeVar("Job", bound=_Job)


@contextmanager
def isolated(name: str) -> Iterator[None]:
    """A failure is reported, and loses no other model."""
    try:
        yield
    except Exception:
        say(name, f"failed: {traceback.format_exc()}")


class Stages(ABC, Generic[Job]):
    """The clock starts when this is made."""

    def __init__(
        self, names: list[str], known: Sequence[str], settings: Settings, device: torch.device
    ) -> None:
        """`known` are all the models of this plan, and `names` those to train, perhaps among others."""
        self.known = known
        self.settings = settings
        self.device = device
        self.working_type = torch.float16 if device.type == "cuda" else torch.float32
        self.deadline = time.monotonic() + settings.length.seconds
        self.pending = set(names) & set(known)
        self.models: dict[str, Network] = {}  # the newest of each
        if settings.init:
            paths = {name: model_path(settings.init, name) for name in known}
            self.models = {name: files.load(path) for name, path in paths.items() if path.exists()}

    @abstractmethod
    def prepare(self, job: Job) -> Descent:
        """Called while the device is idle."""

    @abstractmethod
    def export(self, job: Job, run: Descent) -> Network:
        """Called on the run's own thread."""

    @abstractmethod
    def score(self, job: Job, when: str) -> None:
        """Reports on the job's newest model; `when` is "before" or "now"."""

    def chosen(self, stages: Sequence[Sequence[Job]], weights: list[float]) -> list[tuple[float, list[Job]]]:
        """The stages that have work, with their weights."""
        pending = ([job for job in jobs if job.name in self.pending] for jobs in stages)
        return [(weight, jobs) for weight, jobs in zip(weights, pending, strict=True) if jobs]

    def train_stages(self, stages: list[tuple[float, list[Job]]]) -> list[str]:
        """Returns the names of the models that could not be made."""
        for index, (weight, jobs) in enumerate(stages):
            self._train_stage(jobs, weight / sum(later for later, _ in stages[index:]))
        return sorted(self.pending)

    def length(self, share: float) -> Length:
        """That share of the time that is left."""
        return Length(
            max((self.deadline - time.monotonic()) * share, _MIN_SECONDS), self.settings.length.steps
        )

    def reseed(self, name: str) -> int:
        """Seeds the initial weights. A model that continues gets another seed, and so other patches."""
        seed = (self.settings.seed + self._history(name)) * len(self.known) + self.known.index(name)
        torch.default_generator.manual_seed(seed)
        return seed

    def set_up(self, name: str, network: Trunk) -> None:
        network.steps = self._history(name)
        if self.settings.compiles:
            network.activate = torch.compile(network.activate, dynamic=False)

    def _history(self, name: str) -> int:
        return int(self.models[name].metadata["steps"]) if name in self.models else 0

    def _train_stage(self, jobs: list[Job], share: float) -> None:
        """Takes `share` of the time that is left once its runs are set up."""
        start = time.monotonic()
        for job in (job for job in jobs if job.name in self.models):
            with isolated(job.name):
                self.score(job, "before")
        runs: dict[Job, Descent] = {}
        # Timing cuDNN's kernels pays only for training's one shape, and would not repeat.
        torch.backends.cudnn.benchmark = self.settings.length.steps is None
        for job in jobs:
            with isolated(job.name):
                runs[job] = self.prepare(job)
        say("stage", f"set up in {time.monotonic() - start:.1f} s")
        with ThreadPoolExecutor(len(jobs)) as threads:
            for job, run in runs.items():
                threads.submit(self._finish, job, run, self.length(share * job.share))
        torch.backends.cudnn.benchmark = False
        for job in (job for job in jobs if job.name not in self.pending):
            with isolated(job.name):
                self.score(job, "now")

    def _finish(self, job: Job, run: Descent, length: Length) -> None:
        with isolated(job.name):
            run.learner.steps += run.run(length)
            model = self.export(job, run)
            model.metadata["seed"] = str(self.settings.seed)
            path = model_path(self.settings.output, job.name)
            files.save(model, path)
            self.models[job.name] = files.load(path)
            self.pending.discard(job.name)
