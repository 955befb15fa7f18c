"""Pixel formats, depth and range: what goes in comes out, with its levels."""

from dataclasses import replace

import numpy as np
import pytest
from support.ffmpeg import NULL, Job, encode, ffmpeg, probe, process, version
from support.filters import link
from support.properties import inspect
from support.reference import shrink
from support.video import flat, largest_difference, paint, psnr, same, scene

# The formats of a group hold the same samples.
GROUPS = [
    "yuv420p nv12 nv21",
    "yuv422p nv16",
    "yuv444p nv24",
    "yuv420p10 p010",
    "yuv420p12 p012",
    "yuv420p16 p016",
    "yuv422p10 p210",
    "yuv422p12 p212",
    "yuv422p16 p216",
    "yuv444p10 p410",
    "gbrp rgb24 bgr24",
    "gbrap rgba bgra argb",
    "gbrp16 rgb48",
    "gbrap16 rgba64",
]
SINGLES = """yuv410p yuv411p yuv440p yuv420p9 yuv444p12 yuv444p14 yuv444p16 yuvj420p yuvj422p yuvj444p
    yuva420p yuva444p10 gray gray10 gray16 gbrp10"""
SMALL = {"size": (32, 24), "frames": 2}


def check_groups(any_filter, groups):
    videos = [scene(pix_fmt=name, **SMALL) for group in groups for name in group.split()]
    results = process(*(any_filter.job(video, preset="fast") for video in videos), level="verbose")
    assert not results.run.lines("auto-inserting filter")
    by_format = {result.pix_fmt: result for result in results}
    for video, result in zip(videos, results, strict=True):
        for plane, back in zip(video.planes, shrink(result, any_filter.factor).planes, strict=True):
            assert psnr(plane, back, video.layout.depth) > 30, video
    for first, *others in map(str.split, groups):
        for name in others:
            assert same(by_format[name], by_format[first]), name


@pytest.mark.every_filter
def test_every_format_is_taken_as_it_is(any_filter):
    check_groups(any_filter, GROUPS + SINGLES.split())


def test_high_aligned_planar_formats(any_filter):
    if version() < (8, 0):
        pytest.skip("FFmpeg 7.1 has no high-aligned planar formats")
    check_groups(any_filter, ["yuv444p10 yuv444p10msb", "yuv444p12 yuv444p12msb"])


def test_padded_rgb_ignores_its_fourth_byte(any_filter):
    videos = [scene(pix_fmt=name, **SMALL) for name in ("rgb24", "bgr0", "rgb0", "0rgb")]
    plain, *padded = process(*(any_filter.job(video, preset="fast") for video in videos))
    for result in padded:
        assert same(replace(result, planes=result.planes[:3]), plain), result


def test_other_software_formats_are_converted_by_ffmpeg(any_filter):
    chains = [
        link(f"format={name}", any_filter(format="yuv420p")) for name in ("x2rgb10", "yuv420p10be", "gbrpf32")
    ]
    for result in process(*(Job(flat((120, 110, 150)), chain, "yuv420p") for chain in chains)):
        assert largest_difference(result, flat((120, 110, 150), size=result.size)) <= 2


@pytest.mark.host
@pytest.mark.parametrize("pix_fmt", ["rgb48be", "gray16be"])
def test_a_sixteen_bit_png_keeps_its_depth(any_filter, pix_fmt, tmp_path):
    source = ["-f", "lavfi", "-i", f"testsrc=s=16x16:d=0.04,format={pix_fmt}"]
    run = ffmpeg(*source, "-vf", any_filter(preset="fast"), "-update", 1, tmp_path / "out.png")
    assert probe(tmp_path / "out.png", "stream=pix_fmt")["streams"][0]["pix_fmt"] == pix_fmt
    assert not run.lines("is cut")


@pytest.mark.host
def test_the_remedy_for_lost_depth_keeps_the_kind_of_picture(any_filter):
    source = ["-f", "lavfi", "-i", "testsrc=s=16x16:d=0.04,format=gbrp12"]
    (warning,) = ffmpeg(*source, "-vf", any_filter(preset="fast"), "-pix_fmt", "rgb24", *NULL).lines("is cut")
    assert "format=gbrp12" in warning


def test_format_option_changes_depth_packing_and_subsampling(any_filter):
    names = ["yuv420p", "nv12", "p010", "yuv420p10", "yuv422p", "yuv444p16", "yuva420p"]
    sources = [flat((128, 64, 200), pix_fmt=name) for name in ("nv12", "p010", "yuv444p")]
    jobs = [any_filter.job(video, format=name, preset="fast") for video in sources for name in names]
    for result in process(*jobs):
        assert same(result, flat((128, 64, 200, 256), pix_fmt=result.pix_fmt, size=result.size)), result


def test_ten_bit_ramp_keeps_its_levels(any_filter):
    ramp = paint(lambda component, _, x, y: 96 + x / 4 if component == 0 else 128, (256, 8), 3, "p010")
    results = process(*(any_filter.job(ramp, preset=preset) for preset in any_filter.presets))
    for preset, result in zip(any_filter.presets, results, strict=True):
        ideal = 384 + (np.arange(result.size[0]) + 0.5) / any_filter.factor - 0.5
        assert len(np.unique(result.luma[1])) >= 240, preset
        assert np.abs(result.luma - ideal).max() <= 2.5, preset


def test_flat_colour_is_unchanged_by_every_preset(any_filter):
    videos = [
        flat((90, 60, 200), size=(12, 10), frames=2),
        flat((193.25, 140.5, 30.75), size=(12, 10), frames=2, pix_fmt="p010"),
    ]
    sizes = [{"scale": scale} for scale in (2, 3, 4)] if any_filter.upscales else [{}]
    jobs = [
        any_filter.job(video, preset=preset, **size)
        for video in videos
        for preset in any_filter.presets
        for size in sizes
    ]
    for job, result in zip(jobs, process(*jobs), strict=True):
        for plane, source in zip(result.planes, job.source.planes, strict=True):
            assert np.unique(plane).tolist() == [source[0, 0, 0]], job.chain


@pytest.mark.parametrize(("tag", "dark", "bright"), [("pc", 0, 255), ("tv", 4, 252)])
def test_extreme_levels_and_tags_survive(any_filter, tag, dark, bright):
    video = paint(
        lambda component, _, x, y: np.where(x < 48, dark, bright) if component == 0 else 128, (96, 8)
    )
    result = inspect(any_filter.job(video.tagged(color_range=tag, colorspace="bt709", color_trc="bt709")))
    margin = 16 * any_filter.factor
    assert np.unique(result.video.luma[..., :margin]).tolist() == [dark]
    assert np.unique(result.video.luma[..., -margin:]).tolist() == [bright]
    assert [result.only(name) for name in ("color_range", "color_space", "color_trc")] == [
        tag,
        "bt709",
        "bt709",
    ]


def test_any_size_is_flat_to_its_last_row(any_filter):
    """The crop leaves other colours in the padding on every side."""
    jobs = []
    for width, height in (1, 1), (2, 2), (1, 9), (9, 1), (16, 16), (33, 17), (31, 18):

        def value(component, _, x, y, width=width, height=height):
            inside = (x >= 4) & (x < 4 + width) & (y >= 4) & (y < 4 + height)
            return np.where(inside, (90, 60, 200)[component], 255 * (component != 2))

        crop = f"crop={width}:{height}:4:4:exact=1"
        jobs.append(((width, height), any_filter.job(paint(value, frames=3), before=crop, software=True)))
    for (size, _), result in zip(jobs, process(*(job for _, job in jobs)), strict=True):
        assert same(result, flat(size=tuple(side * any_filter.factor for side in size), frames=3)), size


def test_rows_that_a_decoder_adds_do_not_show(any_filter, tmp_path):
    """72 rows are coded as 80, as 1080 are as 1088."""
    clip = encode(flat((128, 128, 128), size=(96, 72), frames=2), tmp_path / "gray.mp4")
    (result,) = process(any_filter.decoding(clip, preset="fast"))
    assert same(
        result, flat((128, 128, 128), size=(96 * any_filter.factor, 72 * any_filter.factor), frames=2)
    )
