"""Trains lutsr's tables for video: a network drafts the entries, which are then tuned and rounded."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from . import modelfile
from .footage.clips import Footage
from .lookup import CELL_SCALE
from .loop import Length, Run, say
from .lutsr import TableEntries, TableNetwork
from .lutsr_frames import ERROR_FLOOR, Patches, PatchSampler
from .modelfile import Model, model_path

_DRAFT_SHARE = 0.65  # of the time
_CLEAN_SHARE = 0.2  # of the patches; more gains on pristine sources and loses on encoded ones
_COARSE_SPREADS = (4, 8)
_SCORED_PERIOD = 5  # one held-out frame in so many


@dataclass(frozen=True)
class _Shape:
    scale: float
    tables: int
    shift: int  # an entry is 2^-shift code values


_SHAPES = {
    "lutsr-video-fast-x1.5": _Shape(CELL_SCALE, 4, 1),
    "lutsr-video-fast-x2": _Shape(2, 1, 1),
    "lutsr-video-fast-x3": _Shape(3, 1, 1),
    "lutsr-video-fast-x4": _Shape(4, 1, 1),
    "lutsr-video-medium-x1.5": _Shape(CELL_SCALE, 6, 1),
    "lutsr-video-medium-x2": _Shape(2, 3, 2),
    "lutsr-video-medium-x3": _Shape(3, 3, 1),
    "lutsr-video-medium-x4": _Shape(4, 3, 1),
}
NAMES = tuple(_SHAPES)


def _log_loss(errors: Tensor) -> Tensor:
    """The factor gives a typical patch the gradient that TableEntries' prior is set against."""
    return 2 * (errors + ERROR_FLOOR).log()


class _Trainer:
    """All the models of a stage share the GPU, since each alone is too small to fill it."""

    def __init__(self, names: list[str], footage: Footage, output: Path, seed: int) -> None:
        self.device = footage.device
        self.output = output
        self.seed = seed
        self.models: dict[str, Model] = {}
        self.patches: dict[float, Patches] = {}
        self.held_out: dict[float, dict[str, Patches]] = {}
        for scale in sorted({_SHAPES[name].scale for name in names}):
            self.patches[scale] = Patches(footage.training(scale))
            sources = footage.held_out(scale).items()
            self.held_out[scale] = {source: Patches(pairs, _SCORED_PERIOD) for source, pairs in sources}

    def stage(self, names: list[str], deadline: float, steps: int | None) -> list[str]:
        """Drafts each model that does not exist and tunes each that does. Returns those that were saved."""
        runs = {name: run for name in names if (run := self._prepare(name))}
        length = Length(max(deadline - time.monotonic(), 0.01), steps)
        with ThreadPoolExecutor(len(NAMES)) as threads:
            ends = {name: threads.submit(self._finish, run, length) for name, run in runs.items()}
        saved = [name for name, end in ends.items() if end.result()]
        for name in saved:
            self._report(name)
        return saved

    def _prepare(self, name: str) -> Run | None:
        shape, start = _SHAPES[name], self.models.get(name)
        # A run that continues a model must not draw the patches that made it.
        seed = (self.seed + (int(start.metadata["steps"]) if start else 0)) * len(NAMES) + NAMES.index(name)
        try:
            torch.default_generator.manual_seed(seed)
            learner = (
                TableEntries(start, _COARSE_SPREADS)
                if start
                else TableNetwork(shape.scale, shape.tables, shape.shift)
            )
            sampler = PatchSampler(self.patches[shape.scale], _CLEAN_SHARE, seed)
            if self.device.type == "cuda":
                learner.working_type = torch.float16
            return Run(name, learner, sampler, _log_loss)
        except (RuntimeError, ValueError, KeyError):
            say(name, f"failed to start: {traceback.format_exc()}")
            return None

    def _finish(self, run: Run, length: Length) -> bool:
        try:
            model = run.train(length)
            model.metadata["seed"] = str(self.seed)
            modelfile.save(model, model_path(self.output, run.name))
        except Exception:  # one model's fault must not lose the others
            say(run.name, f"failed: {traceback.format_exc()}")
            return False
        self.models[run.name] = model
        return True

    def _report(self, name: str) -> None:
        """Scores the model as it was saved."""
        learner = TableEntries(self.models[name]).to(self.device).requires_grad_(False)
        gains = {source: each.gains(learner) for source, each in self.held_out[_SHAPES[name].scale].items()}
        listed = "  ".join(
            f"{source} {each.mean():+.2f} ({each.min():+.2f})" for source, each in gains.items()
        )
        kilobytes = model_path(self.output, name).stat().st_size // 1000
        say(name, f"{kilobytes} kB; held out, dB over Lanczos (worst clip): {listed}")


def train(
    names: list[str], footage: Footage, output: Path, init: Path | None, length: Length, seed: int
) -> list[str]:
    """Saves each model as its stages end, and returns the names of those that are not finished.

    A model whose file is in `init` needs no draft. The seconds are for them all, and steps for each run.
    """
    deadline = time.monotonic() + length.seconds
    trainer = _Trainer(names, footage, output, seed)
    if init:
        paths = {name: model_path(init, name) for name in names}
        trainer.models = {name: modelfile.load(path) for name, path in paths.items() if path.exists()}
    now = time.monotonic()
    missing = [name for name in names if name not in trainer.models]
    trainer.stage(missing, now + _DRAFT_SHARE * (deadline - now), length.steps)
    finished = trainer.stage([name for name in names if name in trainer.models], deadline, length.steps)
    return [name for name in names if name not in finished]
