"""The input's frames by timestamp, and how they are cut into chunks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Chunk:
    """One piece of work. Timestamps count in `time_base` from the output's origin."""

    number: int
    time_base: Fraction
    pts: Sequence[int]  # of the frames that it keeps
    lead_in: int  # frames of overlap before them
    start_pts: int | None  # the first frame to filter; None at the start of the file
    end_pts: int | None  # the first frame not to filter; None at the end of the file
    has_overlap: bool
    # Where to start reading, on the file's own clock; None is its start. A later entry is
    # further back, for when an earlier one does not deliver every frame.
    seeks_us: Sequence[int | None]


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

    def cut(self, count: int, overlap: Overlap) -> list[int]:
        """The first frame of each of `count` chunks of about one length, then the frame count.

        A cut moves a little if that puts its overlap on a keyframe, where no decoding is wasted.
        """
        total = len(self.pts)
        cuts = {0, total}
        for number in range(1, count):
            even = number * total // count
            at = bisect_left(self.keyframes, even - overlap.before)
            near = [frame + overlap.before for frame in self.keyframes[max(at - 1, 0) : at + 1]]
            near = [frame for frame in near if abs(frame - even) <= total // count // 8]
            cuts.add(min(near, key=lambda frame: abs(frame - even), default=even))
        return sorted(cuts)

    def chunk(self, number: int, cuts: Sequence[int], overlap: Overlap) -> Chunk:
        first, end = cuts[number], cuts[number + 1]
        first_read, end_read = max(first - overlap.before, 0), end + overlap.after
        key = bisect_right(self.keyframes, first_read) - 1
        seeks = [self.seeks_us[at] if at > 0 and self.seeks_us[at] > 0 else None for at in (key, key - 2)]
        return Chunk(
            number,
            self.time_base,
            self.pts[first:end],
            lead_in=first - first_read,
            start_pts=self.pts[first_read] if first_read else None,
            end_pts=self.pts[end_read] if end_read < len(self.pts) else None,
            has_overlap=overlap != Overlap(),
            seeks_us=list(dict.fromkeys(seeks)),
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
