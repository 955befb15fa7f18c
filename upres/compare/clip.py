"""The user's file: what it holds, and a few seconds of it as raw frames."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from .ffmpeg import CompareError, FFmpeg, chain, url

HDR_TRANSFERS = {"smpte2084": "PQ", "arib-std-b67": "HLG"}
MATRICES = {"bt709", "fcc", "bt470bg", "smpte170m", "smpte240m", "bt2020nc"}
SCALE_NAMES = {"bt470bg": "bt470", "bt2020nc": "bt2020"}  # the only ones that FFmpeg 7.1's scale knows
MAX_SD_LINES = 576
# Decoded before the excerpt, in seconds: in some containers a seek lands on a frame that cannot stand alone.
PREROLL = 10
RAW = ["-fps_mode", "passthrough", "-f", "rawvideo"]


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    def scaled(self, factor: float) -> "Size":
        """The nearest even size, which every encoder takes."""
        return Size(*(max(2, 2 * int(side * factor / 2 + 0.5)) for side in self))


@dataclass(frozen=True)
class Video:
    """Frames as the filters get them: upright, progressive, and in planar YUV of 8 or 10 bits."""

    size: Size
    shape: Fraction  # the display's width over its height
    rate: Fraction
    subsampling: str  # "420", "422" or "444"
    depth: int
    matrix: str
    range: str
    siting: str
    hdr_transfer: str  # empty for SDR

    @property
    def pix_fmt(self) -> str:
        return f"yuv{self.subsampling}p{'10le' if self.depth > 8 else ''}"

    @property
    def frame_bytes(self) -> int:
        width, height = self.size
        across = width if self.subsampling == "444" else (width + 1) // 2
        down = (height + 1) // 2 if self.subsampling == "420" else height
        return (width * height + 2 * across * down) * (2 if self.depth > 8 else 1)


@dataclass(frozen=True)
class Clip:
    path: Path
    video: Video
    codec: str
    pix_fmt: str
    duration: float  # seconds; 0 if the container does not say
    origin: float  # the first frame's timestamp, in seconds
    rotated: bool
    interlaced: bool
    tagged: bool  # whether the matrix is stated, or only guessed

    @property
    def preparation(self) -> list[str]:
        """The filters that belong before an upscaler in a command for this file."""
        # Players would take untagged SD for BT.709 once it has become HD.
        ambiguous = not self.tagged and self.video.matrix == "smpte170m" and self.pix_fmt.startswith("yuv")
        return ["bwdif=mode=send_frame"] * self.interlaced + ["setparams=colorspace=smpte170m"] * ambiguous


@dataclass(frozen=True)
class Excerpt:
    """A file of raw frames. It has no timestamps to go wrong, and costs nothing to decode."""

    path: Path
    video: Video

    def __len__(self) -> int:
        return self.path.stat().st_size // self.video.frame_bytes

    @property
    def input(self) -> list[str]:
        """ffmpeg's options that read it."""
        video = self.video
        options = {
            "f": "rawvideo",
            "pixel_format": video.pix_fmt,
            "video_size": video.size,
            "framerate": video.rate,
            "colorspace": video.matrix,
            "color_range": video.range,
            "chroma_sample_location": video.siting,
        }
        if video.hdr_transfer:
            options |= {"color_trc": video.hdr_transfer, "color_primaries": "bt2020"}
        options["i"] = url(self.path)
        return [word for name, value in options.items() for word in (f"-{name}", str(value))]

    def keep(self, frames: int) -> None:
        with self.path.open("r+b") as file:
            file.truncate(frames * self.video.frame_bytes)


def read_clip(ffmpeg: FFmpeg, path: Path) -> Clip:
    if not path.is_file():
        raise CompareError(f"{path} is not a file")
    # Only decoded frames tell whether the video is interlaced.
    found = ffmpeg.probe(path, "-show_streams", "-show_format", "-show_frames", "-read_intervals", "%+#8")
    if not found.get("streams"):
        raise CompareError(f"{path} has no video stream")
    stream = found["streams"][0]
    if "pix_fmt" not in stream:
        raise CompareError(f"{ffmpeg.name} cannot decode the video of {path}; it may be damaged")
    side_data = {key: value for entry in stream.get("side_data_list", []) for key, value in entry.items()}
    rotation = round(side_data.get("rotation", 0)) % 360
    first = stream | next(iter(found.get("frames", [])), {})

    size = Size(
        first["width"] - side_data.get("crop_left", 0) - side_data.get("crop_right", 0),
        first["height"] - side_data.get("crop_top", 0) - side_data.get("crop_bottom", 0),
    )
    shape = Fraction(*size) * (_ratio(stream.get("sample_aspect_ratio")) or 1)
    guess = "smpte170m" if size.height <= MAX_SD_LINES else "bt709"
    if rotation % 180 == 90:
        size, shape = Size(size.height, size.width), 1 / shape
    rates = (_ratio(stream.get(name)) for name in ("avg_frame_rate", "r_frame_rate"))
    rate = next((each for each in rates if 0 < each < 1000), Fraction(25))  # 1000 is only a time base
    return Clip(
        path,
        _video(first, size, shape, rate, guess),
        stream.get("codec_name", "unknown"),
        first["pix_fmt"],
        float(stream.get("duration") or found["format"].get("duration") or 0),
        origin=float(first.get("best_effort_timestamp_time", stream.get("start_time", 0))),
        rotated=rotation != 0,
        interlaced=any(frame.get("interlaced_frame") for frame in found.get("frames", [])),
        tagged=first.get("color_space") in MATRICES,
    )


def cut(
    ffmpeg: FFmpeg,
    clip: Clip,
    start: float,
    frames: int,
    into: Excerpt,
    watch: Callable[[int], None],
    crop: bool = False,
) -> None:
    """Decodes the frames from `start` on, as `into` describes them. With `crop`, that is a corner of them."""
    video = into.video
    seek = max(0.0, start - PREROLL) if clip.duration else 0  # an elementary stream has no times to seek by
    # Two files of the same frames must be cut alike, though sound may delay one's video, and containers round
    # timestamps differently. So time runs from the first frame, and the cut falls halfway between two.
    boundary = clip.origin + (math.ceil(round(start * video.rate, 3)) - 0.5) / video.rate
    name = SCALE_NAMES.get(video.matrix, video.matrix)
    # Without a tag on the clip there is nothing to convert from, so its samples stay.
    matrix = f":out_color_matrix={name}" * (clip.tagged or not clip.pix_fmt.startswith("yuv"))
    filters = chain(
        f"trim=start={boundary:.6f}" * (start > 0),
        "bwdif=mode=send_frame" * clip.interlaced,
        "scale={}:{}".format(*clip.video.size) + f"{matrix}:out_range={video.range}",
        f"format={video.pix_fmt}",
        "crop={}:{}:0:0".format(*video.size) * crop,
    )
    source = ["-copyts", *(["-ss", f"{seek:.6f}"] if seek else []), "-i", url(clip.path), "-map", "0:V:0"]
    ffmpeg.run([*source, "-vf", filters, "-frames:v", str(frames), *RAW, url(into.path)], watch)


def _video(frame: dict[str, Any], size: Size, shape: Fraction, rate: Fraction, guess: str) -> Video:
    pix_fmt = frame["pix_fmt"]
    is_yuv = pix_fmt.startswith(("yuv", "nv", "p0", "p2", "yuyv", "uyvy"))
    is_420 = re.search("420|41[01]|^nv12|^nv21|^p0|^gray", pix_fmt)
    is_full = is_yuv and (frame.get("color_range") == "pc" or pix_fmt.startswith("yuvj"))
    siting = frame.get("chroma_location", "unspecified")
    return Video(
        size,
        shape,
        rate,
        subsampling="420" if is_420 else "422" if "422" in pix_fmt else "444",
        depth=10 if pix_fmt.endswith(("le", "be")) and not re.search("5[56]5", pix_fmt) else 8,
        matrix=frame["color_space"] if frame.get("color_space") in MATRICES else guess,
        range="pc" if is_full else "tv",
        siting="left" if siting == "unspecified" else siting,
        hdr_transfer=frame["color_transfer"] if frame.get("color_transfer") in HDR_TRANSFERS else "",
    )


def _ratio(text: str | None) -> Fraction:
    """0 for ffprobe's ways of saying that it does not know."""
    numbers = re.fullmatch(r"(\d+)[:/]([1-9]\d*)", text or "")
    return Fraction(int(numbers[1]), int(numbers[2])) if numbers else Fraction(0)
