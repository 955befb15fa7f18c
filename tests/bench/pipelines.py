"""The total rate of whole pipelines on one GPU: H.264 through NVDEC and a filter, with no encoder."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from measure.report import Row, Table
from measure.tools import CUDA_DEVICE, repeated_gop

from bench import cases
from bench.cases import Bench, Case
from bench.through_ffmpeg import MARGIN, NULL, clock_at, clock_times, looped, or_failed

STREAMS = 7  # one for each NVDEC engine of an H100 or H200
GOP = 32
MOST_FRAMES = 16 * GOP  # about a second of one engine's work
NVDEC = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-threads", 1]


def make_clip(bench: Bench) -> Path:
    source = [*bench.input(cases.P1080), "-vf", looped(GOP)]
    return repeated_gop(source, MOST_FRAMES // GOP, bench.selection.scratch)


@or_failed
def total_fps(clip: Path, case: Case) -> float:
    """Over the middle half of each stream, while all the others run too."""
    frames = min(max(case.frames_in(1) // STREAMS, 4 * MARGIN), MOST_FRAMES)
    first, last = frames // 4, frames - frames // 4
    chain = f"trim=end_frame={frames},{case.chain()},{clock_at([first, last])}"
    inputs = [*NVDEC, "-i", clip] * STREAMS
    outputs = [word for stream in range(STREAMS) for word in ("-map", stream, "-vf", chain, *NULL)]
    stamps = sorted(clock_times(*CUDA_DEVICE, *inputs, *outputs))
    seconds = statistics.mean(stamps[STREAMS:]) - statistics.mean(stamps[:STREAMS])
    return STREAMS * (last - first) / seconds


def measure(bench: Bench) -> Iterator[Table]:
    timed = [cases.usual(each, cases.P1080) for each in bench.subjects() if each.endswith("medium")]
    if bench.selection.quick or not timed:
        return
    clip = make_clip(bench)
    rows = [
        Row(case.subject, f"{STREAMS} streams of {case.work}", total_fps(clip, case), "fps") for case in timed
    ]
    yield Table(
        "NVDEC pipelines", rows, "The total rate in one ffmpeg, from H.264 at 8 Mbit/s to no encoder."
    )
