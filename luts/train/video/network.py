"""The srcnn networks of `source=auto`, as they are trained, and their graph of model format 2."""

from fractions import Fraction

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Graph

from ..learner import Layers
from .cells import CHANNELS, blocks, padded
from .gauge import READINGS, Gauge, assign_dense, dense_tensors
from .trunk import Trunk, array, balanced, spread

SHAPES = {"fast": (32, 4), "medium": (64, 6), "slow": (64, 12)}  # channels and inner layers
_KNOBS = READINGS + 1  # then sharpness
_MIXED_KNOBS = 16


class Upscaler(Trunk):
    """A trunk whose biases follow the gauge and sharpness, and whose result is added to the input."""

    def __init__(
        self, scale: float, width: int, depth: int, working_type: torch.dtype = torch.float32
    ) -> None:
        super().__init__(scale, width, depth, working_type)
        self.batch = 128 if scale == 2 else 64  # the other scales have few steps, from x2's layers
        # A network gives its channels to luma, unless chroma leads at first. The other scales inherit what x2
        # learns.
        self.chroma_weights = (1.5 if scale == 2 else 0.6, 0.6)
        self.set_progress(0)
        self.mix = Layers(_KNOBS, _MIXED_KNOBS)
        self.shifts = nn.Parameter(torch.randn(depth + 1, width, _MIXED_KNOBS) * 0.003)

    def knob_biases(self, knobs: Tensor) -> Tensor:
        """[n, 5] -> [n, layers, width]."""
        weights, biases = self.mix.weights()
        mixed = functional.linear(knobs, weights.flatten(2).squeeze(0), biases.squeeze(0)).relu()
        shifts = functional.linear(mixed, self.shifts.flatten(0, 1)).unflatten(1, self.biases.shape)
        return self.biases + shifts

    def finished(self, graph: Graph, cells: str, others: Tensor | None, gauge: Gauge) -> Network:
        """Completes a graph that reaches as far as the head's input; see `Trunk.append_trunk`."""
        details = self.append_trunk(graph, cells, others, gauged=True)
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
        assign_dense("mix", self.mix, model.tensors)
        shifts = torch.tensor(model.tensors["gauge.biases.weight"]).unflatten(0, (len(places), -1))
        spread(self.shifts, shifts, places)


class CellNetwork(Upscaler):
    def forward(self, cells: Tensor, knobs: Tensor) -> Tensor:
        """`input_cells` and [n, 5] knobs -> `detail_cells`, in OUTPUT_UNITs and the working type."""
        head = functional.pad(balanced(self.head.weights()), (0, padded(CHANNELS) - CHANNELS))
        return self.run(cells, head, self.knob_biases(knobs))

    def objective(
        self, cells: Tensor, knobs: Tensor, detail: Tensor, floors: Tensor, lanczos_errors: Tensor
    ) -> tuple[Tensor, Tensor]:
        return self.loss(self(cells, knobs), detail, floors, lanczos_errors)

    def export(self, gauge: Gauge) -> Network:
        graph = Graph()
        return self.finished(graph, graph.append("cells", "concat", *self.append_cells(graph)), None, gauge)
