"""The srcnn networks in training form. Flat input gives flat output by construction."""

import torch
from torch import Tensor
from torch.nn import functional

from . import cubic, probes
from .learner import Layers, Learner, convolve, project
from .modelfile import Model, new_model
from .patches import Geometry
from .reference import srcnn_layers

_GAIN = 8  # features count in 1 / _GAIN of the sample range, which keeps them near 1
_HALF_BITS = 11  # significant bits of fp16


class _Network(Learner):
    """First layer, inner layers and last layer, from a picture to the detail to add to it.

    The first layer sees only differences from the centre pixel, so that its filters sum to zero.
    The last bias is not learnt: it is whatever cancels the response to a flat picture.
    """

    rate = 2e-3
    weight_decay = 0.03
    spread_weight = 0.02  # of the probes' spread, against the error of the patches
    metadata: dict[str, str]
    neighbours: Tensor
    skip: Tensor

    def __init__(
        self, geometry: Geometry, side: int, kernel: int, inner: Layers, last: Layers, skip: Tensor
    ) -> None:
        """`side` is that of the first layer's input; `skip` is added to the inner weights."""
        super().__init__()
        self.geometry = geometry
        self.kernel = kernel
        self.centre = kernel * kernel // 2
        self.first = Layers(kernel * kernel - 1, inner.shape[2], gain=0.5)
        self.inner = inner
        self.last = last
        self.register_buffer("skip", skip)
        pixels = torch.arange(side * side).view(side, side)
        windows = pixels.unfold(0, kernel, 1).unfold(1, kernel, 1).flatten(2)
        self.register_buffer("neighbours", self._without_centre(windows))
        widest = max(kernel * kernel, inner.shape[2])
        self.probes = probes.Probes(geometry.side + 2 * geometry.radius, widest * side * side)
        self.spread = torch.zeros(())

    def first_input(self, inputs: Tensor) -> Tensor:
        """Patches as the first layer is given them."""
        return inputs

    def detail(self, pictures: Tensor) -> Tensor:
        """[n, side, side] code values -> [n, outputs, rows, columns] code values."""
        batch = torch.cat(
            [pictures, torch.full_like(pictures[:1], 128), self.first_input(self.probes.pictures)]
        )
        samples = (batch * (_GAIN / 256) - _GAIN / 2).to(self.working_type)
        radius = self.kernel // 2
        centres = samples[:, radius:-radius, radius:-radius, None]
        differences = samples.flatten(1)[:, self.neighbours].sub_(centres)
        self.probes.jitter(differences)
        features = convolve(differences.permute(0, 3, 1, 2), *self.first.weights(), self.probes.jitter)
        weights, biases = self.inner.weights()
        features = convolve(features, weights + self.skip, biases, self.probes.jitter)
        detail, flat, probed = project(features, self.last).split([len(pictures), 1, probes.COUNT])
        self.spread = probes.spread(probed * (256 / _GAIN))
        return (detail - flat.mean((2, 3), keepdim=True)) * (256 / _GAIN)

    def penalty(self) -> Tensor:
        spread, self.spread = self.spread, self.spread.detach()  # lets go of the autograd graph
        return spread * (self.spread_weight * self.batch * (self.geometry.side * self.geometry.scale) ** 2)

    def set_progress(self, progress: float) -> None:
        self.probes.redraw(seed=int(progress * 2**31))

    def start_from(self, model: Model) -> None:
        """Takes the layers of a model of this preset; the last only if the scale is the same."""
        (first, first_bias), *inner, (last, last_bias) = srcnn_layers(model)
        differences = self._without_centre(first.flatten(1)) / _GAIN
        self.first.assign(differences[None, :, :, None, None], first_bias[None])
        weights, biases = zip(*inner, strict=True)
        self.inner.assign(torch.stack(weights) - self.skip, torch.stack(biases))
        if model.scale == self.geometry.scale:
            self.last.assign(last[None] * _GAIN, torch.zeros_like(last_bias)[None])

    def export(self) -> Model:
        """Weights are rounded to fp16 here, so that every back end runs the same numbers."""
        first, first_bias = self.first.weights()
        weights, biases = self.inner.weights()
        hidden = [(self._zero_sum_filters(first[0, :, :, 0, 0] * _GAIN), first_bias[0])]
        hidden += zip(weights + self.skip, biases, strict=True)
        layers = [(weight.half().float(), bias.half().float()) for weight, bias in hidden]
        flat = layers[0][1].relu()
        for weight, bias in layers[1:]:
            flat = (weight.sum((2, 3)) @ flat + bias).relu()
        last = (self.last.weights()[0][0] / _GAIN).half().float()
        layers.append((last, -last.sum((2, 3)) @ flat))
        return srcnn_model(self.geometry.scale, layers, **self.metadata)

    def _without_centre(self, windows: Tensor) -> Tensor:
        return torch.cat([windows[..., : self.centre], windows[..., self.centre + 1 :]], -1)

    def _zero_sum_filters(self, weights: Tensor) -> Tensor:
        """[out, k * k - 1] -> [out, 1, k, k], on a grid where the centre too is exact in fp16."""
        largest = weights.abs().amax(1).maximum(weights.sum(1).abs()).clamp(min=2**-12)
        grid = (1.05 * largest).log2().ceil().sub(_HALF_BITS).exp2()[:, None]
        weights = (weights / grid).round() * grid
        centre = -weights.sum(1, keepdim=True)
        filters = torch.cat([weights[:, : self.centre], centre, weights[:, self.centre :]], 1)
        return filters.view(-1, 1, self.kernel, self.kernel)


def srcnn_model(scale: int, layers: list[tuple[Tensor, Tensor]], **metadata: str) -> Model:
    tensors = {}
    for index, (weight, bias) in enumerate(layers):
        tensors[f"layers.{index}.weight"] = weight
        tensors[f"layers.{index}.bias"] = bias
    return new_model("srcnn", scale, tensors, **metadata)


class ShuffleNetwork(_Network):
    """3x3 layers at the input's size, each inner one with a skip that folds into its weights."""

    batch = 64

    def __init__(self, scale: int, channels: int, depth: int) -> None:
        geometry = Geometry(scale, side=32, radius=depth + 2)
        super().__init__(
            geometry,
            side=geometry.side + 2 * geometry.radius,
            kernel=3,
            inner=Layers(channels, channels, 3, count=depth, gain=0.25),
            last=Layers(channels, scale * scale, 3, gain=0),
            skip=functional.pad(torch.eye(channels)[:, :, None, None], (1, 1, 1, 1)),
        )
        self.metadata = {"architecture": "shuffle"}

    def forward(self, inputs: Tensor) -> Tensor:
        radius = self.geometry.radius
        blocks = self.detail(inputs) + inputs[:, None, radius:-radius, radius:-radius]
        return functional.pixel_shuffle(blocks, self.geometry.scale).squeeze(1)


class Srcnn915(_Network):
    """Dong et al.'s 9-1-5 network on the cubic enlargement, to which its output is added."""

    batch = 64
    spread_weight = 0.1
    enlarge: Tensor
    _OUTPUT_SIDE = 36
    _RADIUS = 6  # in output pixels

    def __init__(self, scale: int) -> None:
        side, radius = self._OUTPUT_SIDE // scale, -(-self._RADIUS // scale) + cubic.RADIUS
        super().__init__(
            Geometry(scale, side, radius),
            side=self._OUTPUT_SIDE + 2 * self._RADIUS,
            kernel=9,
            inner=Layers(64, 32),
            last=Layers(32, 1, 5, gain=0),
            skip=torch.zeros(()),
        )
        self.metadata = {"architecture": "srcnn915", "residual": "1"}
        crop = radius * scale - self._RADIUS
        self.register_buffer("enlarge", cubic.enlarging(side + 2 * radius, scale, crop))

    def first_input(self, inputs: Tensor) -> Tensor:
        return self.enlarge @ (inputs @ self.enlarge.T)

    def forward(self, inputs: Tensor) -> Tensor:
        enlarged = self.first_input(inputs)
        base = enlarged[:, self._RADIUS : -self._RADIUS, self._RADIUS : -self._RADIUS]
        return base + self.detail(enlarged).squeeze(1)
