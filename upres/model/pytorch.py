"""A graph on PyTorch's tensors, on any device."""

import torch
from torch.nn import functional

from .evaluate import Evaluator, Tensor
from .graph import Array, Graph


class TorchEvaluator(Evaluator):
    """Gradients reach whatever is put in `tensors`, which holds the weights by their names in the file."""

    library = torch

    def __init__(
        self, graph: Graph, device: str = "cpu", dtype: torch.dtype = torch.float32, pool: str | None = None
    ) -> None:
        self.device, self.dtype = device, dtype
        super().__init__(graph, pool)

    def constant(self, values: Array) -> Tensor:
        return torch.tensor(values, device=self.device, dtype=self.dtype)

    def pad(self, x: Tensor, padding: str, before: int, below: int, right: int) -> Tensor:
        if not before + below + right:
            return x
        if padding == "reflect":  # PyTorch refuses to reflect further than the picture is wide
            return super().pad(x, padding, before, below, right)
        mode = "constant" if padding == "zero" else "replicate"
        return functional.pad(x, (before, right, before, below), mode)

    def convolve(self, x: Tensor, weight: Tensor, padding: str, border: int) -> Tensor:
        if padding == "zero":
            return functional.conv2d(x, weight, padding=border)
        return functional.conv2d(self.pad(x, padding, border, border, border), weight)
