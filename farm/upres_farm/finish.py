"""Making the outputs, by joining chunks or in one run, and checking them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from . import ladder
from .commands import Commands, Destination
from .damage import find_damage
from .errors import CannotSplitError, FarmError
from .files import flush, hash_file, plain_name
from .manifest import StoredVideo
from .media import MICROSECOND, Written, read_written, rescale
from .programs import Output, Programs, url
from .request import Target
from .survey import Layout
from .tally import Tally

_STORES_DTS = frozenset({"mp4", "mov"})  # and works out the track's duration from them

Pieces = Sequence[tuple[Path, StoredVideo]]  # the chunks of one video


@dataclass
class Finished:
    frames: int  # of the first video
    # From the scratch folder to the outputs. The first output is last, so that it marks the job as done.
    moves: list[tuple[Path, Path]] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)

    def note_damage(self, output: Output) -> None:
        damage = find_damage(output)
        if damage and (message := f"the input is damaged: {damage}") not in self.messages:
            self.messages.append(message)

    def add(self, target: Target, path: Path, videos: Sequence[Written]) -> None:
        if target.discards:
            return
        moves = [(path, target.path)]
        if target.is_ladder:
            index = path.with_suffix(".index")
            ladder.lift_index(target, path, index)
            moves = [(path, ladder.folder(target)), (index, target.path)]
        if len({video.key_frames() for video in videos}) > 1:
            self.messages.append("some rungs have key frames that others lack; give all of them one -g")
        for file in filter(Path.is_file, [moves[-1][0], *path.rglob("*")]):
            flush(file)
        self.moves[:0] = moves


def encode_whole(programs: Programs, commands: Commands, folder: Path) -> Finished:
    request, tally = commands.request, Tally(folder, "mux_pre")
    with plain_name(folder) as plain:
        destinations = []
        for target in request.targets:
            numbered = enumerate(request.numbers(target))
            counting = [word for rung, number in numbered for word in tally.options(number, rung)]
            destinations.append(_destination(programs, commands, target, plain, counting))
        output = programs.ffmpeg(commands.whole(destinations))
        frames = [len(tally.read(number, output).pts) for number in range(len(request.videos))]
        if not all(frames):
            raise FarmError("no frame came out; check the filters and options such as -ss")
        finished = Finished(frames[0])
        finished.note_damage(output)
        for target, destination in zip(request.targets, destinations, strict=True):
            written = _read_back(
                programs, target, destination.path, [frames[n] for n in request.numbers(target)]
            )
            finished.add(target, folder / destination.path.name, written)
    return finished


def find_damaged(videos: Sequence[Pieces]) -> list[int]:
    """The chunks whose files are not what was written."""
    return [
        number
        for number, pieces in enumerate(zip(*videos, strict=True))
        if any(not path.is_file() or hash_file(path) != stored.sha256 for path, stored in pieces)
    ]


def join_chunks(programs: Programs, layout: Layout, videos: Sequence[Pieces], folder: Path) -> Finished:
    if any(len({stored.header for _, stored in pieces}) > 1 for pieces in videos):
        raise CannotSplitError(
            "the encoder gave the chunks different codec headers (do the GPUs or drivers differ?)"
        )
    commands, frames = layout.commands, [sum(stored.frames for _, stored in pieces) for pieces in videos]
    finished = Finished(frames[0])
    with plain_name(folder) as plain, plain_name(videos[0][0][0].parent) as store:
        for target in commands.request.targets:
            numbers = commands.request.numbers(target)
            scripts = [_script(videos[number], store, plain / f"{number}.ffconcat") for number in numbers]
            bit_rates = _bit_rates(layout, [videos[number] for number in numbers]) if target.is_ladder else []
            destination = _destination(programs, commands, target, plain, bit_rates)
            finished.note_damage(programs.ffmpeg(commands.join(target, scripts, destination)))
            written = _read_back(programs, target, destination.path, [frames[number] for number in numbers])
            for number, video in zip(numbers, written, strict=True):
                _check_times(layout, number, video)
            finished.add(target, folder / destination.path.name, written)
    return finished


def _destination(
    programs: Programs, commands: Commands, target: Target, folder: Path, options: Sequence[str]
) -> Destination:
    """Also writes the cover art that must be attached."""
    request, others = commands.request, commands.others(target)
    path = folder / f"output{request.numbers(target)[0]}{'' if target.is_ladder else target.path.suffix}"
    if target.is_ladder:
        path.mkdir()
    covers = []
    for stream in others.covers_to_attach():
        covers.append(path.with_suffix(f".cover{stream.index}"))
        picture = ["-map", f"0:{stream.index}", "-c", "copy", "-frames", "1", "-f", "data"]
        programs.ffmpeg(["-i", url(request.input), *picture, url(covers[-1])])
    return Destination(path, [*others.attachments(covers), *options])


def _script(pieces: Pieces, store: Path, script: Path) -> tuple[Path, int]:
    """For the concat demuxer, which starts each file where the one before it ends. Also returns its start."""
    starts = [stored.start_us for _, stored in pieces]
    durations = [f"duration {later - earlier}us\n" for earlier, later in pairwise(starts)]
    names = [url(store / path.name).replace("'", r"'\''") for path, _ in pieces]
    entries = zip(names, [*durations, ""], strict=True)
    script.write_text("ffconcat version 1.0\n" + "".join(f"file '{name}'\n{line}" for name, line in entries))
    return script, starts[0]


def _bit_rates(layout: Layout, rungs: Sequence[Pieces]) -> list[str]:
    """A ladder's index states them, and a copied stream would claim its first chunk's."""
    pts, words = layout.timeline.pts, []
    seconds = (pts[-1] - pts[0]) * layout.timeline.time_base * len(pts) / (len(pts) - 1)
    for rung, pieces in enumerate(rungs):
        words += [f"-b:v:{rung}", str(round(8 * sum(stored.size for _, stored in pieces) / seconds))]
    return words


def _read_back(programs: Programs, target: Target, path: Path, frames: Sequence[int]) -> list[Written]:
    """Each video of an output, if it is of a kind that can be read."""
    if not target.readable and not target.is_ladder:
        return []
    files = [ladder.playlist(target, path, rung) if target.is_ladder else path for rung in range(len(frames))]
    return [read_written(programs, file, count) for file, count in zip(files, frames, strict=True)]


def _check_times(layout: Layout, number: int, video: Written) -> None:
    """Every input frame must be where a single run's encoder would have put it, to within a tick."""
    timeline, encoder = layout.timeline, layout.time_bases[number]
    pts = video.times()
    ticks, slack = float(encoder / video.time_base), 1 + float(2 * MICROSECOND / video.time_base)
    first = rescale(timeline.pts[0], timeline.time_base, encoder)
    for frame, time in enumerate(timeline.pts):
        expected = pts[0] + (rescale(time, timeline.time_base, encoder) - first) * ticks
        at = bisect_left(pts, expected - slack)
        if at == len(pts) or pts[at] > expected + slack:
            raise CannotSplitError(f"joining moved frame {frame}")
    dts = [packet.dts for packet in video.packets if packet.dts is not None]
    if layout.commands.request.videos[number][0].muxer in _STORES_DTS and _is_even(pts) and not _is_even(dts):
        raise CannotSplitError("the encoder delayed the frames of some chunks more than others")


def _is_even(times: Sequence[int]) -> bool:
    steps = {later - earlier for earlier, later in pairwise(times)}
    return max(steps) - min(steps) <= 1
