"""Filtering and scoring many clips in few ffmpeg processes, since each must make a CUDA context."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from measure.media import Samples, write_raw
from measure.report import FAILED
from measure.tools import CORES, CUDA_DEVICE, Selection, ToolError, ffmpeg, warn

from quality import protocol

# What one process on the GPU takes on. The twins' processes are cheap, and take a share of that.
MOST_GRAPHS = 100
MOST_PIXELS = 400e6
TWINS_SHARE = 0.1


@dataclass(eq=False)
class Clip:
    """An input, and the luma that the filter should make of it."""

    arguments: list[object]  # ffmpeg's, to read it
    truth: Samples  # [frames, rows, columns]
    border: int = 0  # pixels that are not scored
    channels: int = 1  # 3 if the input is the R, G and B of each picture, as grey frames
    has_chroma: bool = False


@dataclass
class Scores:
    """For each frame. There are none until Runner.finish(), and only NaN if ffmpeg failed."""

    psnr: list[float] = field(default_factory=list)
    ssim: list[float] = field(default_factory=list)


@dataclass(eq=False)
class Job:
    clip: Clip
    chain: str
    with_ssim: bool
    scores: Scores = field(default_factory=Scores)

    def score(self, result: Samples) -> None:
        clip = self.clip
        pictures = result.reshape(len(clip.truth), clip.channels, *clip.truth.shape[1:])
        for picture, truth in zip(pictures, clip.truth, strict=True):
            pair = protocol.shaved(protocol.luma(picture), clip.border), protocol.shaved(truth, clip.border)
            self.scores.psnr.append(protocol.psnr(*pair))
            if self.with_ssim:
                self.scores.ssim.append(protocol.ssim(*pair))

    def score_file(self, path: Path) -> None:
        result = np.fromfile(path, np.uint8)
        path.unlink()
        if result.size == self.clip.truth.size * self.clip.channels:
            self.score(result)
        else:
            warn(f"{self.chain} gave {result.size} samples for frames of shape {self.clip.truth.shape}")
            self.fail()

    def fail(self) -> None:
        self.scores.psnr = self.scores.ssim = [FAILED] * len(self.clip.truth)


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


class Runner:
    """Collects jobs, and runs them all in finish()."""

    def __init__(self, selection: Selection, frames: int | None, sources: list[str], cache: Path) -> None:
        self.selection = selection
        self.sources = sources  # of the real-video protocol
        self.cache = cache  # a folder for its encoded clips
        self.frames = frames  # a limit on each video, which departs from the protocol
        self.pool = ThreadPoolExecutor(CORES)  # for arithmetic; NumPy lets go of the interpreter's lock
        self._numbers = itertools.count()
        self._jobs: dict[tuple[Clip, str], Job] = {}
        self._pending: list[Future[None]] = []

    def new_path(self, suffix: str) -> Path:
        return self.selection.scratch / f"{next(self._numbers)}{suffix}"

    def grey_input(self, frames: Samples) -> list[object]:
        return write_raw(self.new_path(".raw"), [frames], "gray")

    def chain(self, name: str, preset: str, **options: object) -> str:
        settings = "".join(f":{option}={value}" for option, value in options.items())
        return f"{name}{'_cuda' if self.selection.card else ''}=preset={preset}{settings}"

    def filter(self, clip: Clip, chain: str, with_ssim: bool = False) -> Scores:
        job = self._jobs.setdefault((clip, chain), Job(clip, chain, with_ssim))
        job.with_ssim |= with_ssim
        return job.scores

    def bicubic(self, clip: Clip, small: Samples, scale: int) -> Scores:
        """The reference that published tables give, which shows whether the protocol is theirs."""
        job = Job(clip, "bicubic", with_ssim=True)
        self._pending.append(self.pool.submit(lambda: job.score(protocol.cubic(small, scale))))
        return job.scores

    def finish(self) -> None:
        with ThreadPoolExecutor(CORES) as processes:
            list(processes.map(self._run, self._batches()))
        for future in self._pending:
            future.result()

    def _batches(self) -> Iterator[list[Job]]:
        """A process runs one kind of filter, so a filter that fails loses no other's results."""
        kinds = defaultdict(list)
        for job in sorted(self._jobs.values(), key=lambda job: -job.clip.truth.size):
            kinds[job.chain.partition("=")[0]].append(job)
        for kind, jobs in kinds.items():
            load = max(len(jobs) / MOST_GRAPHS, sum(job.clip.truth.size for job in jobs) / MOST_PIXELS)
            count = min(math.ceil(load if kind.endswith("_cuda") else load / TWINS_SHARE), len(jobs))
            yield from (jobs[first::count] for first in range(count))

    def _run(self, jobs: list[Job]) -> None:
        clips = list(dict.fromkeys(job.clip for job in jobs))
        paths = [self.new_path(".raw") for _ in jobs]
        arguments: list[object] = ["-filter_threads", 1, *(CUDA_DEVICE if "_cuda" in jobs[0].chain else [])]
        for clip in clips:
            arguments += clip.arguments
        for job, path in zip(jobs, paths, strict=True):
            chain = job.chain + (",format=yuv420p,extractplanes=y" if job.clip.has_chroma else "")
            arguments += ["-map", clips.index(job.clip), "-vf", chain, "-fps_mode", "passthrough"]
            arguments += ["-threads", 1, "-f", "rawvideo", path]
        try:
            ffmpeg(*arguments)
        except ToolError as error:
            warn(f"{jobs[0].chain} and {len(jobs) - 1} more: {error}")
            for job in jobs:
                job.fail()
            return
        self._pending += [
            self.pool.submit(job.score_file, path) for job, path in zip(jobs, paths, strict=True)
        ]
