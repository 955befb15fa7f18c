"""Compares an imported graph with ONNX Runtime's results, borders included."""

import math
from dataclasses import dataclass

import numpy as np

from ..evaluate import Evaluator
from ..graph import FP16_MAX, Array, Graph, ModelError, Node
from .lowering import Lowering
from .source import RunError, Size, label
from .views import NCHW

# Between them they leave most remainders by each cell's side.
_OTHER_SIZES = ((37, 29), (26, 35), (31, 44))
_TOLERANCE = 5e-4  # of the largest sample, or of white: an eighth of an 8-bit code value
LEAST_PSNR = 50  # dB, with weights and activations in fp16
_HEADROOM = 2  # other pictures may drive a layer harder than the test's


@dataclass(frozen=True)
class Sample:
    """A picture and the source model's result. Both are NCHW, from 0 to 1."""

    picture: Array
    result: Array


def trial_picture(planes: int, size: Size) -> Array:
    """Gradients, boxes with hard edges, and grain."""
    random = np.random.default_rng(size)
    rows, columns = np.indices(size)
    waves = random.uniform(-0.3, 0.3, (2, planes, 1, 1))
    picture = 0.5 + 0.4 * np.sin(rows * waves[0] + columns * waves[1])
    for colour in (0, 1, *random.random((6, planes, 1, 1))):
        top, left = random.integers(size)
        picture[:, top : top + size[0] // 4, left : left + size[1] // 4] = colour
    return np.asarray(picture + random.normal(0, 0.02, picture.shape), np.float32)[None].clip(0, 1)


def _differs(ours: Array, theirs: Array) -> bool:
    return not np.abs(ours - theirs).max() <= _TOLERANCE * max(1, np.abs(theirs).max())


class _Recorder(Evaluator):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.results: dict[str, Array] = {}

    def store(self, node: Node, result: Array) -> Array:
        margin = self.margins[node.name]
        self.results[node.name] = result[..., margin : -margin or None, margin : -margin or None]
        return result


class _HalfPrecision(Evaluator):
    """As on the GPU: weights and stored tensors in fp16."""

    def constant(self, values: Array) -> Array:
        return (values.astype(np.float16) if values.ndim == 4 else values).astype(np.float32)

    def store(self, node: Node, result: Array) -> Array:
        if not (peak := np.abs(result).max()) <= FP16_MAX / _HEADROOM:
            raise ModelError(
                f"node {node.name} reaches {peak:.3g} on a test picture, and the filters compute in fp16, "
                f"which ends at {FP16_MAX}; use a model that is made for fp16"
            )
        return result.astype(np.float16).astype(np.float32)


class Check:
    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering
        graph, source = lowering.builder.graph, lowering.source
        self.scale = graph.shapes()[graph.outputs[0]].size
        self.crop = -lowering.result.margin  # a model of unpadded convolutions gives less than the picture
        first = self._sample(source.size)
        if first is None:
            shape = list(lowering.trace.shapes[source.output])
            raise ModelError(
                f"its output is {shape} for a picture of {source.size[1]}x{source.size[0]}, "
                f"which is not that picture at x{float(self.scale):g}"
            )
        self.samples, cell = [first], graph.cell()
        for size in () if source.only_size else np.array(_OTHER_SIZES) + 2 * self.crop:
            if sample := self._sample(tuple(size)) or self._sample(tuple(size + -size % cell)):
                self.samples.append(sample)

    def _sample(self, size: Size) -> Sample | None:
        """None at a size that the source model itself cannot enlarge."""
        picture, (black, white) = trial_picture(self.lowering.source.planes, size), self.lowering.levels
        try:
            result = self.lowering.source.run(black + picture * (white - black))
        except RunError:
            return None
        result = (np.moveaxis(result, self.lowering.layout, NCHW) - black) / (white - black)
        whole = [side * self.scale - 2 * self.crop for side in size]
        return Sample(picture, result) if self.crop >= 0 and list(result.shape[2:]) == whole else None

    def _result(self, evaluator: Evaluator, sample: Sample) -> Array:
        inside = slice(self.crop, -self.crop or None)
        return np.asarray(evaluator(sample.picture)[0][..., inside, inside])

    def mismatch(self, graph: Graph) -> Sample | None:
        evaluator = Evaluator(graph)
        return next((s for s in self.samples if _differs(self._result(evaluator, s), s.result)), None)

    def explain(self, sample: Sample) -> ModelError:
        """Names the first node whose result differs."""
        source, (black, white) = self.lowering.source, self.lowering.levels
        recorder = _Recorder(self.lowering.builder.graph)
        recorder(sample.picture)
        views = {node.output[0]: self.lowering.views[node.output[0]] for node in source.nodes}
        theirs = source.values(black + sample.picture * (white - black), list(views))
        culprit = source.nodes[-1]
        for node in source.nodes:
            view = views[node.output[0]]
            if view.order is not None and not view.settled:
                continue
            tensor, layout = view.settled or (view.tensor, NCHW)
            ours = recorder.results[tensor.name][..., max(-tensor.margin, 0) :, max(-tensor.margin, 0) :]
            other = np.moveaxis(theirs[node.output[0]], layout, NCHW)
            other = other[..., max(tensor.margin, 0) :, max(tensor.margin, 0) :]
            rows, columns = np.minimum(ours.shape[2:], other.shape[2:])
            if _differs(ours[..., :rows, :columns], other[..., :rows, :columns]):
                culprit = node
                break
        height, width = sample.picture.shape[2:]
        return ModelError(
            f"{label(culprit)}: on a picture of {width}x{height}, srcnn's result would differ from ONNX "
            "Runtime's from here on; docs/models.md lists the forms of each operator that it has"
        )

    def half_precision_psnr(self, graph: Graph) -> float:
        """Raises ModelError if fp16 overflows or spoils the picture."""
        evaluator = _HalfPrecision(graph)
        errors = [self._result(evaluator, s).clip(0, 1) - s.result.clip(0, 1) for s in self.samples]
        psnr = -10 * math.log10(max(1e-12, *(float(np.mean(error**2)) for error in errors)))
        if psnr < LEAST_PSNR:
            recorder = _Recorder(graph)
            recorder(self.samples[0].picture)
            name, values = max(recorder.results.items(), key=lambda item: np.abs(item[1]).max())
            raise ModelError(
                f"in fp16, as the filters compute, it comes only within {psnr:.1f} dB of ONNX Runtime, and "
                f"{LEAST_PSNR} are needed; node {name} has the largest values, {np.abs(values).max():.3g}. "
                "Use a model that is made for fp16"
            )
        return psnr
