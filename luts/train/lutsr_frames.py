"""The footage of lutsr's video tables: patches to train on, and the gain over Lanczos on held-out clips."""

from collections.abc import Callable

import torch
from torch import Tensor

from .footage.clips import Pairs
from .footage.resize import resize
from .lutsr import PATCH_SIDE
from .reference import PATTERN_RADIUS

ERROR_FLOOR = 1.0  # squared code values; bounds the weight of a nearly perfect patch or frame
_LEAST_ERROR = 0.05  # of a frame that is scored
_FRAMES_AT_ONCE = 48


class Patches:
    """8-bit luma cut into a grid of patches. `inputs` and `targets` are [frames, rows, columns, y, x]."""

    def __init__(self, pairs: Pairs, every: int = 1) -> None:
        """Takes one frame in `every`."""
        low = pairs.low.luma[:, ::every].round().clamp(0, 255).byte().flatten(0, 1)
        truth = pairs.truth.luma[:, ::every].flatten(0, 1)
        self.scale = pairs.scale
        self.clips = len(pairs.encoded)
        self.encoded = pairs.encoded.repeat_interleave(len(low) // self.clips)
        side = PATCH_SIDE + 2 * PATTERN_RADIUS
        self.inputs = low.unfold(1, side, PATCH_SIDE).unfold(2, side, PATCH_SIDE)
        self.targets = self._cut(truth)
        self.lanczos_errors = self._errors(lambda part: self._cut(resize(low[part], *truth.shape[1:])))

    def _cut(self, enlarged: Tensor) -> Tensor:
        margin, side = round(PATTERN_RADIUS * self.scale), round(PATCH_SIDE * self.scale)
        return enlarged[:, margin:-margin, margin:-margin].unfold(1, side, side).unfold(2, side, side)

    def _errors(self, enlarge: Callable[[slice], Tensor]) -> Tensor:
        """Each patch's mean squared error, [frames, rows, columns]. `enlarge` gives some frames' patches."""
        errors = []
        for first in range(0, len(self.inputs), _FRAMES_AT_ONCE):
            part = slice(first, first + _FRAMES_AT_ONCE)
            errors.append((enlarge(part).round().clamp(0, 255) - self.targets[part]).square().mean((3, 4)))
        return torch.cat(errors)

    def gains(self, enlarge: Callable[[Tensor], Tensor]) -> Tensor:
        """Each clip's gain over Lanczos in dB, for a function from a batch of inputs to its outputs."""
        errors = self._errors(
            lambda part: enlarge(self.inputs[part].flatten(0, 2).float()).reshape(self.targets[part].shape)
        )
        lanczos, own = (each.mean((1, 2)).clamp(min=_LEAST_ERROR) for each in (self.lanczos_errors, errors))
        return 10 * (lanczos / own).log10().view(self.clips, -1).mean(1)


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
