"""The arithmetic of the quality protocol: luma, cubic resampling, PSNR and SSIM."""

import math

import numpy as np
from measure.media import Samples
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Singles = NDArray[np.float32]

_SSIM_WINDOW = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)
_SSIM_TAPS = (_SSIM_WINDOW / _SSIM_WINDOW.sum()).tolist()


def rounded(values: Reals) -> Samples:
    result: Samples = np.clip(np.floor(values + 0.5), 0, 255).astype(np.uint8)
    return result


def luma(picture: Samples) -> Samples:
    """[channels, rows, columns] -> [rows, columns]: BT.601 studio range, or a grey picture as it is."""
    if len(picture) == 1:
        return picture.squeeze(0)
    red, green, blue = picture
    return rounded(16 + (65.481 * red + 128.553 * green + 24.966 * blue) / 255)


def cropped(pictures: Samples, multiple: int) -> Samples:
    rows, columns = (side - side % multiple for side in pictures.shape[-2:])
    return pictures[..., :rows, :columns]


def _resize_rows(picture: Samples | Reals, rows: int) -> Reals:
    ratio = len(picture) / rows
    stretch = max(ratio, 1)
    positions = (np.arange(rows) + 0.5) * ratio - 0.5
    reach = math.ceil(2 * stretch)
    taps = np.floor(positions).astype(int) + np.arange(1 - reach, reach + 1)[:, None]
    distance = np.abs(taps - positions) / stretch
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    result = np.zeros((rows, picture.shape[1]))
    for tap, weight in zip(taps, np.where(distance <= 1, near, far) / stretch, strict=True):
        result += picture[tap.clip(0, len(picture) - 1)] * weight[:, None]
    return result


def cubic(pictures: Samples, factor: float) -> Samples:
    """Resizes [count, rows, columns] by n or 1 / n: a = -0.5, antialiased, edges repeated."""
    rows, columns = (round(side * factor) for side in pictures.shape[1:])
    resized = (_resize_rows(_resize_rows(picture, rows).T.copy(), columns) for picture in pictures)
    return np.stack([rounded(picture).T for picture in resized])


def shaved(pictures: Samples, border: int) -> Samples:
    return pictures[..., border : -border or None, border : -border or None]


def psnr(picture: Samples, truth: Samples) -> float:
    difference = np.subtract(picture, truth, dtype=np.int32)
    error = int(np.square(difference, out=difference).sum()) / difference.size
    return 10 * math.log10(255**2 / error) if error else math.inf


def _local_mean(values: Singles) -> Singles:
    """Under the Gaussian window, wherever all of it fits."""
    for _ in range(2):
        rows = len(values) - len(_SSIM_TAPS) + 1
        total = values[:rows] * _SSIM_TAPS[0]
        for offset, weight in enumerate(_SSIM_TAPS[1:], 1):
            total += values[offset : offset + rows] * weight
        values = total.T
    return values


def ssim(picture: Samples, truth: Samples) -> float:
    """Wang et al., 2004, with no downsampling."""
    centre = 128  # taken off, to keep the variances accurate in single precision
    x, y = (np.subtract(each, centre, dtype=np.float32) for each in (picture, truth))
    mean_x, mean_y = _local_mean(x), _local_mean(y)
    variances = _local_mean(x * x + y * y) - mean_x**2 - mean_y**2
    covariance = _local_mean(x * y) - mean_x * mean_y
    mean_x, mean_y = mean_x + centre, mean_y + centre
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    brightness = (2 * mean_x * mean_y + c1) / (mean_x**2 + mean_y**2 + c1)
    return float(np.mean(brightness * (2 * covariance + c2) / (variances + c2), dtype=np.float64))
