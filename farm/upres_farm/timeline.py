"""The input's frames by timestamp, and how they are cut into chunks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from itertools import pairwise

from .chain import Overlap
from .errors import CannotSplitError
from .media import MICROSECOND, Media, Packet, Stream, rescale

# Demuxers whose clock may jump. ffmpeg starts their time at the first stream that it uses, and
# closes any gap longer than JUMP_SECONDS, or step back longer than JUMP_BACK_SECONDS.
BROADCAST_DEMUXERS = frozenset({"mpegts", "mpeg", "ogg", "hls"})
JUMP_SECONDS = 10
JUMP_BACK_SECONDS = 0.1
# These seek by the time of showing; the others by the time of decoding.
_SEEK_BY_PTS = ("mov", "matroska", "nut")

# Starting ffmpeg and a CUDA context costs up to a second, so chunks are long; a killed job loses
# the chunks that were running, so they are not longer than this.
SHORTEST_CHUNK = 100
LONGEST_CPU_CHUNK = 1000
LONGEST_GPU_CHUNK = 10_000
FEWEST_FRAMES = 3  # an encoder that gets fewer does not show its B-frame delay in the timestamps

SHARED_FRAMES = 12  # that two chunks compare beyond their overlap: more than a run of B-frames
LONGER_LEAD_IN = 36  # frames, for a filter whose state has not settled: two GOPs of a DVD
LONGEST_RUN_UP = 10_000  # frames that a chunk may decode only to reach its start


class Start(IntEnum):
    """How a chunk's decoder gets to its first frame. Later ways cost more, and are surer."""

    NEAREST = 0  # from the keyframe before it
    EARLIER = 1  # from two keyframes further back
    PRIMED = 2  # the same, after the stream's first packet and its keyframes up to there
    BEGINNING = 3  # through every frame


@dataclass(frozen=True)
class Chunk:
    """One piece of work. Timestamps count in `time_base` from the output's origin."""

    number: int
    first_frame: int
    start: Start
    time_base: Fraction
    pts: Sequence[int]  # of the frames that it keeps
    next_pts: int | None  # of the next chunk's first frame
    start_pts: int | None  # the first frame to filter; None at the start of the file
    end_pts: int | None  # the first frame not to filter; None at the end of the file
    head: Sequence[int]  # the frames that it compares with the chunk before it
    tail: Sequence[int]  # and with the one after it
    seek_us: int | None = None  # where to start reading, on the file's own clock
    skip_until: int | None = None  # with Start.PRIMED: of the packets before this, only a few are decoded
    skips_keyframes: bool = False  # because there are too many

    @property
    def decodes_everything(self) -> bool:
        """From the file's first packet on, as a single run does."""
        return self.seek_us is None and self.skip_until is None


@dataclass(frozen=True)
class Timeline:
    time_base: Fraction
    pts: Sequence[int]  # of every frame that is shown, ascending, from the output's origin
    keyframes: Sequence[int]  # ascending frame numbers
    seeks_us: Sequence[int]  # for each keyframe, on the file's own clock

    @classmethod
    def index(cls, media: Media, packets: Sequence[Packet], origin_us: int, first_pts: int) -> "Timeline":
        """`first_pts` is that of the first frame decoded: a file may open with some that cannot be."""
        time_base = media.video.time_base
        packets = list(_without_second_fields(media.video, packets))
        _check_clock(media, packets)
        shift = rescale(origin_us, MICROSECOND, time_base)
        timed = [
            (packet.pts, packet)
            for packet in packets
            if packet.pts is not None and packet.pts - shift >= first_pts and not packet.hidden
        ]
        pts = sorted(time for time, _ in timed)
        if not pts:
            raise CannotSplitError("the decoded frames do not have the timestamps of the input's packets")
        if any(earlier == later for earlier, later in pairwise(pts)):
            raise CannotSplitError("the input repeats a timestamp")

        by_pts = media.demuxer.startswith(_SEEK_BY_PTS)
        keys = sorted(
            (bisect_left(pts, time), time if by_pts or packet.dts is None else packet.dts)
            for time, packet in timed
            if packet.key
        )
        return cls(
            time_base,
            [time - shift for time in pts],
            [frame for frame, _ in keys],
            [math.ceil(time * time_base / MICROSECOND) for _, time in keys],
        )

    def fits(self, period: Fraction) -> bool:
        """Whether rounding to whole periods keeps the frames' spacing, to within a tick."""
        slots = [rescale(time, self.time_base, period) for time in self.pts]
        return len(set(slots)) == len(slots) and all(
            abs(rescale(slot - slots[0], period, self.time_base) - (time - self.pts[0])) <= 1
            for slot, time in zip(slots, self.pts, strict=True)
        )

    def cut(self, count: int, overlap: Overlap, forced: Sequence[int] = (), reach: float = 1) -> list[int]:
        """The first frame of each of about `count` chunks of one length, then the frame count.

        A cut moves by up to `reach` such lengths to a `forced` key frame, since a chunk starts with a key
        frame. Otherwise it moves a little if that puts its overlap on one of the input's, to save decoding.
        """
        total = len(self.pts)
        cheap = [frame + overlap.before for frame in self.keyframes]
        cuts = [0]
        for number in range(1, count):
            even = number * total // count
            cut = _nearest(forced, even, reach * total / count)
            cut = _nearest(cheap, even, total // count // 8) if cut is None else cut
            cut = even if cut is None else cut
            if cuts[-1] + FEWEST_FRAMES <= cut <= total - FEWEST_FRAMES:
                cuts.append(cut)
        return [*cuts, total]

    def chunk(self, number: int, cuts: Sequence[int], overlap: Overlap, start: Start, settles: bool) -> Chunk:
        """`settles` says that a filter keeps a state, which a longer lead-in may bring to a single run's."""
        first, end = cuts[number], cuts[number + 1]
        first_read = max(first - overlap.before, 0)
        key = bisect_right(self.keyframes, first_read) - 1
        if start > Start.NEAREST:
            if settles:
                first_read = max(first_read - LONGER_LEAD_IN, self.keyframes[key - 1] if key > 0 else 0)
            key -= 2
        leaps = key > 0 and self.seeks_us[key] > 0
        return Chunk(
            number,
            first,
            start,
            self.time_base,
            self.pts[first:end],
            next_pts=self._time(end),
            start_pts=self.pts[first_read] if first_read else None,
            end_pts=self._time(end + overlap.after),
            head=self._shared(first, overlap),
            tail=self._shared(end, overlap),
            seek_us=self.seeks_us[key] if leaps and start < Start.PRIMED else None,
            skip_until=self.pts[self.keyframes[key]] if leaps and start == Start.PRIMED else None,
            skips_keyframes=4 * len(self.keyframes) > len(self.pts),
        )

    def _time(self, frame: int) -> int | None:
        return self.pts[frame] if frame < len(self.pts) else None

    def _shared(self, cut: int, overlap: Overlap) -> Sequence[int]:
        is_inside = 0 < cut < len(self.pts)
        return (
            self.pts[max(cut - overlap.before, 0) : cut + overlap.after + SHARED_FRAMES] if is_inside else ()
        )


def chunk_count(frames: int, streams: int, *, on_gpu: bool) -> int:
    """A multiple of the streams that run at once, so that they all finish together."""
    longest = LONGEST_GPU_CHUNK if on_gpu else LONGEST_CPU_CHUNK
    rounds = math.ceil(frames / (streams * longest))
    return max(1, min(rounds * streams, frames // SHORTEST_CHUNK))


def check_audio_clock(times: Sequence[float]) -> None:
    """The join keeps the input's timestamps, so a jump that a single run mends would put the sound off."""
    for earlier, later in pairwise(times):
        if not -JUMP_BACK_SECONDS <= later - earlier <= JUMP_SECONDS:
            raise CannotSplitError(f"the audio's timestamps jump from {earlier:.3f} s to {later:.3f} s")


def _nearest(frames: Sequence[int], wanted: int, reach: float) -> int | None:
    at = bisect_left(frames, wanted)
    near = [frame for frame in frames[max(at - 1, 0) : at + 1] if abs(frame - wanted) <= reach]
    return min(near, key=lambda frame: abs(frame - wanted), default=None)


def _without_second_fields(video: Stream, packets: Sequence[Packet]) -> Iterator[Packet]:
    """Interlaced H.264 may give each field a packet. The frame takes the first one's timestamp."""
    field_ticks = (
        1 / (video.field_rate * video.time_base) if video.codec == "h264" and video.field_rate else 0
    )
    longest_field = int(field_ticks * 5 / 4)
    awaits_second = False
    for packet in packets:
        is_field = 0 < (packet.duration or 0) <= longest_field
        if awaits_second and is_field and not packet.key:
            awaits_second = False
        else:
            awaits_second = is_field
            yield packet


def _check_clock(media: Media, packets: Sequence[Packet]) -> None:
    if any(packet.pts is None for packet in packets):
        raise CannotSplitError("some of the input's frames have no timestamp")
    time_base = media.video.time_base
    longest = int(JUMP_SECONDS / time_base) if media.demuxer in BROADCAST_DEMUXERS else math.inf
    for earlier, later in pairwise(packet.dts for packet in packets if packet.dts is not None):
        if not 0 <= later - earlier <= longest:
            raise CannotSplitError(
                f"the input's timestamps jump from {float(earlier * time_base):.3f} s "
                f"to {float(later * time_base):.3f} s"
            )
