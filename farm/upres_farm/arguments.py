"""Reading the command line."""

import argparse
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import __version__
from .chain import Chain
from .errors import FarmError
from .options import Options
from .request import Video

_EPILOG = """\
among the encoder options:
  --also OUTPUT         another output from the same filtered frames; its own options follow
  --rung                another rung of an HLS or DASH ladder; its own options follow
  -vf FILTERS           filters for that output or rung alone

examples:
  upres-farm run in.mp4 out.mp4 --vf lutsr_cuda=2 -- -c:v hevc_nvenc -cq 22
  upres-farm run in.mp4 out.m3u8 --vf lutsr_cuda=2 -- -c:v h264_nvenc -c:a aac \\
      --rung -b:v 6M --rung -vf lutsr_cuda=w=-2:h=720 -b:v 3M
"""
_OWN_FILTERS = ("-vf", "--vf", "-filter:v")


@dataclass
class Section:
    """The words of one output, or of one of its rungs."""

    name: str = ""  # of an output
    extension: str | None = None
    chain: Chain = field(default_factory=Chain)
    words: list[str] = field(default_factory=list)
    rungs: list["Section"] = field(default_factory=list)

    def options(self) -> Options:
        return Options.parse(self.words)

    def videos(self) -> tuple[Video, ...]:
        if self.rungs and self.chain.text:
            raise FarmError("give a ladder's filters with --vf, or with -vf behind a --rung")
        return tuple(Video(rung.chain, rung.options()) for rung in self.rungs) or (Video(self.chain),)


def parse(words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Our own arguments, and the words after --."""
    end = words.index("--") if "--" in words else len(words)
    own: list[str] = []
    for word in words[:end]:
        if own[-1:] == ["--input-options"]:  # whose value argparse would take for an option
            own[-1] += f"={word}"
        else:
            own.append(f"./{word}" if _is_dashed_name(word) else word)
    return _parser().parse_args(own), list(words[end + 1 :])


def parse_outputs(arguments: argparse.Namespace, words: Sequence[str]) -> list[Section]:
    outputs = [Section(arguments.output, arguments.extension)]
    section, remaining = outputs[0], iter(words)
    # With one video there is one place for filters, so that none can be put in the wrong order.
    has_branches = "--also" in words or "--rung" in words

    def value_of(word: str) -> str:
        if (value := next(remaining, None)) is None:
            raise FarmError(f"the option {word} lacks its value")
        return value

    for word in remaining:
        if word == "--also":
            outputs.append(section := Section(value_of(word), arguments.extension))
        elif word == "--rung":
            outputs[-1].rungs.append(section := Section())
        elif word == "--extension":
            outputs[-1].extension = value_of(word)
        elif word in _OWN_FILTERS and has_branches:
            section.chain = Chain(value_of(word))
        else:
            section.words.append(word)
    return outputs


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="upres-farm", description="Spread an FFmpeg job over many GPUs and machines."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    run = parser.add_subparsers(dest="command", required=True).add_parser(
        "run",
        help="filter and encode a file or a folder",
        usage="upres-farm run INPUT OUTPUT --vf FILTERS [OPTIONS] [-- ENCODER OPTIONS]",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = run.add_argument
    add("input", metavar="INPUT", help="a video, or a folder of videos")
    add("output", metavar="OUTPUT", help="a file, a folder, or a ladder (.m3u8, .mpd)")
    add("--vf", "-vf", required=True, metavar="FILTERS", help="the filters, as for ffmpeg's -vf")
    add("--overwrite", action="store_true", help="replace outputs that exist")
    add("--extension", metavar="EXT", help="of a folder's outputs (default: as each input)")
    add("--report", metavar="FILE", help="write a JSON report; - is standard output")
    add("--dry-run", action="store_true", help="show the plan, and write nothing")
    add("--input-options", type=_words, default=[], metavar="TEXT", help="ffmpeg's options before -i")
    add("--no-progress", action="store_true", help="print only messages")
    add(
        "--ffmpeg",
        default=os.environ.get("UPRES_FFMPEG", "ffmpeg"),
        metavar="PATH",
        help="upres's ffmpeg on the workers (default: $UPRES_FFMPEG, else ffmpeg)",
    )
    add(
        "--decoder",
        choices=["auto", "nvdec", "software"],
        default="auto",
        help="auto is NVDEC if the first filter is a CUDA one",
    )
    add("--chunk-frames", type=_positive, metavar="N", help="about this many frames to a chunk")
    where = run.add_mutually_exclusive_group().add_argument
    where("--streams", type=_positive, metavar="N", help="to each local GPU, or to the CPU")
    where("--scheduler", metavar="ADDRESS", help="a Dask cluster (default: start a local one)")
    add("--tls-ca-file", metavar="FILE", help="the authority that signed the scheduler's certificate")
    add("--tls-cert", metavar="FILE", help="this client's certificate")
    add("--tls-key", metavar="FILE", help="this client's private key")
    return parser


def _is_dashed_name(word: str) -> bool:
    """Such as -clip.mp4, which argparse would take for an option."""
    is_option = re.fullmatch(r"-|-h|-vf|-\d+|--[a-z-]+(=.*)?", word, re.DOTALL)
    return word.startswith("-") and not is_option
