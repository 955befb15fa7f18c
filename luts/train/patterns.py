"""Dense patterns of high contrast: stripes, meshes and pages of lettering.

Photographs hold too little of these. Without them, srcnn takes such a place for the noise of probes.py, and
leaves it as blocks.
"""

import math
import random
import string

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

_SIDE = 336
_COUNT = 32  # of each kind
_PERIODS = (3.5, 18)  # of stripes, in pixels
_LETTER_SIZES = (9, 36)


def make_patterns(chance: random.Random) -> list[Tensor]:
    """[side, side] uint8 pictures."""
    waves = [kind(chance) for kind in (stripes, mesh, _page) for _ in range(_COUNT)]
    return [(128 + chance.uniform(70, 127) * wave).round().byte() for wave in waves]


def _log_uniform(chance: random.Random, least: float, most: float) -> float:
    return math.exp(chance.uniform(math.log(least), math.log(most)))


def _hardened(wave: Tensor, period: float, chance: random.Random) -> Tensor:
    """Anything from the sine wave itself to a nearly square one, still from -1 to 1."""
    hardness = chance.uniform(0.1, period / 5)
    return (hardness * wave).tanh() / math.tanh(hardness)


def _rings(period: float, chance: random.Random) -> Tensor:
    """They grow closer outwards, and have `period` at their mean radius."""
    ramp = torch.arange(_SIDE) / _SIDE
    radius = torch.hypot(ramp[:, None] - chance.uniform(-1, 2), ramp - chance.uniform(-1, 2))
    cycles = _SIDE / period * radius * (0.6 + 0.2 * radius / radius.mean())
    return (2 * math.pi * cycles).sin()


def stripes(chance: random.Random) -> Tensor:
    period = _log_uniform(chance, *_PERIODS)
    return _hardened(_rings(period, chance), period, chance)


def mesh(chance: random.Random) -> Tensor:
    period = math.sqrt(2) * _log_uniform(chance, *_PERIODS)
    rings = _rings(period, chance)
    return _hardened(rings * rings.rot90(), period, chance)


def _page(chance: random.Random) -> Tensor:
    size = round(_log_uniform(chance, *_LETTER_SIZES))
    font, stroke = ImageFont.load_default(size), chance.randint(0, size // 18)
    image = Image.new("L", (_SIDE, _SIDE))
    draw = ImageDraw.Draw(image)
    for top in range(0, _SIDE, size):
        line = "".join(chance.choices(string.ascii_letters + string.digits + " " * 8, k=3 * _SIDE // size))
        draw.text((0, top), line, 255, font, stroke_width=stroke)
    return 1 - torch.from_numpy(np.array(image)) / 127.5
