"""The planes that the library gives a network, as planes of cells. docs/fusion.md defines them.

A neighbour's planes have the type of its differences, which in training is that of the features.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..video.cells import FILE_UNIT, padded
from .measures import BINS
from .warp import Warped

LEAST_SIGMA = 0.5  # and what every sigma is scaled to
REMOVED_UNIT = 32  # sigmas to 1 of the denoiser's output
_DIFFERENCE_UNIT = 128
_MFSR_KNEE, _DENOISER_KNEE = 64, 8
_LIMIT = 0.5
_LEAST_VARIANCE = 1e-8


def _soft(differences: Tensor, knee: float) -> Tensor:
    return differences / differences.abs().mul_(_DIFFERENCE_UNIT / knee).add_(_DIFFERENCE_UNIT)


def _warped_luma(picture: Tensor, owner: Tensor, differences: Tensor) -> Tensor:
    luma = picture[:4].to(differences.dtype)[:, owner]
    return luma.add_(differences[:4], alpha=1 / FILE_UNIT).clamp_(-_LIMIT, _LIMIT)


def mfsr_planes(centre: Tensor, owner: Tensor, warped: Warped) -> tuple[Tensor, Tensor]:
    """Those of the centres, and those of the neighbours, each of which belongs to the centre `owner`."""
    picture = (centre - 128) / FILE_UNIT
    luma, chroma = _soft(warped.differences, _MFSR_KNEE).split([4, 2])
    angles = warped.motion.frac().to(luma.dtype) * (2 * math.pi)
    sines = angles.sin()
    parts = [luma, luma * sines[0], luma * sines[1], chroma, sines / 8, (1 - angles.cos()) / 8]
    return picture, torch.cat([_warped_luma(picture, owner, warped.differences), *parts])


def sigmas(noise: Tensor) -> Tensor:
    """[n, 3, 11], as in `Measures` -> [n, 3]."""
    return (noise[..., :BINS].mean(2) * noise[..., BINS]).sqrt()


def white_noise(sigma: Tensor) -> Tensor:
    """The inverse of `sigmas`, for noise that is white and the same at every brightness."""
    shares = 0.25 ** torch.arange(3, device=sigma.device).expand(*sigma.shape, 3)
    return torch.cat([sigma.square()[..., None].expand(-1, -1, BINS), shares], 2)


def _noise_planes(brightness: Tensor, noise: Tensor) -> Tensor:
    curves, shares = noise.clamp(min=_LEAST_VARIANCE).split([BINS, 3], 2)
    curve = curves[:, 0] / curves[:, 0].mean(1, True)
    place = (brightness.flatten(1) * (BINS / 256) - 0.5).clamp(0, BINS - 1)
    below = place.long().clamp(max=BINS - 2)
    level = curve.gather(1, below).lerp(curve.gather(1, below + 1), place - below).view_as(brightness)
    ratios = shares / shares[..., :1]
    shapes = torch.stack([4 * ratios[:, 0, 1], 16 * ratios[:, 0, 2], 2 * ratios[:, 1:, 1].sum(1)])
    return torch.cat([level[None], shapes[..., None, None].expand(-1, *level.shape)]).log2() / 16


def denoiser_planes(centre: Tensor, owner: Tensor, warped: Warped, noise: Tensor) -> tuple[Tensor, Tensor]:
    """As `mfsr_planes`, in units of each centre's `noise`."""
    gains = LEAST_SIGMA / sigmas(noise).clamp(min=LEAST_SIGMA).T[..., None, None]
    gains = torch.cat([gains[:1].expand(4, -1, -1, -1), gains[1:]])
    picture = (centre - 128) * (gains / FILE_UNIT)
    differences = warped.differences * gains[:, owner].to(warped.differences.dtype)
    return (
        torch.cat([picture, _noise_planes(centre[:4].mean(0), noise).clamp(-_LIMIT, _LIMIT)]),
        torch.cat([_warped_luma(picture, owner, differences), _soft(differences, _DENOISER_KNEE)]),
    )


def packed(planes: Tensor, dtype: torch.dtype) -> Tensor:
    """For training: [n, rows + 2, columns + 2, padded channels], with the cells of the edges repeated."""
    channels, count, rows, columns = planes.shape
    cells = planes.new_zeros(count, rows + 2, columns + 2, padded(channels), dtype=dtype)
    cells[:, 1:-1, 1:-1, :channels] = planes.movedim(0, 3)
    cells[:, 0], cells[:, -1] = cells[:, 1], cells[:, -2]
    cells[:, :, 0], cells[:, :, -1] = cells[:, :, 1], cells[:, :, -2]
    return cells


def unpacked(planes: Tensor, inputs: list[tuple[int, int]]) -> list[Tensor]:
    """For a file's graph: a tensor for each input node, which has these planes and this subsampling."""
    parts = planes.transpose(0, 1).split([count * (2 // step) ** 2 for count, step in inputs], 1)
    return [functional.pixel_shuffle(part, 2 // step) for part, (_, step) in zip(parts, inputs, strict=True)]
