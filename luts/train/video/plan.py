"""Which runs make the srcnn models, in which order, and with what share of the time."""

from dataclasses import dataclass

import torch
from torch import Tensor

from upres.model.files import Network

from ..footage.clips import SCALES, Footage
from ..loop import Descent, say
from .gauge import Gauge, WindowSampler
from .network import SHAPES, CellNetwork
from .patches import PatchSampler
from .score import describe_gains, describe_readings
from .stages import BORROWED_RATE, Settings, Stages, isolated

GAUGE = "gauge"  # it has no file of its own: each model that is trained after it holds it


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


STAGES = (
    (Job("medium", 2), Job("fast", 2)),
    (Job("slow", 2), Job("fast", 1.5, 0.6), Job("medium", 1, 0.45)),
    (Job("medium", 1.5), *(Job("medium", s, 0.8) for s in (3, 4)), *(Job("fast", s, 0.7) for s in (1, 3, 4))),
    tuple(Job("slow", scale) for scale in (1, 1.5, 3, 4)),
)
NAMES = tuple(job.name for jobs in STAGES for job in jobs)


class Plan(Stages[Job]):
    """Trains the named models, and saves each as it ends."""

    def __init__(self, names: list[str], footage: Footage, settings: Settings) -> None:
        super().__init__(names, NAMES, settings, footage.device)
        self.footage = footage
        torch.default_generator.manual_seed(settings.seed)
        best = max(self.models.values(), key=lambda model: int(model.metadata["gauge_steps"]), default=None)
        self.gauge = (Gauge.of(best) if best else Gauge()).to(footage.device)
        self.trains_gauge = GAUGE in names or not self.models
        self.readings: dict[float, Tensor] = {}  # by scale

    def train(self) -> list[str]:
        """Returns the names of the models that could not be made."""
        gauge_weight, *weights = self.settings.shares
        stages = self.chosen(STAGES, weights)
        if self.trains_gauge:
            self._train_gauge(gauge_weight / (gauge_weight + sum(weight for weight, _ in stages)))
        return self.train_stages(stages)

    def _train_gauge(self, share: float) -> None:
        gauge = self.gauge
        gauge.rate *= self.settings.rate_factor if gauge.steps else 1
        sampler = WindowSampler(list(map(self.footage.training, SCALES)), self.settings.seed + gauge.steps)
        run = Descent(GAUGE, gauge, sampler.draw, gauge.objective)
        gauge.steps += run.run(self.length(share))
        with isolated(GAUGE):
            for line in describe_readings(gauge, self.footage.held_out(2)):
                say(GAUGE, line)

    def prepare(self, job: Job) -> Descent:
        seed = self.reseed(job.name)
        network = CellNetwork(job.scale, *SHAPES[job.preset], self.working_type)
        self.set_up(job.name, network)
        if start := next((name for name in job.starts if name in self.models), None):
            say(job.name, f"starts from {start}")
            network.start_from(self.models[start])
            network.rate *= self.settings.rate_factor if start == job.name else BORROWED_RATE
        pairs = self.footage.training(job.scale)
        if job.scale not in self.readings:
            self.readings[job.scale] = self.gauge.read_footage(pairs.low.luma)
        return Descent(
            job.name, network, PatchSampler(pairs, self.readings[job.scale], seed).draw, network.objective
        )

    def export(self, job: Job, run: Descent) -> Network:
        model: Network = run.learner.export(self.gauge)
        return model

    def score(self, job: Job, when: str) -> None:
        gains = describe_gains(self.models[job.name], self.gauge, self.footage.held_out(job.scale))
        say(job.name, f"{when}, {gains}")
