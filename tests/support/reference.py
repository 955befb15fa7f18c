"""Resampling and colour conversion straight from their definitions, in floating point."""

import numpy as np

from support.video import Video

LUMA_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def lanczos(distance: np.ndarray) -> np.ndarray:
    return np.where(abs(distance) < 3, np.sinc(distance) * np.sinc(distance / 3), 0)


def cubic(distance: np.ndarray) -> np.ndarray:
    d = abs(distance)
    return np.select([d < 1, d < 2], [1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2])


def weights(inputs: int, outputs: int, kernel) -> np.ndarray:
    """Shape (outputs, inputs). The kernel widens to shrink, and edge samples are repeated."""
    ratio = inputs / outputs
    width = max(ratio, 1)
    margin = int(3 * width) + 1
    taps = np.arange(-margin, inputs + margin)
    centres = (np.arange(outputs) + 0.5) * ratio - 0.5
    matrix = kernel((taps - centres[:, None]) / width) @ np.eye(inputs)[np.clip(taps, 0, inputs - 1)]
    return matrix / matrix.sum(axis=1, keepdims=True)


def resize(plane: np.ndarray, size: tuple[int, int], kernel=lanczos) -> np.ndarray:
    return weights(plane.shape[-2], size[1], kernel) @ plane @ weights(plane.shape[-1], size[0], kernel).T


def shrink(video: Video, factor: int) -> Video:
    """With the antialiased cubic, as the upscalers' models assume."""
    planes = [
        resize(each, (each.shape[2] // factor, each.shape[1] // factor), cubic) for each in video.planes
    ]
    top = 2**video.layout.depth - 1
    return Video(video.pix_fmt, [np.clip(np.rint(each), 0, top).astype(np.int32) for each in planes])


def yuv_of(rgb: tuple[int, int, int], matrix: str, full_range=False) -> list[float]:
    """From full-range R, G and B to Y, U and V, all in 8-bit code values."""
    red, green, blue = (value / 255 for value in rgb)
    red_weight, blue_weight = LUMA_WEIGHTS[matrix]
    luma = red_weight * red + (1 - red_weight - blue_weight) * green + blue_weight * blue
    chroma = [(blue - luma) / (2 - 2 * blue_weight), (red - luma) / (2 - 2 * red_weight)]
    black, luma_span, chroma_span = (0, 255, 255) if full_range else (16, 219, 224)
    return [black + luma_span * luma, *(128 + chroma_span * value for value in chroma)]
