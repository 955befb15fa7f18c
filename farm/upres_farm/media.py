"""Reading a file's streams and packets with ffprobe. Nothing here decodes the video."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from .errors import FarmError
from .files import digest
from .programs import Programs

MICROSECOND = Fraction(1, 1_000_000)
VIDEO = "V:0"  # the first video stream that is not cover art

_LIST_VIDEO = ("-select_streams", VIDEO, "-of", "compact", "-show_data_hash", "murmur3", "-show_entries")
_PACKET_FIELDS = "packet=pts,dts,duration,flags"
_PACKET = re.compile(r"pts=([^|]+)\|dts=([^|]+)\|duration=([^|]+)\|flags=(.)(.)")
_WRITTEN_FIELD = re.compile(r"\|(codec_name|time_base|extradata_hash|start_time)=(?!N/A)([^|\n]+)")
_AUDIO_PACKET = re.compile(r"stream_index=(\d+)\|dts_time=([-\d.]+)")
# x265 ends its header with an SEI that describes the machine, and has no effect on decoding.
_HEVC_SEI = re.compile(rb"[\x27\xa7]\x00\x01..\x4e\x01\x05.*|\x00\x00\x01\x4e\x01\x05.*", re.DOTALL)


def rescale(ticks: int, source: Fraction, target: Fraction) -> int:
    """Change a timestamp's unit as av_rescale_q does: to the nearest, halves away from zero."""
    numerator = abs(ticks) * source.numerator * target.denominator
    denominator = source.denominator * target.numerator
    magnitude = (2 * numerator + denominator) // (2 * denominator)
    return magnitude if ticks >= 0 else -magnitude


class Packet(NamedTuple):
    pts: int | None
    dts: int | None
    duration: int | None
    key: bool
    hidden: bool  # cut off by an edit list: decoded, but not shown


@dataclass(frozen=True)
class Stream:
    kind: str  # FFmpeg's media type, or "cover art"
    codec: str
    time_base: Fraction
    start_us: int | None
    dispositions: tuple[str, ...]
    field_rate: Fraction  # of interlaced video; else 0
    index: int = 0
    tag: str = ""  # the container's four letters for the codec
    file_name: str = ""  # of an attachment
    timecode: str = ""
    language: str = ""
    title: str = ""
    rate: Fraction = Fraction(0)  # the average, in frames a second


@dataclass(frozen=True)
class Media:
    demuxer: str
    start_us: int
    video: Stream
    streams: tuple[Stream, ...]
    timecode: str = ""  # of the file as a whole

    def of_kind(self, kind: str) -> list[Stream]:
        return [stream for stream in self.streams if stream.kind == kind]


@dataclass(frozen=True)
class Written:
    """The video of a file that we have made."""

    packets: list[Packet]
    time_base: Fraction
    start_us: int  # of the file
    header: str  # a hash of the codec header, which all chunks of one video must share

    def times(self) -> list[int]:
        return sorted(packet.pts for packet in self.packets if packet.pts is not None)

    def key_frames(self) -> tuple[int, ...]:
        """In milliseconds from the first."""
        keys = sorted(packet.pts or 0 for packet in self.packets if packet.key)
        return tuple(round(1000 * (pts - keys[0]) * self.time_base) for pts in keys)


def read_media(programs: Programs, path: Path, options: Sequence[str]) -> Media:
    found = json.loads(programs.ffprobe(path, [*options, "-of", "json", "-show_format", "-show_streams"]))
    streams = tuple(_stream(entry) for entry in found["streams"])
    videos = [stream for stream in streams if stream.kind == "video"]
    if not videos:
        raise FarmError(f"{path} has no video stream")
    container = found["format"]
    timecode = _tags(container).get("timecode", "")
    return Media(container["format_name"], _start_us(container) or 0, videos[0], streams, timecode)


def read_index(programs: Programs, path: Path, options: Sequence[str]) -> tuple[list[Packet], str]:
    """The video's packets in decoding order, and a hash of all their times and contents."""
    listing = programs.ffprobe(path, [*options, *_LIST_VIDEO, f"{_PACKET_FIELDS},data_hash"])
    return _packets(listing), digest(listing)


def read_written(programs: Programs, path: Path, frames: int) -> Written:
    """Raises if the file does not hold all its frames."""
    entries = f"{_PACKET_FIELDS}:stream=codec_name,time_base,extradata_hash:format=start_time"
    listing = programs.ffprobe(path, [*_LIST_VIDEO, entries])
    packets, fields = _packets(listing), dict(_WRITTEN_FIELD.findall(listing))
    if len(packets) < frames:
        raise FarmError(f"{path} holds {len(packets)} of {frames} frames; is the disk full?")
    header = (
        _hevc_header(programs, path) if fields["codec_name"] == "hevc" else fields.get("extradata_hash", "")
    )
    return Written(packets, _ratio(fields["time_base"]), _start_us(fields) or 0, header)


def read_audio_times(programs: Programs, path: Path, options: Sequence[str]) -> list[list[float]]:
    """For each audio stream, its packets' times in seconds."""
    entries = ["-select_streams", "a", "-show_entries", "packet=stream_index,dts_time", "-of", "compact"]
    times = defaultdict(list)
    for stream, time in _AUDIO_PACKET.findall(programs.ffprobe(path, [*options, *entries])):
        times[stream].append(float(time))
    return list(times.values())


def _packets(listing: str) -> list[Packet]:
    return [
        Packet(_timestamp(pts), _timestamp(dts), _timestamp(duration), key == "K", hidden == "D")
        for pts, dts, duration, key, hidden in _PACKET.findall(listing)
    ]


def _hevc_header(programs: Programs, path: Path) -> str:
    entries = ["-select_streams", VIDEO, "-show_entries", "stream=extradata", "-show_data"]
    rows = re.findall(r"^[0-9a-f]{8}: (.{40})", programs.ffprobe(path, entries), re.MULTILINE)
    return digest(_HEVC_SEI.sub(b"", bytes.fromhex("".join(rows))).hex())


def _stream(entry: dict[str, Any]) -> Stream:
    tags = _tags(entry)
    interlaced = entry.get("field_order") in {"tt", "bb", "tb", "bt"}
    return Stream(
        "cover art" if entry["disposition"]["attached_pic"] else entry.get("codec_type", "unknown"),
        entry.get("codec_name", ""),
        _ratio(entry["time_base"]),
        _start_us(entry),
        tuple(name for name, is_set in entry["disposition"].items() if is_set),
        2 * _ratio(entry["avg_frame_rate"]) if interlaced else Fraction(0),
        entry["index"],
        entry["codec_tag_string"] if int(entry["codec_tag"], 16) else "",
        tags.get("filename", ""),
        tags.get("timecode", ""),
        tags.get("language", ""),
        tags.get("title", ""),
        _ratio(entry["avg_frame_rate"]),
    )


def _tags(entry: dict[str, Any]) -> dict[str, str]:
    return {key.lower(): value for key, value in entry.get("tags", {}).items()}


def _ratio(text: str) -> Fraction:
    numerator, denominator = map(int, text.split("/"))
    return Fraction(numerator, denominator or 1)


def _start_us(entry: dict[str, Any]) -> int | None:
    return int(Fraction(entry["start_time"]) / MICROSECOND) if "start_time" in entry else None


def _timestamp(text: str) -> int | None:
    return None if text == "N/A" else int(text)
