"""Filters the real clips and scores them inside ffmpeg, since their results come to tens of gigabytes."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from measure.media import Samples
from measure.report import FAILED
from measure.tools import CUDA_DEVICE, ToolError, ffmpeg, warn

from quality.real_clips import Copies, reading
from quality.runner import Runner, mean

BORDER = 4  # samples of each plane that are not scored
LEAST_ERROR = 0.05  # squared code values; bounds the PSNR of a perfect frame
MOST_GRAPHS = 48  # in a process on the GPU, where each must make a CUDA context
MOST_TWIN_GRAPHS = 6


@dataclass(eq=False)
class Take:
    """One filter on one clip. Its sources pass through the same filter one after another."""

    copies: Copies
    sources: tuple[str, ...]
    chain: str
    temporal: bool
    stem: Path  # of its files
    keeps_luma: bool
    # Mean PSNR by source, once the scorer has finished; NaN if ffmpeg failed.
    luma: dict[str, float] = field(default_factory=dict)
    chroma: dict[str, float] = field(default_factory=dict)

    def inputs(self) -> list[tuple[object, ...]]:
        copies, truth = self.copies, self.copies.truth
        low = reading(copies.size, *(copies.paths[source].result() for source in self.sources))
        return [tuple(low), tuple(reading(truth.size, *[truth.scored_path] * len(self.sources)))]

    def arguments(self, low: int, truth: int) -> list[object]:
        """Given the numbers of its inputs. The second crop is for chroma, which has half the samples."""
        name, scored = self.stem.name, self.copies.scored
        pick = f"select='between(mod(n,{self.copies.frames}),{scored[0]},{scored[-1]})'"
        filtered = f"{self.chain},format=yuv420p"
        result = f"{filtered},{pick}" if self.temporal else f"{pick},{filtered}"
        crop, number = f"crop=iw-{2 * BORDER}:ih-{2 * BORDER}", "settb=1,setpts=N"
        keep = f"split[all][rest];[all]extractplanes=y[kept{name}];[rest]" if self.keeps_luma else ""
        graph = [
            f"[{low}]{result},{number},{keep}{crop}[a]",
            f"[{truth}]{number},{crop},split[b][inner];[inner]{crop}[d]",
            f"[a][b]psnr,metadata=print:file={name}.luma,{crop}[c]",
            f"[c][d]psnr,metadata=print:file={name}.chroma[scored{name}]",
        ]
        output = ["-fps_mode", "passthrough", "-threads", 1, "-f"]
        kept = ["-map", f"[kept{name}]", *output, "rawvideo", f"{name}.raw"] if self.keeps_luma else []
        return ["-filter_complex", ";".join(graph), "-map", f"[scored{name}]", *output, "null", "-", *kept]

    def read_scores(self) -> None:
        self.luma, self.chroma = self._psnr(".luma", "y"), self._psnr(".chroma", "uv")

    def _psnr(self, suffix: str, planes: str) -> dict[str, float]:
        errors = re.findall(rf"psnr\.mse\.[{planes}]=(\S+)", self.stem.with_suffix(suffix).read_text())
        shape = len(self.sources), len(self.copies.scored), len(planes)
        if len(errors) != math.prod(shape):
            raise ToolError(
                f"{self.chain} gave {len(errors) // len(planes)} frames, not {shape[0] * shape[1]}"
            )
        frames = np.array(errors, float).reshape(shape).mean(2).clip(min=LEAST_ERROR)
        return dict(zip(self.sources, map(mean, 10 * np.log10(255**2 / frames)), strict=True))

    def kept_luma(self) -> Samples:
        return np.fromfile(self.stem.with_suffix(".raw"), np.uint8).reshape(self.copies.truth.luma.shape)


class Scorer:
    """Collects takes, and runs those that are waiting in finish()."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._waiting: list[Take] = []

    def add(
        self, copies: Copies, sources: tuple[str, ...], chain: str, temporal: bool, keeps_luma: bool
    ) -> Take:
        self._waiting.append(Take(copies, sources, chain, temporal, self.runner.new_path(""), keeps_luma))
        return self._waiting[-1]

    def finish(self) -> None:
        list(self.runner.pool.map(self._run, self._batches()))
        self._waiting.clear()

    def _batches(self) -> Iterator[list[Take]]:
        """A process runs one filter with the same options set, so a refusal loses few other results."""

        def kind(take: Take) -> list[str]:
            return re.findall(r"(\w+)=", take.chain)

        most = MOST_GRAPHS if self.runner.selection.card else MOST_TWIN_GRAPHS
        ordered = sorted(self._waiting, key=lambda take: (kind(take), take.copies.truth.name))
        for _, group in itertools.groupby(ordered, kind):
            takes = list(group)
            yield from (takes[first : first + most] for first in range(0, len(takes), most))

    def _run(self, takes: list[Take]) -> None:
        selection = self.runner.selection
        inputs = list(dict.fromkeys(each for take in takes for each in take.inputs()))
        arguments: list[object] = ["-filter_complex_threads", 1, *(CUDA_DEVICE if selection.card else [])]
        arguments += itertools.chain(*inputs)
        for take in takes:
            arguments += take.arguments(*map(inputs.index, take.inputs()))
        try:
            ffmpeg(*arguments, cwd=selection.scratch)
            for take in takes:
                take.read_scores()
        except ToolError as error:
            warn(f"{takes[0].chain} and {len(takes) - 1} more: {error}")
            for take in takes:
                take.luma = take.chroma = dict.fromkeys(take.sources, FAILED)
