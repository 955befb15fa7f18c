"""Which runs make the models of mfsr and of the denoiser, in which order, and from what they start."""

import time
from dataclasses import dataclass
from pathlib import Path

from upres.model import files
from upres.model.files import Network

from ..loop import Descent, say
from ..modelfile import model_path
from ..video import plan as srcnn
from ..video import score as srcnn_score
from ..video.gauge import Gauge
from ..video.stages import BORROWED_RATE, Settings, Stages, isolated
from .measures import DENOISER, MFSR
from .network import Denoiser, MfsrNetwork
from .patches import DenoiserSampler, MfsrSampler
from .score import Options, describe_gains, describe_response
from .survey import Survey

SHIPPED = Path(__file__).parents[2]
RESPONSE_SOURCES = ("white10", "grain-mpeg2")  # on which the denoiser is also told other sigmas


@dataclass(frozen=True)
class Job:
    kind: str
    scale: float
    share: float = 1.0  # of its stage's time
    patience: float = 0.04  # for all its footage to be measured, as a share of the time that is left

    @property
    def name(self) -> str:
        return f"{self.kind}-video-x{self.scale:g}"

    @property
    def srcnn_name(self) -> str:
        """Of the model that mfsr is compared with, and starts from if it has no other."""
        return srcnn.Job("medium", self.scale).name


STAGES = (
    (Job(MFSR, 2, patience=0.12), Job(DENOISER, 1, 0.8, patience=0.12)),
    (Job(MFSR, 1.5), Job(MFSR, 1, 0.6), Job(MFSR, 3, 0.7), Job(MFSR, 4, 0.9)),
)
NAMES = tuple(job.name for jobs in STAGES for job in jobs)


def order_survey(survey: Survey, names: list[str]) -> None:
    """Of the footage of the named models, in the order in which they need it."""
    for job in (job for jobs in STAGES for job in jobs if job.name in names):
        survey.order(job.kind, job.scale)


class Plan(Stages[Job]):
    """Trains the named models, and saves each as it ends."""

    def __init__(self, names: list[str], survey: Survey, settings: Settings) -> None:
        """`names` may also hold srcnn models that have just been trained, which mfsr then starts from."""
        super().__init__(names, NAMES, settings, survey.footage.device)
        self.survey = survey
        self.fresh = set(names) - self.pending
        self.gauges: dict[str, Gauge] = {}

    def train(self) -> list[str]:
        """Returns the names of the models that could not be made."""
        return self.train_stages(self.chosen(STAGES, self.settings.shares))

    def _srcnn(self, job: Job) -> tuple[Network, Path]:
        folders = [self.settings.output if job.srcnn_name in self.fresh else None, self.settings.init]
        paths = (model_path(folder, job.srcnn_name) for folder in folders if folder)
        path = next((path for path in paths if path.exists()), model_path(SHIPPED, job.srcnn_name))
        return files.load(path), path

    def prepare(self, job: Job) -> Descent:
        own = self.models.get(job.name)
        seed = self.reseed(job.name)
        now = time.monotonic()
        limit = None if self.settings.length.steps else now + job.patience * (self.deadline - now)
        footage = self.survey.training(job.kind, job.scale, limit)
        network = (
            MfsrNetwork(job.scale, self.working_type) if job.kind == MFSR else Denoiser(self.working_type)
        )
        self.set_up(job.name, network)
        if own:
            say(job.name, f"starts from {job.name}")
            network.start_from(own)
            network.rate *= self.settings.rate_factor
        if isinstance(network, Denoiser):
            draw = DenoiserSampler(footage, seed, self.working_type).draw
        else:
            self.gauges[job.name] = Gauge.of(own or self._borrow(job, network)).to(self.device)
            readings = self.gauges[job.name].read_footage(footage.pairs.low.luma)
            draw = MfsrSampler(footage, readings, seed, self.working_type).draw
        return Descent(job.name, network, draw, network.objective)

    def _borrow(self, job: Job, network: MfsrNetwork) -> Network:
        """Starts the network from mfsr's x2 or else from srcnn, and returns that model."""
        usual = Job(MFSR, 2).name
        model, source = (self.models[usual], usual) if usual in self.models else self._srcnn(job)
        network.start_from(model)
        network.rate *= BORROWED_RATE
        say(job.name, f"starts from {source}")
        return model

    def export(self, job: Job, run: Descent) -> Network:
        model: Network = (
            run.learner.export(self.gauges[job.name]) if job.kind == MFSR else run.learner.export()
        )
        return model

    def score(self, job: Job, when: str) -> None:
        model, sources = self.models[job.name], self.survey.held_out(job.kind, job.scale)
        gauge = Gauge.of(model).to(self.device) if job.kind == MFSR else None
        say(job.name, f"{when}, {describe_gains(model, gauge, sources, Options())}")
        if when == "before":
            return
        if job.kind == DENOISER:
            for source in RESPONSE_SOURCES:
                say(job.name, f"of {source}, {describe_response(model, sources[source])}")
            return
        with isolated(job.name):
            start, _ = self._srcnn(job)
            pairs = {source: each.pairs for source, each in sources.items()}
            say(
                job.name,
                f"srcnn, {srcnn_score.describe_gains(start, Gauge.of(start).to(self.device), pairs)}",
            )
        if job.scale == 2:
            say(job.name, f"lookahead=0, {describe_gains(model, gauge, sources, Options(future=0))}")
