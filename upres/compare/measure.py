"""Running one chain: its still pictures, its scores and its speed."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .candidates import Candidate
from .clip import Excerpt, Size
from .ffmpeg import NULL, CompareError, FFmpeg, chain, url
from .trial import Trial

LOOPED_FRAMES = 16
WARM_UP_SECONDS = 0.3  # long enough to fill the GPU's queue, from when frames come at the pace of the work
TIMED_SECONDS = 1.0
TO_RGB = "scale=flags=bicubic+accurate_rnd+full_chroma_int,format=rgb24"
TONE_MAP = (
    "zscale=transfer=linear:npl=203,format=gbrpf32le,zscale=primaries=bt709,tonemap=mobius:desat=0:peak=5,"
    "zscale=transfer=bt709"
)


class Metric(NamedTuple):
    filter: str
    total: str  # a pattern for the score of the whole run, in the log
    key: str  # of each frame's score, in its metadata
    truth_first: bool = False  # the order of the filter's inputs
    least_pixels: int = 0


# All are of luma.
METRICS = {
    "PSNR": Metric("psnr", r"\] PSNR y:(\S+)", "lavfi.psnr.psnr.y"),
    # A smaller picture has no blocks to weigh, and FFmpeg 8.1 divides by zero.
    "XPSNR": Metric(
        "xpsnr", r"\] XPSNR +y: *(\S+)", "lavfi.xpsnr.xpsnr.y", truth_first=True, least_pixels=45 * 45
    ),
    "SSIM": Metric("ssim", r"\] SSIM Y:(\S+)", "lavfi.ssim.Y"),
    "VMAF": Metric("libvmaf", r"\] VMAF score: (\S+)", ""),
}


class Region(NamedTuple):
    size: Size
    x: int
    y: int


@dataclass(frozen=True)
class Stills:
    """Which frames the page shows, and which part of them."""

    frames: list[int]
    region: Region
    tone_mapped: bool

    def filters(self) -> str:
        (width, height), x, y = self.region
        chosen = "+".join(f"eq(n,{frame})" for frame in self.frames)
        # With no tags in the file, a browser shows the values as they are.
        untag = "setparams=color_primaries=unknown:color_trc=unknown,sidedata=delete"
        crop = f"crop={width}:{height}:{x}:{y}"
        return chain(f"select='{chosen}'", TONE_MAP * self.tone_mapped, TO_RGB, crop, untag)


@dataclass(frozen=True)
class Outcome:
    pictures: list[bytes]  # PNG files
    scores: dict[str, float]
    frame_scores: dict[str, list[float]]


def check(ffmpeg: FFmpeg, trial: Trial, candidate: Candidate) -> None:
    """Runs one frame, so that a mistake shows before the long runs."""
    filters = chain(candidate.software_filters(trial.source.video, trial.size), "showinfo=checksum=0")
    one_frame = f"trim=end_frame=1,{filters}"
    try:
        log = ffmpeg.run([*trial.source.input, "-vf", one_frame, *NULL])
    except CompareError as error:
        raise CompareError(f"{candidate.label} failed: {error}") from None
    made = re.findall(r" s:(\d+x\d+) ", log)
    if made and made[-1] != str(trial.size):
        raise CompareError(
            f"{candidate.label} makes {made[-1]}, but the comparison is at {trial.size}; "
            "leave the size out of the filter, and set it with --scale or --size"
        )


def render(
    ffmpeg: FFmpeg, trial: Trial, candidate: Candidate, stills: Stills, watch: Callable[[int], None]
) -> Outcome:
    video = trial.source.video
    filters = chain(candidate.software_filters(video, trial.size), f"format={video.pix_fmt}")
    return _render(ffmpeg, trial.source, filters, trial.truth, stills, watch)


def render_truth(ffmpeg: FFmpeg, truth: Excerpt, stills: Stills) -> list[bytes]:
    return _render(ffmpeg, truth, "null", None, stills, lambda _: None).pictures


def seconds_per_frame(ffmpeg: FFmpeg, trial: Trial, candidate: Candidate) -> float:
    """The chain alone, once it is warm: frames go round from memory, on the GPU from its own."""
    video = trial.source.video
    looped = min(len(trial.source), LOOPED_FRAMES)
    loop = f"trim=end_frame={looped},loop=-1:{looped}"
    filters = chain(candidate.upload(video), loop, candidate.filters(video, trial.size))
    marks: list[tuple[float, int]] = []  # the time and the count, whenever that has grown

    def warm() -> list[tuple[float, int]]:
        return [mark for mark in marks if mark[0] >= marks[0][0] + WARM_UP_SECONDS]

    def is_enough(frames: int) -> bool:
        if frames > (marks[-1][1] if marks else 0):
            marks.append((time.monotonic(), frames))
        timed = warm()
        return len(timed) > 2 and timed[-1][0] - timed[0][0] >= TIMED_SECONDS

    ffmpeg.run([*trial.source.input, "-vf", filters, "-fps_mode", "passthrough", *NULL], is_enough)
    if len(warm()) < 2:
        raise CompareError(f"{candidate.label} ends the stream early; compare filters that keep every frame")
    (began, first), *_, (ended, last) = warm()
    return (ended - began) / (last - first)


def _render(
    ffmpeg: FFmpeg,
    source: Excerpt,
    filters: str,
    truth: Excerpt | None,
    stills: Stills,
    watch: Callable[[int], None],
) -> Outcome:
    """One run gives the stills and every score."""
    metrics = {
        name: each
        for name, each in METRICS.items()
        if truth and each.filter in ffmpeg.filters and math.prod(truth.video.size) >= each.least_pixels
    }
    graph = [f"[0:v]{filters},split={len(metrics) + 2}[all][stills]" + "".join(f"[{n}]" for n in metrics)]
    graph.append(f"[stills]{stills.filters()}[pictures]")
    # The first output is the one whose frames are counted.
    outputs = ["-map", "[all]", "-fps_mode", "passthrough", *NULL]
    for name, metric in metrics.items():
        pads = f"[1:v][{name}]" if metric.truth_first else f"[{name}][1:v]"
        printing = f"metadata=print:key={metric.key}" * bool(metric.key)
        graph.append(f"{pads}{chain(metric.filter, printing)}[scored {name}]")
        outputs += ["-map", f"[scored {name}]", "-fps_mode", "passthrough", *NULL]

    folder = source.path.parent
    pattern = Path(str(folder).replace("%", "%%"), "still%d.png")
    outputs += ["-map", "[pictures]", "-fps_mode", "passthrough", "-pred", "mixed", url(pattern)]
    counts = [0]

    def count(frames: int) -> None:
        counts.append(frames)
        watch(frames)

    inputs = [*source.input, *(truth.input if truth else [])]
    log = ffmpeg.run([*inputs, "-filter_complex", ";".join(graph), *outputs], count)
    if counts[-1] != len(source):
        raise CompareError(
            f"{filters} makes {counts[-1]} frames of {len(source)}; compare filters that keep every frame"
        )
    pictures = [(folder / f"still{number + 1}.png").read_bytes() for number in range(len(stills.frames))]
    totals = {name: re.search(metric.total, log) for name, metric in metrics.items()}
    return Outcome(
        pictures,
        {name: float(total[1]) if total else math.nan for name, total in totals.items()},
        {
            name: list(map(float, re.findall(rf"\] {re.escape(metric.key)}=(\S+)", log)))
            for name, metric in metrics.items()
            if metric.key
        },
    )
