"""Pictures and clips as arrays, read through ffmpeg with no conversion of their samples."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from measure.tools import ToolError, ffmpeg

Samples = NDArray[np.uint8]


def read_pictures(paths: Sequence[Path]) -> list[Samples]:
    """Each as [channels, rows, columns]: one channel for a grey file, else R, G and B."""
    with tempfile.TemporaryDirectory(prefix="upres-") as folder:
        copies = [Path(folder, f"{number}.pam") for number in range(len(paths))]
        arguments: list[object] = []
        for path in paths:
            arguments += ["-threads", 1, "-i", path.absolute()]
        for number, copy in enumerate(copies):
            arguments += ["-map", number, "-vf", "format=gray|rgb24", "-threads", 1, "-update", 1, copy]
        ffmpeg("-filter_threads", 1, *arguments)
        return [_read_pam(copy.read_bytes()) for copy in copies]


def _read_pam(content: bytes) -> Samples:
    header, _, samples = content.partition(b"ENDHDR\n")
    width, height, channels = map(int, re.findall(rb"\d+", header)[1:4])
    return np.frombuffer(samples, np.uint8).reshape(height, width, channels).transpose(2, 0, 1)


def read_clip(path: Path, frames: int | None = None) -> list[Samples]:
    """Y, U and V of 4:2:0, each as [frames, rows, columns]. An odd row or column is dropped."""
    limit = ["-frames:v", frames] if frames else []
    chain = "crop=trunc(iw/2)*2:trunc(ih/2)*2,format=yuv420p"
    output = ["-map", "0:v:0", "-vf", chain, "-fps_mode", "passthrough", *limit, "-f", "yuv4mpegpipe", "-"]
    header, _, content = ffmpeg("-i", path.absolute(), *output).stdout.partition(b"\n")
    size = re.search(rb" W(\d+) H(\d+)", header)
    if not size or not content:
        raise ToolError(f"{path} holds no pictures")
    width, height = map(int, size.groups())
    marker, area = len(b"FRAME\n"), width * height
    samples = np.frombuffer(content, np.uint8).reshape(-1, marker + area * 3 // 2)[:, marker:]
    luma, *chroma = np.split(samples, [area, area * 5 // 4], axis=1)
    return [luma.reshape(-1, height, width), *(each.reshape(-1, height // 2, width // 2) for each in chroma)]


def write_raw(path: Path, planes: Sequence[Samples], pix_fmt: str) -> list[object]:
    """Writes planes of [frames, rows, ...], and gives the arguments that read them."""
    frames, height, width = planes[0].shape
    path.write_bytes(np.concatenate([plane.reshape(frames, -1) for plane in planes], axis=1).tobytes())
    shape = ["-pixel_format", pix_fmt, "-video_size", f"{width}x{height}"]
    return ["-f", "rawvideo", *shape, "-threads", 1, "-i", path]


def videos_in(data: Path | None) -> list[Path]:
    return sorted(data.glob("video/*.mkv")) if data else []
