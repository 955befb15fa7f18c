"""Cubic resampling (a = -0.5, centres aligned) as matrices, applied as M @ picture @ M.T."""

import torch
from torch import Tensor

RADIUS = 2  # of the kernel, in pixels of the smaller picture


def _matrix(positions: Tensor, size: int, stretch: int) -> Tensor:
    """[positions, size]; taps beyond the ends read the end pixel."""
    reach = RADIUS * stretch
    taps = positions.floor()[:, None] + torch.arange(1 - reach, reach + 1)
    distance = (taps - positions[:, None]).abs() / stretch
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    weights = torch.where(distance <= 1, near, far) / stretch
    matrix = torch.zeros(len(positions), size, dtype=torch.float64)
    return matrix.scatter_add(1, taps.long().clamp(0, size - 1), weights).float()


def shrinking(size: int, scale: int, margin: int = 0) -> Tensor:
    """Antialiased; gives `size` pixels from (size + 2 * margin) * scale."""
    positions = (torch.arange(size, dtype=torch.float64) + margin + 0.5) * scale - 0.5
    return _matrix(positions, (size + 2 * margin) * scale, scale)


def enlarging(size: int, scale: int, crop: int = 0) -> Tensor:
    """Gives size * scale - 2 * crop pixels from `size`."""
    positions = (torch.arange(crop, size * scale - crop, dtype=torch.float64) + 0.5) / scale - 0.5
    return _matrix(positions, size, 1)
