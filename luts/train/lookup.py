"""The table look-up of lutsr for batches of patches, differentiable in the tables."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .patches import Geometry
from .reference import NODE_SPACING, NODE_STRIDES, NODES, PATTERNS, ROTATIONS, rotated_tap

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
    """Blends the first `count` tap patterns' tables at each rotation."""

    taps: Tensor
    strides: Tensor
    origins: Tensor

    def __init__(self, geometry: Geometry, count: int) -> None:
        super().__init__()
        self.geometry = geometry
        side, radius = geometry.side, geometry.radius
        pitch = side + 2 * radius
        centres = torch.arange(pitch * pitch).view(pitch, pitch)[radius:-radius, radius:-radius]
        offsets = torch.tensor(
            [
                [[rotated_tap(*tap, rotation) for tap in pattern] for pattern in PATTERNS[:count]]
                for rotation in range(ROTATIONS)
            ]
        ) @ torch.tensor([pitch, 1])
        # [tap, row, column, rotation, table]: where in a patch each tap lies
        taps = offsets.permute(2, 0, 1)[:, None, None] + centres[:, :, None, None]
        self.register_buffer("taps", taps.contiguous())
        self.register_buffer("strides", torch.tensor(NODE_STRIDES).int().view(4, 1, 1, 1, 1))
        self.register_buffer("origins", torch.arange(count).int() * NODES**4)

    def forward(self, tables: Tensor, inputs: Tensor) -> Tensor:
        """tables [count, 17^4, s * s], inputs [n, rows, columns] -> [4, n, side, side, s, s]."""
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
            part.movedim(0, -1).reshape(-1, len(part) * len(tables))
            for part in (torch.stack(corners), weights)
        ]
        sums: Tensor = _WeightedRows.apply(tables.flatten(0, 1), *bags)
        scale = self.geometry.scale
        blocks = sums.view(*node.shape[:4], scale, scale).unbind(3)
        return torch.stack([block.rot90(-turn, (3, 4)) for turn, block in enumerate(blocks)])

    def centres(self, inputs: Tensor) -> Tensor:
        radius = self.geometry.radius
        return inputs[:, radius:-radius, radius:-radius]

    def assemble(self, blocks: Tensor, inputs: Tensor) -> Tensor:
        """Sums the rotations of `forward` onto the centre pixels; [n, side * s, side * s]."""
        pictures = blocks.sum(0) + self.centres(inputs)[..., None, None]
        return pictures.transpose(2, 3).flatten(3).flatten(1, 2)
