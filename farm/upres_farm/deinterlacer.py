"""What bwdif and yadif remember beyond their overlap. Two chunks must agree on that at their cut."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from .chain import Chain, Filter
from .errors import CannotSplitError

# For each output rate, the caption triplets of a frame and how many of them are CEA-608 (CTA-708, 4.3.6.1).
# At these rates a deinterlacer queues captions and deals them out anew. At others it leaves them alone.
_CAPTION_BUDGET = {15: (40, 4), 24: (25, 3), 30: (20, 2), 60: (10, 1)}
_NTSC = Fraction(1000, 1001)
_QUEUE_LENGTH = 128
_VALID = 4  # a bit of a triplet's first byte; the two below it are its type
_FIRST_708_TYPE = 2


@dataclass(frozen=True)
class Frame:
    """As it enters the filters."""

    pts: int
    is_interlaced: bool
    captions: bytes | None  # empty if there are some, but they could not be read


def state(chain: Chain, frames: Sequence[Frame], rate: Fraction, first_read: int, cut: int) -> object:
    """At a cut whose overlap begins with `first_read`. `frames` are all that a chunk has filtered."""
    filters = chain.deinterlacers()
    has_begun = _has_begun(frames, first_read) if chain.remembers_interlacing() else None
    rate *= chain.frames_per_input()[-1]
    budget = _CAPTION_BUDGET.get(round(rate)) if rate in {round(rate), round(rate) * _NTSC} else None
    if budget is None or all(frame.captions is None for frame in frames):
        return [has_begun, None]
    if len(filters) > 1:
        raise CannotSplitError("the way of the input's captions through two deinterlacers cannot be followed")
    if any(frame.captions == b"" and frame.pts <= cut for frame in frames):
        # The queues are unknown, so only a chunk that has filtered the very same frames agrees.
        return [has_begun, [frame.pts for frame in frames if frame.pts <= cut]]
    return [has_begun, _queued_captions(filters[0], frames, budget, cut)]


def _has_begun(frames: Sequence[Frame], last_pts: int) -> bool | list[int]:
    """Whether bwdif has worked on a frame or, if that is in doubt, the frames on which it may have.

    It lets an interlaced frame pass if a neighbour is a progressive one that repeats a field.
    """
    candidates = [n for n, frame in enumerate(frames) if frame.is_interlaced and frame.pts <= last_pts]
    if any(all(frame.is_interlaced for frame in frames[max(n - 1, 0) : n + 2]) for n in candidates):
        return True
    return [frames[n].pts for n in candidates]


def _queued_captions(
    deinterlacer: Filter, frames: Sequence[Frame], budget: tuple[int, int], cut: int
) -> list[list[str]] | None:
    """What waits in the two queues when the frame `cut` has come in. None until captions have been seen."""
    total, most_608 = budget
    queues: tuple[deque[str], deque[str]] = (deque(), deque())
    seen = False
    for number, frame in enumerate(frames):
        if frame.pts > cut:
            break
        data = frame.captions or b""
        seen |= bool(data)
        for triplet in (data[at : at + 3] for at in range(0, len(data), 3)):
            is_708 = triplet[0] & 3 >= _FIRST_708_TYPE
            if (triplet[0] & _VALID or not is_708) and len(queues[is_708]) < _QUEUE_LENGTH:
                queues[is_708].append(triplet.hex())
        # Each frame that comes in sends the one before it out.
        for _ in range(_outputs(deinterlacer, frames[number - 1]) if number else 0):
            taken = _take(queues[0], most_608)
            _take(queues[1], total - taken)
    return [list(queue) for queue in queues] if seen else None


def _outputs(deinterlacer: Filter, frame: Frame) -> int:
    is_filtered = frame.is_interlaced or not deinterlacer.skips_progressive()
    return 2 if is_filtered and deinterlacer.doubles_rate() else 1


def _take(queue: deque[str], most: int) -> int:
    count = min(most, len(queue))
    for _ in range(count):
        queue.popleft()
    return count
