"""What filters there are, from the names of their glue files, and what each has, from ffmpeg's help."""

import functools
import re
import subprocess
from dataclasses import dataclass, field

from support.settings import FFMPEG, ROOT

FILTER_NAMES = sorted(
    path.name[len("vf_") : -len("_cuda.c")] for path in ROOT.glob("libavfilter_ext/vf_*_cuda.c")
)

_OPTION = re.compile(r" +(\w+) +<(\w+)> +(\S+)(.*)")
_CONSTANT = re.compile(r" {5}(\w+) +(-?\d+)? +\.\.FV")


@dataclass
class Option:
    type: str
    is_command: bool
    range: str  # "0 to 1", or empty
    default: str
    constants: dict[str, str] = field(default_factory=dict)  # only those of an int option show a value


def help_of(name: str) -> str:
    """A filter's table of options, as ffmpeg prints it."""
    command = [str(FFMPEG), "-hide_banner", "-h", f"filter={name}"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return text.partition("AVOptions:\n")[2].partition("\n\n")[0] + "\n"


def parse_options(table: str) -> dict[str, Option]:
    """In the order in which they can be given by position."""
    options: dict[str, Option] = {}
    for line in table.splitlines():
        if row := _OPTION.fullmatch(line):
            limits, default = (re.search(rf"\({word} ([^()]*)\)", row[4]) for word in ("from", "default"))
            option = Option(row[2], "T" in row[3], limits[1] if limits else "", default[1] if default else "")
            options[row[1]] = option
        elif constant := _CONSTANT.match(line):
            option.constants[constant[1]] = constant[2] or ""
    return options


@functools.cache
def options_of(name: str) -> dict[str, Option]:
    return parse_options(help_of(name))


def presets_of(name: str) -> tuple[str, ...]:
    return tuple(options_of(name)["preset"].constants)


def upscales(name: str) -> bool:
    return "scale" in options_of(name)
