"""Reads neighbouring frames along the measured motion, as the library does. See docs/fusion.md.

Planes of cells are [channels, n, rows, columns] here: the four luma samples row by row, then U and V. With
the channels first, each step is a pass over long runs of memory.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..footage.clips import Clips
from ..footage.resize import resize
from .measures import MAX_RADIUS, STEPS, Measures

_TAPS = 6
_PHASES = 64
_WEIGHT_STEPS = 1024
_MARGIN = 4  # samples beyond a plane's edge that a cell within it can read
_PADDED_AT_ONCE = 256  # frames


@dataclass(frozen=True)
class Warped:
    """Neighbours. Where the motion leaves the picture, both are zero."""

    differences: Tensor  # [6, n, rows, columns] code values, less the centre's
    motion: Tensor  # [2, n, rows, columns] x and y, in luma pixels


def cells_of(luma: Tensor, chroma: Tensor) -> Tensor:
    """[n, 1, ...] and [n, 2, ...] -> planes of cells."""
    return torch.cat([part.transpose(0, 1) for part in (functional.pixel_unshuffle(luma, 2), chroma)])


def _lanczos_table() -> Tensor:
    """[taps, phases + 1], in whole steps that add up to exactly 1."""
    phases = torch.arange(_PHASES + 1, dtype=torch.float64) / _PHASES
    distances = torch.arange(_TAPS)[:, None] + 1 - _TAPS // 2 - phases
    exact = distances.sinc() * (distances / (_TAPS // 2)).sinc()
    sums = ((exact / exact.sum(0) * _WEIGHT_STEPS).cumsum(0) + 0.5).floor()
    return (sums.diff(dim=0, prepend=torch.zeros_like(sums[:1])) / _WEIGHT_STEPS).float()


def _padded(planes: Tensor) -> Tensor:
    """[frames, planes, rows, columns], with the edges repeated. PyTorch cannot pad so much in one call."""
    result = planes.new_empty(*planes.shape[:2], *(side + 2 * _MARGIN for side in planes.shape[2:]))
    for source, target in zip(planes.split(_PADDED_AT_ONCE), result.split(_PADDED_AT_ONCE), strict=True):
        target.copy_(functional.pad(source, (_MARGIN,) * 4, "replicate"))
    return result


class Warper:
    """Frames are numbered through all the clips. A patch is given by its corner, in cells, which is even."""

    def __init__(self, clips: Clips, measures: Measures) -> None:
        count = len(measures.reach)
        self.luma = _padded(clips.luma[:count].flatten(0, 1)[:, None])
        self.chroma = _padded(clips.chroma[:count].flatten(0, 1))
        self.rows, self.columns = clips.luma.shape[2:]
        self.reach = measures.reach.flatten(0, 1)
        self.fields = measures.vectors.flatten(0, 3)
        self.table = _lanczos_table().to(self.luma.device)

    def usable(self, frame: Tensor, offset: Tensor) -> Tensor:
        """Whether the neighbour `offset` frames later is in the same clip, with no cut between."""
        return offset.abs() <= self.reach[frame, (offset > 0).long()]

    def motion(self, frame: Tensor, offset: Tensor, top: Tensor, left: Tensor, size: torch.Size) -> Tensor:
        """[2, n, *size], of each cell towards that neighbour. An offset of 0 has none."""
        field = (2 * frame + (offset > 0)) * MAX_RADIUS + (offset.abs() - 1).clamp(min=0)
        rows, columns = (
            (corner[:, None] // 2 + torch.arange(-1, (cells + 3) // 2, device=frame.device)).clamp(
                0, nodes - 1
            )
            for corner, cells, nodes in zip((top, left), size, self.fields.shape[1:3], strict=True)
        )
        nodes = self.fields[field[:, None, None], rows[:, :, None], columns[:, None]].movedim(3, 0)
        steps = resize(nodes, 2 * rows.shape[1], 2 * columns.shape[1], "bilinear")
        return steps[..., 2 : 2 + size[0], 2 : 2 + size[1]] * ((offset != 0) / STEPS)[:, None, None]

    def warp(self, centre: Tensor, frame: Tensor, top: Tensor, left: Tensor, motion: Tensor) -> Warped:
        """Reads each `frame` where `motion` leads from the cells of `centre`."""
        rows, columns = motion.shape[2:]
        y = (top[:, None] + torch.arange(rows, device=top.device))[:, :, None]
        x = (left[:, None] + torch.arange(columns, device=top.device))[:, None]
        across, down = 2 * x + 1 + motion[0], 2 * y + 1 + motion[1]  # from the picture's corner
        inside = (across >= 0) & (across <= self.columns) & (down >= 0) & (down <= self.rows)
        motion = motion * inside
        luma = self._read(self.luma, frame, 2 * y, 2 * x, motion, 2)
        chroma = self._read(self.chroma, frame, y, x, motion / 2, 1)
        return Warped(torch.cat([luma, chroma]).sub_(centre).mul_(inside), motion)

    def _read(
        self, planes: Tensor, frame: Tensor, y: Tensor, x: Tensor, motion: Tensor, block: int
    ) -> Tensor:
        """A block of samples at each (x, y) + motion, from one window of a flat view of `planes`."""
        whole = motion.floor()
        across, down = self.table[:, ((motion - whole) * _PHASES + 0.5).long()].unbind(1)
        frame_step, plane_step, row_step, _ = planes.stride()
        first = _MARGIN + 1 - _TAPS // 2
        corners = (frame[:, None, None] * frame_step + (y + first) * row_step) + (x + first)
        corners += torch.add(whole[0], whole[1], alpha=row_step).long()
        side = block + _TAPS - 1
        extent = (planes.shape[1] - 1) * plane_step + (side - 1) * (row_step + 1)
        sizes = (planes.shape[1], side, side, planes.numel() - extent)
        samples = planes.as_strided(sizes, (plane_step, row_step, 1, 1))[..., corners]
        for axis, weights in ((1, down), (2, across)):
            total = samples.narrow(axis, 0, block) * weights[0]
            for tap in range(1, _TAPS):
                total.addcmul_(samples.narrow(axis, tap, block), weights[tap])
            samples = total
        return samples.flatten(0, 2)
