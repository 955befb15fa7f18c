"""Learning what a job needs: an index of the input, a rehearsal, and whether the file can be split."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fractions import Fraction

from .chain import Overlap
from .commands import Commands
from .errors import CannotSplitError
from .keyframes import FROM_SOURCE, ForcedKey, forced_keys
from .media import read_audio_times, read_index, read_media
from .options import KnownOptions
from .programs import Programs
from .rehearsal import rehearse
from .request import LADDERS, MUXERS, Request, Target
from .timeline import BROADCAST_DEMUXERS, Chunk, Start, Timeline, check_audio_clock


@dataclass(frozen=True)
class Brief:
    """The part of a survey that is small enough to send with every task."""

    commands: Commands
    build: str


@dataclass(frozen=True)
class Layout:
    """What it takes to cut a file into chunks."""

    commands: Commands
    timeline: Timeline
    overlap: Overlap
    time_bases: list[Fraction]  # of each video's encoder
    forced: list[list[ForcedKey]] = field(default_factory=list)  # for each video

    @property
    def first_start(self) -> Start:
        """The cheapest likely to do. After a seek, MPEG-2 heaps skipped frames' captions on the next."""
        is_doubtful = (
            self.commands.media.video.codec in {"mpeg1video", "mpeg2video"} or self.commands.x264_build
        )
        return Start.EARLIER if is_doubtful else Start.NEAREST

    def cut(self, count: int) -> list[int]:
        """A ladder is cut only at its forced key frames, or its segments would not be a single run's."""
        ladders = [n for n, (target, _) in enumerate(self.commands.request.videos) if target.is_ladder]
        keys = self.forced[ladders[0]] if ladders else next(filter(None, self.forced), [])
        frames = [key.frame for key in keys if key.is_first_field]
        return self.timeline.cut(count, self.overlap, frames, math.inf if ladders else 1)

    def chunk(self, number: int, cuts: list[int], start: Start) -> Chunk:
        settles = bool(self.commands.request.all_filters.deinterlacers())
        return self.timeline.chunk(number, cuts, self.overlap, start, settles)

    def keys_us(self, first: int, end: int) -> list[list[int]]:
        return [[key.time_us for key in keys if first <= key.frame < end] for keys in self.forced]


@dataclass(frozen=True)
class Survey:
    brief: Brief
    frames: int  # of the input
    packets: str  # a hash of its video
    layout: Layout | None  # None if the file must run whole
    why_whole: str | None
    warnings: list[str]


def survey(programs: Programs, request: Request) -> Survey:
    known = [_known_options(programs, target) for target in request.targets]
    probing = request.input_options.for_ffprobe(known[0])
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_index, programs, request.input, probing)
        commands = Commands(request, read_media(programs, request.input, probing), known)
        listening = pool.submit(_audio_that_may_jump, programs, commands, probing)
        rehearsal = rehearse(programs, commands)
        packets, packets_hash = reading.result()

    commands, time_bases = rehearsal.commands, rehearsal.time_bases
    frames, layout, why_whole = len(packets), None, None
    try:
        timeline = Timeline.index(commands.media, packets, commands.origin_us, rehearsal.first_pts)
        frames = len(timeline.pts)
        commands, time_bases = _keep_uneven_times(commands, timeline, time_bases)
        for times in listening.result():
            check_audio_clock(times)
        _check(request, rehearsal.log)
        forced = [_forced(request, number, timeline, each) for number, each in enumerate(time_bases)]
        layout = Layout(commands, timeline, request.all_filters.overlap(rehearsal.log), time_bases, forced)
    except CannotSplitError as reason:
        why_whole = str(reason)
    left_out = [line for target in request.targets for line in commands.others(target).left_out()]
    warnings = list(dict.fromkeys(left_out + rehearsal.warnings))
    return Survey(Brief(commands, programs.build()), frames, packets_hash, layout, why_whole, warnings)


def _keep_uneven_times(
    commands: Commands, timeline: Timeline, time_bases: list[Fraction]
) -> tuple[Commands, list[Fraction]]:
    """If an encoder's time base would round them, it takes the filters', which each deinterlacer halves."""
    request = commands.request
    free = [n for n in range(len(time_bases)) if not request.options_of(n).has("enc_time_base")]
    if all(timeline.fits(each) for each in {time_bases[number] for number in free}):
        return commands, time_bases
    finer = {n: timeline.time_base / 2 ** len(request.chain_of(n).deinterlacers()) for n in free}
    return replace(commands, keep_time_base=True), [finer.get(n, each) for n, each in enumerate(time_bases)]


def _forced(request: Request, number: int, timeline: Timeline, time_base: Fraction) -> list[ForcedKey]:
    rule = request.options_of(number).value("force_key_frames")
    if rule is None or (rule == FROM_SOURCE and not request.videos[number][0].is_ladder):
        return []
    return forced_keys(rule, timeline, request.chain_of(number).frames_per_input(), time_base)


def _check(request: Request, log: str) -> None:
    request.input_options.check_for_input()
    request.all_filters.check(log)
    for number, (target, _) in enumerate(request.videos):
        request.options_of(number).check()
        if not (target.readable or target.is_ladder or target.discards):
            raise CannotSplitError(
                f"chunks are joined only in {' '.join(MUXERS | LADDERS)}, not {target.muxer}"
            )


def _audio_that_may_jump(programs: Programs, commands: Commands, probing: list[str]) -> list[list[float]]:
    has_audio = any(commands.others(target).kept("audio") for target in commands.request.targets)
    if commands.media.demuxer in BROADCAST_DEMUXERS and has_audio:
        return read_audio_times(programs, commands.request.input, probing)
    return []


def _known_options(programs: Programs, target: Target) -> KnownOptions:
    is_joined = target.readable or target.is_ladder
    muxer_help = programs.listing("-h", f"muxer={target.muxer}") if is_joined else ""
    return _parse_options(muxer_help, programs.listing("-h", "full"))


_parse_options = functools.cache(KnownOptions.parse)
