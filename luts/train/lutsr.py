"""The three stages that make a lutsr model: a network, the entries themselves, and ROT-Net."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .learner import Layers, Learner, convolve, project
from .lookup import CELL_SCALE, CellLookup, Lookup, PixelLookup, centres
from .modelfile import Model, new_model
from .patches import Geometry
from .reference import NODES, PATTERN_RADIUS, ROTATIONS, TILE, rotation_weights

PATCH_SIDE = 12  # input pixels
_MAX_ENTRY = 127


def _nodes() -> Tensor:
    """[17^4, 4]: each entry's node on each axis."""
    return torch.cartesian_prod(*[torch.arange(float(NODES))] * 4)


def _spread() -> Tensor:
    """[17^4, 1]: how many nodes an entry lies from the diagonal."""
    nodes = _nodes()
    return nodes.amax(1, keepdim=True) - nodes.amin(1, keepdim=True)


class _TableLearner(Learner):
    """Tables are held in code values, as [count, 17^4, entries of a node]."""

    def __init__(self, scale: float, count: int, shift: int, side: int) -> None:
        super().__init__()
        self.scale = scale
        self.lookup: Lookup
        if scale == CELL_SCALE:
            self.lookup = CellLookup(side, count)
        else:
            self.lookup = PixelLookup(int(scale), side, count)
            self.geometry = Geometry(int(scale), side, PATTERN_RADIUS)
        self.shift = shift
        self.unit = 1 / (1 << shift)  # code values in one step of an entry

    def tables(self) -> Tensor:
        raise NotImplementedError

    def forward(self, inputs: Tensor) -> Tensor:
        limit = _MAX_ENTRY * self.unit
        outputs: Tensor = self.lookup(self.tables().clamp(-limit, limit), inputs)
        return outputs

    def export(self) -> Model:
        entries = (self.tables() / self.unit).round().clamp(-_MAX_ENTRY, _MAX_ENTRY)
        tables = entries.to(torch.int8).reshape(-1, NODES, NODES, NODES, NODES, *self.lookup.entry_shape)
        model = new_model("lutsr", int(self.scale), {"tables": tables}, shift=str(self.shift))
        if self.scale == CELL_SCALE:
            model.metadata |= {"version": "2", "scale": str(CELL_SCALE)}
        return model


class TableNetwork(_TableLearner):
    """A network gives the entries, so that those which no picture reaches are still sensible.

    It is evaluated once a step on the 17^4 nodes, not on every pixel, and learns through the
    filter's own interpolation.
    """

    batch = 256
    rate = 4e-3
    weight_decay = 0.01
    features: Tensor
    output_gain: Tensor
    _CHANNELS = 96

    def __init__(self, scale: float, count: int, shift: int) -> None:
        super().__init__(scale, count, shift, PATCH_SIDE)
        self.count = count
        self.first = Layers(8, self._CHANNELS)
        self.inner = Layers(self._CHANNELS, self._CHANNELS, count=3)
        self.last = Layers(self._CHANNELS, count * math.prod(self.lookup.entry_shape), gain=0)
        nodes = _nodes()
        differences = nodes[:, 1:] - nodes[:, :1]
        level = nodes.mean(1, keepdim=True) / 16 - 0.5
        # An edge's shape matters more than its height, so the height multiplies the output.
        height = differences.norm(dim=1, keepdim=True)
        shape = differences / height.clamp(min=1) * 2
        features = torch.cat([shape, differences / 8, level, (1 + height).log() - 2], 1)
        self.register_buffer("features", features.view(1, NODES**2, NODES**2, 8))
        self.register_buffer("output_gain", height * 2)

    def tables(self) -> Tensor:
        features = self.features.to(self.working_type).permute(0, 3, 1, 2)
        for layers in (self.first, self.inner):
            features = convolve(features, *layers.weights())
        entries = project(features, self.last).permute(0, 2, 3, 1).reshape(NODES**4, self.count, -1)
        return entries.transpose(0, 1) * self.output_gain


class TableEntries(_TableLearner):
    """Tunes each entry of a model's tables, rounding them one after another.

    The busiest entries, next to the diagonal, are rounded first; the rest make up for their error.
    """

    batch = 512
    rate = 0.03  # code values
    weight_decay = 0.0
    start: Tensor
    steps: Tensor
    rounding_time: Tensor
    rounded: Tensor
    _PRIOR = 0.004  # holds entries that few pixels reach near their start

    def __init__(self, model: Model, coarse_spreads: tuple[int, ...] = ()) -> None:
        """The step of rounding doubles at each of `coarse_spreads`, in nodes from the diagonal.

        Most entries lie far from it, where only strong edges read them and the error is large anyway. Fewer
        values there make a much smaller file.
        """
        tables, metadata = model.tensors["tables"], model.metadata
        super().__init__(float(metadata["scale"]), len(tables), int(metadata["shift"]), PATCH_SIDE)
        start = tables.contiguous().view(len(tables), NODES**4, -1) * self.unit
        self.register_buffer("start", start)
        self.change = nn.Parameter(torch.zeros(start.numel()))
        spread = _spread()
        doublings = (spread >= torch.tensor(coarse_spreads)).sum(1, keepdim=True)
        self.register_buffer("steps", self.unit * doublings.exp2())
        order = ((spread - 1).clamp(max=3) + torch.rand_like(start)) / 4
        self.register_buffer("rounding_time", torch.where(spread > 0, 0.4 + 0.55 * order, 0))
        self.register_buffer("rounded", self.rounding_time <= 0)

    def set_progress(self, progress: float) -> None:
        self.rounded.copy_(self.rounding_time <= progress)

    def tables(self) -> Tensor:
        entries = self.start + self.change.view_as(self.start)
        return torch.where(self.rounded, (entries.detach() / self.steps).round() * self.steps, entries)

    def export(self) -> Model:
        self.set_progress(1)
        return super().export()

    def penalty(self) -> Tensor:
        free = self.change.view_as(self.start) * ~self.rounded
        return self._PRIOR / 2 * free.square().sum()


class RotationNetwork(_TableLearner):
    """ROT-Net over a model's fixed table."""

    batch = 32
    rate = 3e-3
    weight_decay = 0.02
    fixed: Tensor
    _MAX_WEIGHT = 3.99  # the range of the filter's fixed point
    _PULL = 0.3  # towards equal weights, in code values of error a pixel

    def __init__(self, model: Model) -> None:
        super().__init__(model.scale, 1, int(model.metadata["shift"]), side=2 * TILE)
        self.register_buffer("fixed", model.tensors["tables"].view(1, NODES**4, -1) * self.unit)
        self.layers = {
            "conv1": Layers(1, 8, 3, gain=4),
            "conv2": Layers(8, 8, 3),
            "conv3": Layers(8, 16, 3),
            "fc1": Layers(16, 16),
            "fc2": Layers(16, ROTATIONS, gain=0),
        }
        for name, layer in self.layers.items():
            self.add_module(name, layer)
        self.pull = torch.zeros(())

    def tables(self) -> Tensor:
        return self.fixed

    def forward(self, inputs: Tensor) -> Tensor:
        weights = rotation_weights(self._tensors(), centres(inputs)[:, None])
        self.pull = (weights - 1).square().sum() * (self._PULL * self.geometry.scale**2)
        outputs: Tensor = self.lookup(self.fixed, inputs, weights)
        return outputs

    def penalty(self) -> Tensor:
        pull, self.pull = self.pull, self.pull.detach()
        return pull

    def export(self) -> Model:
        model = super().export()
        model.tensors |= {name: tensor.detach().cpu() for name, tensor in self._tensors().items()}
        return model

    def _tensors(self) -> dict[str, Tensor]:
        tensors = {}
        for name, layer in self.layers.items():
            weight, bias = (
                functional.hardtanh(part.squeeze(0), -self._MAX_WEIGHT, self._MAX_WEIGHT)
                for part in layer.weights()
            )
            tensors[f"rot.{name}.weight"] = weight if name.startswith("conv") else weight.flatten(1)
            tensors[f"rot.{name}.bias"] = bias
        return tensors
