"""What srcnn's built-in models must do, beyond what every upscaler does."""

import numpy as np
import pytest
from support.ffmpeg import process
from support.filters import SRCNN
from support.reference import resize, shrink
from support.video import paint, psnr

pytestmark = pytest.mark.both


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_strong_fine_stripes_are_not_taken_for_noise(scale):
    """The models may leave full-range noise as blocks. These stripes are 2.2 input pixels apart."""
    period = 2.2 * np.sqrt(2) * scale
    truth = paint(
        lambda _, __, x, y: 126 + 109 * np.sin(2 * np.pi * (x + y) / period), size=(120, 120), pix_fmt="gray"
    )
    small = shrink(truth, scale)
    inner = np.s_[:, 16:-16, 16:-16]
    plain = psnr(resize(small.luma, (120, 120))[inner], truth.luma[inner])
    results = process(*(SRCNN.job(small, preset=preset, scale=scale) for preset in SRCNN.presets))
    for preset, result in zip(SRCNN.presets, results, strict=True):
        assert psnr(result.luma[inner], truth.luma[inner]) > plain + 1, preset
