"""Makes a graph of small, separate steps, which folding.py then joins."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..graph import MAX_OPERANDS, Array, Graph, ModelError, Node


@dataclass(frozen=True)
class Tensor:
    """What the source model holds of a node, at the traced size."""

    name: str
    channels: int
    height: int
    width: int
    margin: int = 0  # positions before the picture's left and top edges; unpadded convolutions lower it

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.channels, self.height, self.width


@dataclass(frozen=True)
class Kink:
    """A function of a node that is linear on each side of zero, with these slopes for each channel."""

    source: str
    above: Array
    below: Array


class Builder:
    """Every conv and pointwise node that it makes has a weight and a bias."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.origin = "input"  # new nodes are named after this node of the source model
        self._nodes: dict[str, Node] = {}

    def node(self, op: str, *inputs: Tensor, **keys: Any) -> str:
        name, number = self.origin, 1
        while name in self._nodes:
            number += 1
            name = f"{self.origin}#{number}"
        self.graph.append(name, op, *(each.name for each in inputs), **keys)
        self._nodes[name] = self.graph.nodes[-1]
        return name

    def pointwise(self, x: Tensor, weight: Array | float = 1, bias: Array | float = 0, **keys: Any) -> Tensor:
        ones = np.ones(x.channels)
        return replace(x, name=self.node("pointwise", x, weight=weight * ones, bias=bias * ones, **keys))

    def convolve(self, x: Tensor, weight: Array, bias: Array | float = 0, padding: str = "none") -> Tensor:
        """The caller corrects the extent."""
        name = self.node("conv", x, weight=weight, bias=bias * np.ones(len(weight)), padding=padding)
        return replace(x, name=name, channels=len(weight))

    def select(self, x: Tensor, channels: Array, padding: str = "none") -> Tensor:
        if padding == "none" and np.array_equal(channels, np.arange(x.channels)):
            return x
        return self.convolve(x, np.eye(x.channels)[channels, :, None, None], padding=padding)

    def space_to_depth(self, x: Tensor, block: int) -> Tensor:
        if x.margin % block:
            raise ModelError(f"its blocks of {block}x{block} do not start at the picture's corner")
        name = self.node("space_to_depth", x, block=block)
        return Tensor(name, x.channels * block**2, x.height // block, x.width // block, x.margin // block)

    def depth_to_space(self, x: Tensor, block: int) -> Tensor:
        name = self.node("depth_to_space", x, block=block)
        return Tensor(name, x.channels // block**2, x.height * block, x.width * block, x.margin * block)

    def enlarge(self, x: Tensor, up: int, down: int = 1, **keys: Any) -> Tensor:
        name = self.node("enlarge", x, up=up, down=down, **keys)
        return Tensor(name, x.channels, *(side * up // down for side in (x.height, x.width, x.margin)))

    def concatenate(self, parts: list[Tensor]) -> Tensor:
        if len(parts) > MAX_OPERANDS:
            return self.concatenate([self.concatenate(parts[:MAX_OPERANDS]), *parts[MAX_OPERANDS:]])
        return replace(parts[0], name=self.node("concat", *parts), channels=sum(x.channels for x in parts))

    def affine(self, x: Tensor, weight: Array | float, bias: Array | float) -> Tensor:
        # SPAN's gate, sigmoid(x) - 1/2, is tanh(x / 2) / 2, which keeps its precision near zero in fp16.
        if (source := self._under_sigmoid(x)) and np.all(bias == -0.5 * weight):
            return self.pointwise(self.pointwise(source, 0.5, activation="tanh"), 0.5 * weight)
        return self.pointwise(x, weight, bias)

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        a, b = self.kink(x), self.kink(y)  # Keras writes a PReLU as the sum of two ReLUs
        return self.kinked(x, a, b, a.above + b.above, a.below + b.below) or self.pointwise(x, add=y.name)

    def multiply(self, x: Tensor, y: Tensor) -> Tensor:
        for value, gate in ((x, y), (y, x)):
            if self._under_sigmoid(gate) == value:
                return self.pointwise(value, activation="silu")
        return self.pointwise(x, multiply=y.name)

    def kink(self, x: Tensor) -> Kink:
        """Follows x back through gains, ReLUs and PReLUs."""
        node = self._nodes[x.name]
        plain = node.op == "pointwise" and node.operands == node.inputs and not np.any(node.bias)
        if not plain or node.activation not in (None, "relu", "prelu"):
            return Kink(x.name, np.ones(x.channels), np.ones(x.channels))
        inner = self.kink(replace(x, name=node.inputs[0]))
        above, below = inner.above * node.weight, inner.below * node.weight
        slopes = float(node.activation is None) if node.slopes is None else node.slopes
        above, below = np.where(above < 0, above * slopes, above), np.where(below > 0, below * slopes, below)
        return Kink(inner.source, above, below)

    def kinked(self, like: Tensor, a: Kink, b: Kink, above: Array, below: Array) -> Tensor | None:
        """One PReLU with these slopes, if a and b are functions of the same node."""
        if a.source != b.source or np.any(above <= 0):
            return None
        return self.pointwise(replace(like, name=a.source), above, activation="prelu", slopes=below / above)

    def _under_sigmoid(self, x: Tensor) -> Tensor | None:
        node = self._nodes[x.name]
        return replace(x, name=node.inputs[0]) if node.activation == "sigmoid" else None
