"""The clips of the real-video protocol: each one's truth, and its shrunk and encoded copies, as raw files."""

import functools
import hashlib
import math
import os
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure.media import Samples, read_clip, write_raw
from measure.tools import CORES, ToolError, ffmpeg, warn

from quality.runner import Runner

# The scaler's kernel and the encoder. An encoder's output depends on its number of threads, so each has one.
SOURCES = {
    "clean": ("bicubic", "-c:v rawvideo"),
    "avc23": ("lanczos", "-c:v libx264 -crf 23"),
    "avc30": ("bicubic", "-c:v libx264 -crf 30"),
    "hevc30": ("area", "-c:v libx265 -crf 30 -x265-params pools=none:frame-threads=1:log-level=none"),
    "mpeg2": ("bilinear", "-c:v mpeg2video -q:v 6 -g 15 -bf 2"),
}
SCORED_FRAMES = 10
MARGIN = 3  # frames at either end of a clip that are never scored
MOST_RADIUS = 4  # of a temporal filter

Size = tuple[int, int]  # width and height


def shrinking(source: str, size: Size) -> list[object]:
    """ffmpeg's output options that make a source."""
    kernel, encoder = SOURCES[source]
    chain = f"scale={size[0]}:{size[1]}:flags={kernel}+accurate_rnd:in_chroma_loc=left:out_chroma_loc=left"
    return ["-vf", chain, *encoder.split(), "-threads", 1]


def reading(size: Size, *paths: Path) -> list[object]:
    """Reads raw files one after another. Their folder must be ffmpeg's."""
    shape = ["-pixel_format", "yuv420p", "-video_size", "{}x{}".format(*size), "-framerate", 30]
    return ["-f", "rawvideo", *shape, "-threads", 1, "-i", "concat:" + "|".join(path.name for path in paths)]


@dataclass(frozen=True, eq=False)
class Truth:
    name: str
    size: Size
    whole: Path
    digest: str  # of that file
    frames: int
    scored: range  # the frames that count
    scored_path: Path
    luma: Samples  # of those frames


@dataclass(frozen=True, eq=False)
class Copies:
    """A clip at one scale, by source. The files lack the early frames that no scored frame depends on."""

    truth: Truth
    size: Size
    paths: dict[str, Future[Path]]
    frames: int
    scored: range


@functools.cache
def originals(runner: Runner) -> dict[Path, list[Samples]]:
    assert runner.selection.data
    paths = sorted(runner.selection.data.glob("real/*.mkv"))
    if not paths:
        warn(f"Real video is left out: there are no real/*.mkv files in {runner.selection.data}")
    clips = runner.pool.map(lambda path: read_clip(path, runner.frames), paths)
    return dict(zip(paths, clips, strict=True))


@functools.cache
def cropped(runner: Runner, path: Path, size: Size) -> Truth:
    (width, height), (luma, *chroma) = size, originals(runner)[path]
    planes = [luma[:, :height, :width], *(plane[:, : height // 2, : width // 2] for plane in chroma)]
    scored = range(MARGIN, len(luma) - MARGIN)[-SCORED_FRAMES:]
    if not scored:
        raise ToolError(
            f"{len(luma)} frames of {path} were read; the protocol needs {2 * MARGIN + 1} or more"
        )
    whole, part = runner.new_path(".raw"), runner.new_path(".raw")
    write_raw(whole, planes, "yuv420p")
    planes = [plane[scored] for plane in planes]
    write_raw(part, planes, "yuv420p")
    digest = hashlib.sha256(whole.read_bytes()).hexdigest()
    return Truth(path.stem, size, whole, digest, len(luma), scored, part, planes[0])


def truths(runner: Runner, scale: float) -> list[Truth]:
    """Cropped so that they shrink to even sides, which the encoders need."""
    multiple = math.lcm(2, round(2 * scale))

    def crop(path: Path) -> Truth:
        _, height, width = originals(runner)[path][0].shape
        return cropped(runner, path, (width - width % multiple, height - height % multiple))

    with ThreadPoolExecutor(CORES) as threads:  # the runner's are busy with the copies of other scales
        return list(threads.map(crop, originals(runner)))


def stream_of(runner: Runner, truth: Truth, size: Size, source: str) -> Path:
    """A file of the source. Those that take an encoder's time are looked for in the cache, and put there."""
    options = shrinking(source, size)
    key = hashlib.sha256(repr((truth.digest, truth.size, options)).encode()).hexdigest()[:16]
    folder = runner.selection.scratch if source == "clean" else runner.cache
    path = folder / f"{truth.name}-{source}-{key}.nut"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        arguments = [*reading(truth.size, truth.whole), *options, "-f", "nut", partial]
        ffmpeg("-filter_threads", 1, *arguments, cwd=truth.whole.parent)
        partial.replace(path)
    return path


@functools.cache
def copies(runner: Runner, scale: float, sources: tuple[str, ...]) -> list[Copies]:
    def make(truth: Truth, size: Size, first: int, source: str) -> Path:
        path = runner.new_path(".raw")
        decoding = ["-threads", 1, "-i", stream_of(runner, truth, size, source)]
        trimming = ["-vf", f"trim=start_frame={first}", "-fps_mode", "passthrough"]
        ffmpeg("-filter_threads", 1, *decoding, *trimming, "-threads", 1, "-f", "rawvideo", path)
        return path

    def start(truth: Truth) -> Copies:
        size = round(truth.size[0] / scale), round(truth.size[1] / scale)
        first = max(truth.scored.start - MOST_RADIUS, 0)
        paths = {source: runner.pool.submit(make, truth, size, first, source) for source in sources}
        scored = range(truth.scored.start - first, truth.scored.stop - first)
        return Copies(truth, size, paths, truth.frames - first, scored)

    return [start(truth) for truth in truths(runner, scale)]
