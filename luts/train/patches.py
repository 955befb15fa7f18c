"""Draws training patches on the device, in proportion to the detail that they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from . import cubic
from .compress import read_pairs
from .copies import Group, make_groups
from .modelfile import SCALES
from .pictures import read_pictures, read_screenshots

_CELL = 12  # detail is measured in cells of this side; a multiple of every scale
_DETAIL_FLOOR = 0.3  # code values; keeps smooth areas in the draw
_CONTRAST = (0.8, 1.6)
_LEVEL_JITTER = 16  # code values either way
_GAMMA_STOPS = 0.7  # the exponent's log2, either way
_EDGE_CHANCE = 0.025  # that a given side of a patch is made the picture's edge


@dataclass(frozen=True)
class Geometry:
    """A patch is side + 2 * radius input pixels, which give side * scale output pixels."""

    scale: int
    side: int
    radius: int


class Atlas:
    """Pictures one under another in one plane, so that a batch of patches is one gather."""

    def __init__(self, groups: Sequence[Group]) -> None:
        pictures = [picture for group in groups for picture in group.pictures]
        self.shares = [group.share for group in groups]
        self.group_rows = [sum(len(picture) // _CELL + 1 for picture in group.pictures) for group in groups]
        columns = max(picture.shape[1] for picture in pictures) // _CELL
        planes, details = [], []
        for picture in pictures:
            height, width = (size // _CELL * _CELL for size in picture.shape)
            plane = picture[:height, :width]
            gradient = torch.hypot(*torch.gradient(plane.float()))
            detail = functional.avg_pool2d(gradient[None], _CELL)[0] + _DETAIL_FLOOR
            # NaN marks the cells beside and between pictures, which no patch may touch.
            spare = columns - width // _CELL
            details.append(functional.pad(detail, (0, spare, 0, 1), value=torch.nan))
            planes.append(functional.pad(plane, (0, spare * _CELL, 0, _CELL)))
        self.plane = torch.cat(planes)
        self.detail = torch.cat(details)

    def cumulative_weights(self, side: int, border: int) -> Tensor:
        """For each cell, of patches that start in it; detail in their border does not count."""
        span = -(-side // _CELL) + 1
        skip = border // _CELL
        fits = functional.avg_pool2d(self.detail[None], span, 1)[0].isfinite()
        inner = self.detail[None, skip:, skip:]
        detail = functional.avg_pool2d(inner, span - 2 * skip, 1)[0]
        weights = torch.zeros_like(self.detail, dtype=torch.float64)
        rows, columns = fits.shape
        weights[:rows, :columns] = torch.where(fits, detail[:rows, :columns], 0)
        for share, group in zip(self.shares, weights.split(self.group_rows), strict=True):
            group *= share / group.sum().clamp(min=_DETAIL_FLOOR)
        # Summed on the CPU, where the order of the additions is fixed.
        return weights.flatten().cpu().cumsum(0).to(weights.device)


class TrainingData:
    """The clean pictures, and for each scale the compressed frames with their originals."""

    def __init__(self, folder: Path, compressed: Path | None, device: torch.device) -> None:
        self.device = device
        named = read_pictures(folder)
        photographs = [picture.to(device) for picture in named.values()]
        screenshots = [picture.to(device) for picture in read_screenshots(folder)]
        self.clean = Atlas(make_groups(photographs, screenshots))
        self.compressed: dict[int, tuple[Tensor, Atlas]] = {}
        if compressed is None:
            return
        for scale in SCALES:
            frames, originals = read_pairs(compressed, named, scale)
            plane = functional.pad(frames, (0, 0, 0, _CELL // scale)).flatten(0, 1)
            self.compressed[scale] = (plane.to(device), Atlas([Group(1, originals.to(device).unbind())]))


def _gather(plane: Tensor, top: Tensor, left: Tensor, side: int, turn: Tensor) -> Tensor:
    """[n, side, side] float patches; `turn` [n, 3] says flip rows, flip columns, transpose."""
    ramp = torch.arange(side, device=plane.device)
    rows = (top[:, None] + torch.where(turn[:, 0:1], side - 1 - ramp, ramp)) * plane.shape[1]
    columns = left[:, None] + torch.where(turn[:, 1:2], side - 1 - ramp, ramp)
    outer = torch.where(turn[:, 2:3], columns, rows)
    inner = torch.where(turn[:, 2:3], rows, columns)
    return plane.take(outer[:, :, None] + inner[:, None, :]).float()


def _with_edges(patches: Tensor, margin: int, edges: Tensor) -> Tensor:
    """Fills the margin as the filters pad a picture, where `edges` [n, axis, end] says so."""
    side = patches.shape[1]
    ramp = torch.arange(side, device=patches.device)
    sources = ramp.clamp(margin * edges[..., :1], side - 1 - margin * edges[..., 1:])
    patches = patches.gather(1, sources[:, 0, :, None].expand_as(patches))
    return patches.gather(2, sources[:, 1, None, :].expand_as(patches))


class Sampler:
    """A seeded source of (input, target) patches in 8-bit code values."""

    def __init__(self, data: TrainingData, geometry: Geometry, compressed_share: float, seed: int) -> None:
        self.data = data
        self.device = data.device
        self.geometry = geometry
        self.generator = torch.Generator(data.device).manual_seed(seed)
        scale = geometry.scale
        self.input_side = geometry.side + 2 * geometry.radius
        self.shrink = cubic.shrinking(self.input_side, scale, cubic.RADIUS).to(data.device)
        self.border = (geometry.radius + cubic.RADIUS) * scale
        self.clean_weights = data.clean.cumulative_weights(self.shrink.shape[1], self.border)
        self.compressed_share = compressed_share if data.compressed else 0.0
        if self.compressed_share:
            self.compressed_weights = data.compressed[scale][1].cumulative_weights(
                self.input_side * scale, geometry.radius * scale
            )

    def draw(self, steps: int, batch: int) -> tuple[Tensor, Tensor]:
        """Inputs and targets, each [steps, batch, rows, columns]."""
        compressed = round(batch * self.compressed_share)
        parts = [self._clean(steps * (batch - compressed))]
        if compressed:
            parts.append(self._compressed(steps * compressed))
        inputs, targets = (
            torch.cat([patches.unflatten(0, (steps, -1)) for patches in kind], 1)
            for kind in zip(*parts, strict=True)
        )
        return inputs, targets

    def _uniform(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.data.device, dtype=dtype)

    def _places(self, atlas: Atlas, weights: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Top, left and turn of each patch."""
        cell = torch.searchsorted(weights, self._uniform(count, dtype=weights.dtype) * weights[-1])
        offset = (self._uniform(2, count) * _CELL).long()
        columns = atlas.detail.shape[1]
        top, left = cell // columns * _CELL + offset[0], cell % columns * _CELL + offset[1]
        return top, left, self._uniform(count, 3) < 0.5

    def _regraded(self, patches: Tensor) -> Tensor:
        """Each with a random polarity, gamma, contrast and level."""
        count = len(patches)
        patches = torch.where(self._uniform(count, 1, 1) < 0.5, 255 - patches, patches)
        gamma = (_GAMMA_STOPS * (2 * self._uniform(count, 1, 1) - 1)).exp2()
        patches = 255 * (patches / 255) ** gamma
        # Contrast and level change only as far as the patch stays in range: clipping would alias.
        darkest, brightest = patches.flatten(1).aminmax(dim=1)
        reach = (brightest - darkest) / 2
        gain = _CONTRAST[0] + (_CONTRAST[1] - _CONTRAST[0]) * self._uniform(count)
        gain = gain.minimum(127.5 / reach)
        middle = darkest + reach
        level = middle + _LEVEL_JITTER * (2 * self._uniform(count) - 1)
        level = level.clamp(gain * reach, 255 - gain * reach)
        offset = level - gain * middle
        return torch.addcmul(offset[:, None, None], patches, gain[:, None, None])

    def _clean(self, count: int) -> tuple[Tensor, Tensor]:
        top, left, turn = self._places(self.data.clean, self.clean_weights, count)
        patches = self._regraded(_gather(self.data.clean.plane, top, left, self.shrink.shape[1], turn))
        edges = self._uniform(count, 2, 2) < _EDGE_CHANCE
        patches = _with_edges(patches, self.border, edges)
        inputs = (self.shrink @ (patches @ self.shrink.T)).round().clamp(0, 255)
        inputs = _with_edges(inputs, self.geometry.radius, edges)
        return inputs, patches[:, self.border : -self.border, self.border : -self.border]

    def _compressed(self, count: int) -> tuple[Tensor, Tensor]:
        scale, radius = self.geometry.scale, self.geometry.radius
        frames, originals = self.data.compressed[scale]
        top, left, turn = self._places(originals, self.compressed_weights, count)
        top, left = top // scale, left // scale
        inputs = _gather(frames, top, left, self.input_side, turn)
        top, left = (top + radius) * scale, (left + radius) * scale
        return inputs, _gather(originals.plane, top, left, self.geometry.side * scale, turn)
