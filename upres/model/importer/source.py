"""The ONNX model that is being imported, as ONNX Runtime runs it."""

import graphlib
import heapq
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import onnxruntime
from google.protobuf.message import DecodeError
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..graph import Array, ModelError

Size = tuple[int, int]  # height, width

# Its sides are multiples of every cell's, so a model's own padding to whole cells adds nothing at this size.
PROBE: Size = (48, 96)
_NARROW_AND_WIDE_FLOATS = (TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE)
_NEWEST_IR = 10  # later versions add only number formats, and ONNX Runtime refuses those newer than itself


class RunError(ModelError):
    """ONNX Runtime refuses the model, or this size of picture."""


@dataclass
class Trace:
    """A run at one size. It leaves nothing to work out of the Shape, Gather and Cast chains of exporters."""

    constants: dict[str, Array]  # the values that do not depend on the pixels
    shapes: dict[str, tuple[int, ...]]  # of the others


def label(node: NodeProto) -> str:
    return f"node {node.name or node.output[0]} ({node.op_type})"


def attributes(node: NodeProto) -> dict[str, Any]:
    values = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def read(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError:
        model = onnx.ModelProto()
    except (onnx.checker.ValidationError, ValueError) as error:
        raise ModelError(f"its weights are in another file, which must lie beside it: {error}") from None
    if not model.graph.node:
        raise ModelError(
            "it is damaged, or no ONNX file; a checkpoint's name must end in .pth or .safetensors"
        )
    return model


def _use_float32(graph: onnx.GraphProto) -> None:
    """So that the reference has no rounding errors of its own to hide a small mismatch."""
    settings = [(node, each) for node in graph.node for each in node.attribute]
    for tensor in [*graph.initializer, *(each.t for _, each in settings)]:
        if tensor.data_type in _NARROW_AND_WIDE_FLOATS:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype("f4"), tensor.name))
    for node, each in settings:
        if (node.op_type, each.name) == ("Cast", "to") and each.i in _NARROW_AND_WIDE_FLOATS:
            each.i = TensorProto.FLOAT


def _reads(node: NodeProto) -> list[str]:
    """The values whose contents matter to a node, and not just their shapes or types."""
    inner = [name for each in node.attribute for step in each.g.node for name in _reads(step)]
    count = {"Shape": 0, "Size": 0, "CastLike": 1}.get(node.op_type, len(node.input))
    return [*node.input[:count], *inner]


def _in_order(nodes: list[NodeProto]) -> list[NodeProto]:
    """Each after those that it reads, and otherwise as they stand. Converters to fp16 put Casts last."""
    makers = {name: place for place, node in enumerate(nodes) for name in node.output if name}
    needs = ({makers[name] for name in _reads(node) if name in makers} for node in nodes)
    sorter = graphlib.TopologicalSorter(dict(enumerate(needs)))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        raise ModelError(f"{label(nodes[error.args[1][0]])} reads its own result") from None
    ready: list[int] = []
    ordered = []
    while sorter:
        for place in sorter.get_ready():
            heapq.heappush(ready, place)
        ordered.append(nodes[ready[0]])
        sorter.done(heapq.heappop(ready))
    return ordered


def _varying_nodes(graph: onnx.GraphProto, picture: str) -> list[NodeProto]:
    """Those on a path from the pixels to the output, in order."""
    varying, needed, nodes = {picture}, {graph.output[0].name}, []
    ordered = _in_order(list(graph.node))
    for node in ordered:
        if varying.intersection(_reads(node)):
            varying.update(filter(None, node.output))
    for node in reversed(ordered):
        if needed.intersection(node.output) & varying:
            needed.update(_reads(node))
            nodes.append(node)
    return nodes[::-1]


class Source:
    """Pictures are [1, planes, height, width], whatever the model's own layout is."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = onnx.inliner.inline_local_functions(model) if model.functions else model
        self.model.ir_version = min(max(model.ir_version, 4), _NEWEST_IR)
        graph = self.model.graph
        _use_float32(graph)
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in self.weights]
        for side, values in (("inputs", inputs), ("outputs", list(graph.output))):
            if len(values) != 1:
                names = ", ".join(value.name for value in values)
                raise ModelError(
                    f"it has {len(values)} {side} ({names}); export it with one picture in and out"
                )
        self.input, self.output = inputs[0].name, graph.output[0].name
        self.nodes = _varying_nodes(graph, self.input)
        if not self.nodes:
            raise ModelError("its output does not depend on the picture")
        declared = inputs[0].type.tensor_type
        if declared.elem_type not in (TensorProto.FLOAT, *_NARROW_AND_WIDE_FLOATS):
            kind = TensorProto.DataType.Name(declared.elem_type)
            raise ModelError(f"its input is {kind}; export it with a floating-point input")
        sides = [max(dim.dim_value, 0) or None for dim in declared.shape.dim] or [None] * 4
        # Without the declared shapes, most models that were exported at one size run at any.
        del graph.value_info[:], graph.input[:], graph.output[:]
        graph.input.append(helper.make_tensor_value_info(self.input, TensorProto.FLOAT, None))
        self._session = self._open([self.output])
        self.planes, self.channels_last = 0, False
        self.only_size: Size | None = None  # of a model that has its size built in
        self._find_input_shape(sides)

    @property
    def size(self) -> Size:
        """A size at which the model runs."""
        return self.only_size or PROBE

    def run(self, picture: Array) -> Array:
        """The output, in the model's own layout."""
        return self._run(self._session, picture)[0]

    def values(self, picture: Array, names: list[str]) -> dict[str, Array]:
        return dict(zip(names, self._run(self._open(names), picture), strict=True))

    def trace(self) -> Trace:
        varying = [self.input, *(name for node in self.nodes for name in node.output if name)]
        fixed = sorted({name for node in self.nodes for name in node.input} - {"", *varying, *self.weights})
        probes = [helper.make_node("Shape", [name], [f"shape of {name}"]) for name in varying]
        session = self._open([*fixed, *(probe.output[0] for probe in probes)], probes)
        results = self._run(session, self._black(self.size))
        shapes = {name: tuple(map(int, s)) for name, s in zip(varying, results[len(fixed) :], strict=True)}
        return Trace(self.weights | dict(zip(fixed, results, strict=False)), shapes)

    def _black(self, size: Size) -> Array:
        return np.zeros((1, self.planes, *size), np.float32)

    def _open(self, outputs: list[str], more_nodes: list[NodeProto] | None = None) -> Any:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.graph.node.extend(more_nodes or [])
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4  # errors come as exceptions too
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no other base class
            raise RunError(f"ONNX Runtime {onnxruntime.__version__} cannot load it: {error}") from None

    def _run(self, session: Any, picture: Array) -> list[Array]:
        picture = picture.transpose(0, 2, 3, 1) if self.channels_last else picture
        try:
            return list(session.run(None, {self.input: np.ascontiguousarray(picture, np.float32)}))
        except Exception as error:
            raise RunError(f"ONNX Runtime cannot run it on {list(picture.shape)}: {error}") from None

    def _follows_the_size(self) -> bool:
        """Whether the output grows alike on both axes, as it does unless a size is built into the model."""
        try:
            small, large = (self.run(self._black((PROBE[0] + more, PROBE[1] + more))) for more in (0, 48))
        except RunError:
            return False
        growth = [b - a for a, b in zip(small.shape, large.shape, strict=True) if a != b]
        return len(growth) == 2 and growth[0] == growth[1]

    def _find_input_shape(self, declared: list[int | None]) -> None:
        problem = ModelError(
            f"its input is {declared}; srcnn runs one luma plane or three of RGB, as NCHW or NHWC"
        )
        if len(declared) != 4:
            raise problem
        self.channels_last = declared[3] in (1, 3) and declared[1] not in (1, 3)
        planes, height, width = (declared[axis] for axis in ((3, 1, 2) if self.channels_last else (1, 2, 3)))
        size = height or PROBE[0], width or PROBE[1]
        for self.planes in (count for count in (3, 1) if planes in (None, count)):
            if self._follows_the_size():
                return
            try:
                self.run(self._black(size))
            except RunError as error:
                problem = error
            else:
                self.only_size = size
                return
        raise problem
