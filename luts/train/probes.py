"""Keeps a network from amplifying the rounding of its features.

Photographs say nothing about full-range noise. Left alone, a network meets it with large features that
nearly cancel, and their fp16 rounding on the GPU then moves the output by several 10-bit code values.
"""

import torch
from torch import Tensor, nn

COUNT = 4  # two pictures, each twice
_JITTER = 2**-8  # of a feature; well above the rounding of fp16, in which it is applied


class Probes(nn.Module):  # type: ignore[misc, unused-ignore]
    """Noise pictures that end a batch. Each goes through the layers twice, with different jitter."""

    pictures: Tensor
    factors: Tensor

    def __init__(self, side: int, most_features: int) -> None:
        """`most_features` is the number that one picture has in the largest layer."""
        super().__init__()
        self.register_buffer("pictures", torch.zeros(COUNT, side, side))
        self.register_buffer("factors", torch.ones(COUNT * most_features))

    def redraw(self, seed: int) -> None:
        """One picture is uniform noise, and the other has only black and white."""
        generator = torch.Generator(self.pictures.device).manual_seed(seed)
        uniform, other = self.pictures[:2].uniform_(generator=generator)
        self.pictures.copy_(255 * torch.stack([uniform, other.round()] * 2))
        self.factors.normal_(1, _JITTER, generator=generator)

    def jitter(self, features: Tensor) -> None:
        """Changes the probes' features, in place."""
        own = features[-COUNT:]
        own.mul_(self.factors[: own.numel()].view(own.shape))


def spread(outputs: Tensor) -> Tensor:
    """The root mean square of what the jitter changed in the probes' outputs."""
    first, second = outputs.chunk(2)
    return ((first - second).square().mean() + 1e-8).sqrt()
