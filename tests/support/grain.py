"""Video with known grain, and the grain that an AV1 decoder adds."""

import functools
from pathlib import Path

import numpy as np
import pytest

from support.ffmpeg import ffmpeg
from support.video import Video, paint, scene_at


def grainy(sigma, blur=(0, 0), size=(192, 128), frames=5, pix_fmt="yuv420p") -> tuple[Video, Video]:
    """A slow pan with grain, and that grain alone.

    `sigma` is luma's, in 8-bit codes, or a function of luma; chroma has half as much. `blur` is the sigma
    across and down, in samples, of the Gaussian that makes the grain coarse.
    """
    random = np.random.default_rng(1)

    def clean(component, frame, x, y):
        x, y = x + 0.6 * frame, y + 0.3 * frame
        texture = scene_at(x / 8, y / 8, component) - 128
        return 128 + texture / 4 + (0 if component else 150 * (x / size[0] - 0.5))

    def noisy(component, frame, x, y):
        down, across = np.meshgrid(*map(np.fft.fftfreq, x.shape[1:]), indexing="ij")
        response = np.exp(-2 * np.pi**2 * ((blur[0] * across) ** 2 + (blur[1] * down) ** 2))
        noise = np.fft.ifft2(np.fft.fft2(random.normal(size=x.shape)) * response).real
        strength = sigma(clean(0, frame, x, y)) if callable(sigma) else sigma
        return clean(component, frame, x, y) + strength / (2 if component else 1) * noise / noise.std()

    video = paint(noisy, size, frames, pix_fmt)
    return video, difference(video, paint(clean, size, frames, pix_fmt))


def difference(one: Video, other: Video) -> Video:
    return Video(one.pix_fmt, [a - b for a, b in zip(one.planes, other.planes, strict=True)])


@functools.cache
def _codecs() -> bytes:
    return ffmpeg("-codecs").stdout


def needs_av1() -> None:
    if b"libaom-av1" not in _codecs() or b"libdav1d" not in _codecs():
        pytest.skip("needs libaom and dav1d, which this build lacks")


def added_grain(path: Path, pix_fmt: str, size: tuple[int, int], frames: int) -> Video:
    """The decoded frames less those that dav1d gives when it only reports the grain."""
    raw = ["-an", "-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    runs = [
        ffmpeg("-c:v", "libdav1d", *how, "-i", path, *raw)
        for how in ([], ["-export_side_data", "film_grain"])
    ]
    return difference(*(Video.from_raw(run.stdout, pix_fmt, size, frames) for run in runs))
