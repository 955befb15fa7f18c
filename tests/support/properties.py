"""What a filter's frames carry besides their pixels, as showinfo reports it."""

import re
from dataclasses import dataclass, replace

from support.ffmpeg import Job, Run, process
from support.video import Video

FIELDS = ("pts", "duration", "fmt", "cl", "sar", "s", "color_range", "color_space", "color_trc")


@dataclass
class Inspection:
    frames: list[dict[str, str]]  # FIELDS, and under "text" all that was said of the frame
    video: Video
    run: Run

    def each(self, name: str) -> list[str]:
        return [frame[name] for frame in self.frames]

    def only(self, name: str) -> str:
        """The value that all frames have."""
        (value,) = set(self.each(name))
        return value


def parse_showinfo(log: str) -> list[dict[str, str]]:
    """Other threads' messages can land inside a line, so nothing is taken from where lines begin."""
    return [
        {"text": text} | {name: re.search(rf"\b{name}: *(\S+)", text)[1] for name in FIELDS}
        for text in re.split(r"n: *\d+ (?=pts:)", log)[1:]
    ]


def inspect(job: Job) -> Inspection:
    # The frames are then numbered afresh, since a muxer takes only rising timestamps.
    results = process(replace(job, chain=job.chain + ",showinfo,setpts=N/25/TB"), level="info")
    return Inspection(parse_showinfo(results.run.log), results[0], results.run)
