"""Runs an exported model on whole frames, as the filters do, and scores it on the held-out footage."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from upres.model.files import Network
from upres.model.pytorch import TorchEvaluator

from ..footage.clips import CLIPS_A_TAKE, Clips
from ..video import score
from ..video.cells import FILE_UNIT
from ..video.gauge import Gauge
from .measures import BINS, MFSR, Measures
from .planes import REMOVED_UNIT, denoiser_planes, mfsr_planes, sigmas, unpacked
from .survey import Measured
from .warp import Warper, cells_of


@dataclass(frozen=True)
class Options:
    past: int = 3
    future: int = 3
    sigma_factor: float = 1  # of the estimate


class Filter:
    """A model on some clips."""

    def __init__(self, model: Network, clips: Clips, measures: Measures, readings: Tensor | None) -> None:
        """`readings` are the gauge's, [clips, frames, 4], if the model has one."""
        self.model, self.clips, self.measures, self.readings = model, clips, measures, readings
        self.warper = Warper(clips, measures)
        self.evaluator = TorchEvaluator(model.graph, str(clips.luma.device), pool=model.pool)
        self.tensors = {name: self.evaluator.constant(values) for name, values in model.tensors.items()}
        self.inputs = [
            (node.planes or 0, node.subsampling) for node in model.graph.nodes if node.op == "input"
        ]

    def __call__(self, frames: Tensor, options: Options) -> list[Tensor]:
        """Frames, numbered through all the clips -> luma [n, 1, ...] and chroma [n, 2, ...]."""
        luma = self.clips.luma.flatten(0, 1)[frames, None].float()
        chroma = self.clips.chroma.flatten(0, 1)[frames].float()
        centre = cells_of(luma, chroma)
        offsets = [each for each in range(-options.past, options.future + 1) if each] or [0]  # 0 is missing
        offset = frames.new_tensor(offsets).repeat_interleave(len(frames))
        owner = torch.arange(len(frames), device=frames.device).repeat(len(offsets))
        own, corner = frames[owner], torch.zeros_like(owner)
        usable = self.warper.usable(own, offset) & (offset != 0)
        motion = self.warper.motion(own, offset, corner, corner, centre.shape[2:])
        warped = self.warper.warp(centre[:, owner], own + offset * usable, corner, corner, motion)
        if self.model.kind == MFSR:
            assert self.readings is not None
            knobs = functional.pad(self.readings.flatten(0, 1)[frames], (0, 1))
            planes = mfsr_planes(centre, owner, warped)
            return [(part + 0.5) * FILE_UNIT for part in self._evaluate(*planes, usable, knobs)]
        noise = self.measures.noise.flatten(0, 1)[frames]
        noise[..., :BINS] *= options.sigma_factor**2
        removed = self._evaluate(*denoiser_planes(centre, owner, warped, noise), usable, None)
        units = (REMOVED_UNIT * sigmas(noise))[..., None, None].split([1, 2], 1)
        return [noisy - part * unit for noisy, part, unit in zip((luma, chroma), removed, units, strict=True)]

    def _evaluate(
        self, centre: Tensor, neighbours: Tensor, usable: Tensor, knobs: Tensor | None
    ) -> list[Tensor]:
        *own, neighbour = self.inputs
        inputs = unpacked(centre, own) + unpacked(neighbours * usable[:, None, None], [neighbour])
        biases = None if knobs is None else score.frame_biases(self.tensors, knobs)
        return self.evaluator(*inputs, frame_biases=biases)


def _results(model: Network, gauge: Gauge | None, footage: Measured, options: Options) -> list[Tensor]:
    """Of the frames that are scored."""
    low = footage.pairs.low
    readings = gauge.read_footage(low.luma)[1] if gauge else None
    run = Filter(model, low, footage.measures, readings)
    frames = torch.arange(low.luma.shape[:2].numel(), device=low.luma.device).view(low.luma.shape[:2])
    with torch.no_grad():
        takes = [run(take.flatten(), options) for take in frames[:, score.FRAMES].split(CLIPS_A_TAKE)]
    return [torch.cat(planes) for planes in zip(*takes, strict=True)]


def describe_gains(
    model: Network, gauge: Gauge | None, sources: dict[str, Measured], options: Options
) -> str:
    """Over Lanczos, which at the same size is the input."""
    return score.described(
        {
            name: score.gains(_results(model, gauge, each, options), each.pairs)
            for name, each in sources.items()
        }
    )


def describe_response(model: Network, footage: Measured) -> str:
    """How much of luma the denoiser removes when it is told more or less than the estimate."""
    noisy, _ = score.scored(footage.pairs.low)
    words = []
    for factor in (0.5, 1, 2, 4):
        luma, _ = _results(model, None, footage, Options(sigma_factor=factor))
        words.append(f"{(luma - noisy).square().mean().sqrt():.2f} at {factor:g}")
    return f"removes {', '.join(words)} times the estimated sigma"
