"""Timecodes, which count whole frames at the nominal rate."""

import re

_TIMECODE = re.compile(r"(\d+:\d\d:\d\d)([:;.])(\d+)")
DROP_FRAME_RATE = 30  # and its multiples


def at_rate(timecode: str, old_rate: float, new_rate: float) -> str:
    """The same instant: 09:59:59:20 at 25 frames a second is 09:59:59:40 at 50."""
    found, old, new = _TIMECODE.fullmatch(timecode), round(old_rate), round(new_rate)
    if not found or not old or not new or old == new:
        return timecode
    clock, separator, frames = found.groups()
    return f"{clock}{separator if new % DROP_FRAME_RATE == 0 else ':'}{int(frames) * new // old:02}"


def of_frame(frame: int, rate: float) -> str:
    seconds, frames = divmod(frame, round(rate))
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:02}"
