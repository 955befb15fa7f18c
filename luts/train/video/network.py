"""The srcnn networks of `source=auto`, as they are trained, and their graph of model format 2."""

from fractions import Fraction

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Graph

from ..learner import Layers
from .cells import CHANNELS, blocks, cubic_filters, padded
from .gauge import READINGS, Gauge, assign_dense, dense_tensors
from .trunk import Filters, Trunk, array, balanced, first_biases, read_outputs, rounded_balanced, spread

SHAPES = {"fast": (32, 4), "medium": (64, 7), "slow": (64, 12)}  # channels and inner layers
_KNOBS = READINGS + 1  # then sharpness
_MIXED_KNOBS = 16


class Upscaler(Trunk):
    """A trunk whose biases follow the gauge and sharpness, and whose result is added to the input.

    So is that of the bypass, a linear 3x3 layer on the input's cells. It starts as a plain enlargement, which
    would otherwise take about a dozen channels of every layer.
    """

    batch = 128

    def __init__(
        self, scale: float, width: int, depth: int, working_type: torch.dtype = torch.float32
    ) -> None:
        super().__init__(scale, width, depth, working_type)
        self.chroma_weight = 0.65 if width < 64 else 0.45  # a narrow network would give chroma no channels
        self.biases = first_biases(depth + 1, width, linear_channels=0)
        self.bypass = Filters(1, CHANNELS, sum(self.outputs), gain=0)
        self.bypass.origin.copy_(cubic_filters(scale))
        self.mix = Layers(_KNOBS, _MIXED_KNOBS)
        self.shifts = nn.Parameter(torch.randn(depth + 1, width, _MIXED_KNOBS) * 0.003)

    def knob_biases(self, knobs: Tensor) -> Tensor:
        """[n, 5] -> [n, layers, width]."""
        weights, biases = self.mix.weights()
        mixed = functional.linear(knobs, weights.flatten(2).squeeze(0), biases.squeeze(0)).relu()
        shifts = functional.linear(mixed, self.shifts.flatten(0, 1)).unflatten(1, self.biases.shape)
        return self.biases + shifts

    def bypassed(self, cells: Tensor, gain: float = 1) -> Tensor:
        """`input_cells`, over `gain` -> what the bypass adds to the result of `run`."""
        spare = (0, padded(CHANNELS) - CHANNELS, 0, 0, 0, 0, 0, len(self.means) - sum(self.outputs))
        weights = functional.pad(balanced(self.bypass.weights()[0]) * gain, spare).to(self.working_type)
        return functional.conv2d(cells.to(self.working_type).movedim(3, 1), weights.movedim(3, 1)).movedim(
            1, 3
        )

    def finished(self, graph: Graph, head_input: str, others: Tensor | None, gauge: Gauge) -> Network:
        """Completes a graph that reaches as far as the head's input; see `Trunk.append_trunk`.

        The bypass reads its node "cells", which holds the picture alone.
        """
        filters = rounded_balanced(self.bypass.weights()[0] * self.input_gain * self.output_gain)
        bypasses = [
            graph.append(f"{name}_bypass", "conv", "cells", weight=array(part.movedim(3, 1)), padding="edge")
            for name, part in zip(("y", "uv"), filters.split(self.outputs), strict=True)
        ]
        details = self.append_trunk(graph, head_input, others, gauged=True, bypasses=bypasses)
        for name, detail, block, side in zip(("y", "uv"), details, blocks(self.scale), (2, 1), strict=True):
            base, factor = name, Fraction(block, side)
            if factor > 1:
                up, down = factor.as_integer_ratio()
                base = graph.append(
                    f"{name}_base", "enlarge", base, up=up, down=down, interpolation="nearest"
                )
            graph.outputs.append(graph.append(f"{name}_out", "pointwise", detail, add=base))
        knobs = dense_tensors("mix", self.mix) | {"gauge.biases.weight": self.shifts.flatten(0, 1)}
        tensors = gauge.tensors() | {name: array(tensor) for name, tensor in knobs.items()}
        metadata = {"gauge": "1", "steps": str(self.steps), "gauge_steps": str(gauge.steps)}
        return Network(graph, self.scale, "yuv420", "centred", metadata=metadata, tensors=tensors)

    def start_from(self, model: Network) -> None:
        """As `Trunk.take_layers`. Mixed knobs are never negative, so a new layer passes all at any."""
        places = self.take_layers(model)
        if not any(node.name == "y_bypass" for node in model.graph.nodes):  # its layers enlarge by themselves
            self.bypass.origin.zero_()
        elif model.scale == self.scale:
            self.bypass.assign(read_outputs(model, "bypass") / (self.input_gain * self.output_gain))
        assign_dense("mix", self.mix, model.tensors)
        shifts = torch.tensor(model.tensors["gauge.biases.weight"]).unflatten(0, (len(places), -1))
        spread(self.shifts, shifts, places)


class CellNetwork(Upscaler):
    def forward(self, cells: Tensor, knobs: Tensor) -> Tensor:
        """`input_cells` and [n, 5] knobs -> `detail_cells`, in OUTPUT_UNITs and the working type."""
        head = functional.pad(balanced(self.head.weights()), (0, padded(CHANNELS) - CHANNELS))
        return self.run(cells, head, self.knob_biases(knobs)) + self.bypassed(cells)

    def objective(
        self, cells: Tensor, knobs: Tensor, detail: Tensor, floors: Tensor, lanczos_errors: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.loss(self(cells, knobs), detail, floors, lanczos_errors)

    def export(self, gauge: Gauge) -> Network:
        graph = Graph()
        return self.finished(graph, graph.append("cells", "concat", *self.append_cells(graph)), None, gauge)
