"""The networks of mfsr and of the denoiser, as they are trained, and their graphs of model format 2."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Graph

from ..video.cells import CHANNELS, padded
from ..video.gauge import Gauge
from ..video.network import Upscaler
from ..video.trunk import (
    Filters,
    Trunk,
    append_layers,
    balanced,
    first_biases,
    read_layers,
    rounded_balanced,
)
from .measures import DENOISER, MFSR
from .planes import REMOVED_UNIT

WIDTH, DEPTH = 64, 8  # channels and inner layers
_ENCODER_WIDTH = 32
_WARPED_LUMA = (slice(0, 4),)  # among a neighbour's channels
_POOL_GAIN = 0.25  # brings the sum of a usual window to about the size of one neighbour
_STEM = "encoder"
_POOL = f"{_STEM}.1"


@dataclass(frozen=True)
class _Gains:
    """What 1 of each of the file's planes is in training."""

    neighbour: tuple[float, ...]
    centre: tuple[float, ...] = ()  # of the centre, after Y, U and V


_MFSR_GAINS = _Gains((8,) * 4 + (32,) * 14 + (4,) * 4)
_DENOISER_GAINS = _Gains((64,) * 4 + (128,) * 6, (8,) * 4)


class _Encoder(nn.Module):  # type: ignore[misc, unused-ignore]
    """Two layers on each neighbour, and the head's filters on their sum and on the centre's other planes."""

    def __init__(self, gains: _Gains, head_gain: float) -> None:
        super().__init__()
        self.planes = gains
        self.register_buffer("gains", torch.tensor(gains.neighbour, dtype=torch.float32))
        self.register_buffer("head_gains", torch.tensor([*gains.centre, *[_POOL_GAIN] * _ENCODER_WIDTH]))
        self.first = Filters(1, len(gains.neighbour), _ENCODER_WIDTH, gain=0.7)
        self.second = Filters(1, _ENCODER_WIDTH, _ENCODER_WIDTH, gain=0.25, identity=True)
        self.head = Filters(1, len(self.head_gains), WIDTH, gain=head_gain)
        self.biases = first_biases(2, _ENCODER_WIDTH)
        # No plane says that a neighbour is there. So the last channel starts as a count: any activity in the
        # first layer drives it down to its floor, which is the same for every neighbour.
        second = self.second.weights().detach()
        second[0, -1] = -0.1 * (self.biases[0] < 1)
        self.second.assign(second)
        self.biases.detach()[1, -1] = 1

    def others(self) -> Tensor:
        """[1, width, 3, 3, in]: the head's filters on all but the centre's Y, U and V."""
        return self.head.weights() * self.head_gains

    def forward(
        self, trunk: Trunk, centre: Tensor, neighbours: Tensor, pools: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`packed` planes, and which neighbours are whose -> the cells and the head for `Trunk.run`."""
        first = balanced(self.first.weights(), _WARPED_LUMA) * self.gains
        first = functional.pad(first, (0, padded(len(self.gains)) - len(self.gains)))
        layers = (stack[0].to(neighbours.dtype).movedim(3, 1) for stack in (first, self.second.weights()))
        biases = self.biases.to(neighbours.dtype)[..., None, None]
        features = neighbours.movedim(3, 1)
        for padding, (weight, bias) in enumerate(zip(layers, biases, strict=True)):
            features = trunk.activate(functional.conv2d(features, weight, padding=padding), bias)
        features = features.movedim(1, 3)
        sums = (pools @ features.flatten(1)).view(len(pools), 1, *features.shape[1:])
        sums = functional.pad(sums, (0, 0, 1, 1, 1, 1), "replicate").squeeze(1)  # so channels stay last

        more, pooled = self.others().split([len(self.planes.centre), _ENCODER_WIDTH], 4)
        own = torch.cat([balanced(trunk.head.weights()) * trunk.input_gain, more], 4)
        head = torch.cat([functional.pad(own, (0, centre.shape[3] - own.shape[4])), pooled], 4)
        return torch.cat([centre, sums], 3), head

    def graph(self, trunk: Trunk) -> tuple[Graph, str]:
        """A graph that reaches as far as the head's input, and the name of that node."""
        graph = Graph()
        parts = trunk.append_cells(graph)
        if self.planes.centre:
            parts.append(graph.append("noise", "input", planes=len(self.planes.centre), subsampling=2))
        cells = graph.append("cells", "concat", *parts)
        neighbour = graph.append("neighbour", "input", planes=len(self.gains), subsampling=2)
        first = rounded_balanced(self.first.weights()[0] * self.gains, _WARPED_LUMA)
        pool = append_layers(graph, _STEM, neighbour, [first, self.second.weights()[0]], self.biases)
        return graph, graph.append("window", "concat", cells, pool)

    def resume(self, model: Network) -> None:
        (first, second), biases = read_layers(model, _STEM)
        self.first.assign(first[None] / self.gains)
        self.second.assign(second[None])
        self.biases.detach().copy_(biases)
        (head, *_), _ = read_layers(model, "layers")
        self.head.assign(head[None, ..., CHANNELS:] / self.head_gains)


class MfsrNetwork(Upscaler):
    """With the layers of an srcnn model, and the neighbours' filters at zero, it starts as that model."""

    def __init__(self, scale: float, working_type: torch.dtype = torch.float32) -> None:
        super().__init__(scale, WIDTH, DEPTH, working_type)
        self.encoder = _Encoder(_MFSR_GAINS, head_gain=0)

    def forward(self, centre: Tensor, neighbours: Tensor, pools: Tensor, knobs: Tensor) -> Tensor:
        cells, head = self.encoder(self, centre, neighbours, pools)
        return self.run(cells, head, self.knob_biases(knobs)) + self.bypassed(centre, self.input_gain)

    def objective(self, *example: Tensor) -> tuple[Tensor, Tensor]:
        """Takes the arguments of `forward`, then the rest of those of `loss`."""
        return self.loss(self(*example[:4]), *example[4:])

    def export(self, gauge: Gauge) -> Network:
        model = self.finished(*self.encoder.graph(self), self.encoder.others()[0], gauge)
        return replace(model, kind=MFSR, metadata=model.metadata | {"pool": _POOL})

    def start_from(self, model: Network) -> None:
        """Takes an srcnn model, or one of its own kind at any scale."""
        super().start_from(model)
        if model.kind == MFSR:
            self.encoder.resume(model)


class Denoiser(Trunk):
    """In training it gives what to add to the picture, in sigmas; its file gives the noise to remove."""

    batch = 128
    harm_weight = 1.0
    input_gain = 128.0
    output_gain = -1 / REMOVED_UNIT

    def __init__(self, working_type: torch.dtype = torch.float32) -> None:
        super().__init__(1, WIDTH, DEPTH, working_type)
        self.encoder = _Encoder(_DENOISER_GAINS, head_gain=0.7)

    def forward(self, centre: Tensor, neighbours: Tensor, pools: Tensor) -> Tensor:
        cells, head = self.encoder(self, centre, neighbours, pools)
        return self.run(cells, head, self.biases[None])

    def objective(self, *example: Tensor) -> tuple[Tensor, Tensor]:
        """Takes the arguments of `forward`, then the rest of those of `loss`."""
        return self.loss(self(*example[:3]), *example[3:])

    def export(self) -> Network:
        graph, cells = self.encoder.graph(self)
        graph.outputs = self.append_trunk(graph, cells, self.encoder.others()[0], gauged=False)
        return Network(graph, 1, "yuv420", "centred", DENOISER, {"pool": _POOL, "steps": str(self.steps)})

    def start_from(self, model: Network) -> None:
        self.take_layers(model)
        self.encoder.resume(model)
