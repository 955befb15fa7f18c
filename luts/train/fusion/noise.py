"""The denoiser's footage: the truth with noise of every kind, which may then be encoded."""

import math
import random
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..footage.clips import Clips
from ..footage.encoding import Pass, Recipe, random_encoder

NOISY = "noisy"  # the source of the training takes
_REACH = 4  # of the blur that makes noise coarse
_ENCODED_SHARE = 0.3

Sizes = tuple[float, float]  # the deviation of a Gaussian blur down and across, in samples


@dataclass(frozen=True)
class Grain:
    sigma: float  # of luma, at mid gray, in code values
    chroma_ratio: float = 1
    sizes: Sizes = (0, 0)
    chroma_sizes: Sizes = (0, 0)
    white_share: float = 0  # of the variance of coarse noise, which stays white
    tilt: float = 0  # the log of sigma follows this slope and this bend, from -1 at black to 1 at white
    bend: float = 0
    limits: tuple[int, int] = (0, 255)  # where luma is clipped
    clean_bars: bool = True


_PLAIN = Recipe("lanczos")
HELD_OUT_NOISE = {
    "white10": (Grain(10), _PLAIN),
    "white20": (Grain(20), _PLAIN),
    "white40": (Grain(40), _PLAIN),
    "coarse": (Grain(8, 0.5, (0.8, 0.8), (0.6, 0.6)), _PLAIN),
    "shot-avc": (Grain(8, 0.6, tilt=0.5, bend=-0.3), Recipe("lanczos", (Pass("libx264", 22),))),
    "grain-mpeg2": (Grain(6, 0.6, (0.5, 0.5)), Recipe("lanczos", (Pass("mpeg2video", 22),))),
}


def random_recipe(chance: random.Random, encoders: list[str]) -> Recipe:
    """Of a take. The settings are light, since a heavy encoder leaves no noise to remove."""
    if chance.random() >= _ENCODED_SHARE:
        return _PLAIN
    encoder = chance.choice(["mpeg2video", *(random_encoder(chance, encoders) for _ in range(3))])
    interlaced = encoder in ("mpeg2video", "libx264") and chance.random() < 0.15
    each = Pass(encoder, chance.triangular(12, 30, 21), chance.choice(["veryfast", "fast"]))
    return Recipe("lanczos", (each,), deinterlacer="bwdif" if interlaced else None)


def random_grain(chance: random.Random, recipe: Recipe) -> Grain:
    """Of a clip."""

    def sigma(least: float, usual: float, most: float) -> float:
        return math.exp(chance.triangular(math.log(least), math.log(most), math.log(usual)))

    def sizes(share: float) -> Sizes:
        size = chance.triangular(0.35, 1.5, 0.5) if chance.random() < share else 0
        return size, size * chance.choice([1, 1, 1, chance.uniform(0.6, 1.8)])

    if chance.random() < 0.03:
        return Grain(0)
    if not recipe.passes and chance.random() < 0.45:
        ratio = chance.choice([1, 1, chance.uniform(0.2, 1.2)])
        return Grain(sigma(1, 25, 58), ratio, clean_bars=chance.random() < 0.5)
    varies = chance.random() < 0.65
    return Grain(
        sigma(2, 7, 25) if recipe.passes else sigma(0.8, 7, 45),
        chance.choice([0, *(chance.uniform(0.2, 1.3) for _ in range(7))]),
        sizes(0.6),
        sizes(0.6),
        chance.choice([0, chance.uniform(0, 0.5)]),
        chance.uniform(-0.7, 0.9) * varies,
        chance.uniform(-0.9, 0.1) * varies,
        chance.choice([(0, 255), (0, 255), (16, 235)]),
    )


def _field(shape: torch.Size, sizes: Sizes, white_share: float, generator: torch.Generator) -> Tensor:
    """Noise of variance 1."""
    if not all(sizes):
        return torch.randn(shape, generator=generator)
    noise = torch.randn(*shape[:-2], *(side + 2 * _REACH for side in shape[-2:]), generator=generator)
    for axis, size in zip((-2, -1), sizes, strict=True):
        taps = functional.normalize((-((torch.arange(-_REACH, _REACH + 1) / size) ** 2) / 2).exp(), dim=0)
        blurred = torch.zeros_like(noise.narrow(axis, 0, shape[axis]))
        for start, tap in enumerate(taps.tolist()):
            blurred.add_(noise.narrow(axis, start, shape[axis]), alpha=tap)
        noise = blurred
    if white_share:
        noise = noise * (1 - white_share) ** 0.5 + torch.randn(shape, generator=generator) * white_share**0.5
    return noise


def _noisy(luma: Tensor, chroma: Tensor, grain: Grain, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    level = luma / 128 - 1
    sigma = grain.sigma * (level * (grain.tilt + grain.bend * level)).exp()
    if grain.clean_bars:
        sigma *= luma.amax(2, True) > 16
    least, most = grain.limits
    noisy = luma + sigma * _field(luma.shape, grain.sizes, grain.white_share, generator)
    noise = _field(chroma.shape, grain.chroma_sizes, grain.white_share, generator)
    chroma = chroma + grain.chroma_ratio * sigma[:, None, ::2, ::2] * noise
    return noisy.clamp(luma.clamp(max=least), luma.clamp(min=most)), chroma.clamp(0, 255)


def add_noise(truth: Clips, grains: list[Grain], seed: int) -> Clips:
    """On the CPU, with a grain for each clip. Gives an encoder's input, as `encoding.shrink` does."""
    generator = torch.Generator().manual_seed(seed)
    clips = [
        [planes.round().short() for planes in _noisy(luma.float(), chroma.float(), grain, generator)]
        for luma, chroma, grain in zip(truth.luma, truth.chroma, grains, strict=True)
    ]
    return Clips(*(torch.stack(planes) for planes in zip(*clips, strict=True)))
