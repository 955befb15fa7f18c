"""Measures the footage in the background, while earlier models train, and keeps the results in its folder."""

import hashlib
import math
import os
import random
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import safetensors.torch
import torch

from ..footage import clips
from ..footage.clips import CLIPS_A_TAKE, HELD_OUT, HELD_OUT_SOURCES, MIXED, TRAINING, Clips, Footage, Pairs
from ..footage.encoding import Ffmpeg
from ..footage.make import encode
from ..loop import say
from .measures import DENOISER, MFSR, Measures, measure
from .noise import HELD_OUT_NOISE, NOISY, add_noise, random_grain, random_recipe

_NOISY_SHARE = 0.45  # of the training takes, which get a noisy copy
_LEAST_SHARE = 0.3  # of a model's takes, which it waits for however long that is
_FAST_PERIOD = 3  # one training take in so many has the flow of `fast`


@dataclass(frozen=True)
class Measured:
    pairs: Pairs
    measures: Measures  # of the first clips, or of all


@dataclass(frozen=True)
class _Part:
    """The takes of one source at one scale."""

    kind: str
    scale: float
    split: str
    source: str


def _parts(kind: str, scale: float) -> list[_Part]:
    """The one for training, which is needed first, and then the held-out ones."""
    sources, mixed = (HELD_OUT_SOURCES, MIXED) if kind == MFSR else (tuple(HELD_OUT_NOISE), NOISY)
    return [_Part(kind, scale, TRAINING, mixed), *(_Part(kind, scale, HELD_OUT, each) for each in sources)]


def _read(path: Path) -> Clips:
    tensors = safetensors.torch.load_file(path)
    return Clips(tensors["luma"], tensors["chroma"])


class Survey:
    """Its threads use only the CPU: any call to CUDA from them would spoil the capture of a graph."""

    def __init__(self, footage: Footage, program: Path, ffmpeg: str, seed: int) -> None:
        self.footage = footage
        self.program = program
        self.ffmpeg_program = ffmpeg
        self.seed = seed
        # Another build may measure otherwise.
        self.folder = footage.folder / f"measured-{hashlib.sha256(program.read_bytes()).hexdigest()[:8]}"
        # A core is left to drive the GPU. A new thread takes on PyTorch's limit on threads when it asks.
        workers = max(len(os.sched_getaffinity(0)) - 1, 1)
        self.threads = ThreadPoolExecutor(workers, initializer=torch.get_num_threads)
        self.takes: dict[_Part, list[Future[None]]] = {}

    def close(self) -> None:
        self.threads.shutdown(cancel_futures=True)

    def order(self, kind: str, scale: float) -> None:
        """Queues the work for one model."""
        for part in _parts(kind, scale):
            split = self.footage.folder / part.split
            (self.folder / part.split).mkdir(parents=True, exist_ok=True)
            count = len(clips.take_paths(split, "truth" if kind == DENOISER else f"x{scale:g}-{part.source}"))
            count = math.ceil(count * _NOISY_SHARE) if part.source == NOISY else count
            self.takes[part] = [self.threads.submit(self._measure, part, take) for take in range(count)]

    def training(self, kind: str, scale: float, deadline: float | None) -> Measured:
        """Takes that have not been begun by `deadline` are left out, as long as enough remain."""
        start, part = time.monotonic(), _parts(kind, scale)[0]
        if kind == MFSR:
            self.footage.training(scale)  # loads it, rather than wait idly
        takes = self.takes[part]
        wait(takes, None if deadline is None else max(deadline - time.monotonic(), 0))
        wanted = len(takes)
        while len(takes) - 1 >= wanted * _LEAST_SHARE and takes[-1].cancel():
            takes.pop()
        measured = self._load(part)
        say(
            f"{kind} x{scale:g}",
            f"has {len(takes)} takes of {wanted}, after {time.monotonic() - start:.0f} s",
        )
        return measured

    def held_out(self, kind: str, scale: float) -> dict[str, Measured]:
        return {part.source: self._load(part) for part in _parts(kind, scale)[1:]}

    @cached_property
    def _ffmpeg(self) -> Ffmpeg:
        return Ffmpeg(self.ffmpeg_program)

    def _path(self, part: _Part, take: int) -> Path:
        return clips.low_path(self.folder / part.split, take, part.scale, part.source)

    def _load(self, part: _Part) -> Measured:
        takes = self.takes[part]
        for take in takes:
            take.result()
        tensors = clips.read_takes(
            [self._path(part, take) for take in range(len(takes))], self.footage.device
        )
        limit = len(takes) if part.kind == DENOISER else None  # an interrupted run may have left later ones
        return Measured(self.footage.pairs(part.split, part.scale, part.source, limit), Measures(**tensors))

    def _measure(self, part: _Part, take: int) -> None:
        low = clips.low_path(self.footage.folder / part.split, take, part.scale, part.source)
        if part.kind == DENOISER and not low.exists():
            self._make_noisy(part, take, low)
        if not (path := self._path(part, take)).exists():
            fast = part.source == MIXED and take % _FAST_PERIOD == 1
            measures = measure(self.program, part.kind, "fast" if fast else "medium", _read(low))
            clips.write_tensors(path, vars(measures))

    def _make_noisy(self, part: _Part, take: int, path: Path) -> None:
        chance = random.Random(f"{self.seed} {take} {part.source}")
        if part.source == NOISY:
            recipe = random_recipe(chance, self._ffmpeg.encoders)
            grains = [random_grain(chance, recipe) for _ in range(CLIPS_A_TAKE)]
        else:
            grain, recipe = HELD_OUT_NOISE[part.source]
            grains = [grain] * CLIPS_A_TAKE
        truth = _read(clips.truth_path(path.parent, take))
        encode(self._ffmpeg, add_noise(truth, grains, chance.getrandbits(63)), 1, recipe, path)
