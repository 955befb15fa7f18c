"""Times through ffmpeg, on looped frames: the difference between a short and a long run."""

import functools
import itertools
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import ParamSpec

from measure.report import FAILED, Row, Table
from measure.tools import CORES, CUDA_DEVICE, ToolError, ffmpeg, warn

from bench import cases
from bench.cases import Bench, Case
from bench.source import ORDER

NULL = ["-fps_mode", "passthrough", "-f", "null", "-"]
# Logs the wall clock at each frame, at a level that is always shown.
CLOCK = "select='print(time(0),8)'"
# Frames that fill a temporal filter's window, or that it holds back.
MARGIN = 8
STREAMS = 32

Arguments = ParamSpec("Arguments")


def or_failed(measure: Callable[Arguments, float]) -> Callable[Arguments, float]:
    """A measurement that fails loses no other."""

    @functools.wraps(measure)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> float:
        try:
            return measure(*arguments, **keywords)
        except ToolError as error:
            warn(error)
            return FAILED

    return guarded


def looped(frames: int) -> str:
    return f"loop=-1:{len(ORDER)},trim=end_frame={frames}"


def clock_at(frames: list[int]) -> str:
    """Downloads only these CUDA frames, which waits for the GPU, and passes them to CLOCK."""
    chosen = "+".join(f"eq(n,{frame})" for frame in frames)
    return f"select='{chosen}',hwdownload,format=nv12,{CLOCK}"


def clock_times(*arguments: object) -> list[float]:
    """Runs ffmpeg, and gives the time at which each frame passed CLOCK."""
    return [float(stamp) for stamp in re.findall(rb"\b\d{10}\.\d{6}\b", ffmpeg(*arguments).stderr)]


def intervals(*arguments: object) -> list[float]:
    """The seconds between the frames that pass CLOCK."""
    return [later - earlier for earlier, later in itertools.pairwise(clock_times(*arguments, *NULL))]


@or_failed
def frame_microseconds(bench: Bench, case: Case) -> float:
    """The runs follow each other in one process, since a CUDA context costs more than all of them.

    Each ends by downloading one frame, which waits for the GPU; the difference takes that cost out again.
    """
    long = case.frames_in(0.05 if bench.selection.quick else 0.1)
    short = long // 4
    warm_up = [MARGIN, MARGIN, long]
    ends = list(itertools.accumulate(warm_up + [short, long] * 3))
    chain = f"hwupload,{looped(ends[-1] + MARGIN)},{case.chain()},{clock_at(ends)}"
    runs = intervals(*CUDA_DEVICE, *bench.input(case.size), "-vf", chain)[len(warm_up) - 1 :]
    differences = [slow - quick for quick, slow in zip(runs[::2], runs[1::2], strict=True)]
    return 1e6 * statistics.median(differences) / (long - short)


@or_failed
def whole_run_fps(bench: Bench, case: Case, streams: int, repeats: int) -> float:
    """With every frame handed to the CLI's output. ffmpeg's own clock leaves out making the context."""

    def seconds(frames: int) -> float:
        output = ["-map", 0, "-vf", f"hwupload,{looped(frames)},{case.chain()}", *NULL]
        log = ffmpeg(
            "-benchmark", *CUDA_DEVICE, *bench.input(case.size), *output * streams, level="info"
        ).stderr
        return float(re.findall(rb"rtime=([\d.]+)s", log)[-1])

    long = max(case.frames_in(0.3 if streams == 1 else 0.8) // streams, 4 * MARGIN)
    short = long // 4
    difference = statistics.median(seconds(long) - seconds(short) for _ in range(repeats))
    if difference <= 0:
        raise ToolError(
            f"{case.subject}: the long run took no longer than the short one; is the machine busy?"
        )
    return streams * (long - short) / difference


@or_failed
def twin_fps(bench: Bench, case: Case, threads: int) -> float:
    timed = 5
    lead_in = 1 if case.name in ("lutsr", "srcnn") else MARGIN // 2
    chain = f"{looped(2 * lead_in + timed)},{case.chain(suffix='')},{CLOCK}"
    runs = intervals("-filter_threads", threads, *bench.input(case.size), "-vf", chain)
    return 1 / statistics.median(runs[lead_in - 1 :][:timed])


def target_rows(bench: Bench) -> Iterator[Row]:
    measured: dict[Case, float] = {}

    def time_row(case: Case, at_most: float | None = None) -> Iterator[Row]:
        if case not in measured:
            bench.times[case] = measured[case] = time = frame_microseconds(bench, case)
            yield Row(case.subject, case.work, time, "us", at_most=at_most, note=f"{1e6 / time:,.0f} fps")

    for target in cases.TARGETS:
        case = target.case
        if case.subject not in bench.subjects() or (bench.selection.quick and target.at_most is None):
            continue
        if target.peer is None:
            yield from time_row(case, target.at_most)
            continue
        peer = replace(case, subject=target.peer)
        yield from time_row(peer)
        if peer == Case(cases.BICUBIC, cases.P1080, 2) and not bench.selection.quick:
            yield from time_row(replace(peer, subject=cases.LANCZOS))
        yield from time_row(case)
        share = measured[case] / measured[peer]
        yield Row(case.subject, f"{case.work}, of {target.peer}", share, "x", at_most=target.at_most)

    paper = cases.PAPER_CASE
    if paper.subject in bench.subjects():
        fps = whole_run_fps(bench, paper, 1, 1 if bench.selection.quick else 3)
        yield Row(paper.subject, paper.work, fps, "fps", cases.PAPER_LEAST_FPS, note="whole runs of the CLI")


def against_peers(bench: Bench) -> Iterator[Table]:
    remark = "Time for one frame: NV12, all planes, already on the GPU. The targets are for an H100 or H200."
    yield Table("Through ffmpeg", list(target_rows(bench)), remark)


def many_streams(bench: Bench) -> Iterator[Table]:
    if bench.selection.quick or not bench.subjects():
        return
    subject = next((each for each in bench.subjects() if each.endswith("medium")), bench.subjects()[0])
    case = cases.usual(subject, cases.P540)
    fps = whole_run_fps(bench, case, STREAMS, 1)
    row = Row(subject, f"{STREAMS} streams of {case.work}", fps, "fps", note=f"{fps / STREAMS:,.0f} fps each")
    yield Table(
        "Many streams", [row], "The total rate of separate graphs in one ffmpeg, on one CUDA context."
    )


def twins(bench: Bench) -> Iterator[Table]:
    """Beside a GPU, only the default presets, since a twin takes seconds."""
    on_gpu = bench.selection.card is not None
    if on_gpu and bench.selection.quick:
        return
    rows = []
    for subject in bench.subjects():
        case = cases.usual(subject, cases.P540)
        if (on_gpu or bench.selection.quick) and case.preset != "medium":
            continue
        for threads in sorted({CORES, cases.TWIN_THREADS} if case == cases.TWIN_CASE else {CORES}):
            fps = twin_fps(bench, case, threads)
            least = cases.TWIN_LEAST_FPS if (case, threads) == (cases.TWIN_CASE, cases.TWIN_THREADS) else None
            note = (
                f"the GPU is {1e6 / fps / bench.times[case]:,.0f} times as fast"
                if case in bench.times
                else ""
            )
            rows.append(Row(subject, f"{case.work}, {threads} threads", fps, "fps", least, note=note))
    yield Table("CPU twins", rows)
