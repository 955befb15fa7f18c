"""What motion cannot explain: cuts, flashes, captions and small fast objects.

They happen in the truth, so the encoders and the flow meet them as they do in real video.
"""

import cmath
import math
import random

import torch
from torch import Tensor

from .artwork import caption
from .clips import FRAMES, SIDE

_SHARES = {"none": 76, "cut": 4, "flash": 4, "captions": 7, "objects": 9}  # of the clips


def _ramp(picture: Tensor) -> Tensor:
    return torch.arange(SIDE, device=picture.device)


def _cut(picture: Tensor, other: Tensor, chance: random.Random) -> None:
    """To another scene, or to another view of this one, which is harder to detect."""
    first = chance.randint(2, FRAMES - 2)
    picture[first:] = chance.choice([other, picture.flip(3)])[first:]


def _flash(picture: Tensor, chance: random.Random) -> None:
    """It lights one side of the picture more than the other."""
    first, strength = chance.randint(1, FRAMES - 2), math.exp(chance.uniform(-3, 0))
    light = strength * (1 + chance.uniform(-2, 2) * (_ramp(picture) / SIDE - 0.5))
    luma = picture[first : first + chance.choice([1, 1, 2]), 0]
    luma += light * (luma * chance.uniform(0.3, 1) + chance.uniform(0, 60))


def _colour(picture: Tensor, luma: float, spread: float, chance: random.Random) -> Tensor:
    chroma = (min(max(chance.gauss(128, spread), 16), 240) for _ in range(2))
    return picture.new_tensor([luma, *chroma])[:, None, None]


def _captions(picture: Tensor, chance: random.Random) -> None:
    """One gives way to the next, perhaps after a gap."""
    end = chance.randint(2, FRAMES - 3)
    ink = _colour(picture, chance.uniform(170, 235), chance.choice([0, 0, 40]), chance)
    shade, opacity = _colour(picture, 16, 0, chance), chance.choice([1, 1, chance.uniform(0.15, 1)])
    size = round(14 * 3.5 ** chance.random())
    for frames in (picture[:end], picture[end + chance.choice([0, 2, 4]) :]):
        outline, letters = caption(chance, SIDE, size).to(picture.device) * opacity
        frames.lerp_(shade, outline).lerp_(ink, letters)


def _objects(picture: Tensor, chance: random.Random) -> None:
    """Balls, birds and rain. One that leaves the picture comes back on its other side."""
    ramp, times = _ramp(picture), torch.arange(FRAMES, device=picture.device)[:, None, None, None]
    for _ in range(chance.randint(3, 10)):
        heading = cmath.rect(1, chance.uniform(0, 2 * math.pi))
        velocity = heading * math.exp(chance.uniform(1.5, 4.2))
        x, y = (
            (places - speed * times + chance.uniform(0, SIDE)) % SIDE - SIDE / 2
            for places, speed in ((ramp, velocity.real), (ramp[:, None], velocity.imag))
        )
        along = (x * heading.real + y * heading.imag) / chance.choice([1, 1, chance.uniform(1, 5)])
        distance = along.hypot(y * heading.real - x * heading.imag)
        cover = ((1.5 * 9 ** chance.random() - distance) / chance.uniform(1, 3) + 0.5).clamp(0, 1)
        colour = _colour(picture, chance.uniform(16, 235), 25, chance)
        picture.lerp_(colour, cover * chance.choice([1, chance.uniform(0.1, 1)]))


def add_events(pictures: Tensor, chance: random.Random) -> None:
    """Changes some of [clips, frames, 3, side, side] Y, U and V."""
    for index, picture in enumerate(pictures):
        match chance.choices(list(_SHARES), list(_SHARES.values()))[0]:
            case "cut":
                _cut(picture, pictures[index - 1], chance)
            case "flash":
                _flash(picture, chance)
            case "captions":
                _captions(picture, chance)
            case "objects":
                _objects(picture, chance)
