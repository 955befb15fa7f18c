"""Encoding a chunk or a whole file, joining chunks, and checking what was written."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

from .commands import Commands, playlist
from .damage import find_damage
from .errors import CannotSplitError, FarmError
from .files import flush
from .manifest import StoredChunk
from .media import MICROSECOND, read_header, read_media, read_packets, rescale
from .programs import Output, Programs, url
from .timeline import Chunk

# One line on standard output for each encoded frame: the progress, and the timestamps to check.
_FRAME_LINES = ("-stats_enc_post:v", "pipe:1", "-stats_enc_post_fmt:v", "{pts} {tb}")
# The same for each frame that reaches the file: -shortest and -fs drop some after encoding.
_STORED_LINES = ("-stats_mux_pre:v:0", "pipe:1", "-stats_mux_pre_fmt:v:0", "{pts}")
# ffmpeg logs this when the frames' size, format or colour tags change. Every chunk decodes at
# least one frame beyond its end, so a change is seen even if it falls on a cut.
_GRAPH_REBUILT = "Reconfiguring filter graph"


def encode_chunk(
    programs: Programs, commands: Commands, chunk: Chunk, target: Path
) -> tuple[StoredChunk, str | None]:
    """Also returns the damage that it met in the input."""
    rate = commands.request.chain.frames_per_input()
    for seek_us in chunk.seeks_us:
        target.unlink(missing_ok=True)
        output = _encode(programs, commands.chunk(chunk, seek_us, target), _FRAME_LINES)
        damage = find_damage(output)
        if _GRAPH_REBUILT in output.log:
            raise CannotSplitError("the input's size, format or colour tags change on the way")
        pts, time_base = _encoded_frames(output)
        expected = [rescale(time, chunk.time_base, time_base) for time in chunk.pts]
        if len(pts) == len(expected) * rate and pts[::rate] == expected:
            break
    else:
        raise CannotSplitError(
            f"the frames decoded from {float(chunk.pts[0] * chunk.time_base):.3f} s on "
            "do not have the timestamps that the input's packets promise"
        )
    if commands.request.discards:
        return StoredChunk(len(pts), 0, rescale(pts[0], time_base, MICROSECOND), ""), damage

    stored = _read_back(programs, target, len(pts))
    # A muxer may move a file's start. Measured this way, the concat demuxer moves it back.
    media = read_media(programs, target)
    moved = stored[0] - rescale(pts[0], time_base, media.video.time_base)
    start_us = media.start_us - rescale(moved, media.video.time_base, MICROSECOND)
    return StoredChunk(len(pts), target.stat().st_size, start_us, read_header(programs, target)), damage


def encode_whole(programs: Programs, commands: Commands, target: Path) -> tuple[int, str | None]:
    """Returns the number of frames written, and the damage that it met in the input."""
    covers = _extract_covers(programs, commands, target)
    output = _encode(programs, commands.whole(target), [*covers, *_STORED_LINES])
    frames, damage = output.text.count("\n"), find_damage(output)
    if not frames:
        raise FarmError("no frame came out; check the filters and options such as -ss")
    if commands.request.readable:
        _read_back(programs, target, frames)
    elif not commands.request.discards:
        flush(target)
    return frames, damage


def join_chunks(
    programs: Programs, commands: Commands, chunks: Sequence[tuple[Path, StoredChunk]], target: Path
) -> str | None:
    """Returns the damage that it met in the input."""
    if len({chunk.header for _, chunk in chunks}) > 1:
        raise CannotSplitError(
            "the encoder gave the chunks different codec headers (do the GPUs or drivers differ?)"
        )
    # Run among the chunks: the concat demuxer reads names as URLs, and ours are plain.
    folder = chunks[0][0].parent
    script = target.with_suffix(".ffconcat")
    starts_us = [chunk.start_us for _, chunk in chunks]
    script.write_text(playlist([f"../{path.name}" for path, _ in chunks], starts_us))
    words = commands.join(str(script.relative_to(folder)), starts_us[0], target)
    covers = _extract_covers(programs, commands, target)
    damage = find_damage(_encode(replace(programs, directory=folder), words, covers))

    *firsts, total = accumulate((chunk.frames for _, chunk in chunks), initial=0)
    pts = _read_back(programs, target, total)
    time_base = read_media(programs, target).video.time_base
    for first, start_us in zip(firsts, starts_us, strict=True):
        error = (pts[first] - pts[0]) * time_base - (start_us - starts_us[0]) * MICROSECOND
        if abs(error) > time_base + 2 * MICROSECOND:
            raise CannotSplitError(f"joining moved frame {first} by {float(error):.6f} s")
    return damage


def _encode(programs: Programs, words: Sequence[str], more_options: Sequence[str]) -> Output:
    return programs.ffmpeg([*words[:-1], *more_options, words[-1]])


def _extract_covers(programs: Programs, commands: Commands, target: Path) -> list[str]:
    """Write the cover art that must be attached beside `target`, and return the options that attach it."""
    files = []
    for stream in commands.others.covers_to_attach():
        files.append(target.with_suffix(f".cover{stream.index}"))
        picture = ["-map", f"0:{stream.index}", "-c", "copy", "-frames", "1", "-f", "data"]
        programs.ffmpeg(["-i", url(commands.request.input), *picture, url(files[-1])])
    return commands.others.attachments(files)


def _encoded_frames(output: Output) -> tuple[list[int], Fraction]:
    """The timestamps of _FRAME_LINES in the order of showing, and their time base."""
    words = output.text.split()
    return sorted(map(int, words[::2])), Fraction(words[1] if words else 1)


def _read_back(programs: Programs, path: Path, frames: int) -> list[int]:
    """Check that a file holds all its frames, put it on the disk, and return their timestamps."""
    packets = read_packets(programs, path)
    if len(packets) < frames:
        raise FarmError(f"{path} holds {len(packets)} of {frames} frames; is the disk full?")
    flush(path)
    return sorted(packet.pts for packet in packets if packet.pts is not None)
