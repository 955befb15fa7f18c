"""ffmpeg's statistics: a line for each frame of each video. The first video's lines are also the progress."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal, NamedTuple

from .programs import Output, url


class Counted(NamedTuple):
    pts: list[int]  # in the order of showing
    time_base: Fraction
    notes: list[str]  # for each of those frames


@dataclass(frozen=True)
class Tally:
    folder: Path
    # Before the encoder, behind it, or at the muxer: -shortest and -fs drop some frames after encoding.
    place: Literal["enc_pre", "enc_post", "mux_pre"]
    note: str = "-"  # one more field, such as {ptsi}

    def options(self, number: int, stream: int) -> list[str]:
        """For the video that is the `stream`th of its output."""
        name, path = f"-stats_{self.place}", url(self._file(number)) if number else "pipe:1"
        return [f"{name}:v:{stream}", path, f"{name}_fmt:v:{stream}", f"{{pts}} {{tb}} {self.note}"]

    def read(self, number: int, output: Output) -> Counted:
        words = (self._file(number).read_text() if number else output.text).split()
        frames = sorted(zip(map(int, words[::3]), words[2::3], strict=True))
        time_base = Fraction(words[1] if words else 1)
        return Counted([pts for pts, _ in frames], time_base, [note for _, note in frames])

    def _file(self, number: int) -> Path:
        return self.folder / f"tally{number}"
