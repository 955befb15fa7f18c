"""Learning what a job needs: an index of the input, and a rehearsal of one frame."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction

from .chain import Overlap
from .commands import Commands
from .errors import CannotSplitError, FarmError
from .files import unique_name
from .media import read_audio_times, read_media, read_packets
from .options import KnownOptions
from .programs import Output, Programs
from .request import MUXERS, Request
from .timeline import BROADCAST_DEMUXERS, Timeline, check_audio_clock
from .workspace import Scratch

# Prints the encoder's time base, and the timestamp that the frame had when it was decoded.
_FIRST_FRAME = ("-stats_enc_pre:v:0", "pipe:1", "-stats_enc_pre_fmt:v:0", "{tb} {ptsi}")
_NO_TIMESTAMP = 2**63 - 1
_UPLOADING = "Uploading software frames"  # upres's filters log this
_CUT_SHORT = "closed before the stream ended"  # look-ahead is lost in the rehearsal alone
_UNUSED_OPTION = re.compile(r"Codec AVOption (\S+) .* has not been used")
# MPEG-TS takes any codec without an error, but no player finds such a stream again.
_UNREADABLE = re.compile(r"codec (?!bin_data)(\w+), is muxed as a private data stream")


@dataclass(frozen=True)
class Survey:
    commands: Commands
    build: str
    frames: int  # of the input
    timeline: Timeline | None  # None if the file must run whole
    why_whole: str | None
    overlap: Overlap
    warnings: list[str]

    def without_timeline(self) -> "Survey":
        """Small enough to send with every task."""
        return replace(self, timeline=None)


def survey(programs: Programs, scratch: Scratch, request: Request) -> Survey:
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_packets, programs, request.input)
        hashing = pool.submit(programs.build)
        media = read_media(programs, request.input)
        commands = Commands(request, media, _known_options(programs, request))
        listening = pool.submit(_audio_that_may_jump, programs, commands)
        rehearsal = _rehearse(programs, scratch, commands)
        packets, build = reading.result(), hashing.result()

    commands = replace(commands, decodes_on_gpu=request.nvdec and _UPLOADING not in rehearsal.log)
    timeline, why_whole, overlap = None, None, Overlap()
    period, first_pts = rehearsal.text.split()[:2]
    # A filter that makes frames of its own gives them no such timestamp; it runs whole anyway.
    first = 0 if int(first_pts) == _NO_TIMESTAMP else int(first_pts)
    try:
        timeline = Timeline.index(media, packets, commands.origin_us, first)
        if not request.options.has("enc_time_base") and not timeline.fits(Fraction(period)):
            commands = replace(commands, keep_time_base=True)
        for times in listening.result():
            check_audio_clock(times)
        request.chain.check()
        request.options.check()
        _check_container(request)
        overlap = request.chain.overlap(rehearsal.log)
    except CannotSplitError as reason:
        timeline, why_whole = None, str(reason)
    frames = len(timeline.pts if timeline else packets)
    warnings = commands.others.left_out() + _warnings(rehearsal)
    return Survey(commands, build, frames, timeline, why_whole, overlap, warnings)


def _audio_that_may_jump(programs: Programs, commands: Commands) -> list[list[float]]:
    if commands.media.demuxer in BROADCAST_DEMUXERS and commands.others.kept("audio"):
        return read_audio_times(programs, commands.request.input)
    return []


def _rehearse(programs: Programs, scratch: Scratch, commands: Commands) -> Output:
    """Run the real command for one frame: a bad filter, codec or container fails now, not last."""
    request = commands.request
    folder = scratch.path / unique_name()
    folder.mkdir()
    untimed = replace(commands, request=replace(request, options=request.options.without_timing()))
    *words, target = untimed.whole(folder / f"rehearsal{request.output.suffix}")
    try:
        output = programs.ffmpeg([*words, "-frames:v", "1", *_FIRST_FRAME, target])
    except FarmError as error:
        if "lutsr" not in programs.ffmpeg(["-filters"]).text:
            raise FarmError(
                f"{programs.ffmpeg_path} is not upres's ffmpeg; name that with --ffmpeg"
            ) from error
        raise
    if not output.text:
        raise FarmError("\n  ".join(["no frame came out", *output.messages("error")[:2]]))
    if lost := _UNREADABLE.search(output.log):
        raise FarmError(f"MPEG-TS cannot hold {lost[1]}; use .mkv, another codec, or -an or -sn")
    if len(list(folder.iterdir())) > 1:
        raise FarmError(f"the format {request.muxer} writes several files; use .mkv, .mp4 or .ts")
    return output


def _warnings(rehearsal: Output) -> list[str]:
    """The filters' own, and options that have no effect."""
    lines = [line for line in rehearsal.messages("warning") if _CUT_SHORT not in line]
    unused = _UNUSED_OPTION.findall("\n".join(lines))
    return [
        *(line for line in lines if line.startswith("[Parsed_")),
        *(f"the option -{name} has no effect: no encoder in this job takes it" for name in unused),
    ]


def _known_options(programs: Programs, request: Request) -> KnownOptions:
    if not request.readable:
        return KnownOptions()
    topics = (f"muxer={request.muxer}", "full")
    return KnownOptions.parse(*(programs.ffmpeg(["-h", topic]).text for topic in topics))


def _check_container(request: Request) -> None:
    if not request.readable and not request.discards:
        raise CannotSplitError(f"chunks are joined only in {' '.join(MUXERS)}, not {request.muxer}")
