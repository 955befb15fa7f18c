"""-force_key_frames, worked out for the whole file, so that each chunk can be given its share as a list."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from . import expression
from .errors import CannotSplitError
from .media import MICROSECOND, rescale
from .timeline import Timeline

FROM_SOURCE = "source"  # needs no count, so a chunk takes it as it is
_BY_TIME = ("t", "n_forced")
_BY_COUNT = ("n", "prev_forced_n", "prev_forced_t")  # these need to know every frame that comes out
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d{0,6})?)(s|ms|us)?")
_UNITS = {None: 1, "s": 1, "ms": 1000, "us": 1_000_000}


class ForcedKey(NamedTuple):
    frame: int  # of the input
    is_first_field: bool  # so that a chunk can start with it
    time_us: int


def forced_keys(rule: str, timeline: Timeline, rates: range, time_base: Fraction) -> list[ForcedKey]:
    """`rates` are the frames that one input frame may become, and `time_base` is the encoder's."""
    rate = rates[-1]
    try:
        if rate > 2:
            raise ValueError(rule)
        pts = _encoder_times(timeline, rate, time_base)
        if rule.startswith("expr:"):
            variables = _BY_TIME + _BY_COUNT if len(rates) == 1 else _BY_TIME
            chosen = list(_by_expression(expression.parse(rule[5:], variables), pts, time_base))
        else:
            chosen = list(_by_list(sorted(map(_seconds, rule.split(","))), pts, time_base))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise CannotSplitError(f"-force_key_frames {rule} needs one unbroken run") from error
    return [ForcedKey(n // rate, n % rate == 0, pts[n] * time_base // MICROSECOND) for n in chosen]


def _encoder_times(timeline: Timeline, rate: int, time_base: Fraction) -> list[int]:
    """A second field lies half way to the next frame. The last frame is as long as the one before it."""
    pts = timeline.pts
    following = [*pts[1:], 2 * pts[-1] - pts[max(len(pts) - 2, 0)]]
    halves = (time for now, then in zip(pts, following, strict=True) for time in (2 * now, now + then)[:rate])
    half_tick = timeline.time_base / 2
    return [rescale(time, half_tick, time_base) for time in halves]


def _by_expression(rule: expression.Expression, pts: Sequence[int], time_base: Fraction) -> Iterator[int]:
    """In the same floating-point steps as ffmpeg, so that a frame on the very border falls the same way."""
    values = {"n_forced": 0.0, "prev_forced_n": math.nan, "prev_forced_t": math.nan}
    tick = float(time_base)
    for number, time in enumerate(pts):
        values.update(n=number, t=(time - pts[0]) * tick)
        if rule(values):
            values.update(n_forced=values["n_forced"] + 1, prev_forced_n=number, prev_forced_t=values["t"])
            yield number


def _by_list(times: Sequence[Fraction], pts: Sequence[int], time_base: Fraction) -> Iterator[int]:
    """Each time takes the first frame at or after it that no earlier time took."""
    number = -1
    for time in times:
        number = bisect_left(pts, math.ceil(time / time_base), lo=number + 1)
        if number >= len(pts):
            return
        yield number


def _seconds(text: str) -> Fraction:
    found = _TIME.fullmatch(text)
    if not found:
        raise ValueError(text)
    hours, minutes, seconds, unit = found.groups()
    return (3600 * int(hours or 0) + 60 * int(minutes or 0) + Fraction(seconds)) / _UNITS[unit]
