"""What the filters are given, and what their results are held against."""

import argparse
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from .clip import RAW, Clip, Excerpt, Size, cut, read_clip
from .ffmpeg import CompareError, FFmpeg, url
from .progress import Progress

DEFAULT_SECONDS = 3
# Without --seconds, the excerpt stops at this many output pixels, which bounds the wait and the disk space.
PIXEL_BUDGET = {"GPU": 600e6, "CPU": 100e6}
FEWEST_FRAMES = 12
# By preference: an encoder, its option for quality, and that option's light, medium and heavy values.
ENCODERS = [
    ("libx264", "-crf", (18, 23, 30)),
    ("libvpx-vp9", "-crf", (24, 33, 44)),
    ("mpeg4", "-q:v", (3, 5, 10)),
]
COMPRESSIONS = ("light", "medium", "heavy")


@dataclass(frozen=True)
class Trial:
    clip: Clip
    start: float  # seconds into the clip
    source: Excerpt
    truth: Excerpt | None  # as many frames as the source
    size: Size  # of every result
    command_size: Size  # what the commands make of the clip itself
    method: str  # a sentence on how the truth was come by


def prepare(
    ffmpeg: FFmpeg, options: argparse.Namespace, device: str, folder: Path, progress: Progress
) -> Trial:
    clip = read_clip(ffmpeg, options.input)
    reference = read_clip(ffmpeg, options.reference) if options.reference else None
    if reference:
        _check_pair(clip, reference)
        # A copy that lost its tag still has its original's matrix. A guess would recolour the reference.
        if reference.tagged and not clip.tagged:
            clip = replace(clip, video=replace(clip.video, matrix=reference.video.matrix))
    video = clip.video
    scaled = video.size if options.scale == 1 else video.size.scaled(options.scale)
    command_size = reference.video.size if reference else options.size or scaled
    size = _shrinkable(video.size, options.scale) if options.shrink else command_size

    frames = math.ceil((options.seconds or DEFAULT_SECONDS) * video.rate)
    if not options.seconds:
        frames = min(frames, max(FEWEST_FRAMES, int(PIXEL_BUDGET[device] / math.prod(size))))
    # Films and recordings often open on black or a title.
    latest = min(each.duration for each in (clip, reference or clip)) - float(frames / video.rate)
    start = max(0, math.floor(min(clip.duration / 3, latest))) if options.start is None else options.start

    def excerpt(of: Clip, into: Excerpt) -> Excerpt:
        cut(ffmpeg, of, start, frames, into, progress.step("Decoding", frames), crop=options.shrink)
        if not len(into):
            raise CompareError(f"{of.path} has no frames from {start:g} s on; give an earlier --start")
        return into

    if options.shrink:
        shape = video.shape * Fraction(*size) / Fraction(*video.size)
        truth = excerpt(clip, Excerpt(folder / "truth.yuv", replace(video, size=size, shape=shape)))
        source = Excerpt(folder / "source.yuv", replace(truth.video, size=size.scaled(1 / options.scale)))
        method = _degrade(ffmpeg, truth, source, options.compression, progress)
        return Trial(clip, start, source, truth, size, command_size, method)

    source = excerpt(clip, Excerpt(folder / "source.yuv", video))
    if reference is None:
        return Trial(clip, start, source, None, size, command_size, "")
    truth = excerpt(reference, Excerpt(folder / "truth.yuv", replace(video, size=size)))
    common = min(len(source), len(truth))
    source.keep(common)
    truth.keep(common)
    return Trial(clip, start, source, truth, size, command_size, f"The reference is {reference.path.name}.")


def _check_pair(clip: Clip, reference: Clip) -> None:
    """Scores mean something only if each frame meets its own original."""
    ours, theirs = clip.video, reference.video
    if not math.isclose(ours.rate, theirs.rate, rel_tol=0.005):
        raise CompareError(
            f"{clip.path} has {float(ours.rate):.5g} frames a second, but the reference has "
            f"{float(theirs.rate):.5g}; give a reference with the same frames"
        )
    if not math.isclose(ours.shape, theirs.shape, rel_tol=0.02):
        raise CompareError(
            f"{clip.path} has the shape {float(ours.shape):.2f}:1, but the reference has "
            f"{float(theirs.shape):.2f}:1; crop them alike"
        )
    if ours.hdr_transfer != theirs.hdr_transfer:
        raise CompareError(
            f"{clip.path} is {ours.hdr_transfer or 'SDR'}, but the reference is "
            f"{theirs.hdr_transfer or 'SDR'}; give a reference with the same transfer function"
        )


def _shrinkable(size: Size, scale: float) -> Size:
    """Cuts a few pixels off, so that a scale in halves, thirds or quarters gives even sides exactly."""
    step = 2 * Fraction(scale).limit_denominator(4).numerator
    if min(size) < step:
        raise CompareError(f"a clip of {size} is too small to shrink by {scale:g}; leave out --shrink")
    return Size(*(side - side % step for side in size))


def _degrade(ffmpeg: FFmpeg, truth: Excerpt, into: Excerpt, compression: str, progress: Progress) -> str:
    """Shrinks and encodes, as delivery would, and says how."""
    watch = progress.step("Shrinking", len(truth))
    shrink = [*truth.input, "-vf", "scale={}:{}:flags=bicubic".format(*into.video.size)]
    if compression == "none":
        ffmpeg.run([*shrink, *RAW, url(into.path)], watch)
        encoding = "not encoded"
    else:
        encoder, option, values = next((row for row in ENCODERS if row[0] in ffmpeg.encoders), ENCODERS[-1])
        quality = [option, str(values[COMPRESSIONS.index(compression)])]
        encoded = into.path.with_suffix(".mkv")
        ffmpeg.run([*shrink, "-fps_mode", "passthrough", "-c:v", encoder, *quality, url(encoded)], watch)
        restore = f"scale=out_range={into.video.range},format={into.video.pix_fmt}"
        ffmpeg.run(["-i", url(encoded), "-vf", restore, *RAW, url(into.path)])
        kilobits = encoded.stat().st_size * 8 / 1000 * float(truth.video.rate) / len(truth)
        encoding = f"encoded with {encoder} {' '.join(quality)} ({kilobits:,.0f} kbit/s)"
    return f"The clip is its own reference: it was shrunk to {into.video.size} and {encoding}."
