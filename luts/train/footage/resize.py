"""Separable resizing, as a product with two matrices. Edges repeat."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

_REACH = 6  # of the widest kernel, in its own units


def _keys(a: float) -> Callable[[Tensor], Tensor]:
    return lambda x: torch.where(
        x <= 1, ((a + 2) * x - a - 3) * x * x + 1, a * (((x - 5) * x + 8) * x - 4) * (x < 2)
    )


def _lanczos(lobes: int) -> Callable[[Tensor], Tensor]:
    return lambda x: x.sinc() * (x / lobes).sinc() * (x < lobes)


_KERNELS: dict[str, Callable[[Tensor], Tensor]] = {
    "bilinear": lambda x: (1 - x).clamp(min=0),
    "catmull-rom": _keys(-0.5),
    "bicubic": _keys(-0.6),  # FFmpeg's
    "lanczos": _lanczos(3),
    "sinc": _lanczos(_REACH),
}


@cache
def _matrix(source: int, target: int, kernel: str, siting: float, device: torch.device) -> Tensor:
    """[target, source]. Sample i of either side lies at (i + siting) / count of the whole length."""
    stretch = max(source / target, 1)
    centres = (torch.arange(target, dtype=torch.float64)[:, None] + siting) * source / target - siting
    reach = int(_REACH * stretch) + 1
    taps = centres.round() + torch.arange(-reach, reach + 1)
    distances = (taps - centres).abs()
    if kernel == "area":
        weights = (stretch / 2 + 0.5 - distances).clamp(0, 1)
    else:
        weights = _KERNELS[kernel](distances / stretch)
    matrix = torch.zeros(target, source, dtype=torch.float64)
    matrix.scatter_add_(1, taps.clamp(0, source - 1).long(), weights / weights.sum(1, keepdim=True))
    return matrix.float().to(device)


def resize(planes: Tensor, rows: int, columns: int, kernel: str = "lanczos", left: bool = False) -> Tensor:
    """[..., h, w] -> float32 [..., rows, columns]. `left` is for chroma that is sited left on both sides."""
    down = _matrix(planes.shape[-2], rows, kernel, 0.5, planes.device)
    across = _matrix(planes.shape[-1], columns, kernel, 0.25 if left else 0.5, planes.device)
    return down @ (planes.float() @ across.T)


def resize_like(planes: Tensor, other: Tensor, kernel: str = "lanczos", left: bool = False) -> Tensor:
    return resize(planes, other.shape[-2], other.shape[-1], kernel, left)


def subsample(chroma: Tensor) -> Tensor:
    """4:4:4 chroma -> 4:2:0, sited left."""
    rows, columns = chroma.shape[-2:]
    down = _matrix(rows, rows // 2, "catmull-rom", 0.5, chroma.device)
    across = _matrix(columns, columns // 2, "catmull-rom", 0.0, chroma.device)
    return down @ (chroma @ across.T)
