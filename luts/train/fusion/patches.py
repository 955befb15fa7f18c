"""Draws the examples of mfsr and of the denoiser."""

import torch
from torch import Tensor
from torch.nn import functional

from ..video.cells import OUTPUT_UNIT, detail_cells
from ..video.patches import PatchSampler, cell_weights
from .measures import BINS
from .planes import LEAST_SIGMA, denoiser_planes, mfsr_planes, packed, sigmas, white_noise
from .survey import Measured
from .warp import cells_of
from .windows import Cut, WindowCutter

_CLEAN_CHANCE = (
    1.6  # of a clean clip, over that of an encoded one; only they hold much aliasing to learn from
)
# One of the denoiser's patches in so many...
_GRAY_PERIOD = 7
_FLAT_PERIOD = 61
_GIVEN_PERIOD = 4  # is told its true sigma and white noise, as by the option, rather than the estimate
_MISTOLD_PERIOD = 5  # is told a sigma that is off, on purpose
_MISTOLD_LOGS = (-2.2, 1.7)  # the range of the log of that factor
_TOLERANCE = 1.25  # a factor within this changes nothing
_SMOOTHING = 0.15  # the share of the variance that was told in excess, which is then taken from the picture
_FLOOR, _RELATIVE_FLOOR = 0.3, 0.015  # of the loss: in squared code values, and in squared sigmas


def _by_step(cut: Cut, planes: tuple[Tensor, Tensor], *rest: Tensor) -> tuple[Tensor, ...]:
    """The arguments of a network's `objective`, each [steps, ...]."""
    parts = *(packed(part, cut.pools.dtype) for part in planes), cut.pools.flatten(0, 1), *rest
    return tuple(part.unflatten(0, (len(cut.pools), -1)) for part in parts)


def _match_neighbours(cut: Cut, gray: slice, *replaced: slice) -> None:
    """Gray patches get gray neighbours, and those whose picture was replaced get neighbours that equal it."""
    kept = cut.warped.differences.new_ones(6, len(cut.clip))
    kept[4:, gray] = 0
    for patches in replaced:
        kept[:, patches] = 0
    cut.warped.differences.mul_(kept[:, cut.owner, None, None])


class MfsrSampler(PatchSampler):
    """srcnn's examples, with neighbours."""

    def __init__(self, footage: Measured, readings: Tensor, seed: int, dtype: torch.dtype) -> None:
        super().__init__(footage.pairs, readings, seed)
        chances = torch.where(footage.pairs.encoded, 1.0, _CLEAN_CHANCE)
        self.cutter = WindowCutter(footage, chances, self.generator, dtype)

    def draw(self, steps: int, batch: int) -> tuple[Tensor, ...]:
        cut = self.cutter.cut(steps, batch)
        rest = self.examples(cut.patches, cut.clip, cut.frame)
        _match_neighbours(cut, self.GRAY, self.SMOOTH, self.NOISY)
        planes = mfsr_planes(cells_of(*cut.patches[:2]), cut.owner, cut.warped)
        return _by_step(cut, planes, *rest)


def _blurred(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)


def mistold_target(noisy: Tensor, truth: Tensor, sigma: Tensor, factor: Tensor) -> Tensor:
    """What is wanted of [n, planes, rows, columns], with noise of `sigma`, if `factor` times that is told.

    Too low a sigma leaves some noise. Too high a one also takes the faint detail, as a Wiener filter would.
    """
    excess = _SMOOTHING * sigma.square() * (factor.square() - _TOLERANCE**2).relu()
    detail = truth - _blurred(_blurred(truth))
    lost = excess / (excess + _blurred(detail.square()) + 1e-6)
    return truth - lost * detail + (1 - factor * _TOLERANCE).relu() * (noisy - truth)


class DenoiserSampler:
    def __init__(self, footage: Measured, seed: int, dtype: torch.dtype) -> None:
        self.noise = footage.measures.noise
        self.device = self.noise.device
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self.cutter = WindowCutter(footage, self.noise.new_ones(len(self.noise)), self.generator, dtype)
        self.cell_weights = cell_weights().to(self.device)

    def draw(self, steps: int, batch: int) -> tuple[Tensor, ...]:
        cut = self.cutter.cut(steps, batch)
        luma, chroma, true_luma, true_chroma = cut.patches
        noise = self._told(cut)
        flat, gray = slice(3, None, _FLAT_PERIOD), slice(2, None, _GRAY_PERIOD)
        for noisy, truth in ((luma, true_luma), (chroma, true_chroma)):
            noisy[flat] = truth[flat, :, :1, :1]
            truth[flat] = noisy[flat]
        chroma[gray] = true_chroma[gray] = 128
        noise[gray, 1:] = white_noise(sigmas(noise[gray]))[:, :1]
        _match_neighbours(cut, gray, flat)

        some = slice(1, None, _MISTOLD_PERIOD)
        factors = self._factors(len(noise[some]))
        sigma, factor = sigmas(noise[some])[..., None, None], factors[..., None, None]
        for noisy, truth, part in ((luma, true_luma, slice(1)), (chroma, true_chroma, slice(1, 3))):
            truth[some] = mistold_target(noisy[some], truth[some], sigma[:, part], factor[:, part])
        noise[some, :, :BINS] *= factors.square()[..., None]

        # Errors count in the units of the network's output, which is a sigma.
        units = OUTPUT_UNIT / sigmas(noise).clamp(min=LEAST_SIGMA)
        scales = units[..., None, None].split([1, 2], 1)
        noisy_pair, true_pair = (
            (y * scales[0], uv * scales[1]) for y, uv in (cut.patches[:2], cut.patches[2:])
        )
        detail = detail_cells(noisy_pair, true_pair, 1)
        floors = _FLOOR * units.square() + _RELATIVE_FLOOR * OUTPUT_UNIT**2
        floors = torch.stack([floors[:, 0], floors[:, 1:].mean(1)], 1)
        plain_errors = (detail[..., :4].square().mean(3) * self.cell_weights).sum((1, 2))
        planes = denoiser_planes(cells_of(luma, chroma), cut.owner, cut.warped, noise)
        return _by_step(cut, planes, detail, floors, plain_errors)

    def _told(self, cut: Cut) -> Tensor:
        """[n, 3, 11]."""
        noise, given = self.noise[cut.clip, cut.frame], slice(None, None, _GIVEN_PERIOD)
        luma, chroma, true_luma, true_chroma = (patch[given] for patch in cut.patches)
        errors = [each.square().mean((2, 3)) for each in (luma - true_luma, chroma - true_chroma)]
        jitter = torch.randn(len(luma), 1, generator=self.generator, device=self.device) * 0.05
        noise[given] = white_noise(torch.cat(errors, 1).sqrt() * jitter.exp())
        return noise

    def _factors(self, count: int) -> Tensor:
        """[count, 3]. In one of three, chroma has its own, as with the option chroma_sigma."""
        logs = torch.empty(count, 3, device=self.device).uniform_(*_MISTOLD_LOGS, generator=self.generator)
        own = torch.arange(count, device=self.device) % 3 == 0
        logs[:, 1:] = torch.where(own, logs[:, 1], logs[:, 0])[:, None]
        return logs.exp()
