"""The table look-up of lutsr for batches of patches, differentiable in the tables."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .reference import NODE_SPACING, NODE_STRIDES, NODES, PATTERN_RADIUS, PATTERNS, ROTATIONS, rotated_tap

CELL_SCALE = 1.5  # a cell of 2x2 pixels becomes a block of 3x3
_SIDE, _FAR_SIDE = (((0, 0), (0, 1), (dy, 0), (dy, 1)) for dy in (-1, -2))
# As in core/lutsr/cell.h: each table's taps, as (dy, dx) from the cell's top left pixel, and the places of
# its entries in the block, row by row.
CELL_TABLES = (
    (((0, 0), (0, 1), (1, 0), (1, 1)), (0, 1, 3, 4)),
    (((0, 0), (0, -1), (-1, 0), (-1, -1)), (0, 1, 3, 4)),
    (_SIDE, (0, 1, 2, 3)),
    (_SIDE, (4, 5, 6, 7)),
    (_FAR_SIDE, (0, 1, 2, 3)),
    (_FAR_SIDE, (4, 5, 6, 7)),
)
_STRIDE_RANGE = 1 << 16  # a sort key is fraction * _STRIDE_RANGE + stride
_SORTING_NETWORK = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))


class _WeightedRows(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """embedding_bag, with a gradient that does not sort: sorting is slow and cannot be captured."""

    @staticmethod
    def forward(context: Any, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(rows, weights)
        context.shape = table.shape
        return functional.embedding_bag(rows, table.detach(), per_sample_weights=weights, mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        rows, weights = context.saved_tensors
        terms = (weights[:, :, None] * gradients[0][:, None, :]).flatten(0, 1)
        return terms.new_zeros(context.shape).index_add_(0, rows.flatten(), terms), None, None


class Lookup(nn.Module):  # type: ignore[misc, unused-ignore]
    """Enlarges patches of `side` pixels a side, which come with PATTERN_RADIUS more all round."""

    entry_shape: tuple[int, ...]  # of what a node holds
    taps: Tensor
    strides: Tensor
    origins: Tensor

    def __init__(self, side: int, step: int, offsets: Tensor) -> None:
        """Looks up at every `step`th pixel. `offsets` is [rotation, table, tap, 2], of (dy, dx)."""
        super().__init__()
        pitch, inner = side + 2 * PATTERN_RADIUS, slice(PATTERN_RADIUS, -PATTERN_RADIUS, step)
        centres = torch.arange(pitch * pitch).view(pitch, pitch)[inner, inner]
        # [tap, row, column, rotation, table]: where in a patch each tap lies
        taps = (offsets @ torch.tensor([pitch, 1])).permute(2, 0, 1)[:, None, None] + centres[..., None, None]
        self.register_buffer("taps", taps.contiguous())
        self.register_buffer("strides", torch.tensor(NODE_STRIDES).int().view(4, 1, 1, 1, 1))
        self.register_buffer("origins", torch.arange(offsets.shape[1]).int() * NODES**4)

    def blend(self, tables: Tensor, inputs: Tensor, summed: int) -> Tensor:
        """tables [count, 17^4, entries], inputs [n, rows, columns] -> [look-ups / summed, entries].

        The look-ups are in the order [n, row, column, rotation, table].
        """
        values = inputs.flatten(1).int()[:, self.taps]
        node = (values // NODE_SPACING * self.strides).sum(1, dtype=torch.int32) + self.origins
        keys = list((values % NODE_SPACING * _STRIDE_RANGE + self.strides).unbind(1))
        for high, low in _SORTING_NETWORK:
            keys[high], keys[low] = keys[high].maximum(keys[low]), keys[high].minimum(keys[low])
        corners = [node]
        for key in keys:
            corners.append(corners[-1] + key % _STRIDE_RANGE)
        fractions = torch.stack(keys) // _STRIDE_RANGE / NODE_SPACING
        weights = torch.cat([1 - fractions[:1], fractions[:-1] - fractions[1:], fractions[-1:]])
        bags = [
            part.movedim(0, -1).reshape(-1, len(part) * summed) for part in (torch.stack(corners), weights)
        ]
        sums: Tensor = _WeightedRows.apply(tables.flatten(0, 1), *bags)
        return sums


def centres(inputs: Tensor) -> Tensor:
    """Patches without their margin."""
    return inputs[:, PATTERN_RADIUS:-PATTERN_RADIUS, PATTERN_RADIUS:-PATTERN_RADIUS]


def _side_by_side(blocks: Tensor) -> Tensor:
    """[n, rows, columns, s, s] -> [n, rows * s, columns * s]."""
    return blocks.transpose(2, 3).flatten(3).flatten(1, 2)


class PixelLookup(Lookup):
    """At x2, x3 and x4, with the first `count` tap patterns."""

    def __init__(self, scale: int, side: int, count: int) -> None:
        offsets = [
            [[rotated_tap(*tap, rotation) for tap in pattern] for pattern in PATTERNS[:count]]
            for rotation in range(ROTATIONS)
        ]
        super().__init__(side, 1, torch.tensor(offsets))
        self.entry_shape = (scale, scale)

    def forward(self, tables: Tensor, inputs: Tensor, weights: Tensor | None = None) -> Tensor:
        """`weights` is [n, rotation, side, side]; without it the rotations are equal."""
        base = centres(inputs)
        sums = self.blend(tables, inputs, len(tables)).view(*base.shape, ROTATIONS, *self.entry_shape)
        blocks = torch.stack([block.rot90(-turn, (3, 4)) for turn, block in enumerate(sums.unbind(3))])
        if weights is not None:
            blocks = blocks * weights.transpose(0, 1)[..., None, None]
        return _side_by_side(blocks.sum(0) + base[..., None, None])


class CellLookup(Lookup):
    """At x1.5, with the first `count` of CELL_TABLES. Rotations are about the cell's centre."""

    entry_shape = (4,)
    placement: Tensor

    def __init__(self, side: int, count: int) -> None:
        taps, places = (torch.tensor(part) for part in zip(*CELL_TABLES[:count], strict=True))
        offsets = [taps]
        for _ in range(1, ROTATIONS):
            dy, dx = offsets[-1].unbind(-1)
            offsets.append(torch.stack([dx, 1 - dy], -1))
        super().__init__(side, 2, torch.stack(offsets))
        upright = functional.one_hot(places, 9).float().view(-1, 3, 3)
        placement = torch.cat([upright.rot90(-turn, (1, 2)) for turn in range(ROTATIONS)])
        self.register_buffer("placement", placement.flatten(1))  # [rotation * table * entry, place]

    def forward(self, tables: Tensor, inputs: Tensor) -> Tensor:
        base = centres(inputs).unfold(1, 2, 2).unfold(2, 2, 2)
        for axis in (3, 4):
            first, second = base.unbind(axis)
            base = torch.stack([first, (first + second) / 2, second], axis)
        blocks = self.blend(tables, inputs, 1).view(-1, len(self.placement)) @ self.placement
        return _side_by_side(blocks.view(base.shape) + base)
