"""The frames' tags reach the mending and the dither. tests/unit/engine has the finer tests of both."""

import numpy as np
import pytest
from support.ffmpeg import process, version
from support.video import paint, same


def ring(x, y, width):
    return np.clip(width / 2 + 0.5 - np.abs(np.hypot(x - 23.3, y - 15.6) - 10), 0, 1)


def test_hdr_titles_do_not_ring(upscaler):
    title = paint(lambda component, _, x, y: 128 if component else 16 + 127 * ring(x, y, 1.5), pix_fmt="p010")
    tags = [f"setparams=color_trc={name}" for name in ("smpte2084", "arib-std-b67", "bt709")]
    lanczos, pq, hlg, sdr = process(
        upscaler.job(title, strength=0), *(upscaler.job(title, before=tag, source="clean") for tag in tags)
    )
    assert same(pq, hlg) and pq.luma.max() <= lanczos.luma.max() < sdr.luma.max()


@pytest.mark.parametrize("mode", ["unknown", "premultiplied", "straight"])
def test_a_white_graphic_has_no_dark_outline(upscaler, mode):
    if mode != "unknown" and version() < (8, 1):
        pytest.skip("frames have no alpha mode in this FFmpeg")

    def value(component, _, x, y):
        alpha = ring(x, y, 6)
        return 255 * (alpha > 0 if mode == "straight" and component < 3 else alpha)

    tag = "" if mode == "unknown" else f"setparams=alpha_mode={mode}"
    (result,) = process(upscaler.job(paint(value, pix_fmt="rgba"), before=tag))
    red, alpha = result.planes[0], result.planes[3] / 255
    over_white = red * (alpha if mode == "straight" else 1) + 255 * (1 - alpha)
    assert over_white.min() >= 253


def test_a_cut_in_depth_is_dithered_unless_that_is_turned_off(any_filter):
    video = paint(lambda *_: 100.25, pix_fmt="p010")
    dithered, rounded = process(
        any_filter.job(video, format="nv12"), any_filter.job(video, format="nv12", dither="none")
    )
    for plane, plain in zip(dithered.planes, rounded.planes, strict=True):
        assert abs(plane.mean() - 100.25) < 0.05 and (plain == 100).all()
