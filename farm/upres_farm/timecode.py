"""Timecodes, which count whole frames at the nominal rate."""

import re

from .errors import CannotSplitError

_TIMECODE = re.compile(r"(\d+:\d\d:\d\d)([:;.])(\d+)")
DROP_FRAME_RATE = 30  # and its multiples


def at_rate(timecode: str, old_rate: float, new_rate: float) -> str:
    """The same instant: 09:59:59:20 at 25 frames a second is 09:59:59:40 at 50."""
    found, old, new = _TIMECODE.fullmatch(timecode), round(old_rate), round(new_rate)
    if not found or not old or not new or old == new:
        return timecode
    clock, separator, frames = found.groups()
    return f"{clock}{separator if new % DROP_FRAME_RATE == 0 else ':'}{int(frames) * new // old:02}"


def of_frame(frame: int, rate: float, start: str) -> str:
    """Where frame 0 has the timecode `start`. A drop-frame count skips numbers in nine minutes of ten."""
    found = _TIMECODE.fullmatch(start)
    if not found:
        raise CannotSplitError(f"the timecode {start} is not of the form 10:00:00:00")
    clock, separator, frames = found.groups()
    hours, minutes, seconds = map(int, clock.split(":"))
    fps = round(rate)
    skipped = 0 if separator == ":" else 2 * fps // DROP_FRAME_RATE

    minutes += 60 * hours
    frame += (60 * minutes + seconds) * fps + int(frames) - skipped * (minutes - minutes // 10)
    tens, rest = divmod(frame, 600 * fps - 9 * skipped)
    frame += skipped * (9 * tens + max(rest - skipped, 0) // (60 * fps - skipped))
    seconds, frame = divmod(frame, fps)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frame:02}"
