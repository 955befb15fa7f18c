"""Running the real command for one frame: a bad filter, codec or container fails now, not last."""

import re
import tempfile
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from .chain import UPRES, Chain
from .commands import Commands, Destination
from .errors import FarmError, NoDecoderError, SessionRefusedError, SetupError
from .programs import Output, Programs
from .request import Request
from .tally import Counted, Tally

_NO_TIMESTAMP = 2**63 - 1
_CUT_SHORT = "closed before the stream ended"  # look-ahead is lost in the rehearsal alone
_UNUSED_OPTION = re.compile(r"Codec AVOption (\S+) .* has not been used")
_UNKNOWN_ENCODER = re.compile(r"Unknown encoder '(.*)'")
# MPEG-TS takes any codec without an error, but no player finds such a stream again.
_UNREADABLE = re.compile(r"codec (?!bin_data)(\w+), is muxed as a private data stream")
# What showinfo tells of the decoded frames.
_ON_GPU = " fmt:cuda "
_INPUT_RATE = re.compile(r"config in time_base: \S+ frame_rate: (\d+)/([1-9]\d*)")
_NUMBERED = re.compile(r"%\d*d")
_X264_BUILD = re.compile(b"x264 - core ".hex() + r"((?:3\d)+)")
FRAMES_FOR_SLOWER_RUNGS = 64  # an output ends with its fastest rung, maybe within a slower one's first frame
FIRST_SOUND_X264 = 151  # earlier builds wrote streams that FFmpeg decodes only if it knows of that


@dataclass(frozen=True)
class Rehearsal:
    commands: Commands  # with what it has shown
    log: str
    time_bases: list[Fraction]  # of each video's encoder
    first_pts: int  # of the first frame that could be decoded
    warnings: list[str]


def rehearse(programs: Programs, commands: Commands) -> Rehearsal:
    try:
        return _rehearse(programs, commands)
    except SessionRefusedError:
        raise
    except FarmError as error:
        _check_setup(programs, commands.request, error)
        # A stock CUDA filter fails on the frames that ffmpeg decodes in software when NVDEC declines.
        software = commands.decoded_in_software()
        is_curable = isinstance(error, NoDecoderError) or software.request.chain != commands.request.chain
        if not commands.request.nvdec or not is_curable:
            raise
        try:
            found = _rehearse(programs, software)
        except FarmError as second_error:
            is_telling = isinstance(error, NoDecoderError) or isinstance(second_error, SessionRefusedError)
            raise (second_error if is_telling else error) from None
    note = f"decoding in software, because NVDEC does not take this {commands.media.video.codec} stream here"
    return replace(found, warnings=[note, *found.warnings])


def _rehearse(programs: Programs, commands: Commands) -> Rehearsal:
    output, counted = _run(programs, commands, 1)
    if any(each.pts for each in counted) and not all(each.pts for each in counted):
        output, counted = _run(programs, commands, FRAMES_FOR_SLOWER_RUNGS)
    if not all(each.pts for each in counted):
        raise FarmError("\n  ".join(["no frame came out", *output.messages("error")[:2]]))
    if lost := _UNREADABLE.search(output.log):
        raise FarmError(f"MPEG-TS cannot hold {lost[1]}; use another container or codec, or -an or -sn")

    time_bases = [each.time_base for each in counted]
    signature = _X264_BUILD.search(output.log) if commands.media.video.codec == "h264" else None
    build = int(bytes.fromhex(signature[1])) if signature else FIRST_SOUND_X264
    commands = replace(
        commands,
        decodes_on_gpu=_ON_GPU in output.log,
        x264_build=build if 0 < build < FIRST_SOUND_X264 else None,
        rates=[_rates(commands, number, output, time_base) for number, time_base in enumerate(time_bases)],
    )
    # A filter that makes frames of its own gives them no such timestamp; it runs whole anyway.
    first_pts = int(counted[0].notes[0])
    first_pts = 0 if first_pts == _NO_TIMESTAMP else first_pts
    return Rehearsal(commands, output.log, time_bases, first_pts, _warnings(output))


def _run(programs: Programs, commands: Commands, frames: int) -> tuple[Output, list[Counted]]:
    request = commands.request
    targets = tuple(replace(target, options=target.options.without_timing()) for target in request.targets)
    chain = Chain("showinfo=checksum=0") + request.chain if request.chain.is_linear else request.chain
    trial = replace(commands, request=replace(request, targets=targets, chain=chain))
    with tempfile.TemporaryDirectory(prefix="upres-farm-") as name:
        tally, destinations = Tally(Path(name), "enc_pre", "{ptsi}"), []
        for target in targets:
            numbers = request.numbers(target)
            folder = Path(name, f"output{numbers[0]}")
            folder.mkdir()
            counting = [word for rung, number in enumerate(numbers) for word in tally.options(number, rung)]
            path = folder if target.is_ladder else folder / f"rehearsal{target.path.suffix}"
            destinations.append(Destination(path, ["-frames:v", str(frames), *counting]))
        try:
            output = programs.ffmpeg(trial.whole(destinations))
        except FarmError as error:
            message = str(error)
            for target, destination in zip(targets, destinations, strict=True):
                message = message.replace(str(destination.path), str(target.path))
            raise type(error)(message) from None
        for number, (target, destination) in enumerate(zip(targets, destinations, strict=True)):
            # One frame of an image sequence is one file, so there the name must tell.
            is_sequence = f"Output #{number}, image2," in output.log and _NUMBERED.search(target.path.name)
            if is_sequence or (not target.is_ladder and len(list(destination.path.parent.iterdir())) > 1):
                raise FarmError(
                    f"the format {target.muxer} writes several files; use .mkv, .mp4, .m3u8 or .mpd"
                )
        return output, [tally.read(number, output) for number in range(len(request.videos))]


def _rates(commands: Commands, number: int, output: Output, time_base: Fraction) -> tuple[float, float]:
    """An encoder's time base is one frame, unless an option says otherwise."""
    found = _INPUT_RATE.search(output.log)
    before = Fraction(int(found[1]), int(found[2])) if found else commands.media.video.rate
    options, after = commands.request.options_of(number), 1 / time_base
    if options.has("enc_time_base"):
        after = before * commands.request.chain_of(number).frames_per_input()[-1]
    if re.fullmatch(r"\d+(\.\d+|/[1-9]\d*)?", rate := options.value("r") or ""):
        after = Fraction(rate)
    return float(before), float(after)


def _check_setup(programs: Programs, request: Request, error: FarmError) -> None:
    """Raise SetupError if this ffmpeg lacks something that every file needs."""
    ffmpeg = programs.ffmpeg_path
    present = set(programs.listing("-filters").split())
    for name in (item.name for item in request.all_filters.filters if item.name.isidentifier()):
        if name in present or name == "sws_flags":
            continue
        if name not in UPRES:
            raise SetupError(f"{ffmpeg} has no filter {name}; `ffmpeg -filters` lists those that it has")
        if name.removesuffix("_cuda") in present:
            raise SetupError(f"{ffmpeg} was built without CUDA and has no {name}; use its CPU twin")
        raise SetupError(f"{ffmpeg} is not upres's ffmpeg; name that with --ffmpeg")
    if encoder := _UNKNOWN_ENCODER.search(str(error)):
        raise SetupError(f"{ffmpeg} has no encoder {encoder[1]}; `ffmpeg -encoders` lists those that it has")


def _warnings(output: Output) -> list[str]:
    """The filters' own, and options that have no effect."""
    lines = [line for line in output.messages("warning") if _CUT_SHORT not in line]
    unused = _UNUSED_OPTION.findall("\n".join(lines))
    return [
        *(line for line in lines if line.startswith("[Parsed_") and not line.startswith("[Parsed_showinfo")),
        *(f"the option -{name} has no effect: no encoder in this job takes it" for name in unused),
    ]
