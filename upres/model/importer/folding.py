"""Joins the steps of a graph, since each node costs a pass over memory. The result stays the same.

It expects a weight and a bias on every conv and pointwise node, as builder.py makes them.
"""

import copy
from collections import Counter
from dataclasses import replace

import numpy as np

from ..evaluate import margins
from ..graph import FP16_MAX, MAX_CHANNELS, MAX_CONCATENATED, MAX_OPERANDS, Array, Graph, Node

# The multiply-adds for each position that take a GPU about as long as a node's pass over memory.
_PASS = 8192


def _parameters(node: Node) -> tuple[Array, Array]:
    assert node.weight is not None and node.bias is not None
    return node.weight, node.bias


def _is_linear(node: Node) -> bool:
    return node.op in ("conv", "pointwise") and not (node.add or node.activation or node.multiply)


def _matrix(node: Node) -> Array | None:
    """[out, in], for a node that reads one position."""
    if node.op == "pointwise":
        return np.diag(_parameters(node)[0])
    return node.weight[:, :, 0, 0] if node.weight is not None and node.weight.shape[2:] == (1, 1) else None


def _padding(node: Node) -> str:
    return node.padding if node.op == "conv" else "none"


def _scaled(node: Node, gains: Array, biases: Array | float = 0) -> Node:
    weight, bias = _parameters(node)
    return replace(node, weight=(weight.T * gains).T, bias=bias * gains + biases)


def _orders(node: Node) -> list[Node]:
    """The ways to write a pointwise node, since its sum or product may commute."""
    weight, bias = _parameters(node)
    if np.all(weight == 1) and node.add:
        return [node, replace(node, inputs=[node.add], add=node.inputs[0])]
    if np.all(weight == 1) and node.multiply and not (bias.any() or node.activation):
        return [node, replace(node, inputs=[node.multiply], multiply=node.inputs[0])]
    return [node]


def _with_epilogue(node: Node, of: Node) -> Node:
    keys = ("multiply", "activation", "slopes", "low", "high")
    return replace(node, add=node.add or of.add, **{key: getattr(of, key) for key in keys})


def _joined(first: Node, then: Node) -> Node | None:
    """One node that does `first` and then the pointwise node, if an epilogue has room for both."""
    gains, biases = _parameters(then)
    unscaled = bool(np.all(gains == 1))
    if first.op not in ("conv", "pointwise") or (first.add and (then.add or not unscaled)):
        return None
    if not (first.activation or first.multiply):
        return _with_epilogue(_scaled(first, gains, biases), of=then)
    if then.add or biases.any() or (first.multiply and (then.multiply or then.activation)):
        return None
    if unscaled and {first.activation, then.activation} <= {"relu", "clip"}:
        low, high = _bounds(then)
        low, high = (min(max(bound, low), high) for bound in _bounds(first))
        return replace(first, activation="clip", low=low, high=high, multiply=then.multiply)
    commutes = first.activation in (None, "relu", "prelu") and np.all(gains > 0)
    if not then.activation and (unscaled or commutes):
        return replace(_scaled(first, gains), multiply=first.multiply or then.multiply)
    return None


def _bounds(node: Node) -> tuple[float, float]:
    return node.low or 0, FP16_MAX if node.high is None else node.high


class _Folding:
    """Each rule returns whether it changed the graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.channels = {name: shape.channels for name, shape in graph.shapes().items()}
        self.prune()

    def prune(self) -> None:
        self.readers = Counter(self.graph.outputs)
        for node in reversed(self.graph.nodes):
            if self.readers[node.name]:
                self.readers.update(node.operands)
        self.graph.nodes = [node for node in self.graph.nodes if self.readers[node.name]]
        self.nodes = {node.name: node for node in self.graph.nodes}

    def only_read_once(self, name: str) -> Node | None:
        return self.nodes[name] if self.readers[name] == 1 else None

    def redirect(self, old: str, new: str) -> bool:
        for node in self.graph.nodes:
            node.inputs = [new if name == old else name for name in node.inputs]
            node.add, node.multiply = (new if name == old else name for name in (node.add, node.multiply))
        self.graph.outputs = [new if name == old else name for name in self.graph.outputs]
        return True

    def merge(self, node: Node, merged: Node) -> bool:
        """`merged` has the name of the node that fed `node`, and takes the place of both."""
        self.graph.nodes.remove(self.nodes[merged.name])
        self.graph.nodes[self.graph.nodes.index(node)] = merged
        self.channels[merged.name] = self.channels[node.name]
        return self.redirect(node.name, merged.name)

    def drop_copy(self, node: Node) -> bool:
        matrix = _matrix(node)
        if matrix is None or not _is_linear(node) or _padding(node) != "none" or np.any(node.bias):
            return False
        return np.array_equal(matrix, np.eye(len(matrix))) and self.redirect(node.name, node.inputs[0])

    def into_epilogue(self, node: Node) -> bool:
        if node.op != "pointwise":
            return False
        for order in sorted(_orders(node), key=lambda each: self.nodes[each.inputs[0]].op != "conv"):
            if (first := self.only_read_once(order.inputs[0])) and (joined := _joined(first, order)):
                return self.merge(node, joined)
        return False

    def into_earlier_filters(self, node: Node) -> bool:
        """A 1x1 convolution mixes the filters of the one before it, or picks among them."""
        matrix = _matrix(node) if node.op == "conv" and node.padding == "none" else None
        if matrix is None or not (first := self.only_read_once(node.inputs[0])) or first.op != "conv":
            return False
        weight, bias = _parameters(first)
        if len(matrix) * weight[0].size > weight.size + matrix.size + _PASS or first.add or first.multiply:
            return False
        mixed = replace(first, weight=np.tensordot(matrix, weight, 1), bias=matrix @ bias + node.bias)
        if not first.activation:
            return self.merge(node, _with_epilogue(mixed, of=node))
        picks = matrix.argmax(1)
        if _is_linear(node) and not np.any(node.bias) and np.array_equal(matrix, np.eye(len(bias))[picks]):
            return self.merge(
                node, replace(mixed, slopes=None if first.slopes is None else first.slopes[picks])
            )
        return False

    def into_later_filters(self, node: Node) -> bool:
        """A convolution takes over a linear step in front of it, also through a concatenation."""
        if node.op != "conv":
            return False
        weight, bias = _parameters(node)
        joint = self.only_read_once(node.inputs[0])
        reader = joint if joint and joint.op == "concat" else node
        end = 0
        for position, name in enumerate(reader.inputs):
            first, start, end = self.nodes[name], end, end + self.channels[name]
            if (matrix := _matrix(first)) is None or not _is_linear(first):
                continue
            if _padding(first) != "none" and (node.padding != "none" or reader is not node):
                continue
            if node.padding == "zero" and np.any(first.bias):  # the zeros round the picture have no bias
                continue
            taps = weight[:, start:end]
            mixed = np.einsum("omyx,mi->oiyx", taps, matrix, optimize=True)
            mixed = np.concatenate([weight[:, :start], mixed, weight[:, end:]], 1)
            if mixed.size > weight.size + matrix.size + _PASS or mixed.shape[1] > MAX_CONCATENATED:
                continue
            node.weight, node.bias = mixed, bias + taps.sum((2, 3)) @ first.bias
            node.padding = _padding(first) if node.padding == "none" else node.padding
            reader.inputs[position] = first.inputs[0]
            self.channels[node.inputs[0]] = mixed.shape[1]
            return True
        return False

    def past_space_to_depth(self, node: Node) -> bool:
        """A gain or bias moves towards the convolution that may take it over."""
        first = self.only_read_once(node.inputs[0]) if node.block and node.op == "space_to_depth" else None
        if not first or first.op != "pointwise" or not _is_linear(first):
            return False
        weight, bias = (np.repeat(each, self.channels[node.name] // len(each)) for each in _parameters(first))
        first.op, first.block, first.weight, first.bias = node.op, node.block, None, None
        node.op, node.block, node.weight, node.bias = "pointwise", None, weight, bias
        self.channels[first.name] = self.channels[node.name]
        return True

    def flatten_concat(self, node: Node) -> bool:
        if node.op != "concat":
            return False
        parts = [self.nodes[name] for name in node.inputs]
        flat = [name for part in parts for name in (part.inputs if part.op == "concat" else [part.name])]
        if flat == node.inputs or len(flat) > MAX_OPERANDS:
            return False
        node.inputs = flat
        return True

    def split_wide_shuffle(self, node: Node) -> bool:
        """EDSR shuffles 256 channels, which are too many for one tensor, so it is done in parts."""
        first = self.only_read_once(node.inputs[0]) if node.op == "depth_to_space" else None
        if not first or first.op != "conv" or first.add or first.multiply:
            return False
        total, area = self.channels[first.name], (node.block or 1) ** 2
        step = MAX_CHANNELS // area * area
        if not MAX_CHANNELS < total <= step * MAX_OPERANDS or total > MAX_CHANNELS * area:
            return False
        weight, bias = _parameters(first)
        parts = []
        for start in range(0, total, step):
            rows, name = slice(start, start + step), f"{first.name}[{start}:]"
            slopes = None if first.slopes is None else first.slopes[rows]
            parts.append(replace(first, name=name, weight=weight[rows], bias=bias[rows], slopes=slopes))
            parts.append(replace(node, name=f"{node.name}[{start}:]", inputs=[name]))
            self.channels |= {name: len(bias[rows]), parts[-1].name: len(bias[rows]) // area}
        place = self.graph.nodes.index(node)
        self.graph.nodes[place : place + 1] = [
            *parts,
            Node(node.name, "concat", [p.name for p in parts[1::2]]),
        ]
        return True

    def halve_by_mean(self, node: Node) -> bool:
        """SPAN's (a + b) * (gate / 2) is gate * mean(a, b), which the gate's own epilogue can do."""
        if node.op != "pointwise" or not (node.add and node.multiply) or node.activation:
            return False
        half = self.only_read_once(node.multiply)
        if not half or half.op != "pointwise" or not _is_linear(half) or np.any(half.weight != 0.5):
            return False
        if np.any(node.weight != 1) or np.any(node.bias) or np.any(half.bias):
            return False
        self.graph.nodes.remove(half)
        self.graph.nodes.insert(
            self.graph.nodes.index(node), Node(half.name, "mean", [*node.inputs, node.add])
        )
        node.inputs, node.add = half.inputs, None
        return True

    def run(self) -> None:
        rules = (
            self.drop_copy,
            self.into_earlier_filters,
            self.into_epilogue,
            self.into_later_filters,
            self.past_space_to_depth,
            self.flatten_concat,
            self.halve_by_mean,
            self.split_wide_shuffle,
        )
        while any(rule(node) for rule in rules for node in self.graph.nodes):
            self.prune()

    def tidy(self) -> None:
        """Writes each node in the form that the kernels have their fast cases for."""
        beyond = margins(self.graph)
        for node in self.graph.nodes:
            if node.op == "conv" and _matrix(node) is not None and not beyond[node.name]:
                node.padding = "zero"
            if node.op == "pointwise":
                if self.nodes[node.inputs[0]].op == "enlarge":
                    last = _orders(node)[-1]
                    node.inputs, node.add, node.multiply = last.inputs, last.add, last.multiply
                node.weight = None if np.all(node.weight == 1) else node.weight
                node.bias = node.bias if np.any(node.bias) else None


def fold(graph: Graph) -> Graph:
    folding = _Folding(copy.deepcopy(graph))
    folding.run()
    folding.tidy()
    return folding.graph
