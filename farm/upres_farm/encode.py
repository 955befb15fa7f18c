"""Encoding one chunk, reading its cuts again, and checking what was written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from .commands import Commands, Destination
from .damage import find_damage
from .errors import CannotSplitError, FarmError
from .files import flush, hash_file
from .manifest import StoredChunk, StoredVideo
from .media import MICROSECOND, read_written, rescale
from .programs import Programs, url
from .seams import Seam, Taps
from .tally import Counted, Tally
from .timeline import Chunk

# ffmpeg logs this when the frames' size, format or colour tags change. Every chunk decodes
# beyond its end, so a change is seen even if it falls on a cut.
_GRAPH_REBUILT = "Reconfiguring filter graph"


@dataclass(frozen=True)
class Examined:
    head: Seam | None
    tail: Seam | None
    damage: str | None  # of the input


def encode_chunk(
    programs: Programs,
    commands: Commands,
    ways: Sequence[Chunk],
    keys_us: Sequence[Sequence[int]],
    folder: Path,
) -> tuple[StoredChunk, list[Path]]:
    """`ways` are one chunk with different starts. A later one is for when a seek loses frames."""
    request, tally = commands.request, Tally(folder, "enc_post")
    paths = [folder / f"{n}{target.chunk_suffix}" for n, (target, _) in enumerate(request.videos)]
    destinations = [Destination(path, tally.options(number, 0)) for number, path in enumerate(paths)]
    for chunk in ways:
        taps = Taps(commands, chunk, folder)
        output = programs.ffmpeg(["-y", *commands.chunk(chunk, keys_us, destinations), *taps.outputs()])
        damage = find_damage(output)
        if _GRAPH_REBUILT in output.log:
            raise CannotSplitError("the input's size, format or colour tags change on the way")
        counted = [tally.read(number, output) for number in range(len(paths))]
        rates = [request.chain_of(number).frames_per_input() for number in range(len(paths))]
        if all(_is_complete(chunk, *each) for each in zip(counted, rates, strict=True)):
            break
    else:
        raise CannotSplitError(
            f"the frames decoded from {float(chunk.pts[0] * chunk.time_base):.3f} s on "
            "do not have the timestamps that the input's packets promise"
        )
    videos = [
        StoredVideo(len(each.pts), 0, rescale(each.pts[0], each.time_base, MICROSECOND), "", "")
        if request.discards
        else _describe(programs, path, len(each.pts), each.pts[0] * each.time_base)
        for path, each in zip(paths, counted, strict=True)
    ]
    return StoredChunk(tuple(videos), chunk.start, *taps.read(output.log), damage), paths


def examine(programs: Programs, commands: Commands, chunk: Chunk, folder: Path) -> Examined:
    """Decode as the chunk's run would, but filter nothing. A second run gives a log that nothing garbles."""
    taps = Taps(commands, chunk, folder)
    damage = find_damage(programs.ffmpeg(["-y", *commands.reader(chunk), *taps.outputs()]))
    log = programs.ffmpeg([*commands.reader(chunk), *taps.log_only()]).log
    return Examined(*taps.read(log), damage)


def adopt(
    programs: Programs,
    commands: Commands,
    chunk: Chunk,
    stored: tuple[Path, StoredVideo],
    time_base: Fraction,
    folder: Path,
) -> StoredChunk | None:
    """Give a chunk of manifest version 1 its hashes. None if it is not what its record and its place say."""
    path, video = stored
    rates = commands.request.chain_of(0).frames_per_input()
    if video.frames != len(chunk.pts) * rates[-1]:
        return None
    first = rescale(chunk.pts[0], chunk.time_base, time_base) * time_base
    if commands.request.discards:
        found = replace(video, sha256="")
    else:
        strictly = ["-xerror", "-err_detect", "crccheck+bitstream+buffer+explode"]
        try:
            found = _describe(programs, path, video.frames, first)
            if _is_from_elsewhere(programs, commands, chunk, path):
                return None
            if programs.ffmpeg([*strictly, "-i", url(path), "-f", "null", "-"]).messages("error"):
                return None
        except FarmError:
            return None
    if found.start_us != video.start_us:
        return None
    seen = examine(programs, commands, chunk, folder)
    return StoredChunk((found,), chunk.start, seen.head, seen.tail, seen.damage)


def _is_from_elsewhere(programs: Programs, commands: Commands, chunk: Chunk, path: Path) -> bool:
    """Chunks of one size could have changed places. Most containers keep a chunk's own times."""
    if commands.request.targets[0].muxer in {"mpegts", "mxf"}:
        return False
    video = read_written(programs, path, len(chunk.pts))
    start = rescale(video.times()[0], video.time_base, chunk.time_base)
    return abs(start - chunk.pts[0]) > chunk.pts[-1] - chunk.pts[0]


def _is_complete(chunk: Chunk, encoded: Counted, rates: range) -> bool:
    expected = [rescale(time, chunk.time_base, encoded.time_base) for time in chunk.pts]
    if len(rates) == 1:
        return len(encoded.pts) == len(expected) * rates[0] and encoded.pts[:: rates[0]] == expected
    return encoded.pts[:1] == expected[:1] and set(expected) <= set(encoded.pts)


def _describe(programs: Programs, path: Path, frames: int, first_time: Fraction) -> StoredVideo:
    video = read_written(programs, path, frames)
    flush(path)
    # A muxer may move a file's start. Measured this way, the concat demuxer moves it back.
    moved = video.times()[0] - rescale(
        first_time.numerator, Fraction(1, first_time.denominator), video.time_base
    )
    start_us = video.start_us - rescale(moved, video.time_base, MICROSECOND)
    return StoredVideo(frames, path.stat().st_size, start_us, video.header, hash_file(path))
