"""The gauge: a tiny network that judges from a frame's luma how it was encoded. See docs/networks.md.

It learns the footage's labels, which hold for a whole take, so it reads alike on I and B frames. The large
networks then learn from its readings, mistakes included, and so trust it no more than it deserves.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Array

from ..footage.clips import CLIPS_A_TAKE, Pairs
from ..learner import Layers, Trainable

WINDOW = 8  # a side, in pixels
WINDOWS = 4096  # that the filters read of a frame
READINGS = 4
_FILTERS = 64
_FEATURES = 32
_LATTICE = (49471, 37345)  # steps of the R2 sequence, across and down, in 65536ths
_FULL_RANGE = 4  # code values that a window must span to count in full; black bars count for nothing
_LEAST_WEIGHT = 1e-3  # added to the mean weight, which a flat frame leaves at zero
_FILTER_SCALE = 0.5  # of the filters over their parameters: slows them, as they must keep out low frequencies
_TRAINING_WINDOWS = 768


def _cosines() -> Tensor:
    """[64, 64]: the DCT's basis, with noise in place of the constant, which a window no longer holds."""
    ramp = torch.arange(WINDOW)
    basis = functional.normalize((ramp[:, None] * (ramp + 0.5) * math.pi / WINDOW).cos())
    filters = torch.kron(basis, basis)
    filters[0] = torch.randn(WINDOW**2) / WINDOW
    return filters


def _windows(luma: Tensor) -> Tensor:
    """A view [..., top, left, 8, 8]."""
    return luma.unfold(-2, WINDOW, 1).unfold(-2, WINDOW, 1)


def lattice_windows(luma: Tensor, count: int = WINDOWS) -> Tensor:
    """[n, rows, columns] code values -> [n, count, 8, 8], spread evenly over every phase of a grid."""
    rows, columns = luma.shape[1:]
    if min(rows, columns) < WINDOW:
        luma = functional.pad(luma, (0, max(WINDOW - columns, 0), 0, max(WINDOW - rows, 0)), "replicate")
    windows = _windows(luma)
    index = torch.arange(count, device=luma.device)
    left, top = (
        (index * step % 65536) * windows.shape[axis] >> 16
        for step, axis in zip(_LATTICE, (2, 1), strict=True)
    )
    return windows[:, top, left]


def _dense(layer: Layers, values: Tensor) -> Tensor:
    weights, biases = layer.weights()
    return functional.linear(values, weights.flatten(2).squeeze(0), biases.squeeze(0))


class Gauge(Trainable):
    batch = 80
    rate = 4e-3
    weight_decay = 0.02

    def __init__(self) -> None:
        super().__init__()
        self.steps = 0  # of training, in all
        self.filters = nn.Parameter(2 * _cosines()[None] / _FILTER_SCALE)
        self.layers = nn.ModuleDict(
            {
                "features": Layers(_FILTERS, _FEATURES, gain=0.5),
                "hidden": Layers(_FEATURES, _FEATURES),
                "readings": Layers(_FEATURES, READINGS, gain=0.1),
            }
        )

    @classmethod
    def of(cls, model: Network) -> "Gauge":
        """The one that a model holds."""
        gauge = cls()
        gauge.assign(model.tensors)
        gauge.steps = int(model.metadata["gauge_steps"])
        return gauge

    def pool(self, windows: Tensor) -> Tensor:
        """[..., count, 8, 8] -> [..., 33]: the mean of the weighted features, then that of the weights."""
        codes = (windows.flatten(-2).float() + 0.5).floor()  # so that every depth reads alike
        weights = ((codes.amax(-1, True) - codes.amin(-1, True)) / _FULL_RANGE).clamp(max=1)
        responses = functional.linear(codes - codes.mean(-1, True), self.filters.squeeze(0) * _FILTER_SCALE)
        features = _dense(self.layers["features"], responses.abs().log1p()).relu()
        return torch.cat([(features * weights).mean(-2), weights.mean(-2)], -1)

    def judge(self, pooled: Tensor) -> Tensor:
        """[..., 33] -> [..., 4] readings from -1 to 1."""
        features, weight = pooled.split([_FEATURES, 1], -1)
        hidden = _dense(self.layers["hidden"], features / (weight + _LEAST_WEIGHT)).relu()
        return _dense(self.layers["readings"], hidden).tanh()

    def forward(self, luma: Tensor) -> Tensor:
        """[n, rows, columns] 8-bit code values -> [n, 4], as the filters read them."""
        return self.judge(self.pool(lattice_windows(luma)))

    def objective(self, windows: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        loss = (self.judge(self.pool(windows)) - labels).square().mean()
        return loss, loss

    def read_footage(self, luma: Tensor) -> Tensor:
        """[clips, frames, rows, columns] -> [2, clips, frames, 4]: of a clip alone, and of its take."""
        with torch.no_grad():
            takes = luma.flatten(0, 1).split(CLIPS_A_TAKE * luma.shape[1] * 8)
            pooled = torch.cat([self.pool(lattice_windows(frames, WINDOWS // 4)) for frames in takes])
            pooled = pooled.unflatten(0, (-1, CLIPS_A_TAKE, luma.shape[1]))
            both = torch.stack([pooled, pooled.mean(1, True).expand_as(pooled)])
            return self.judge(both).flatten(1, 2)

    def tensors(self) -> dict[str, Array]:
        """As a model file holds them."""
        tensors = {"gauge.filters.weight": self.filters[0] * _FILTER_SCALE}
        for name, layer in self.layers.items():
            tensors |= dense_tensors(name, layer)
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}

    def assign(self, tensors: dict[str, Array]) -> None:
        self.filters.detach().copy_(torch.tensor(tensors["gauge.filters.weight"]) / _FILTER_SCALE)
        for name, layer in self.layers.items():
            assign_dense(name, layer, tensors)


def dense_tensors(name: str, layer: Layers) -> dict[str, Tensor]:
    return {f"gauge.{name}.weight": layer.matrices[0, :, :-1], f"gauge.{name}.bias": layer.matrices[0, :, -1]}


def assign_dense(name: str, layer: Layers, tensors: dict[str, Array]) -> None:
    for key, view in dense_tensors(name, layer).items():
        view.detach().copy_(torch.tensor(tensors[key]))


class WindowSampler:
    """Windows of one frame of a take, or of a single clip of it, and the take's labels."""

    def __init__(self, footage: list[Pairs], seed: int) -> None:
        self.footage = footage
        self.device = footage[0].labels.device
        self.generator = torch.Generator(self.device).manual_seed(seed)

    def draw(self, steps: int, batch: int) -> tuple[Tensor, Tensor]:
        parts = [self._draw(pairs, steps, batch // len(self.footage)) for pairs in self.footage]
        return torch.cat([windows for windows, _ in parts], 1), torch.cat([labels for _, labels in parts], 1)

    def _draw(self, pairs: Pairs, steps: int, batch: int) -> tuple[Tensor, Tensor]:
        def below(limit: int, count: int) -> Tensor:
            return torch.randint(limit, (steps, batch, count), generator=self.generator, device=self.device)

        windows = _windows(pairs.low.luma)
        clips, frames, rows, columns = windows.shape[:4]
        clip = below(clips, 1)
        of_take = clip - clip % CLIPS_A_TAKE + below(CLIPS_A_TAKE, _TRAINING_WINDOWS)
        chosen = torch.where(below(2, 1) == 0, clip, of_take)
        top, left = below(rows, _TRAINING_WINDOWS), below(columns, _TRAINING_WINDOWS)
        return windows[chosen, below(frames, 1), top, left], pairs.labels[clip.squeeze(2)]
