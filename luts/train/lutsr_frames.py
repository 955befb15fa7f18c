"""The footage of lutsr's video tables: patches to train on, and the gain over Lanczos on held-out frames."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from .lutsr import PATCH_SIDE
from .reference import PATTERN_RADIUS

ERROR_FLOOR = 1.0  # squared code values; bounds the weight of a nearly perfect patch or frame
_FRAMES_AT_ONCE = 16


@dataclass(frozen=True)
class Frames:
    """Square frames of luma at one scale, on the device."""

    low: Tensor  # [n, side, side] uint8
    truth: Tensor  # [n, side * scale, side * scale] uint8
    encoded: Tensor  # [n] bool; false where the frame was only shrunk


def _lanczos(size: int, enlarged: int) -> Tensor:
    """[enlarged, size], with three lobes."""
    distance = (torch.arange(enlarged)[:, None] + 0.5) * size / enlarged - 0.5 - torch.arange(size)
    weights = distance.sinc() * (distance / 3).sinc() * (distance.abs() < 3)
    return weights / weights.sum(1, keepdim=True)


class Patches:
    """Frames cut into a grid of patches. `inputs` and `targets` are views [n, rows, columns, y, x]."""

    def __init__(self, frames: Frames) -> None:
        self.encoded = frames.encoded
        self.scale = frames.truth.shape[1] / frames.low.shape[1]
        side = PATCH_SIDE + 2 * PATTERN_RADIUS
        self.inputs = frames.low.unfold(1, side, PATCH_SIDE).unfold(2, side, PATCH_SIDE)
        self.targets = self._cut(frames.truth)
        matrix = _lanczos(frames.low.shape[1], frames.truth.shape[1]).to(frames.low.device)
        self.lanczos_errors = self._errors(
            lambda part: self._cut(matrix @ frames.low[part].float() @ matrix.T)
        )

    def _cut(self, enlarged: Tensor) -> Tensor:
        margin, side = round(PATTERN_RADIUS * self.scale), round(PATCH_SIDE * self.scale)
        return enlarged[:, margin:-margin, margin:-margin].unfold(1, side, side).unfold(2, side, side)

    def _errors(self, enlarge: Callable[[slice], Tensor]) -> Tensor:
        """Each patch's mean squared error, [n, rows, columns]. `enlarge` gives the patches of some frames."""
        parts = [
            slice(first, first + _FRAMES_AT_ONCE) for first in range(0, len(self.inputs), _FRAMES_AT_ONCE)
        ]
        return torch.cat(
            [
                (enlarge(part).round().clamp(0, 255) - self.targets[part]).square().mean((3, 4))
                for part in parts
            ]
        )

    def gains(self, enlarge: Callable[[Tensor], Tensor]) -> Tensor:
        """Each frame's gain over Lanczos in dB, for a function from a batch of inputs to its outputs."""
        errors = self._errors(
            lambda part: enlarge(self.inputs[part].flatten(0, 2).float()).view(self.targets[part].shape)
        )
        lanczos, own = (each.mean((1, 2)).clamp(min=0.05) for each in (self.lanczos_errors, errors))
        return 10 * (lanczos / own).log10()


class PatchSampler:
    """Draws every frame of a kind equally often, and its patches in proportion to their error.

    With the log of each patch's error as the loss, the gradient is then that of the frames' mean PSNR.
    """

    def __init__(self, patches: Patches, clean_share: float, seed: int) -> None:
        self.patches = patches
        self.device = patches.inputs.device
        self.generator = torch.Generator(self.device).manual_seed(seed)
        errors, encoded = patches.lanczos_errors.double() + ERROR_FLOOR, patches.encoded
        shares = torch.where(encoded, (1 - clean_share) / encoded.sum(), clean_share / (~encoded).sum())
        chances = errors / errors.sum((1, 2), keepdim=True) * shares[:, None, None]
        self.cumulative = chances.flatten().cumsum(0)

    def draw(self, steps: int, batch: int) -> tuple[Tensor, Tensor]:
        """Inputs and targets, each [steps, batch, rows, columns]."""
        uniform = torch.rand(steps, batch, generator=self.generator, device=self.device, dtype=torch.float64)
        index = torch.searchsorted(self.cumulative, uniform * self.cumulative[-1])
        _, rows, columns = self.patches.lanczos_errors.shape
        place = index // (rows * columns), index // columns % rows, index % columns
        return self.patches.inputs[place].float(), self.patches.targets[place].float()
