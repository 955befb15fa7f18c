"""A network of model format 2, with the checks that the library makes. See docs/networks.md."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The limits of core/net/graph.h.
MAX_CHANNELS = 128
MAX_CONCATENATED = 512
MAX_CONVOLUTIONS = 64
MAX_NODES = 256
MAX_OPERANDS = 8
MAX_SIDE = 9
MAX_BLOCK = 8
MAX_CELL = 8
MAX_ENLARGEMENT = 4
MAX_PLANES = 64
MAX_FRAME_BIASES = 8192
FP16_MAX = 65504

SCALES = (1, 1.5, 2, 3, 4)
FILLS = ("edge", "reflect", "zero")
PADDINGS = (*FILLS, "none")
ACTIVATIONS = ("relu", "centred_relu", "prelu", "leaky_relu", "silu", "sigmoid", "tanh", "clip")
INTERPOLATIONS = ("nearest", "linear", "cubic")

_EPILOGUE = ("frame_bias", "add", "multiply", "activation", "slope", "low", "high")
# The fields of Node that each op takes.
KEYS = {
    "input": ("planes", "subsampling"),
    "conv": ("inputs", "padding", *_EPILOGUE),
    "pointwise": ("inputs", *_EPILOGUE),
    "concat": ("inputs",),
    "mean": ("inputs",),
    "space_to_depth": ("inputs", "block"),
    "depth_to_space": ("inputs", "block"),
    "enlarge": ("inputs", "up", "down", "interpolation", "a"),
}


class ModelError(ValueError):
    """A model cannot be read, converted or run. The message is for the user."""


@dataclass(eq=False)
class Node:
    """The fields are the node's keys in the file, and then its tensors."""

    name: str
    op: str
    inputs: list[str] = field(default_factory=list)
    planes: int | None = None
    subsampling: int = 1
    padding: str = "zero"
    block: int | None = None
    up: int | None = None
    down: int = 1
    interpolation: str | None = None
    a: float = -0.5
    frame_bias: int | None = None
    add: str | None = None
    multiply: str | None = None
    activation: str | None = None
    slope: float | None = None  # of leaky_relu
    low: float | None = None
    high: float | None = None
    weight: Array | None = None
    bias: Array | None = None
    slopes: Array | None = None  # of prelu: the tensor NAME.slope

    @property
    def operands(self) -> list[str]:
        """The nodes that this one reads, its epilogue's included."""
        return [*self.inputs, *(name for name in (self.add, self.multiply) if name is not None)]

    @property
    def tensors(self) -> dict[str, Array]:
        """By their names in the file."""
        parts = {"weight": self.weight, "bias": self.bias, "slope": self.slopes}
        return {f"{self.name}.{part}": values for part, values in parts.items() if values is not None}


@dataclass(frozen=True)
class Shape:
    channels: int
    size: Fraction  # of a side, over the picture's

    def __str__(self) -> str:
        return f"{self.channels} channels at {self.size} times the picture's size"


@dataclass
class Graph:
    nodes: list[Node] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    fill: str = "edge"

    def append(self, name: str, op: str, /, *inputs: str, **keys: Any) -> str:
        """Adds a node, and returns its name for later nodes to read."""
        self.nodes.append(Node(name, op, list(inputs), **keys))
        return name

    def shapes(self) -> dict[str, Shape]:
        """By node. Raises ModelError, and names the node, where shapes disagree."""
        shapes: dict[str, Shape] = {}
        for node in self.nodes:
            with _naming(node):
                _require(node.name not in shapes, "its name is taken")
                shapes[node.name] = _checked_shape(node, shapes)
        return shapes

    def cell(self) -> int:
        """The side, in pixels, of the smallest square that every tensor covers with whole positions."""
        return math.lcm(*(shape.size.denominator for shape in self.shapes().values()))

    def multiply_adds(self, among: set[str] | None = None) -> float:
        """Of the convolutions, or those among the named nodes, for each pixel of the picture."""
        shapes = self.shapes()
        nodes = [node for node in self.nodes if among is None or node.name in among]
        convolutions = [(node.name, node.weight) for node in nodes if node.op == "conv"]
        return float(sum(w.size * shapes[name].size ** 2 for name, w in convolutions if w is not None))

    def check(self) -> None:
        """Raises ModelError for a graph that the library would refuse."""
        _at_most(len(self.nodes), MAX_NODES, "nodes")
        _at_most(sum(node.op == "conv" for node in self.nodes), MAX_CONVOLUTIONS, "convolutions")
        shapes = self.shapes()
        for node in self.nodes:
            with _naming(node):
                _check_limits(node, shapes[node.name])
        _one_of(self.fill, FILLS, "fill")
        _require(bool(self.outputs), "the graph has no outputs")
        for name in self.outputs:
            _require(name in shapes, f"the output {name} is no node")
        _at_most(self.cell(), MAX_CELL, "pixels to a cell's side")
        _at_most(sum(node.planes or 0 for node in self.nodes), MAX_PLANES, "input planes")
        _at_most(sum(shapes[name].channels for name in self.outputs), MAX_PLANES, "output planes")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ModelError(problem)


def _at_most(count: int | Fraction, limit: int, what: str) -> None:
    _require(count <= limit, f"it has {count} {what}, and the limit is {limit}; use a smaller network")


def _one_of(value: object, choices: tuple[str, ...], key: str) -> None:
    _require(value in choices, f"{key} is {value}; use one of {', '.join(choices)}")


def _whole(value: int | None, low: int, high: int, key: str) -> int:
    if not isinstance(value, int) or not low <= value <= high:
        raise ModelError(f"{key} is {value}; use a whole number from {low} to {high}")
    return value


@contextlib.contextmanager
def _naming(node: Node) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"node {node.name} ({node.op}): {error}") from None


def _check_limits(node: Node, shape: Shape) -> None:
    _at_most(shape.channels, MAX_CONCATENATED if node.op == "concat" else MAX_CHANNELS, "channels")
    _at_most(shape.size, MAX_ENLARGEMENT, "times the picture's size")
    for name, values in node.tensors.items():
        _require(bool(np.all(np.abs(values) <= FP16_MAX)), f"{name} holds NaN or a value beyond fp16's 65504")


def _checked_shape(node: Node, shapes: dict[str, Shape]) -> Shape:
    _one_of(node.op, tuple(KEYS), "op")
    for name in node.operands:
        _require(name in shapes, f"it reads {name}, which is no earlier node")
    fewest, most = {"input": (0, 0), "concat": (1, MAX_OPERANDS), "mean": (1, MAX_OPERANDS)}.get(
        node.op, (1, 1)
    )
    _whole(len(node.inputs), fewest, most, "the number of inputs")
    shape = _shape(node, [shapes[name] for name in node.inputs])
    if node.op in ("conv", "pointwise"):
        _check_epilogue(node, shape, shapes)
    return shape


def _shape(node: Node, inputs: list[Shape]) -> Shape:
    if node.op == "input":
        size = Fraction(1, _whole(node.subsampling, 1, MAX_CELL, "subsampling"))
        return Shape(_whole(node.planes, 1, MAX_PLANES, "planes"), size)
    channels, size = inputs[0].channels, inputs[0].size
    match node.op:
        case "conv":
            _one_of(node.padding, PADDINGS, "padding")
            found = [] if node.weight is None else list(node.weight.shape)
            _require(
                found[1:] in ([channels, side, side] for side in range(1, MAX_SIDE + 1, 2)) and found[0] > 0,
                f"its weight is {found}, and must be [out, {channels}, k, k] with an odd k up to {MAX_SIDE}",
            )
            channels = found[0]
        case "pointwise":
            _require(
                node.weight is None or node.weight.shape == (channels,), f"its weight must be [{channels}]"
            )
        case "concat":
            _require(all(each.size == size for each in inputs), "its inputs differ in size")
            channels = sum(each.channels for each in inputs)
        case "mean":
            _require(len(set(inputs)) == 1, "its inputs differ in shape")
        case "space_to_depth":
            block = _whole(node.block, 2, MAX_BLOCK, "block")
            channels, size = channels * block**2, size / block
        case "depth_to_space":
            block = _whole(node.block, 2, MAX_BLOCK, "block")
            _require(channels % block**2 == 0, f"{channels} channels make no blocks of {block}x{block}")
            channels, size = channels // block**2, size * block
        case "enlarge":
            _one_of(node.interpolation, INTERPOLATIONS, "interpolation")
            down = _whole(node.down, 1, MAX_CELL, "down")
            size *= Fraction(_whole(node.up, down + 1, MAX_CELL * MAX_ENLARGEMENT, "up"), down)
    return Shape(channels, size)


def _check_epilogue(node: Node, shape: Shape, shapes: dict[str, Shape]) -> None:
    for part, values in (("bias", node.bias), ("slope", node.slopes)):
        _require(
            values is None or values.shape == (shape.channels,), f"its {part} must be [{shape.channels}]"
        )
    for name in node.operands[1:]:
        _require(shapes[name] == shape, f"it has {shape}, but {name} has {shapes[name]}")
    if node.frame_bias is not None:
        _whole(node.frame_bias, 0, MAX_FRAME_BIASES - shape.channels, "frame_bias")
    if node.activation is not None:
        _one_of(node.activation, ACTIVATIONS, "activation")
    parameters: dict[str, list[object]] = {
        "prelu": [node.slopes],
        "leaky_relu": [node.slope],
        "clip": [node.low, node.high],
    }
    for activation, settings in parameters.items():
        given = [setting is not None for setting in settings]
        _require(
            set(given) == {node.activation == activation}, f"{activation} and its parameters go together"
        )
    if node.low is not None and node.high is not None:
        _require(node.low <= node.high, f"low is {node.low}, which is above high, {node.high}")
