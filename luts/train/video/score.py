"""Scores an exported model on the held-out footage."""

import torch
from torch import Tensor
from torch.nn import functional

from upres.model.files import Network
from upres.model.pytorch import TorchEvaluator

from ..footage.clips import Pairs
from ..footage.resize import resize_like
from .gauge import Gauge

_FRAMES = slice(3, None, 5)  # of each clip
_BORDER = 4
_LEAST_ERROR = 0.05  # bounds the PSNR of a perfect frame


def frame_biases(tensors: dict[str, Tensor], knobs: Tensor) -> Tensor:
    """[n, 5] readings and sharpness -> [n, biases], from the tensors of a model file."""
    mixed = functional.linear(knobs, tensors["gauge.mix.weight"], tensors["gauge.mix.bias"]).relu()
    return functional.linear(mixed, tensors["gauge.biases.weight"])


def _psnr(planes: Tensor, truth: Tensor) -> Tensor:
    differences = (planes.round().clamp(0, 255) - truth)[..., _BORDER:-_BORDER, _BORDER:-_BORDER]
    return 10 * (255**2 / differences.square().mean((1, 2, 3)).clamp(min=_LEAST_ERROR)).log10()


def _gains(model: Network, evaluator: TorchEvaluator, pairs: Pairs, readings: Tensor) -> list[Tensor]:
    """Over Lanczos, in dB, of luma and of chroma: [clips] each."""
    lows, truths = (
        [planes[:, _FRAMES].flatten(0, 1).float() for planes in (clips.luma[:, :, None], clips.chroma)]
        for clips in (pairs.low, pairs.truth)
    )
    tensors = {name: readings.new_tensor(values) for name, values in model.tensors.items()}
    biases = frame_biases(tensors, functional.pad(readings[:, _FRAMES].flatten(0, 1), (0, 1)))
    results = [
        (planes + 0.5) * 256 for planes in evaluator(*(p / 256 - 0.5 for p in lows), frame_biases=biases)
    ]
    gains = []
    for low, result, truth, left in zip(lows, results, truths, (False, True), strict=True):
        ours, plain = (_psnr(resize_like(p, truth, left=left), truth) for p in (result, low))
        gains.append((ours - plain).view(len(readings), -1).mean(1))
    return gains


def describe_gains(model: Network, gauge: Gauge, sources: dict[str, Pairs]) -> str:
    """For each source: the mean gain of luma, that of the worst clip, and the mean of chroma."""
    evaluator = TorchEvaluator(model.graph, str(gauge.filters.device))
    words = []
    with torch.no_grad():
        for source, pairs in sources.items():
            luma, chroma = _gains(model, evaluator, pairs, gauge.read_footage(pairs.low.luma)[1])
            words.append(f"{source} {luma.mean():+.2f} ({luma.min():+.2f}, {chroma.mean():+.2f})")
    return "held out, dB (worst, chroma): " + "  ".join(words)


def describe_readings(gauge: Gauge, sources: dict[str, Pairs]) -> list[str]:
    """For each source: the mean readings, and how far they move between takes and between frames."""

    def listed(values: Tensor) -> str:
        return " ".join(f"{value:5.2f}" for value in values.tolist())

    lines = []
    for source, pairs in sources.items():
        readings = gauge.read_footage(pairs.low.luma)[1]
        spreads = readings.mean(1).std(0), readings.std(1).mean(0)
        lines.append(
            f"{source:6} reads {listed(readings.mean((0, 1)))} for {listed(pairs.labels[0])}; "
            f"deviation by take {listed(spreads[0])}, by frame {listed(spreads[1])}"
        )
    return lines
