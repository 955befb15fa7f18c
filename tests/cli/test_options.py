"""The limits and effects of the options. tests/compat holds their names and defaults."""

import itertools

import numpy as np
import pytest
from support.descriptors import help_of, options_of
from support.ffmpeg import NULL, process, refusal
from support.filters import FILTERS, MFSR, SRCNN
from support.reference import resize, shrink
from support.video import Video, psnr, same, scene

# By an option that marks the filters which must refuse them.
REFUSALS = {
    "preset": "preset=best strength=-0.1 strength=2.1 view=both",
    "format": "format=pal8 out_color_matrix=xyz dither=random",
    "scale": "strength=1.1 scale=0.9 scale=8.1 source=dirty",
    "lookahead": "radius=5 lookahead=5",
    "sharpness": "sharpness=1.1 sharpness=nan restore=2",
    "iterations": "iterations=-2 lambda=-3 blur=box",
    "sigma": "sigma=-3 levels=6 levels=0 wavelet=db3",
}
TINY = ["-f", "lavfi", "-i", "color=s=16x16:d=0.04"]


def test_the_twin_has_the_same_options_and_the_commands_are_the_promised_ones(any_filter):
    assert help_of(any_filter.name) == help_of(any_filter.twin_name)
    options = options_of(any_filter.name)
    commands = {name for name, option in options.items() if option.is_command}
    assert commands == {"strength", "sharpness", "sigma", "chroma_sigma"} & options.keys()
    assert "dither" in options and ("source" in options) == any_filter.upscales


def others_values(subject, option):
    """The settings of an option that only other filters have."""
    everyones = {value for each in FILTERS for value in options_of(each.twin_name)[option].constants}
    return [
        f"{option}={value}"
        for value in sorted(everyones - options_of(subject.twin_name)[option].constants.keys())
    ]


@pytest.mark.host
def test_bad_values_are_refused_by_name(any_filter):
    own = [
        each for option, settings in REFUSALS.items() if any_filter.has(option) for each in settings.split()
    ]
    for setting in own + others_values(any_filter, "preset") + others_values(any_filter, "view"):
        log = refusal(*TINY, "-vf", f"{any_filter.name}={setting}", *NULL)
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
        assert np.abs(weak.planes[1] - (0.75 * plain.planes[1] + 0.25 * full.planes[1])).max() <= 1, size
        assert (plain.planes[1] != full.planes[1]).any() == (upscaler in (SRCNN, MFSR)), size
        assert not same(plain, full), size


def test_the_split_view_leaves_the_left_half_untreated_behind_a_divider(any_filter):
    video = any_filter.footage(frames=3)
    split, plain, full = process(
        *(any_filter.job(video, **how) for how in ({"view": "split"}, {"strength": 0}, {}))
    )
    expected = [
        np.where(np.arange(treated.shape[2]) < treated.shape[2] // 2, untreated, treated)
        for untreated, treated in zip(plain.planes, full.planes, strict=True)
    ]
    half = split.size[0] // 2
    expected[0][..., half - 1 : half + 1] = (235, 16)
    assert same(split, Video(split.pix_fmt, expected))


@pytest.mark.both
def test_what_a_model_lacks_is_an_error_and_what_does_not_matter_changes_nothing():
    lacking = [SRCNN(source="clean"), SRCNN(preset="paper"), MFSR(source="clean"), MFSR(iterations=3)]
    for models, option in itertools.product(lacking, ("sharpness=0.5", "restore=1")):
        log = refusal(*TINY, "-vf", f"{models}:{option}", *NULL)
        assert option.partition("=")[0] in log and "source=clean" in log, log
    video = MFSR.footage(frames=2)
    results = process(
        *(SRCNN.job(video, source="clean", preset=preset) for preset in ("medium", "slow")),
        *(SRCNN.job(video, source=source, preset="paper") for source in ("auto", "clean")),
    )
    assert all(map(same, results[::2], results[1::2]))


@pytest.mark.both
def test_a_sharpness_command_that_the_model_lacks_does_not_end_the_stream():
    video = scene(frames=3)
    command = f"sendcmd='0.04 {SRCNN.name} sharpness 1'"
    results = process(
        *(SRCNN.job(video, before=each, source="clean", preset="fast") for each in (command, ""))
    )
    assert same(*results) and results.run.lines("has no sharpness")


@pytest.mark.both
def test_mfsr_solver_settings_take_effect():
    video = MFSR.footage(frames=3)
    changes = [{"iterations": 1}, {"lambda": 0.5}, {"blur": 1.2}]
    default, cubic, *others = process(
        *(MFSR.job(video, source="clean", **how) for how in ({}, {"blur": "cubic"}, *changes))
    )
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
