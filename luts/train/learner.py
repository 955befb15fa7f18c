"""What the training loop needs from a model, and the layers that the models share."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .modelfile import Model
from .patches import Geometry

_CHANNEL_MULTIPLE = 8  # what tensor cores need


class Trainable(nn.Module):  # type: ignore[misc, unused-ignore]
    """Parameters, and how to optimise them."""

    batch: int  # examples a step
    rate: float  # the peak learning rate
    weight_decay: float
    rebase_period = 12  # groups of steps between two updates of the optimiser's eigenvectors

    def set_progress(self, progress: float) -> None:
        """Told before each group of steps how far the run is, from 0 to 1."""


class Learner(Trainable, ABC):
    """A model of one plane, in the form in which it is trained."""

    geometry: Geometry
    working_type = torch.float32  # of the features; the base picture and the loss stay in fp32

    @abstractmethod
    def forward(self, inputs: Tensor) -> Tensor:
        """[batch, rows, columns] code values -> the output patches, as `geometry` says."""

    @abstractmethod
    def export(self) -> Model:
        """The model as a file holds it."""

    def penalty(self) -> Tensor | float:
        """Added to the last forward pass's error, which is summed over its output pixels."""
        return 0.0


class Layers(nn.Module):  # type: ignore[misc, unused-ignore]
    """Convolutions of one shape, held as matrices [count, out, k * k * in + 1], the bias last."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, count: int = 1, gain: float = 1) -> None:
        super().__init__()
        self.shape = (kernel, kernel, inputs)
        fan_in = kernel * kernel * inputs
        weights = torch.randn(count, outputs, fan_in) * gain * (2 / fan_in) ** 0.5
        self.matrices = nn.Parameter(functional.pad(weights, (0, 1)))

    def weights(self) -> tuple[Tensor, Tensor]:
        """Views of the weights, [count, out, in, k, k], and of the biases, [count, out]."""
        weights, biases = self.matrices.split([self.matrices.shape[2] - 1, 1], 2)
        return weights.unflatten(2, self.shape).movedim(4, 2), biases.squeeze(2)

    def assign(self, weights: Tensor, biases: Tensor) -> None:
        with torch.no_grad():
            self.matrices.copy_(torch.cat([weights.movedim(2, 4).flatten(2), biases[..., None]], 2))


def convolve(
    features: Tensor, weights: Tensor, biases: Tensor, before_relu: Callable[[Tensor], None] = lambda _: None
) -> Tensor:
    """Valid convolutions in the type of `features`, as `Layers.weights` gives them, with ReLU."""
    weights = weights.movedim(2, 4).to(features.dtype, memory_format=torch.contiguous_format)
    for weight, bias in zip(weights.movedim(4, 2), biases.to(features.dtype), strict=True):
        features = functional.conv2d(features, weight, bias)
        before_relu(features)
        features.relu_()
    return features


def project(features: Tensor, layer: Layers) -> Tensor:
    """A last layer, with no bias and no ReLU; fp32 [n, out, rows, columns]."""
    weight = layer.weights()[0].squeeze(0)
    outputs = len(weight)
    weight = functional.pad(weight, (0, 0, 0, 0, 0, 0, 0, -outputs % _CHANNEL_MULTIPLE))
    weight = weight.to(features.dtype, memory_format=torch.channels_last)
    return functional.conv2d(features, weight)[:, :outputs].float()
