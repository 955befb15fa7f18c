"""Faults of the input that ffmpeg logs and then passes over with an exit status of 0."""

import re

from .errors import FarmError
from .programs import Output

_DEMUXER = re.compile(r"Input #\d+, (\S+), from ")
_MUXER_OR_CODEC = re.compile(r"(?:Output #\d+,|Video:|Audio:) (\w+)")
# Invalid data is in the file for good. Any other cause, such as a lost mount, may pass.
_READ_FAILED = re.compile(r"Error during demuxing: (?!Invalid data)(.*)")


def find_damage(output: Output) -> str | None:
    """The first fault that a run met. Raises if it could not read on."""
    if failure := _READ_FAILED.search(output.log):
        raise FarmError(f"reading stopped before the end: {failure[1]}; check the storage and the file")
    lines = output.messages("error") + [line for line in output.messages("warning") if "corrupt in" in line]
    prefixes = _demuxer_prefixes(output.log)
    causes = [line.partition("] ")[2] for line in lines if line.startswith(prefixes)]
    if "corrupt decoded frame" in output.log:
        causes.append("some frames are corrupt")
    return causes[0] if causes else None


def _demuxer_prefixes(log: str) -> tuple[str, ...]:
    """FFmpeg 7.1's demuxers log under their bare names, which a muxer or a codec may share."""
    names = set(_DEMUXER.findall(log)) - set(_MUXER_OR_CODEC.findall(log))
    return ("[in#", *(f"[{name}]" for name in names))
