"""Turns the nodes of an ONNX model that touch pixels into nodes of a graph, one by one."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper
from onnx.reference import ReferenceEvaluator

from ..graph import FP16_MAX, Array, ModelError
from . import convolutions
from .builder import Builder, Tensor
from .source import Source, attributes, label
from .views import NCHW, NHWC, Layout, View, settle

_PADDINGS = {"constant": "zero", "edge": "edge", "reflect": "reflect"}
_ACTIVATIONS = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh", "Swish": "silu"}


class Lowering:
    """After construction, `builder.graph` is the model, with samples from 0 to 1 in and out."""

    def __init__(self, source: Source, black: float, white: float) -> None:
        for node in source.nodes:
            if node.op_type not in _OPERATORS or node.domain not in ("", "ai.onnx"):
                raise ModelError(
                    f"{label(node)}: srcnn has no such operator; docs/models.md lists those it has"
                )
        self.source, self.trace, self.builder = source, source.trace(), Builder()
        self.levels = black, white
        self.filler: NodeProto | None = None  # the Pad that makes the picture's sides a multiple of something
        picture = Tensor(self.builder.node("input", planes=source.planes), source.planes, *source.size)
        picture = self.builder.pointwise(picture, white - black, black)
        self.views = {source.input: View.of(picture, NHWC if source.channels_last else NCHW)}
        self._positive: dict[str, bool] = {}  # by comparison with zero: whether it holds above it
        try:
            for self._node in source.nodes:
                self.builder.origin = self._node.name or self._node.output[0]
                self._settings = attributes(self._node)
                self.views[self._node.output[0]] = _OPERATORS[self._node.op_type](self)
            output = self._affine(self.views[source.output], 1 / (white - black), -black / (white - black))
            self.result, self.layout = settle(self.builder, output)
            self.builder.graph.outputs = [self.result.name]
        except ModelError as error:
            raise ModelError(f"{label(self._node)}: {error}") from None

    def _view(self, position: int = 0) -> View:
        if self._node.input[position] not in self.views:
            raise ModelError(f"its input {position} is a constant, and must come from the picture")
        return self.views[self._node.input[position]]

    def _constant(self, position: int, default: Any = None) -> Array:
        name = self._node.input[position] if position < len(self._node.input) else ""
        if name in self.views:
            raise ModelError(f"its input {position} comes from the picture, and must be a constant")
        return np.asarray(self.trace.constants[name] if name else default)

    def _tensor(self) -> Tensor:
        tensor, layout = settle(self.builder, self._view())
        if layout != NCHW:
            raise ModelError("it takes the picture's rows for channels")
        return tensor

    def _size(self, layout: Layout = NCHW) -> list[int]:
        """The height and width of the node's result."""
        return [self.trace.shapes[self._node.output[0]][axis] for axis in layout[1:]]

    def _map(self, view: View, step: Callable[..., Tensor], *constants: Array) -> View:
        """step(tensor, a vector for each constant). It goes before a pixel shuffle, where it can fold."""
        if math.prod(self.trace.shapes[self._node.output[0]]) == math.prod(view.tensor.shape):
            vectors = [view.by_channel(constant) for constant in constants]
            if all(vector is not None for vector in vectors):
                return View(step(view.tensor, *vectors), view.order)
        tensor, layout = settle(self.builder, view)
        channels = self.trace.shapes[self._node.output[0]][layout[0]]
        view = View.of(self._broadcast(tensor, channels), layout)
        vectors = [view.by_channel(constant) for constant in constants]
        if any(vector is None for vector in vectors):
            raise ModelError("its constant varies over the picture, and may vary only by channel")
        return View.of(step(view.tensor, *vectors), layout)

    def _broadcast(self, x: Tensor, channels: int) -> Tensor:
        return self.builder.select(x, np.arange(channels) % x.channels)

    def _combine(self, a: View, b: View, step: Callable[[Tensor, Tensor], Tensor]) -> View:
        if a.arranged_like(b):
            return View(step(a.tensor, b.tensor), a.order)
        (x, y), layout = self._settle_together([a, b])
        channels = max(x.channels, y.channels)
        return View.of(step(self._broadcast(x, channels), self._broadcast(y, channels)), layout)

    def _settle_together(self, views: list[View]) -> tuple[list[Tensor], Layout]:
        settled = [settle(self.builder, view) for view in views]
        if len({(x.height, x.width, x.margin, layout) for x, layout in settled}) > 1:
            raise ModelError("its inputs do not cover the same positions of the picture")
        return [tensor for tensor, _ in settled], settled[0][1]

    def _affine(self, view: View, weight: Any, bias: Any) -> View:
        return self._map(view, self.builder.affine, np.asarray(weight), np.asarray(bias))

    def _activate(self, view: View, activation: str, **keys: Any) -> View:
        return self._map(view, functools.partial(self.builder.pointwise, activation=activation, **keys))

    def _clipped(self, view: View, low: Any = -FP16_MAX, high: Any = FP16_MAX) -> View:
        if np.ptp(low) or np.ptp(high):
            raise ModelError("its bound varies, and must be one number")
        low, high = (max(-FP16_MAX, min(float(np.ravel(bound)[0]), FP16_MAX)) for bound in (low, high))
        if (low, high) == (0, FP16_MAX):
            return self._activate(view, "relu")
        return self._activate(view, "clip", low=low, high=high)

    def copy(self) -> View:
        if self._settings.get("to", TensorProto.FLOAT) != TensorProto.FLOAT:
            raise ModelError("it makes whole numbers of the samples; export the model without that step")
        return self._view()

    def rearrange(self) -> View:
        """Runs the node on the samples' indices."""
        node, tensor = self._node, self._view().tensor
        if node.op_type != "Concat":
            for position in range(1, len(node.input)):
                self._constant(position)
        feeds = {
            n: self.views[n].indices() if n in self.views else self.trace.constants.get(n) for n in node.input
        }
        results = _run_alone(node, feeds, self.source)
        self.views |= {name: View(tensor, order) for name, order in zip(node.output, results, strict=True)}
        return self.views[node.output[0]]

    def concatenate(self) -> View:
        views = [self._view(position) for position in range(len(self._node.input))]
        if len({view.tensor for view in views}) == 1:
            return self.rearrange()
        parts, layout = self._settle_together(views)
        if self._settings["axis"] % 4 != layout[0]:
            raise ModelError(f"it joins along axis {self._settings['axis']}, and may join only channels")
        return View.of(self.builder.concatenate(parts), layout)

    def convolve(self) -> View:
        step = convolutions.convolve if self._node.op_type == "Conv" else convolutions.convolve_transposed
        x, weight, bias = self._tensor(), self._constant(1), self._constant(2, 0)
        return View(step(self.builder, x, weight, bias, self._settings, self._size()))

    def pad(self) -> View:
        x, layout = settle(self.builder, self._view())
        pads = np.zeros((2, 4), int)
        pads[:, self._constant(3, range(4))] = self._constant(1, self._settings.get("pads")).reshape(2, -1)
        mode, value = (
            self._settings.get("mode", "constant"),
            self._constant(2, self._settings.get("value", 0)),
        )
        channels, top, left = map(int, pads[0, list(layout)])
        if mode not in _PADDINGS or (mode == "constant" and value.any()):
            raise ModelError(f"it pads in the mode {mode} with {value}; srcnn has zero, edge and reflect")
        if top != left or channels or pads[1, layout[0]]:
            raise ModelError(
                f"its pads are {pads.ravel().tolist()}; srcnn pads rows and columns, and both alike"
            )
        if top > 0:
            x = convolutions.pad(self.builder, x, _PADDINGS[mode], top)
        elif top < 0:
            x = replace(x, margin=x.margin + top)
        elif not self.filler and (x.height, x.width) == self.source.size:
            self.filler, self.builder.graph.fill = self._node, _PADDINGS[mode]
        height, width = self._size(layout)
        return View.of(replace(x, height=height, width=width), layout)

    def resize(self) -> View:
        x, layout = settle(self.builder, self._view())
        height, width = self._size(layout)
        ratio = Fraction(height, x.height)
        if ratio < 1 or ratio != Fraction(width, x.width):
            raise ModelError(
                f"it resizes {x.width}x{x.height} to {width}x{height}; srcnn only enlarges, by one ratio"
            )
        if ratio == 1:
            return self._view()
        mode = self._settings.get("mode", "nearest")
        grid = self._settings.get("coordinate_transformation_mode", "half_pixel")
        if mode != "nearest" and "half_pixel" not in grid:
            raise ModelError(
                f"its coordinates are {grid}; srcnn enlarges with half_pixel, or centres aligned"
            )
        cubic = {"a": self._settings.get("cubic_coeff_a", -0.75)} if mode == "cubic" else {}
        return View.of(
            self.builder.enlarge(x, *ratio.as_integer_ratio(), interpolation=mode, **cubic), layout
        )

    def normalise(self) -> View:
        gain, bias, mean, variance = (self._constant(position)[:, None, None] for position in range(1, 5))
        gain = gain / np.sqrt(variance.astype(float) + self._settings.get("epsilon", 1e-5))
        return self._affine(self._view(), gain, bias - gain * mean)

    def activate(self) -> View:
        if self._settings.get("alpha", 1) != 1:
            raise ModelError(f"its alpha is {self._settings['alpha']}, and must be 1")
        return self._activate(self._view(), _ACTIVATIONS[self._node.op_type])

    def leak(self) -> View:
        slopes = self._constant(1, -1 if self._node.op_type == "Abs" else self._settings.get("alpha", 0.01))
        return self._map(
            self._view(), lambda x, s: self.builder.pointwise(x, activation="prelu", slopes=s), slopes
        )

    def clip(self) -> View:
        low, high = self._settings.get("min", -FP16_MAX), self._settings.get("max", FP16_MAX)
        return self._clipped(self._view(), self._constant(1, low), self._constant(2, high))

    def hard_gate(self) -> View:
        swish = self._node.op_type == "HardSwish"
        line = self._settings.get("alpha", 1 / 6 if swish else 0.2), self._settings.get("beta", 0.5)
        gate = self._clipped(self._affine(self._view(), *line), 0, 1)
        return self._combine(self._view(), gate, self.builder.multiply) if swish else gate

    def negate(self) -> View:
        return self._affine(self._view(), -1, 0)

    def total(self) -> View:
        views = [self._view(position) for position in range(len(self._node.input))]
        total = functools.reduce(lambda a, b: self._combine(a, b, self.builder.add), views)
        return self._affine(total, 1 / len(views), 0) if self._node.op_type == "Mean" else total

    def arithmetic(self) -> View:
        op, varying = self._node.op_type, [name in self.views for name in self._node.input]
        if len(varying) != 2 or (op == "Div" and varying[1]):
            raise ModelError("srcnn has this operator only for two inputs, and divides only by constants")
        if all(varying):
            other = self._affine(self._view(1), -1, 0) if op == "Sub" else self._view(1)
            steps = {"Mul": self.builder.multiply, "Max": self._extreme, "Min": self._extreme}
            return self._combine(self._view(), other, steps.get(op, self.builder.add))
        view, constant = self._view(varying.index(True)), self._constant(varying.index(False)).astype(float)
        match op:
            case "Add":
                return self._affine(view, 1, constant)
            case "Sub":
                return self._affine(view, 1, -constant) if varying[0] else self._affine(view, -1, constant)
            case "Mul" | "Div":
                return self._affine(view, constant if op == "Mul" else 1 / constant, 0)
        return self._clipped(view, low=constant) if op == "Max" else self._clipped(view, high=constant)

    def _extreme(self, x: Tensor, y: Tensor) -> Tensor:
        """Of a value and a multiple of it, which is a leaky ReLU."""
        a, b = self.builder.kink(x), self.builder.kink(y)
        above, below = (np.maximum, np.minimum) if self._node.op_type == "Max" else (np.minimum, np.maximum)
        return _prelu(self.builder.kinked(x, a, b, above(a.above, b.above), below(a.below, b.below)))

    def compare(self) -> View:
        """Only Where can read the result, since a Cast of it fails the comparison with ONNX Runtime."""
        if self._constant(1).any():
            raise ModelError("srcnn compares only with zero, as part of a PReLU")
        self._positive[self._node.output[0]] = self._node.op_type.startswith("Greater")
        return self._view()

    def choose(self) -> View:
        def join(x: Tensor, y: Tensor) -> Tensor:
            a, b = self.builder.kink(x), self.builder.kink(y)
            return _prelu(self.builder.kinked(x, a, b, a.above, b.below))

        above, below = (1, 2) if self._positive.get(self._node.input[0]) else (2, 1)
        return self._combine(self._view(above), self._view(below), join)


def _prelu(result: Tensor | None) -> Tensor:
    if result is None:
        raise ModelError("srcnn has this operator only where it amounts to a PReLU or a clip")
    return result


def _run_alone(node: NodeProto, feeds: dict[str, Any], source: Source) -> list[Array]:
    inputs, outputs = (
        [ValueInfoProto(name=name) for name in names if name] for names in (feeds, node.output)
    )
    model = helper.make_model(
        helper.make_graph([node], "", inputs, outputs), opset_imports=source.model.opset_import
    )
    return list(ReferenceEvaluator(model).run(None, feeds))


_OPERATORS: dict[str, Callable[[Lowering], View]] = {
    name: method
    for names, method in {
        "Identity Cast CastLike Dropout": Lowering.copy,
        "Reshape Transpose Squeeze Unsqueeze Flatten Slice Split Gather": Lowering.rearrange,
        "Tile Expand DepthToSpace SpaceToDepth": Lowering.rearrange,
        "Concat": Lowering.concatenate,
        "Conv ConvTranspose": Lowering.convolve,
        "Pad": Lowering.pad,
        "Resize Upsample": Lowering.resize,
        "BatchNormalization": Lowering.normalise,
        "Relu Sigmoid Tanh Swish": Lowering.activate,
        "PRelu LeakyRelu Abs": Lowering.leak,
        "Clip": Lowering.clip,
        "HardSigmoid HardSwish": Lowering.hard_gate,
        "Neg": Lowering.negate,
        "Sum Mean": Lowering.total,
        "Add Sub Mul Div Max Min": Lowering.arithmetic,
        "Greater GreaterOrEqual Less LessOrEqual": Lowering.compare,
        "Where": Lowering.choose,
    }.items()
    for name in names.split()
}
