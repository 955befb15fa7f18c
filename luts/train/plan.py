"""Which runs make the shipped models, in which order, and with what share of the time."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from . import modelfile
from .learner import Learner
from .loop import Length, Run, say
from .lutsr import RotationNetwork, TableEntries, TableNetwork
from .modelfile import SCALES, Model, model_path
from .patches import Sampler, TrainingData
from .srcnn import ShuffleNetwork, Srcnn915

NAMES = tuple(
    f"{kind}-{preset}-x{scale}"
    for kind in ("lutsr", "srcnn")
    for preset in ("fast", "paper", "medium")
    for scale in SCALES
)
_MIN_SECONDS = 0.01  # a run that is out of time still takes one group of steps


@dataclass(frozen=True)
class Job:
    """One run. It gives the model `name`, or with `draft` the start of that model's next run."""

    name: str
    share: float = 1.0  # of its stage's time
    draft: bool = False


@dataclass(frozen=True)
class Stage:
    """Jobs that share the GPU: each alone is too small to fill it."""

    weight: float
    jobs: tuple[Job, ...]


def _networks(scale: int, tables_share: float) -> tuple[Job, ...]:
    return (
        Job(f"srcnn-medium-x{scale}"),
        Job(f"srcnn-fast-x{scale}", 0.9 if scale == 2 else 0.6),
        Job(f"srcnn-paper-x{scale}", 0.8),
        Job(f"lutsr-medium-x{scale}", tables_share, draft=True),
        Job(f"lutsr-fast-x{scale}", tables_share * 0.6, draft=True),
    )


_STAGES = (
    Stage(40, _networks(2, 0.25)),
    Stage(32, _networks(4, 0.4)),
    Stage(13, _networks(3, 0.5)),
    Stage(12, tuple(Job(f"lutsr-{p}-x{s}") for p in ("fast", "medium") for s in SCALES)),
    Stage(3, tuple(Job(f"lutsr-paper-x{scale}") for scale in SCALES)),
)


@dataclass(frozen=True)
class Settings:
    output: Path
    init: Path | None
    length: Length  # seconds are for all the runs together, steps for each
    seed: int
    compressed_share: float
    rate_factor: float
    working_type: torch.dtype


class Plan:
    """Trains the named models and saves each as it ends. One that fails loses no other."""

    def __init__(self, names: list[str], data: TrainingData, settings: Settings) -> None:
        self.data = data
        self.settings = settings
        self.models: dict[str, Model] = {}  # the newest of each, from which later runs start
        if settings.init:
            paths = {name: model_path(settings.init, name) for name in NAMES}
            self.models = {name: modelfile.load(p) for name, p in paths.items() if p.exists()}
            if not self.models:
                raise ValueError(f"{settings.init} holds no models; name their folder with --init")
        self.pending = set(names)
        # lutsr's paper preset is the table of fast with ROT-Net, so the two are made together.
        for scale in SCALES:
            pair = {f"lutsr-fast-x{scale}", f"lutsr-paper-x{scale}"}
            if pair & self.pending:
                self.pending |= pair

    def train(self) -> list[str]:
        """Returns the names of the models that could not be made."""
        deadline = time.monotonic() + self.settings.length.seconds
        stages = [Stage(s.weight, tuple(filter(self._needs, s.jobs))) for s in _STAGES]
        stages = [stage for stage in stages if stage.jobs]
        jobs = tuple(job for stage in stages for job in stage.jobs)
        if all(job.name.startswith("srcnn") and job.name in self.models for job in jobs):
            # Each continues its own file, so none waits for another.
            stages = [Stage(1, tuple(Job(job.name) for job in jobs))]
        for index, stage in enumerate(stages):
            share = stage.weight / sum(later.weight for later in stages[index:])
            self._train_stage(f"stage {index + 1} of {len(stages)}", stage, share, deadline)
        return sorted(self.pending)

    def _train_stage(self, title: str, stage: Stage, share: float, deadline: float) -> None:
        """Takes `share` of the time that is left once its runs are set up."""
        start = time.monotonic()
        runs = {job: run for job in stage.jobs if (run := self._prepare(job))}
        say(title, f"set up in {time.monotonic() - start:.1f} s")
        seconds = max((deadline - time.monotonic()) * share, _MIN_SECONDS)
        with ThreadPoolExecutor(len(stage.jobs)) as threads:
            for job, run in runs.items():
                length = Length(seconds * job.share, self.settings.length.steps)
                threads.submit(self._finish, job, run, length)

    def _needs(self, job: Job) -> bool:
        return job.name in self.pending and not (job.draft and job.name in self.models)

    def _learner(self, job: Job) -> Learner:
        kind, preset, factor = job.name.split("-")
        scale = int(factor[1:])
        if kind == "lutsr":
            if preset == "paper":
                return RotationNetwork(self.models[f"lutsr-fast-{factor}"])
            if not job.draft:
                return TableEntries(self.models[job.name])
            # Three tables at x2 hold small entries and leave a small error, so get finer steps.
            shift = 2 if (preset, scale) == ("medium", 2) else 1
            return TableNetwork(scale, 3 if preset == "medium" else 1, shift)
        network: Srcnn915 | ShuffleNetwork
        starts = [job.name]
        if preset == "paper":
            network = Srcnn915(scale)
        else:
            channels, depth = (32, 6) if preset == "medium" else (16, 4)
            network = ShuffleNetwork(scale, channels, depth)
            starts += [f"srcnn-{preset}-x{other}" for other in (4, 2)]  # features suit any scale
        if start := next((name for name in starts if name in self.models), None):
            network.start_from(self.models[start])
        return network

    def _prepare(self, job: Job) -> Run | None:
        # A run that continues a model must not draw the patches that made it.
        history = self.models[job.name].metadata.get("steps", "0") if job.name in self.models else 0
        seed = (self.settings.seed + int(history)) * len(NAMES) + NAMES.index(job.name)
        try:
            torch.default_generator.manual_seed(seed)
            learner = self._learner(job)
            learner.rate *= self.settings.rate_factor
            learner.working_type = self.settings.working_type
            sampler = Sampler(self.data, learner.geometry, self.settings.compressed_share, seed)
            return Run(job.name, learner, sampler)
        except (RuntimeError, ValueError, KeyError):
            say(job.name, f"failed to start: {traceback.format_exc()}")
            return None

    def _finish(self, job: Job, run: Run, length: Length) -> None:
        try:
            model = run.train(length)
            model.metadata["seed"] = str(self.settings.seed)
            self.models[job.name] = model
            modelfile.save(model, model_path(self.settings.output, job.name))
        except Exception:  # a worker thread would drop it in silence
            say(job.name, f"failed: {traceback.format_exc()}")
            return
        if not job.draft:
            self.pending.discard(job.name)
