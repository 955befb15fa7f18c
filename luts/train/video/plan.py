"""Which runs make the srcnn models, in which order, and with what share of the time."""

import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from upres.model import files
from upres.model.files import Network

from ..footage.clips import SCALES, Footage
from ..loop import Descent, Length, say
from .gauge import Gauge, WindowSampler
from .network import SHAPES, CellNetwork
from .patches import PatchSampler
from .score import describe_gains, describe_readings

GAUGE = "gauge"  # it has no file of its own: each model that is trained after it holds it
_BORROWED_RATE = 0.6  # scales the rate of a model that starts from another
_MIN_SECONDS = 0.01  # a run that is out of time still takes one group of steps


@dataclass(frozen=True)
class Job:
    preset: str
    scale: float
    share: float = 1.0  # of its stage's time

    @property
    def name(self) -> str:
        return f"srcnn-video-{self.preset}-x{self.scale:g}"

    @property
    def starts(self) -> list[str]:
        """The models that it can start from, the best first."""
        starts = [self, Job(self.preset, 2)]
        if self.preset == "slow":  # restoring has more in common with a shallower network than with x2
            starts.insert(1 if self.scale == 1 else 2, Job("medium", self.scale))
            starts.append(Job("medium", 2))
        return [job.name for job in starts]


# The jobs of a stage share the GPU, since each alone is too small to fill it.
STAGES = (
    (Job("medium", 2), Job("fast", 2)),
    (Job("slow", 2), Job("fast", 1.5, 0.6), Job("medium", 1, 0.45)),
    (Job("medium", 1.5), *(Job("medium", s, 0.8) for s in (3, 4)), *(Job("fast", s, 0.7) for s in (1, 3, 4))),
    tuple(Job("slow", scale) for scale in (1, 1.5, 3, 4)),
)
NAMES = tuple(job.name for jobs in STAGES for job in jobs)


@dataclass(frozen=True)
class Settings:
    output: Path
    init: Path | None
    length: Length  # seconds are for all the runs together, steps for each
    seed: int
    rate_factor: float  # of the models that continue their own file
    shares: list[float]  # of the time: the gauge's, then each stage's
    compiles: bool  # the activation, whose separate kernels take longer than the convolutions


@contextmanager
def _isolated(name: str) -> Iterator[None]:
    """A failure is reported, and loses no other model."""
    try:
        yield
    except Exception:
        say(name, f"failed: {traceback.format_exc()}")


class Plan:
    """Trains the named models, and saves each as it ends."""

    def __init__(self, names: list[str], footage: Footage, settings: Settings) -> None:
        self.footage = footage
        self.settings = settings
        self.pending = set(names) - {GAUGE}
        self.models: dict[str, Network] = {}  # the newest of each
        self.gauge = self._seeded_gauge()
        if settings.init:
            paths = {name: settings.init / f"{name}.safetensors.gz" for name in NAMES}
            self.models = {name: files.load(path) for name, path in paths.items() if path.exists()}
        if self.models:
            best = max(self.models.values(), key=lambda model: int(model.metadata["gauge_steps"]))
            self.gauge.assign(best.tensors)
            self.gauge.steps = int(best.metadata["gauge_steps"])
        self.gauge.to(footage.device)
        self.trains_gauge = GAUGE in names or not self.models
        self.readings: dict[float, Tensor] = {}  # by scale

    def train(self) -> list[str]:
        """Returns the names of the models that could not be made."""
        deadline = time.monotonic() + self.settings.length.seconds
        gauge_weight, *weights = self.settings.shares
        chosen = ([job for job in jobs if job.name in self.pending] for jobs in STAGES)
        stages = [(weight, jobs) for weight, jobs in zip(weights, chosen, strict=True) if jobs]
        weights = [weight for weight, _ in stages]
        if self.trains_gauge:
            self._train_gauge(gauge_weight / (gauge_weight + sum(weights)), deadline)
        for index, (weight, jobs) in enumerate(stages):
            self._train_stage(jobs, weight / sum(weights[index:]), deadline)
        return sorted(self.pending)

    def _seeded_gauge(self) -> Gauge:
        torch.default_generator.manual_seed(self.settings.seed)
        return Gauge()

    def _length(self, share: float, deadline: float) -> Length:
        return Length(max((deadline - time.monotonic()) * share, _MIN_SECONDS), self.settings.length.steps)

    def _train_gauge(self, share: float, deadline: float) -> None:
        gauge = self.gauge
        gauge.rate *= self.settings.rate_factor if gauge.steps else 1
        sampler = WindowSampler(list(map(self.footage.training, SCALES)), self.settings.seed + gauge.steps)
        run = Descent(GAUGE, gauge, sampler.draw, gauge.objective)
        gauge.steps += run.run(self._length(share, deadline))
        with _isolated(GAUGE):
            for line in describe_readings(gauge, self.footage.held_out(2)):
                say(GAUGE, line)

    def _train_stage(self, jobs: list[Job], share: float, deadline: float) -> None:
        """Takes `share` of the time that is left once its runs are set up."""
        start = time.monotonic()
        for job in (job for job in jobs if job.name in self.models):
            self._score(job, "before")
        runs: dict[Job, Descent] = {}
        # Timing cuDNN's kernels pays only for training's one shape, and would not repeat.
        torch.backends.cudnn.benchmark = self.settings.length.steps is None
        for job in jobs:
            with _isolated(job.name):
                runs[job] = self._prepare(job)
        say("stage", f"set up in {time.monotonic() - start:.1f} s")
        with ThreadPoolExecutor(len(jobs)) as threads:
            for job, run in runs.items():
                threads.submit(self._finish, job, run, self._length(share * job.share, deadline))
        torch.backends.cudnn.benchmark = False
        for job in (job for job in jobs if job.name not in self.pending):
            self._score(job, "now")

    def _score(self, job: Job, when: str) -> None:
        with _isolated(job.name):
            gains = describe_gains(self.models[job.name], self.gauge, self.footage.held_out(job.scale))
            say(job.name, f"{when}, {gains}")

    def _prepare(self, job: Job) -> Descent:
        own = self.models.get(job.name)
        history = int(own.metadata["steps"]) if own else 0  # so that it does not draw the same patches again
        seed = (self.settings.seed + history) * len(NAMES) + NAMES.index(job.name)
        torch.default_generator.manual_seed(seed)
        working_type = torch.float16 if self.footage.device.type == "cuda" else torch.float32
        network = CellNetwork(job.scale, *SHAPES[job.preset], working_type)
        network.steps = history
        if self.settings.compiles:
            network.activate = torch.compile(network.activate, dynamic=False)
        if start := next((name for name in job.starts if name in self.models), None):
            say(job.name, f"starts from {start}")
            network.start_from(self.models[start])
            network.rate *= self.settings.rate_factor if own else _BORROWED_RATE
        pairs = self.footage.training(job.scale)
        if job.scale not in self.readings:
            self.readings[job.scale] = self.gauge.read_footage(pairs.low.luma)
        return Descent(
            job.name, network, PatchSampler(pairs, self.readings[job.scale], seed).draw, network.objective
        )

    def _finish(self, job: Job, run: Descent, length: Length) -> None:
        with _isolated(job.name):
            run.learner.steps += run.run(length)
            model = run.learner.export(self.gauge)
            model.metadata["seed"] = str(self.settings.seed)
            path = self.settings.output / f"{job.name}.safetensors.gz"
            files.save(model, path)
            self.models[job.name] = files.load(path)
            self.pending.discard(job.name)
