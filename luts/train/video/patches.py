"""Draws the networks' examples from the footage."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..footage.clips import Pairs
from ..footage.resize import resize, resize_like, subsample
from .cells import blocks, detail_cells, input_cells

CELLS = 32  # a side of a patch
_EDGE_WEIGHT = 0.15  # of a patch's outermost cells, which are few in a real picture
_SHARPENED_PERIOD = 4  # one patch in so many
_SMOOTH_KNOTS = 9  # along the side of a patch
_FULL_SHARPNESS = 1.35  # the amount of the unsharp mask


def cell_weights() -> Tensor:
    """[CELLS, CELLS]: each cell's share of a patch's error."""
    weights = torch.full((CELLS, CELLS), _EDGE_WEIGHT)
    weights[1:-1, 1:-1] = 1
    return weights / weights.sum()


def sharpened(luma: Tensor, sharpness: Tensor, scale: float) -> Tensor:
    """An unsharp mask held between the nearby extremes, so that edges steepen and get no halo."""
    reach = 1 if scale <= 2 else 2
    blurred = luma
    for _ in range(2):
        blurred = functional.avg_pool2d(blurred, 2 * reach + 1, 1, reach, count_include_pad=False)
    most, least = (sign * functional.max_pool2d(sign * luma, 2 * reach + 3, 1, reach + 1) for sign in (1, -1))
    return (luma + _FULL_SHARPNESS * sharpness[:, None, None, None] * (luma - blurred)).clamp(least, most)


@dataclass(frozen=True)
class Places:
    """Of patches: [count] each. Corners count cells, and at x1.5 are even, so that chroma is cut whole."""

    clip: Tensor
    frame: Tensor
    top: Tensor
    left: Tensor


def _stride(pairs: Pairs) -> int:
    return 2 if pairs.scale == 1.5 else 1


def cut_patches(pairs: Pairs, places: Places) -> list[Tensor]:
    """The input's luma and chroma, and the truth's: float32 [count, planes, side, side]."""
    low, truth, stride = pairs.low, pairs.truth, _stride(pairs)
    patches = []
    for planes in (low.luma[:, :, None], low.chroma, truth.luma[:, :, None], truth.chroma):
        side, step = (planes.shape[-1] * length // low.chroma.shape[-1] for length in (CELLS, stride))
        windows = planes.unfold(3, side, step).unfold(4, side, step).movedim(2, 4)
        patch = windows[places.clip, places.frame, places.top // stride, places.left // stride]
        patches.append(patch.float().contiguous())
    return patches


class PatchSampler:
    # Of luma and chroma, in squared code values: a patch's weight is 1 / (error + floor). That of clean video
    # is low, so that a soft picture, which Lanczos all but recovers, still counts. That of encoded video is
    # higher, since its flat patches would otherwise outweigh the detail, where most of a frame's error lies.
    # Likewise, most patches have little colour, and would drown the few that hold a frame's error in chroma.
    CLEAN_FLOORS, ENCODED_FLOORS = (0.7, 1.0), (2.0, 2.0)
    # The patches of a draw that become smooth colour, white noise, and gray.
    SMOOTH, NOISY, GRAY = slice(2, None, 29), slice(1, None, 161), slice(None, None, 19)

    def __init__(self, pairs: Pairs, readings: Tensor, seed: int) -> None:
        """`readings` are those of `Gauge.read_footage`."""
        self.pairs = pairs
        self.readings = readings
        self.device = readings.device
        self.generator = torch.Generator(self.device).manual_seed(seed)
        floors = readings.new_tensor([self.CLEAN_FLOORS, self.ENCODED_FLOORS])
        self.floors = floors[pairs.encoded.long()]  # [clips, 2]
        self.cell_weights = cell_weights().to(self.device)

    def draw(self, steps: int, batch: int) -> tuple[Tensor, ...]:
        """The arguments of `CellNetwork.objective`, each [steps, batch, ...]."""
        places = self._places(steps * batch)
        patches = cut_patches(self.pairs, places)
        for patch in patches:  # only upside down: a mirror would move the chroma's siting
            patch[::3] = patch[::3].flip(2)
        rest = self.examples(patches, places.clip, places.frame)
        return tuple(part.unflatten(0, (steps, batch)) for part in (input_cells(*patches[:2]), *rest))

    def examples(self, patches: list[Tensor], clip: Tensor, frame: Tensor) -> tuple[Tensor, ...]:
        """Alters some of `patches` in place. Returns their knobs, detail, floors and errors of Lanczos."""
        count, scale = len(clip), self.pairs.scale
        luma, chroma, true_luma, true_chroma = patches
        side = CELLS * blocks(scale)[1]
        if true_chroma.shape[-1] != side:
            true_chroma = resize(true_chroma, side, side, left=True)

        # Footage has few steep and smooth changes of colour. A network that never saw them would move them.
        smooth = self.SMOOTH
        fields = self._smooth_fields(len(luma[smooth]), 2 * side)
        true_luma[smooth] = resize_like(fields[:, :1], true_luma)
        true_chroma[smooth] = subsample(fields[:, 1:])
        for low, truth, left in ((luma, true_luma, False), (chroma, true_chroma, True)):
            low[smooth] = resize_like(truth[smooth], low, left=left).round()

        # White noise, which no footage holds, is to be enlarged plainly. Half of it is only black and white.
        noisy = self.NOISY
        for low, truth, left in ((luma, true_luma, False), (chroma, true_chroma, True)):
            noise = torch.rand(low[noisy].shape, generator=self.generator, device=self.device)
            noise[::2] = noise[::2].round()
            low[noisy] = (255 * noise).round()
            truth[noisy] = resize_like(low[noisy], truth, "catmull-rom", left)
        chroma[self.GRAY] = 128
        true_chroma[self.GRAY] = 128

        some = slice(None, None, _SHARPENED_PERIOD)
        sharpness = torch.zeros(count, device=self.device)
        sharpness[some] = torch.rand(count, generator=self.generator, device=self.device)[some]
        true_luma[some] = sharpened(true_luma[some].contiguous(), sharpness[some], scale)

        knobs = torch.cat([self.readings[self._below(2, count), clip, frame], sharpness[:, None]], 1)
        detail = detail_cells((luma, chroma), (true_luma, true_chroma), scale)
        misses = (resize_like(luma, true_luma) - true_luma).square()
        lanczos_errors = (functional.avg_pool2d(misses, blocks(scale)[0]) * self.cell_weights).sum((1, 2, 3))
        return knobs, detail, self.floors[clip], lanczos_errors

    def _smooth_fields(self, count: int, side: int) -> Tensor:
        """[count, 3, side, side] code values. A random mixture makes the three planes more or less alike."""
        knots = torch.randn(count, 3, _SMOOTH_KNOTS**2, generator=self.generator, device=self.device)
        mixture = torch.randn(count, 3, 3, generator=self.generator, device=self.device)
        knots = 128 + 85 * (mixture @ knots / 3).tanh()
        return resize(knots.unflatten(2, (_SMOOTH_KNOTS, -1)), side, side).clamp(0, 255)

    def _below(self, limit: int, count: int) -> Tensor:
        return torch.randint(limit, (count,), generator=self.generator, device=self.device)

    def _places(self, count: int) -> Places:
        clips, frames, _, cells, _ = self.pairs.low.chroma.shape
        stride = _stride(self.pairs)
        clip, frame = self._below(clips, count), self._below(frames, count)
        top, left = (stride * self._below((cells - CELLS) // stride + 1, count) for _ in range(2))
        return Places(clip, frame, top, left)
