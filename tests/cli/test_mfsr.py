"""What mfsr's solver makes of clean, compressed and otherwise blurred footage, against its start."""

import numpy as np
import pytest
from support.ffmpeg import encode, ffmpeg, process
from support.filters import MFSR, SRCNN
from support.reference import shrink
from support.video import Video, paint, psnr, same, scene_at

pytestmark = pytest.mark.both

SPEED = (0.74, 0.58)  # output pixels a frame


def fine_pan(pix_fmt="yuv420p", frames=5):
    """Every component has detail that half the size cannot hold."""

    def value(component, frame, x, y):
        return scene_at(2 * (x + SPEED[0] * frame), 2 * (y + SPEED[1] * frame), component)

    return paint(value, size=(96, 64), frames=frames, pix_fmt=pix_fmt)


def gain(result, start, truth, component=0):
    real = truth.planes[component]
    return psnr(result.planes[component], real) - psnr(start.planes[component], real)


@pytest.mark.parametrize(("pix_fmt", "components"), [("yuv420p", 1), ("p010", 1), ("bgr0", 3)])
def test_luma_and_each_channel_of_rgb_gain(pix_fmt, components):
    truth = fine_pan(pix_fmt)
    video = shrink(truth, 2)
    result, start = process(MFSR.job(video, source="clean"), SRCNN.job(video, source="clean"))
    for component in range(components):
        assert gain(result, start, truth, component) > 2, component


def test_a_pan_shimmers_less():
    """Shimmer is an error that changes from frame to frame."""
    truth = fine_pan()
    video = shrink(truth, 2)
    result, start = (
        np.diff(each.luma - truth.luma, axis=0).std()
        for each in process(MFSR.job(video, source="clean"), SRCNN.job(video, source="clean"))
    )
    assert result < 0.75 * start


def test_a_long_run_does_not_fit_the_errors_of_the_motion():
    def rippling(component, frame, x, y):
        across = x + SPEED[0] * frame + np.sin(y / 5 + frame)
        down = y + SPEED[1] * frame + np.sin(x / 6 + 2 * frame)
        return scene_at(across, down, component)

    truth = paint(rippling, size=(96, 64), frames=5, pix_fmt="gray")
    video = shrink(truth, 2)
    automatic, weak, start = process(
        MFSR.job(video, iterations=80),
        MFSR.job(video, iterations=80, **{"lambda": 1}),
        SRCNN.job(video, source="clean"),
    )
    assert gain(automatic, start, truth) > 0.5
    assert gain(automatic, weak, truth) > 1


@pytest.mark.parametrize("crf", [23, 38])
def test_compressed_footage_loses_nothing(crf, tmp_path):
    truth = fine_pan(frames=7)
    small = shrink(truth, 2)
    path = encode(small, tmp_path / "clip.mp4", "-c:v", "libx264", "-crf", crf, "-threads", 1)
    video = Video.from_raw(
        ffmpeg("-i", path, "-f", "rawvideo", "-").stdout, "yuv420p", small.size, len(small)
    )
    results = process(
        *(
            MFSR.job(video, source="clean", preset=each, radius=radius)
            for each in MFSR.presets
            for radius in ("auto", 0)
        )
    )
    for preset, result, start in zip(MFSR.presets, results[::2], results[1::2], strict=True):
        assert gain(result, start, truth) > -0.05, preset


def test_naming_a_gaussian_blur_undoes_it():
    sigma = 1.0
    truth = fine_pan("gray")

    def shrinking(count):
        distance = np.arange(count) - (2 * np.arange(count // 2)[:, None] + 0.5)
        weights = np.exp(-0.5 * (distance / sigma) ** 2)
        return weights / weights.sum(axis=1, keepdims=True)

    width, height = truth.size
    video = Video("gray", [np.rint(shrinking(height) @ truth.luma @ shrinking(width).T).astype(np.int32)])
    named, cubic = process(MFSR.job(video, blur=sigma), MFSR.job(video, source="clean"))
    assert gain(named, cubic, truth) > 1


def test_blur_counts_output_pixels():
    """Both run x2, so the same blur of the source is 1 pixel in one output and 0.75 in the other."""
    video = shrink(fine_pan(), 2)
    smaller = {"w": 72, "h": 48}
    whole, alike, unlike = process(
        MFSR.job(video, blur=1, after=MFSR(**smaller)),
        MFSR.job(video, blur=0.75, **smaller),
        MFSR.job(video, blur=1, **smaller),
    )
    assert psnr(alike.luma, whole.luma) > psnr(unlike.luma, whole.luma) + 6


def test_its_options_imply_the_clean_source():
    video = shrink(fine_pan(frames=2), 2)
    changes = [{"iterations": 3}, {"lambda": 0.5}, {"blur": 1.2}]
    results = process(
        *(MFSR.job(video, preset="fast", source=each, **how) for how in changes for each in ("auto", "clean"))
    )
    assert all(map(same, results[::2], results[1::2]))


def test_the_flow_view_is_white_with_no_neighbour():
    (result,) = process(MFSR.job(shrink(fine_pan(frames=2), 2), view="flow", radius=0))
    assert [set(np.unique(plane)) for plane in result.planes] == [{235}, {128}, {128}]
