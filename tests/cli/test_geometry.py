"""Output sizes, aspect ratios, sample positions, rotation and cropping."""

from fractions import Fraction

import numpy as np
import pytest
from support.ffmpeg import NULL, Job, encode, ffmpeg, process, refusal, version
from support.filters import LUTSR, link
from support.properties import inspect
from support.standin import cuda_filter, traced
from support.video import flat, paint, psnr, same, scene

# From 48x32.
SIZES = [
    ({}, (96, 64)),
    ({"scale": 1}, (48, 32)),
    ({"scale": 3}, (144, 96)),
    ({"scale": 8}, (384, 256)),
    ({"scale": 1.5}, (72, 48)),
    ({"scale": 2.25}, (108, 72)),
    ({"scale": 1.3}, (62, 42)),
    ({"w": 100, "h": 50}, (100, 50)),
    ({"w": "iw*3", "h": "ow/2"}, (144, 72)),
    ({"w": -2, "h": 90}, (136, 90)),
    ({"w": 120, "h": -1}, (120, 80)),
    ({"w": 24, "h": 96}, (24, 96)),
    ({"w": 120, "h": 120, "force_original_aspect_ratio": "decrease"}, (120, 80)),
    ({"w": 120, "h": 120, "force_original_aspect_ratio": "increase"}, (180, 120)),
    ({"w": 100, "h": 100, "force_original_aspect_ratio": "decrease", "force_divisible_by": 16}, (96, 64)),
]
# Where a chroma sample lies, in luma pixels from the first one that it covers.
SITINGS = {"left": (0, 0.5), "center": (0.5, 0.5), "topleft": (0, 0)}


def test_output_size_and_display_aspect(upscaler):
    video = scene()
    results = process(*(upscaler.job(video, before="setsar=4/3", preset="fast", **how) for how, _ in SIZES))
    for (options, size), result in zip(SIZES, results, strict=True):
        assert result.size == size, options
        assert Fraction(result.sar) * Fraction(*size) == 2, options


def test_scale_is_positional(upscaler):
    (result,) = process(Job(flat(), f"{upscaler.name}=3", "yuv420p"))
    assert result.size == (144, 96)


def test_reset_sar_gives_square_pixels(upscaler):
    if version() < (8, 0):
        pytest.skip("FFmpeg 7.1 has no reset_sar")
    (result,) = process(upscaler.job(flat(), before="setsar=4/3", w=-2, h=108, reset_sar=1))
    assert (result.size, result.sar) == ((216, 108), "1/1")


def test_a_ratio_of_one_or_less_is_a_plain_resize(upscaler):
    video = scene(frames=2)
    unchanged, smaller, plain = process(
        upscaler.job(video, scale=1),
        upscaler.job(video, w=30, h=20),
        upscaler.job(video, w=30, h=20, strength=0),
    )
    assert same(unchanged, video)
    assert same(smaller, plain)


@pytest.mark.host
@pytest.mark.parametrize(
    ("size", "options", "words"),
    [
        ("48x32", {"scale": 2, "w": 96}, ["scale", "w"]),
        ("48x32", {"scale": 3, "h": 96}, ["scale", "h"]),
        ("48x32", {"w": "iw*", "h": 8}, ["iw*"]),
        ("48x32", {"w": 16386, "h": 8}, ["16386", "16384"]),
        ("4098x2", {"scale": 4}, ["16392", "16384"]),
    ],
)
def test_impossible_sizes_are_refused(upscaler, size, options, words):
    log = refusal("-f", "lavfi", "-i", f"color=s={size}:d=0.04", "-vf", upscaler(**options), *NULL)
    assert all(word in log for word in words), log


@pytest.mark.host
@pytest.mark.parametrize(
    "cuda, width, height", [(False, 16384, 16128), (False, 16256, 16255), (True, 16255, 16224)]
)
def test_the_limit_on_area_is_ffmpegs_own(cuda, width, height):
    """`trim` lets the encoder open on the link's size, and spares the work on a frame."""

    def arguments(rows):
        chain = (cuda_filter(LUTSR) if cuda else LUTSR)(w=width, h=rows) + ",format=cuda" * cuda
        return [
            "-f",
            "lavfi",
            "-i",
            "color=s=16x16:d=0.04,format=gray",
            "-vf",
            f"trim=start=1,{chain}",
            *NULL,
        ]

    assert not traced(*arguments(height)).lines("invalid")
    run = traced(*arguments(height + 1), check=False)
    assert run.status != 0 and run.lines(rf"Parsed_lutsr.*{width}x{height + 1}.*limit.*{width}x{height}")


@pytest.mark.host
def test_the_input_limit(any_filter):
    chain = any_filter(preset="fast")
    ffmpeg("-f", "lavfi", "-i", "color=s=8192x2:d=0.04", "-vf", chain, *NULL)
    log = refusal("-f", "lavfi", "-i", "color=s=2x8194:d=0.04", "-vf", chain, *NULL)
    assert "8194" in log and "8192" in log


def test_one_hint_above_the_limit_of_h264_nvenc(upscaler):
    video = flat(frames=3)
    jobs = [upscaler.job(video, w=width, h=8, preset="fast") for width in (4096, 4098)]
    (hint,) = process(*jobs, level="info").run.lines("NVENC")
    assert "4096" in hint


def centroid(plane, step, offset):
    """In luma pixels, of what stands above the plane's corner."""
    mass = (plane[0] - plane[0, 0, 0]).astype(float)
    y, x = np.indices(mass.shape)
    return np.array([(mass * x).sum(), (mass * y).sum()]) / mass.sum() * step + offset


def test_samples_stay_where_they_are(any_filter):
    centre = np.array([19.3, 20.6])
    scale, size = (4, {"scale": 4}) if any_filter.upscales else (1, {})
    cases = []
    for siting, offset in SITINGS.items():

        def blob(component, _, x, y, offset=offset):
            across, down = centre - (offset if component else 0)
            return 60 + 150 * np.exp(-((x - across) ** 2 + (y - down) ** 2) / 18)

        video = paint(blob, (40, 40)).tagged(chroma_sample_location=siting)
        cases.append((siting, 2, offset, any_filter.job(video, **size)))
        cases.append((siting, 1, 0, any_filter.job(video, format="yuv444p", **size)))

    # In output pixels. A network moves a blob a little, and a wrong siting would move it by about 2.
    expected = pytest.approx((centre + 0.5) * scale - 0.5, abs=0.6 if any_filter.upscales else 0.25)
    for (siting, step, offset, _), result in zip(cases, process(*(case[-1] for case in cases)), strict=True):
        assert centroid(result.luma, 1, 0) == expected, siting
        assert centroid(result.planes[1], step, offset) == expected, (siting, result)
        assert centroid(result.planes[2], step, offset) == expected, (siting, result)


def test_frames_keep_their_siting_and_display_matrix(any_filter, tmp_path):
    """The CLI turns software frames by itself, unless it is told not to."""
    video = flat(size=(96, 64), frames=2).tagged(chroma_sample_location="topleft")
    reading = ["-display_rotation", "90", *([] if any_filter.on_gpu else ["-noautorotate"])]
    result = inspect(
        any_filter.decoding(encode(video, tmp_path / "phone.mp4"), reading=reading, preset="fast")
    )
    assert result.video.size == (96 * any_filter.factor, 64 * any_filter.factor)
    assert result.only("cl") == "topleft"
    assert ["rotation of 90.00" in text for text in result.each("text")] == [True, True]


def with_bars(picture):
    """Eight columns at the left and four rows at the top, and twice that at the other sides."""
    bars = [((0, 0), (4 // step, 8 // step), (8 // step, 16 // step)) for step in (1, 2, 2)]
    planes = [np.pad(plane, bar, constant_values=16) for plane, bar in zip(picture.planes, bars, strict=True)]
    return type(picture)(picture.pix_fmt, planes)


def test_the_cropped_area_fills_the_output(upscaler):
    picture = scene(frames=3)
    cropped, expected = process(
        upscaler.job(with_bars(picture), before="crop=48:32:8:4", w=144, h=96),
        upscaler.job(picture, w=144, h=96),
    )
    assert same(cropped, expected)


@pytest.mark.gpu
def test_without_a_size_the_crop_fields_are_scaled(upscaler):
    """A second filter, which is given a size, shows where the fields point."""
    picture = scene(frames=3)
    chain = link("crop=48:32:8:4", upscaler(scale=2), upscaler(w=96, h=64))
    results = process(
        Job(with_bars(picture), upscaler.around(chain, "yuv420p"), "yuv420p"), upscaler.job(picture)
    )
    cropped, expected = (result.luma[:, 16:-16, 16:-16] for result in results)
    assert psnr(cropped, expected) > 35
    (warning,) = results.run.warnings
    assert "crop" in warning and "NVENC" in warning
