"""Altered copies of the training pictures, and drawings.

A few dozen crisp photographs teach a model only their own kind of edge. Video is also softer,
sharpened or once compressed, and carries titles and graphics.
"""

import io
import math
import random
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

from .patterns import make_patterns

_BLUR_RADIUS = 4
_CANVAS = 1536  # a side of a drawing; it is then shrunk, which smooths its edges
_SHAPES = 260  # in a drawing
_PHOTOGRAPHS_A_DRAWING = 5
_LETTERS = string.ascii_letters + string.digits + " "


@dataclass(frozen=True)
class Group:
    """[h, w] uint8 pictures that together give `share` of the patches."""

    share: float
    pictures: Sequence[Tensor]


def make_groups(photographs: list[Tensor], screenshots: list[Tensor]) -> list[Group]:
    """The same for every seed, on the device of `photographs`."""
    chance = random.Random(0)
    device = photographs[0].device
    widest = max(picture.shape[1] for picture in photographs)  # a wider copy would widen the whole atlas

    def stretched(picture: Tensor, least: float, most: float) -> Tensor:
        return _resized(picture, chance.uniform(least, most), chance.uniform(least, most))[:, :widest]

    def sharpened(picture: Tensor) -> Tensor:
        return _sharpened(picture, sigma=chance.uniform(0.8, 1.8), amount=chance.uniform(0.4, 1.2))

    drawings = [_drawing(chance).to(device) for _ in photographs[::_PHOTOGRAPHS_A_DRAWING]]
    return [
        Group(0.25, photographs + [_resized(p, size, size) for size in (0.8, 0.6) for p in photographs]),
        Group(
            0.25, [stretched(_rotated(p, chance.uniform(0, math.pi / 2)), 0.6, 1) for p in photographs * 3]
        ),
        Group(0.15, [sharpened(stretched(p, 0.8, 1.3)) for p in photographs]),
        Group(0.12, [stretched(p, 1, 1.5) for p in photographs]),
        Group(0.10, [_through_jpeg(p, quality=chance.randint(60, 92)) for p in photographs]),
        Group(0.07, [stretched(p, 0.28, 0.5) for p in drawings * 2]),
        # At their own size, screenshots' edges lie on the pixel grid, as no camera's do.
        Group(0.03, [stretched(p, 0.6, 0.85) for p in screenshots * 2]),
        Group(0.03, [pattern.to(device) for pattern in make_patterns(chance)]),
    ]


def _to_bytes(picture: Tensor) -> Tensor:
    return picture.round().clamp(0, 255).byte()


def _resized(picture: Tensor, height_factor: float, width_factor: float) -> Tensor:
    shape = round(picture.shape[0] * height_factor), round(picture.shape[1] * width_factor)
    resized = functional.interpolate(picture[None, None].float(), shape, mode="bicubic", antialias=True)
    return _to_bytes(resized[0, 0])


def _rotated(picture: Tensor, radians: float) -> Tensor:
    """Float, of the same size; the corners are filled by reflection."""
    height, width = picture.shape
    y = torch.arange(height, device=picture.device)[:, None] - height / 2
    x = torch.arange(width, device=picture.device) - width / 2
    cosine, sine = math.cos(radians), math.sin(radians)
    grid = torch.stack([(cosine * x - sine * y) * 2 / width, (sine * x + cosine * y) * 2 / height], 2)
    planes = picture[None, None].float()
    return functional.grid_sample(planes, grid[None], "bicubic", "reflection", False)[0, 0]


def _sharpened(picture: Tensor, sigma: float, amount: float) -> Tensor:
    """An unsharp mask, with the halos that a camera's leaves."""
    offsets = torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1, device=picture.device)
    taps = (-0.5 * (offsets / sigma).square()).softmax(0)
    blurred = functional.pad(picture[None].float(), [_BLUR_RADIUS] * 4, mode="replicate")[0]
    for axis in (0, 1):
        blurred = (blurred.unfold(axis, len(taps), 1) * taps).sum(2)
    return _to_bytes(picture + amount * (picture - blurred))


def _through_jpeg(picture: Tensor, quality: int) -> Tensor:
    file = io.BytesIO()
    Image.fromarray(picture.cpu().numpy()).save(file, "JPEG", quality=quality)
    with Image.open(file) as image:
        return torch.from_numpy(np.array(image)).to(picture.device)


def _drawing(chance: random.Random) -> Tensor:
    """Flat shapes, lines and lettering, one over another."""
    image = Image.new("L", (_CANVAS, _CANVAS), 128)
    draw = ImageDraw.Draw(image)
    for _ in range(_SHAPES):
        x, y = chance.uniform(0, _CANVAS), chance.uniform(0, _CANVAS)
        size, stroke = 30 * 15 ** chance.random(), int(2 * 8 ** chance.random())
        ink, fill = chance.randint(16, 235), chance.randint(16, 235)
        points = [(x + chance.uniform(-size, size), y + chance.uniform(-size, size)) for _ in range(3)]
        box = (x, y, x + size, y + size * chance.uniform(0.3, 1.5))
        match chance.choice(["polygon", "line", "ellipse", "rectangle", "text", "text"]):
            case "polygon":
                draw.polygon(points, ink)
            case "line":
                draw.line(points, ink, stroke)
            case "ellipse":
                draw.ellipse(box, chance.choice([None, fill]), ink, stroke)
            case "rectangle":
                draw.rectangle(box, fill, ink, chance.choice([0, stroke]))
            case "text":
                font = ImageFont.load_default(int(36 * 4 ** chance.random()))
                text = "".join(chance.choices(_LETTERS, k=14))
                draw.text((x, y), text, ink, font, stroke_width=chance.choice([0, 0, 1, 2]))
    return torch.from_numpy(np.array(image))
