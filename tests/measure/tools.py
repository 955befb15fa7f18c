"""The built programs, the GPU, and the options that both tools take."""

import argparse
import ctypes
import functools
import os
import subprocess
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from support.descriptors import FILTER_NAMES, presets_of
from support.settings import BUILD, FFMPEG

PROGRAMS = BUILD / "measure"  # one for each .cpp file in tests/bench/ and tests/quality/
CORES = len(os.sched_getaffinity(0))
CUDA_DEVICE = ["-init_hw_device", "cuda=gpu", "-filter_hw_device", "gpu"]


class ToolError(Exception):
    """A program failed, or the data is not usable."""


def warn(problem: object) -> None:
    print(problem, file=sys.stderr, flush=True)


def execute(
    program: Path, *arguments: object, check: bool = True, cwd: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    if not program.is_file():
        raise ToolError(f"{program} is missing: build it with make, or name the build folder in BUILD")
    command = [str(word) for word in (program, *arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=cwd)
    if check and done.returncode:
        log = "\n".join(done.stderr.decode(errors="replace").splitlines()[:6])
        raise ToolError(f"{program.name} ended with status {done.returncode}:\n{log}")
    return done


def ffmpeg(
    *arguments: object, level: str = "error", cwd: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    quiet = ["-hide_banner", "-nostdin", "-nostats", "-y", "-loglevel", level]
    return execute(FFMPEG, *quiet, *arguments, cwd=cwd)


def repeated_gop(source: Sequence[object], times: int, folder: Path) -> Path:
    """A long H.264 file at 8 Mbit/s. Only `source`, ffmpeg's arguments for a few frames, is encoded."""
    gop, clip = folder / "gop.mp4", folder / "repeated.mp4"
    ffmpeg(*source, "-c:v", "libx264", "-preset", "veryfast", "-b:v", "8M", gop)
    ffmpeg("-stream_loop", times - 1, "-i", gop, "-c", "copy", clip)
    return clip


@dataclass(frozen=True)
class Card:
    name: str
    capability: int  # 90 for 9.0


@functools.cache
def find_card() -> Card | None:
    """GPU 0. The driver stays open afterwards, which makes it quicker for other processes to start."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    name, major, minor = ctypes.create_string_buffer(128), ctypes.c_int(), ctypes.c_int()
    if cuda.cuInit(0) or cuda.cuDeviceGetName(name, len(name), 0):
        return None
    cuda.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), 0)
    return Card(name.value.decode(), 10 * major.value + minor.value)


def among(choices: Collection[str]) -> Callable[[str], list[str]]:
    """An argparse type for a list with commas."""

    def parse(text: str) -> list[str]:
        for word in text.split(","):
            if word not in choices:
                raise argparse.ArgumentTypeError(f"'{word}' is not one of {', '.join(choices)}")
        return text.split(",")

    return parse


def common_parser(tool: str, description: str | None, sections: Collection[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"python3 -m {tool}", description=description)
    presets = ("fast", "medium", "slow", "veryslow", "paper")
    for name, choices in (("filters", FILTER_NAMES), ("presets", presets), ("sections", sections)):
        parser.add_argument(f"--{name}", type=among(choices), default=list(choices), help=",".join(choices))
    parser.add_argument("--data", type=Path, default=os.environ.get("DATA") or None, help="default: $DATA")
    parser.add_argument("--twins", action="store_true", help="use the CPU twins even if there is a GPU")
    parser.add_argument("--quick", action="store_true", help="only the main rows")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    return parser


@dataclass
class Selection:
    """What the common options chose."""

    filters: list[str]
    presets: list[str]
    card: Card | None  # None means the twins
    quick: bool
    data: Path | None
    scratch: Path  # a folder that is removed at the end

    def subjects(self, *filters: str) -> list[tuple[str, str]]:
        """The chosen (filter, preset) pairs among `filters`, or among all."""
        chosen = [name for name in filters or FILTER_NAMES if name in self.filters]
        return [(name, preset) for name in chosen for preset in presets_of(name) if preset in self.presets]

    @property
    def machine(self) -> str:
        return self.card.name if self.card else f"the CPU twins, on {CORES} cores"


def select(options: argparse.Namespace, scratch: str) -> Selection:
    card = None if options.twins else find_card()
    return Selection(options.filters, options.presets, card, options.quick, options.data, Path(scratch))
