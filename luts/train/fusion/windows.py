"""Cuts patches from the footage, each with a window of warped neighbours."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..footage.resize import resize
from ..video.patches import CELLS, Places, cut_patches
from .survey import Measured
from .warp import Warped, Warper, cells_of

# Frames before and after the centre, and how many of 32 windows have them. Every step has the same windows,
# so its tensors hold no room for neighbours that are not there.
_SHAPES = {(3, 3): 10, (2, 2): 6, (4, 4): 5, (3, 0): 2} | dict.fromkeys(
    [(1, 1), (0, 0), (4, 0), (2, 0), (1, 0), (0, 3), (0, 2), (3, 1), (1, 3)], 1
)
_WINDOWS = [shape for shape, count in _SHAPES.items() for _ in range(count)]
_WINDOW_STEP = 13  # through that list, so that a small batch has a fair sample of it
# Shares of the windows.
_STRANGERS = 0.025  # from some distance on, the neighbours are of another clip: a cut that was missed
_SLIPS = 0.025  # or their motion is wrong
_LETTERED = 0.06  # or they hold strokes that the centre lacks, as just before a subtitle
_REPEATS = 0.04  # each frame is shown twice
_SLIP = 1.5  # the deviation of that error, in pixels
_STROKE_KNOTS = 40  # along the side of a patch


@dataclass(frozen=True)
class Cut:
    """The patches of some steps, one after another, and likewise their neighbours."""

    clip: Tensor
    frame: Tensor
    patches: list[Tensor]  # as `cut_patches` gives them
    warped: Warped
    owner: Tensor  # each neighbour's patch
    pools: Tensor  # [steps, batch, neighbours of a step]: 1 where a neighbour counts for a patch, else 0


class WindowCutter:
    """Nothing here waits for the device, or copies from the host after the first call."""

    def __init__(
        self, footage: Measured, chances: Tensor, generator: torch.Generator, dtype: torch.dtype
    ) -> None:
        """`chances` weigh the clips, and `dtype` is that of the neighbours' differences."""
        self.pairs = footage.pairs
        self.warper = Warper(footage.pairs.low, footage.measures)
        self.clips, self.frames = footage.measures.reach.shape[:2]
        self.limits = chances[: self.clips].cumsum(0) / chances[: self.clips].sum()
        self.generator = generator
        self.dtype = dtype
        self.device = chances.device
        self.layouts: dict[int, tuple[Tensor, Tensor]] = {}

    def cut(self, steps: int, batch: int) -> Cut:
        """The later half of the steps are the earlier ones upside down, which halves the cost of warping."""
        cut = self._cut((steps + 1) // 2, batch)
        again = steps // 2
        count, neighbours = again * batch, again * cut.pools.shape[2]

        def twice(values: Tensor) -> Tensor:
            return torch.cat([values, values[:count]])

        differences, motion = cut.warped.differences.to(self.dtype), cut.warped.motion
        upper, lower, chroma = differences[:, :neighbours].split(2)
        turned = motion[:, :neighbours].flip(2)
        turned[1].neg_()
        return Cut(
            twice(cut.clip),
            twice(cut.frame),
            [torch.cat([patch, patch[:count].flip(2)]) for patch in cut.patches],
            Warped(
                torch.cat([differences, torch.cat([lower, upper, chroma]).flip(2)], 1),
                torch.cat([motion, turned], 1),
            ),
            torch.cat([cut.owner, cut.owner[:neighbours] + len(cut.clip)]),
            torch.cat([cut.pools, cut.pools[:again]]).to(self.dtype),
        )

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def _below(self, limit: int, count: int) -> Tensor:
        return torch.randint(limit, (count,), generator=self.generator, device=self.device)

    def _layout(self, batch: int) -> tuple[Tensor, Tensor]:
        """[batch, 2] windows; and [2, neighbours], the window of each neighbour and its offset in time."""
        if batch not in self.layouts:
            windows = [_WINDOWS[index * _WINDOW_STEP % len(_WINDOWS)] for index in range(batch)]
            neighbours = [
                (index, offset)
                for index, (past, future) in enumerate(windows)
                for offset in range(-past, future + 1)
                if offset
            ]
            self.layouts[batch] = (
                torch.tensor(windows, device=self.device),
                torch.tensor(neighbours, device=self.device).T,
            )
        return self.layouts[batch]

    def _cut(self, steps: int, batch: int) -> Cut:
        count = steps * batch
        windows, (window, offset) = self._layout(batch)
        order = self._uniform(steps, batch).argsort(1)  # since what befalls a patch depends on its place
        past, future = windows[order].flatten(0, 1).unbind(1)
        place = order.argsort(1)[:, window]
        owner = (place + batch * torch.arange(steps, device=self.device)[:, None]).flatten()

        clip = torch.searchsorted(self.limits, self._uniform(count)).clamp(max=self.clips - 1)
        frame = past + self._below(1 << 20, count) % (self.frames - past - future)
        top, left = (2 * self._below((n - CELLS) // 2 + 1, count) for n in self.pairs.low.chroma.shape[3:])
        patches = cut_patches(self.pairs, Places(clip, frame, top, left))

        centre = cells_of(*patches[:2])[:, owner]
        own, top, left = (clip * self.frames + frame)[owner], top[owner], left[owner]
        offset, stranger, slip, lettered = self._faults(count, owner, offset.repeat(steps))
        motion = self.warper.motion(own, offset, top, left, centre.shape[2:]) + slip[..., None, None]
        source = (own + offset + stranger * self.frames) % (self.clips * self.frames)
        usable = self.warper.usable(own, offset).view(steps, 1, -1)
        pools = (place[:, None] == torch.arange(batch, device=self.device)[:, None]) & usable
        warped = self.warper.warp(centre, source, top, left, motion)
        cover, ink = (part[:, owner] for part in self._lettering(count))
        warped.differences.lerp_(ink - centre, cover * lettered[:, None, None])
        return Cut(clip, frame, patches, warped, owner, pools)

    def _lettering(self, count: int) -> tuple[Tensor, Tensor]:
        """Planes of cells: the cover, from 0 to 1, of random strokes in a band of rows; and their colour."""
        side = 2 * CELLS
        centre, reach, threshold, luma = self._uniform(4, count, 1, 1, 1)
        rows = torch.arange(side, device=self.device)[:, None] / side
        band = (rows - centre).abs() < 0.04 + 0.3 * reach
        noise = resize(self._uniform(count, 1, _STROKE_KNOTS, _STROKE_KNOTS), side, side)
        cover = (4 * (noise - 0.3 - 0.4 * threshold)).clamp(0, 1) * band
        chroma_cover = functional.avg_pool2d(cover, 2).expand(-1, 2, -1, -1)
        ink = (16 + 219 * luma.sqrt()).expand(-1, 1, 2, 2), 108 + 40 * self._uniform(count, 2, 1, 1)
        return cells_of(cover, chroma_cover), cells_of(*ink)

    def _faults(self, count: int, owner: Tensor, offset: Tensor) -> tuple[Tensor, ...]:
        """By neighbour: its offset, whether it is a stranger, [2, n] slips, and whether it has strokes."""
        fault = self._uniform(count)[owner]
        side, nearest = self._below(3, count)[owner] - 1, self._below(2, count)[owner] + 1  # 0 is both sides
        struck = (offset * side >= 0) & (offset.abs() >= nearest)
        stranger = struck & (fault < _STRANGERS)
        slips = struck & ~stranger & (fault < _STRANGERS + _SLIPS)
        errors = torch.randn(2, len(owner), generator=self.generator, device=self.device) * _SLIP
        return (
            torch.where(fault > 1 - _REPEATS, (offset + nearest - 1) // 2, offset),
            stranger,
            errors * slips,
            struck & ~stranger & ~slips & (fault < _STRANGERS + _SLIPS + _LETTERED),
        )
