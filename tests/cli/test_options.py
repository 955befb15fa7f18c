"""The options as they are promised: their names, defaults, limits and effects."""

import itertools
import re

import numpy as np
import pytest
from support.ffmpeg import NULL, ffmpeg, process, refusal, version
from support.filters import MFSR
from support.reference import resize, shrink
from support.video import psnr, same, scene

COMMON = "preset strength format view in_color_matrix out_color_matrix out_range"
SIZE = "scale w h force_original_aspect_ratio force_divisible_by reset_sar"
OWN = {
    "lutsr": f"{SIZE} model",
    "srcnn": f"{SIZE} model",
    "mfsr": f"{SIZE} radius lookahead iterations lambda blur",
    "uwtdenoise": "radius lookahead sigma chroma_sigma wavelet levels transform precision stats",
}
COMMON_REFUSALS = ["preset=best", "strength=-0.1", "format=pal8", "view=both", "out_color_matrix=xyz"]
SIZE_REFUSALS = ["strength=1.1", "scale=0.9", "scale=8.1", "view=noise"]
WINDOW_REFUSALS = ["preset=paper", "radius=5", "lookahead=5"]
REFUSALS = {
    "lutsr": [*SIZE_REFUSALS, "preset=slow", "view=flow"],
    "srcnn": [*SIZE_REFUSALS, "preset=slow", "view=flow"],
    "mfsr": [*SIZE_REFUSALS, *WINDOW_REFUSALS, "iterations=-2", "lambda=-3", "blur=box"],
    "uwtdenoise": [
        *WINDOW_REFUSALS,
        "strength=2.1",
        "view=flow",
        "sigma=-3",
        "levels=6",
        "levels=0",
        "wavelet=db3",
    ],
}


def option_table(name):
    text = ffmpeg("-h", f"filter={name}").stdout.decode()
    return text.partition("AVOptions:")[2]


def test_the_names_of_the_options(any_filter):
    table = option_table(any_filter.name)
    promised = set(f"{COMMON} {OWN[any_filter.twin_name]}".split())
    if version() < (8, 0):
        promised.discard("reset_sar")
    assert promised <= set(re.findall(r"^ +(\w+) +<", table, re.MULTILINE))
    commands = {"strength"} | (set() if any_filter.upscales else {"sigma", "chroma_sigma"})
    assert set(re.findall(r"^ +(\w+) +<\w+> +\S+T\S ", table, re.MULTILINE)) == commands
    assert table == option_table(any_filter.twin_name)


@pytest.mark.host
def test_bad_values_are_refused_by_name(any_filter):
    for setting in COMMON_REFUSALS + REFUSALS[any_filter.twin_name]:
        log = refusal(
            "-f", "lavfi", "-i", "color=s=16x16:d=0.04", "-vf", f"{any_filter.name}={setting}", *NULL
        )
        assert all(word in log for word in setting.split("=")), f"{setting}: {log}"


def test_defaults_and_distinct_presets(any_filter):
    video = any_filter.footage(frames=3)
    spelled_out = any_filter.job(video, preset="medium", strength=1, view="result", format="yuv420p")
    default, explicit, *presets = process(
        any_filter.job(video),
        spelled_out,
        *(any_filter.job(video, preset=each) for each in any_filter.presets),
    )
    assert same(default, explicit)
    assert not any(same(*pair) for pair in itertools.combinations(presets, 2))


def test_every_preset_and_factor_beats_lanczos(upscaler):
    truth = scene(size=(96, 72), frames=3, speed=(1.3, 0.7))
    cases = [(preset, factor, shrink(truth, factor)) for preset in upscaler.presets for factor in (2, 3, 4)]
    results = process(*(upscaler.job(video, preset=preset, scale=factor) for preset, factor, video in cases))
    for (preset, factor, video), result in zip(cases, results, strict=True):
        assert psnr(result.luma, truth.luma) > psnr(resize(video.luma, truth.size), truth.luma), (
            preset,
            factor,
        )


def test_strength_blends_with_lanczos(upscaler):
    video = scene(frames=2, sigma=4)
    sizes = [(96, 64), (110, 74)]
    results = process(
        *(upscaler.job(video, w=w, h=h, strength=each) for w, h in sizes for each in (0, 0.25, 1))
    )
    for size, plain, weak, full in zip(sizes, results[::3], results[1::3], results[2::3], strict=True):
        assert np.abs(plain.luma - resize(video.luma, size)).max() < 0.75, size
        assert np.abs(weak.luma - (0.75 * plain.luma + 0.25 * full.luma)).max() <= 1, size
        assert (plain.planes[1] == full.planes[1]).all() and not same(plain, full), size


def test_the_split_view_leaves_the_left_half_untreated(any_filter):
    video = any_filter.footage(frames=3)
    split, plain, full = process(
        *(any_filter.job(video, **how) for how in ({"view": "split"}, {"strength": 0}, {}))
    )
    for shown, untreated, treated in zip(split.planes, plain.planes, full.planes, strict=True):
        half = shown.shape[2] // 2
        assert (shown[..., :half] == untreated[..., :half]).all()
        assert (shown[..., half:] == treated[..., half:]).all()


@pytest.mark.both
def test_mfsr_solver_settings_take_effect():
    video = MFSR.footage(frames=3)
    changes = [{"iterations": 1}, {"lambda": 0.5}, {"blur": 1.2}]
    default, cubic, *others = process(*(MFSR.job(video, **how) for how in ({}, {"blur": "cubic"}, *changes)))
    assert same(default, cubic)
    for change, result in zip(changes, others, strict=True):
        assert not same(result, default) and psnr(result.luma, default.luma) > 25, change


@pytest.mark.both
def test_mfsr_flow_view_gives_opposite_motions_opposite_hues():
    videos = [scene(size=(64, 48), frames=3, speed=(speed, 0)) for speed in (2, -2, 0)]
    results = process(*(MFSR.job(video, view="flow") for video in videos))
    one, other, still = (
        np.array([np.median(plane[1]) - 128 for plane in each.planes[1:]]) for each in results
    )
    assert np.abs(still).max() <= 1
    assert min(np.hypot(*one), np.hypot(*other)) > 4
    assert one @ other < -0.8 * np.hypot(*one) * np.hypot(*other)
