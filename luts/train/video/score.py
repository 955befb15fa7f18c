"""Scores an exported model on the held-out footage."""

from torch import Tensor
from torch.nn import functional

from upres.model.files import Network
from upres.model.pytorch import TorchEvaluator

from ..footage.clips import Clips, Pairs
from ..footage.resize import resize_like
from .gauge import Gauge

FRAMES = slice(3, None, 5)  # of each clip
_BORDER = 4
_LEAST_ERROR = 0.05  # bounds the PSNR of a perfect frame


def frame_biases(tensors: dict[str, Tensor], knobs: Tensor) -> Tensor:
    """[n, 5] readings and sharpness -> [n, biases], from the tensors of a model file."""
    mixed = functional.linear(knobs, tensors["gauge.mix.weight"], tensors["gauge.mix.bias"]).relu()
    return functional.linear(mixed, tensors["gauge.biases.weight"])


def _psnr(planes: Tensor, truth: Tensor) -> Tensor:
    differences = (planes.round().clamp(0, 255) - truth)[..., _BORDER:-_BORDER, _BORDER:-_BORDER]
    return 10 * (255**2 / differences.square().mean((1, 2, 3)).clamp(min=_LEAST_ERROR)).log10()


def scored(clips: Clips) -> list[Tensor]:
    """The frames that are scored: float32 luma [n, 1, ...] and chroma [n, 2, ...]."""
    return [planes[:, FRAMES].flatten(0, 1).float() for planes in (clips.luma[:, :, None], clips.chroma)]


def gains(results: list[Tensor], pairs: Pairs) -> list[Tensor]:
    """Of those frames over Lanczos, in dB, for luma and for chroma: [clips] each."""
    found = []
    for low, result, truth, left in zip(
        scored(pairs.low), results, scored(pairs.truth), (False, True), strict=True
    ):
        ours, plain = (_psnr(resize_like(p, truth, left=left), truth) for p in (result, low))
        found.append((ours - plain).view(len(pairs.labels), -1).mean(1))
    return found


def described(sources: dict[str, list[Tensor]]) -> str:
    """For each source's `gains`: the mean of luma, that of the worst clip, and the mean of chroma."""
    return "held out, dB (worst, chroma): " + "  ".join(
        f"{source} {luma.mean():+.2f} ({luma.min():+.2f}, {chroma.mean():+.2f})"
        for source, (luma, chroma) in sources.items()
    )


def describe_gains(model: Network, gauge: Gauge, sources: dict[str, Pairs]) -> str:
    evaluator = TorchEvaluator(model.graph, str(gauge.filters.device))
    tensors = {name: evaluator.constant(values) for name, values in model.tensors.items()}
    found = {}
    for source, pairs in sources.items():
        readings = gauge.read_footage(pairs.low.luma)[1][:, FRAMES].flatten(0, 1)
        biases = frame_biases(tensors, functional.pad(readings, (0, 1)))
        outputs = evaluator(*(planes / 256 - 0.5 for planes in scored(pairs.low)), frame_biases=biases)
        found[source] = gains([(planes + 0.5) * 256 for planes in outputs], pairs)
    return described(found)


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
