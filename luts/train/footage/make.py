"""Fills a folder with footage. Takes that it holds already are kept, so an interrupted run continues."""

import math
import os
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch

from ..loop import say
from . import clips
from .clips import CLIPS_A_TAKE, HELD_OUT, MIXED, SCALES, TRAINING, Clips
from .encoding import HELD_OUT_RECIPES, Ffmpeg, Recipe, random_recipe, shrink
from .library import read_library
from .scenes import shoot

DEFAULT_TAKES = 640
_SHARE_OF_TAKES = {1: 0.22, 1.5: 0.4, 2: 1.0, 3: 0.36, 4: 0.4}  # that have a copy at each scale
_TAKES_A_HELD_OUT_ONE = 64
_TAKES_AN_ARTWORK = 36  # of each kind
_MOST_ENCODERS = 20  # at once; one thread cannot feed more
_MOST_WAITING = 300  # copies in memory that wait for an encoder

Copy = tuple[float, str]  # a scale and a source


def _missing(folder: Path, takes: int) -> dict[int, list[Copy]]:
    """By take, the copies that are still to be made."""
    if folder.name == HELD_OUT:
        count = math.ceil(takes / _TAKES_A_HELD_OUT_ONE)
        wanted = [[(scale, source) for scale in SCALES for source in HELD_OUT_RECIPES]] * count
    else:
        wanted = [[(s, MIXED) for s in SCALES if take < takes * _SHARE_OF_TAKES[s]] for take in range(takes)]
    present = set(folder.glob("*.safetensors"))
    missing = {
        take: [copy for copy in copies if clips.low_path(folder, take, *copy) not in present]
        for take, copies in enumerate(wanted)
    }
    return {
        t: copies for t, copies in missing.items() if copies or clips.truth_path(folder, t) not in present
    }


def encode(ffmpeg: Ffmpeg, shrunk: Clips, scale: float, recipe: Recipe, path: Path) -> None:
    """Writes a take's copy, as it is after the recipe's passes."""
    try:
        low = ffmpeg.transmit(shrunk, recipe)
    except (ValueError, RuntimeError) as error:  # builds differ in the depths and modes that they encode
        say("footage", f"{path.name} is left unencoded, since {error}")
        recipe = Recipe(recipe.kernel, bits=recipe.bits)
        low = ffmpeg.transmit(shrunk, recipe)
    clips.write(path, low, labels=recipe.label(scale).repeat(CLIPS_A_TAKE, 1))


def _copies(
    ffmpeg: Ffmpeg, truth: Clips, folder: Path, take: int, copies: list[Copy], seed: int
) -> Iterator[Callable[[], None]]:
    """Shrinks a take, and yields the work that is left for the encoders' threads."""
    yield partial(clips.write, clips.truth_path(folder, take), Clips(truth.luma.cpu(), truth.chroma.cpu()))
    for scale, source in copies:
        chance = random.Random(f"{seed} {take} x{scale:g}")
        recipe = random_recipe(chance, ffmpeg.encoders) if source == MIXED else HELD_OUT_RECIPES[source]
        shrunk = shrink(truth, scale, recipe, chance.getrandbits(63))
        yield partial(encode, ffmpeg, shrunk, scale, recipe, clips.low_path(folder, take, scale, source))


def make_footage(
    data: Path, folder: Path, program: str, takes: int, seed: int, device: torch.device, seconds: float
) -> None:
    """`data` holds the folders photo, drawn, screen and video, and `program` is an ffmpeg.

    After `seconds` it begins no more training takes, once it has one.
    """
    start = time.monotonic()
    jobs: list[Future[None]] = []
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_ENCODERS)) as threads:
        for split in (folder / HELD_OUT, folder / TRAINING):
            if not (missing := _missing(split, takes)):
                continue
            ffmpeg, held_out = Ffmpeg(program), split.name == HELD_OUT
            split.mkdir(parents=True, exist_ok=True)
            artworks = 1 if held_out else math.ceil(takes / _TAKES_AN_ARTWORK)
            library = read_library(data, held_out, artworks, ffmpeg, device)
            say("footage", f"{time.monotonic() - start:.0f} s: making {len(missing)} {split.name} takes")
            for take, copies in missing.items():
                if take and not held_out and time.monotonic() > start + seconds:
                    say("footage", f"stops at {take} takes, to leave time for training")
                    break
                truth = shoot(library, random.Random(f"{seed} {split.name} {take}"))
                jobs += map(threads.submit, _copies(ffmpeg, truth, split, take, copies, seed))
                while len(jobs) > _MOST_WAITING:
                    jobs.pop(0).result()
                if take % 100 == 99:
                    say("footage", f"{time.monotonic() - start:.0f} s: take {take + 1}")
        for job in jobs:
            job.result()
    say("footage", f"ready after {time.monotonic() - start:.0f} s")
