"""Generated pictures, of the kinds that photographs lack: lettering, line art, stripes and dark gradients."""

import math
import random
import string
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

from ..patterns import mesh, stripes
from .resize import resize

_SIDE = 512
_CANVAS = 2 * _SIDE  # drawn at twice the size and shrunk, which smooths the edges
_LETTERS = string.ascii_letters + string.ascii_lowercase * 2 + string.digits + ".,:-()" + " " * 18

Colour = tuple[int, ...]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _colour(chance: random.Random, darkest: int = 0, lightest: int = 255) -> Colour:
    level, spread = chance.uniform(darkest, lightest), chance.choice([0, 20, 60])
    return tuple(min(max(round(chance.gauss(level, spread)), 0), 255) for _ in range(3))


def _finished(image: Image.Image) -> Tensor:
    return resize(torch.from_numpy(np.array(image)).permute(2, 0, 1), _SIDE, _SIDE, "bicubic")


def _lettering(chance: random.Random) -> Tensor:
    """Bands of plain or outlined text, as in titles, tickers and subtitles."""
    image = Image.new("RGB", (_CANVAS, _CANVAS))
    draw = ImageDraw.Draw(image)
    top = 0
    while top < _CANVAS:
        size, lines = round(20 * 5 ** chance.random()), chance.randint(1, 4)
        dark, light = _colour(chance, 0, 90), _colour(chance, 150, 255)
        paper, ink = chance.choice([(dark, light), (light, dark)])
        outline = chance.choice([ink, ink, (0, 0, 0)])
        stroke = chance.randint(0, size // 16)
        draw.rectangle((0, top, _CANVAS, _CANVAS), paper)
        for _ in range(lines):
            text = "".join(chance.choices(_LETTERS, k=2 * _CANVAS // size))
            draw.text((0, top), text, ink, _font(size), stroke_width=stroke, stroke_fill=outline)
            top += round(size * 1.25)
    return _finished(image)


def caption(chance: random.Random, side: int, size: int) -> Tensor:
    """[2, side, side] from 0 to 1: what some lines of text cover, with their outline and without."""
    lines = ["".join(chance.choices(_LETTERS, k=2 * side // size)) for _ in range(chance.randint(1, 3))]
    top = chance.randint(0, side - 3 * size)
    masks = [Image.new("L", (side, side)) for _ in range(2)]
    for mask, stroke in zip(masks, (chance.randint(0, 1 + size // 16), 0), strict=True):
        for index, line in enumerate(lines):
            place = 0, top + index * round(size * 1.25)
            ImageDraw.Draw(mask).text(place, line, 255, _font(size), stroke_width=stroke)
    return torch.from_numpy(np.stack([np.array(mask) for mask in masks])) / 255


def _line_art(chance: random.Random) -> Tensor:
    """Flat colours inside inked curves, as in cel animation."""
    image = Image.new("RGB", (_CANVAS, _CANVAS), _colour(chance, 60))
    draw = ImageDraw.Draw(image)
    ink, pen = _colour(chance, 0, 50), chance.randint(2, 6)
    turn = np.linspace(0, 2 * math.pi, 121)
    for size in np.geomspace(400, 15, 110):
        radius = size * (1 + sum(chance.gauss(0, 0.3 / k) * np.cos(k * turn + k**3) for k in range(2, 7)))
        curve = radius * (np.cos(turn) + 1j * np.sin(turn) * chance.uniform(0.2, 1))
        curve = curve * np.exp(7j * chance.random()) + _CANVAS * complex(chance.random(), chance.random())
        points = [(point.real, point.imag) for point in curve[:: chance.choice([1, 1, 1, 24])]]
        if chance.random() < 0.6:
            draw.polygon(points, _colour(chance, 40))
        else:
            points = points[: len(points) // 3 + 1]
        if chance.random() < 0.85:
            draw.line(points, ink, chance.randint(2, pen + 1))
    return _finished(image)


def _gradient(chance: random.Random) -> Tensor:
    """Dark and smooth, where encoders leave bands and blocks."""
    knots = chance.randint(2, 7)
    coarse = torch.tensor([chance.random() for _ in range(3 * knots**2)]).view(1, 3, knots, knots)
    field = functional.interpolate(coarse, _SIDE, mode="bicubic")[0]
    return (field.mean(0) + 0.3 * field) * chance.uniform(15, 90)


def _pattern(chance: random.Random) -> Tensor:
    first, second = (
        torch.tensor(_colour(chance, *levels))[:, None, None] for levels in ((0, 90), (140, 255))
    )
    return first + (second - first) * (chance.choice([stripes, mesh])(chance) + 1) / 2


# Each gives [3, rows, columns] R, G and B from 0 to 255.
ARTISTS: dict[str, Callable[[random.Random], Tensor]] = {
    "lettering": _lettering,
    "line art": _line_art,
    "gradient": _gradient,
    "pattern": _pattern,
}
