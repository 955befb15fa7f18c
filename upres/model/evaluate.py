"""What a graph computes, on whole pictures, in NumPy. pytorch.py runs the same steps on PyTorch's tensors."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from .graph import Array, Graph, Node

Tensor = Any  # [pictures, channels, height, width], of NumPy or PyTorch
_BAND = 32  # rows that are convolved at once, since NumPy copies each sample for every tap


def margins(graph: Graph) -> dict[str, int]:
    """By node, how many positions beyond the picture's edge the unpadded convolutions after it read."""
    needed = dict.fromkeys((node.name for node in graph.nodes), 0)
    for node in reversed(graph.nodes):
        own = needed[node.name]
        for name in node.operands[len(node.inputs) :]:
            needed[name] = max(needed[name], own)
        for name in node.inputs:
            needed[name] = max(needed[name], _input_margin(node, own))
    return needed


def _input_margin(node: Node, margin: int) -> int:
    """The margin that a node needs on its inputs, to have `margin` itself."""
    if node.op == "conv" and node.weight is not None:
        return margin + int(node.weight.shape[-1]) // 2 if node.padding == "none" else 0
    if node.block:
        return margin * node.block if node.op == "space_to_depth" else -(-margin // node.block)
    return 0 if node.op == "enlarge" else margin


def _trim(x: Tensor, margin: int) -> Tensor:
    return x[..., margin:-margin, margin:-margin] if margin else x


def _enlarging_taps(node: Node, count: int, margin: int) -> list[tuple[Array, Array]]:
    """(input positions, weights) for each tap, along an axis of `count` input positions."""
    assert node.up
    centres = (np.arange(-margin, count * node.up // node.down + margin) + 0.5) * node.down / node.up
    if node.interpolation == "nearest":
        return [(np.floor(centres).astype(int).clip(0, count - 1), np.ones_like(centres))]
    taps = []
    for offset in (0, 1) if node.interpolation == "linear" else (-1, 0, 1, 2):
        positions = np.floor(centres - 0.5).astype(int) + offset
        d, a = np.abs(centres - 0.5 - positions), node.a
        keys = np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
        taps.append((positions.clip(0, count - 1), 1 - d if node.interpolation == "linear" else keys))
    return taps


class Evaluator:
    """Call it with a tensor for each `input` node; it returns one for each output.

    With a `pool`, a neighbour's inputs hold every picture's first neighbour, then every picture's second...
    """

    library: Any = np  # for the functions that NumPy and PyTorch spell alike

    def __init__(self, graph: Graph, pool: str | None = None) -> None:
        self.graph, self.pool = graph, pool
        self.shapes, self.cell, self.margins = graph.shapes(), graph.cell(), margins(graph)
        self.tensors = {name: self.constant(v) for node in graph.nodes for name, v in node.tensors.items()}

    def __call__(self, *inputs: Tensor, frame_biases: Tensor = None) -> list[Tensor]:
        """The first input has the picture's size. `frame_biases` is [pictures, biases]."""
        picture = inputs[0].shape[2:]
        planes = iter(inputs)
        values: dict[str, Tensor] = {}
        last_readers = {name: node for node in self.graph.nodes for name in node.operands}
        for node in self.graph.nodes:
            if node.op == "input":
                result = self._input(node, next(planes), picture)
            else:
                result = self._operation(node, values)
            if node.op in ("conv", "pointwise"):
                result = self._epilogue(node, result, values, frame_biases)
            if node.name == self.pool:
                result = result.reshape(-1, len(inputs[0]), *result.shape[1:]).sum(0)
            values[node.name] = self.store(node, result)
            for name in set(node.operands).difference(self.graph.outputs):
                if last_readers[name] is node:
                    del values[name]
        outputs = []
        for name in self.graph.outputs:
            height, width = (math.ceil(side * self.shapes[name].size) for side in picture)
            outputs.append(self._read(values, name, 0)[..., :height, :width])
        return outputs

    def constant(self, values: Array) -> Tensor:
        return values.astype(np.float32)

    def store(self, node: Node, result: Tensor) -> Tensor:
        """A place for subclasses to round or inspect each tensor."""
        return result

    def pad(self, x: Tensor, padding: str, before: int, below: int, right: int) -> Tensor:
        """A reflection that would leave the picture again stops at its edge."""
        if padding == "zero":
            return np.pad(x, [(0, 0), (0, 0), (before, below), (before, right)])
        for after in (right, below):
            last = x.shape[3] - 1
            positions = np.arange(-before, last + 1 + after)
            if padding == "reflect":
                positions = np.where(positions > last, 2 * last - positions, np.abs(positions))
            x = x[..., positions.clip(0, last)].swapaxes(2, 3)
        return x

    def convolve(self, x: Tensor, weight: Tensor, padding: str, border: int) -> Tensor:
        x = self.pad(x, padding, border, border, border)
        windows = np.lib.stride_tricks.sliding_window_view(x, weight.shape[2:], axis=(2, 3))
        bands = np.array_split(windows, -(-windows.shape[2] // _BAND), axis=2)
        sums = [np.tensordot(band, weight, axes=([1, 4, 5], [1, 2, 3])) for band in bands]
        return np.concatenate(sums, axis=1).transpose(0, 3, 1, 2)

    def _read(self, values: dict[str, Tensor], name: str, margin: int) -> Tensor:
        return _trim(values[name], self.margins[name] - margin)

    def _repeated(self, x: Tensor, count: int) -> Tensor:
        """What belongs to the pictures, once for each of their neighbours."""
        return x if len(x) >= count else self.library.concatenate([x] * (count // len(x)))

    def _input(self, node: Node, x: Tensor, picture: Sequence[int]) -> Tensor:
        whole = [math.ceil(Fraction(side, self.cell)) * self.cell // node.subsampling for side in picture]
        x = self.pad(x, self.graph.fill, 0, whole[0] - x.shape[2], whole[1] - x.shape[3])
        return self.pad(x, "edge", *[self.margins[node.name]] * 3)

    def _operation(self, node: Node, values: dict[str, Tensor]) -> Tensor:
        margin, block = self.margins[node.name], node.block or 1
        inputs = [self._read(values, name, _input_margin(node, margin)) for name in node.inputs]
        count = max(len(values[name]) for name in node.operands)
        inputs = [self._repeated(x, count) for x in inputs]
        x, weight = inputs[0], self.tensors.get(f"{node.name}.weight")
        channels, height, width = x.shape[1:]
        match node.op:
            case "conv":
                assert weight is not None
                border = 0 if node.padding == "none" else margin + weight.shape[-1] // 2
                return self.convolve(x, weight, node.padding, border)
            case "pointwise":
                return x if weight is None else x * weight[:, None, None]
            case "concat":
                return self.library.concatenate(inputs, axis=1)
            case "mean":
                return sum(inputs) / len(inputs)
            case "space_to_depth":
                x = x.reshape(count, channels, height // block, block, width // block, block)
                x = self.library.moveaxis(x, (3, 5), (2, 3))
                return x.reshape(count, -1, height // block, width // block)
            case "depth_to_space":
                x = self.library.moveaxis(x.reshape(count, -1, block, block, height, width), (2, 3), (3, 5))
                return _trim(x.reshape(count, -1, height * block, width * block), -margin % block)
        for side in (width, height):
            taps = _enlarging_taps(node, side, margin)
            across = sum(x[..., positions] * self.constant(weights) for positions, weights in taps)
            x = self.library.swapaxes(across, 2, 3)
        return x

    def _epilogue(self, node: Node, x: Tensor, values: dict[str, Tensor], frame_biases: Tensor) -> Tensor:
        channels, margin = x.shape[1], self.margins[node.name]
        bias = self.tensors.get(f"{node.name}.bias")
        if node.frame_bias is not None:
            own = self._repeated(frame_biases[:, node.frame_bias : node.frame_bias + channels], len(x))
            bias = own if bias is None else bias + own
        if bias is not None:
            x = x + bias[..., None, None]
        if node.add is not None:
            x = x + self._repeated(self._read(values, node.add, margin), len(x))
        match node.activation:
            case "relu" | "centred_relu":
                x = x.clip(0, None)
                if node.activation == "centred_relu" and bias is not None:
                    x = x - bias.clip(0, None)[..., None, None]
            case "prelu":
                x = self.library.where(x < 0, x * self.tensors[f"{node.name}.slope"][:, None, None], x)
            case "leaky_relu":
                x = self.library.where(x < 0, x * node.slope, x)
            case "sigmoid" | "silu":
                sigmoid = 0.5 + 0.5 * self.library.tanh(x / 2)  # which cannot overflow
                x = sigmoid if node.activation == "sigmoid" else x * sigmoid
            case "tanh":
                x = self.library.tanh(x)
            case "clip":
                x = x.clip(node.low, node.high)
        if node.multiply is not None:
            x = x * self._repeated(self._read(values, node.multiply, margin), len(x))
        return x
