"""The denoiser's own options, and what must not mislead its estimate of the noise."""

import re

import numpy as np
import pytest
from support.ffmpeg import Job, encode, process
from support.video import paint, psnr, same, scene

SHAPE = {"size": (64, 48), "frames": 3}
# The wavelets, and the network.
both_methods = pytest.mark.parametrize("preset", ["medium", "veryslow"])


def removed(video, result, component=0):
    return float(np.std(video.planes[component] - result.planes[component]))


def estimates(denoiser, videos, folder, **options):
    """For each video, the metadata of its frames as an array of (frames, components)."""
    jobs = [
        denoiser.job(video, after=f"metadata=print:file='{folder / str(number)}'", **options)
        for number, video in enumerate(videos)
    ]
    process(*jobs)
    texts = [(folder / str(number)).read_text() for number in range(len(videos))]
    return [
        np.array([re.findall(rf"lavfi\.uwtdenoise\.sigma_{name}=(\S+)", text) for name in "yuv"], float).T
        for text in texts
    ]


@both_methods
def test_stats_are_in_eight_bit_code_values(denoiser, preset, tmp_path):
    videos = [scene(size=(128, 96), frames=3, sigma=12, pix_fmt=name) for name in ("nv12", "p010")]
    for sigmas in estimates(denoiser, videos, tmp_path, stats=1, preset=preset):
        assert sigmas == pytest.approx(np.full((3, 3), 12), rel=0.15)


def test_stats_are_off_by_default(denoiser, tmp_path):
    assert estimates(denoiser, [scene(sigma=5)], tmp_path)[0].size == 0


def test_noiseless_areas_do_not_pull_the_estimate_down(denoiser, tmp_path):
    def noisy():
        return scene(size=(160, 128), frames=3, sigma=10)

    with_bars, clipped = noisy(), noisy()
    with_bars.luma[:, :28] = with_bars.luma[:, -28:] = 16
    clipped.luma[..., :70] = np.minimum(clipped.luma[..., :70] + 170, 255)
    videos = {"bars": with_bars, "clipped": clipped, "repeated": noisy()[[0, 0, 0, 1, 1]]}
    for name, sigmas in zip(
        videos, estimates(denoiser, list(videos.values()), tmp_path, stats=1), strict=True
    ):
        assert sigmas[:, 0] == pytest.approx(np.full(len(sigmas), 10), rel=0.15), name


def test_auto_keeps_up_with_noise_that_an_encoder_left_in_patches(denoiser, tmp_path):
    """Its mean level is low, and as much denoising as white noise of that level needs leaves it in."""
    shape = {"size": (256, 160), "frames": 7}
    path = encode(scene(sigma=8, **shape), tmp_path / "noisy.m2v", "-c:v", "mpeg2video", "-q:v", "9")
    results = process(*(denoiser.decoding(path, sigma=sigma) for sigma in ("auto", 5)))
    automatic, at_its_level = (psnr(result.luma, scene(**shape).luma) for result in results)
    assert automatic > at_its_level + 1


def test_texture_that_the_flow_misses_is_not_taken_for_noise(denoiser, tmp_path):
    """The flow works at half size, where this texture has all but gone."""
    random = np.random.default_rng(0)
    angles, phases = random.uniform(0, 2 * np.pi, (2, 30, 1, 1, 1))
    frequencies = random.uniform(1, 2.2, angles.shape)

    def value(component, frame, x, y):
        along = ((x - 176) * np.cos(angles) + (y - 112) * np.sin(angles)) * (1 - 0.01 * frame)
        return 128 + 7.7 * np.sin(frequencies * along + phases).sum(0) + random.normal(0, 15, x.shape)

    (sigmas,) = estimates(denoiser, [paint(value, (352, 224), 3)], tmp_path, stats=1)
    assert sigmas[:, 0].max() < 19


def test_small_print_is_not_taken_for_noise(denoiser):
    """It was resized, so the paper between its lines is not quite flat."""
    random = np.random.default_rng(0)
    ink, ripple = random.uniform(0, 180, (96, 128)), random.integers(-3, 4, (96, 128))
    page = paint(lambda component, frame, x, y: 220 + ripple - ink * (y % 8 % 6 != 3), (128, 96), 1, "gray")
    (result,) = process(denoiser.job(page[[0, 0, 0]]))
    assert psnr(result.luma, page.luma) > 45


def test_more_sigma_always_removes_more(denoiser):
    """At 16 bits, since a sigma far below the noise removes less than 8 bits can show."""
    video = scene(sigma=8, pix_fmt="p016", **SHAPE)
    sigmas = (0, 1, 3, 6, 10, 20, 50)
    results = process(
        *(denoiser.job(video, preset=each, sigma=sigma) for each in denoiser.presets for sigma in sigmas)
    )
    amounts = np.reshape([removed(video, result) for result in results], (-1, len(sigmas)))
    assert (amounts[:, 0] == 0).all()
    assert (np.diff(amounts) > 0).all(), amounts.round(2)


def test_sigma_is_positional_and_chroma_has_its_own(denoiser):
    video = scene(sigma=8, **SHAPE)
    positional, named, weak, strong, default, auto = process(
        Job(video, f"{denoiser.name}=8", "yuv420p"),
        denoiser.job(video, sigma=8),
        denoiser.job(video, sigma=8, chroma_sigma=2),
        denoiser.job(video, sigma=8, chroma_sigma=8),
        denoiser.job(video),
        denoiser.job(video, sigma="auto", chroma_sigma="auto"),
    )
    assert same(positional, named) and same(default, auto)
    assert (weak.luma == strong.luma).all()
    assert all(
        removed(video, weak, component) < removed(video, strong, component) / 2 for component in (1, 2)
    )


def test_the_network_obeys_chroma_sigma(denoiser):
    video = scene(sigma=8, **SHAPE)
    none, weak, strong = process(
        *(denoiser.job(video, preset="veryslow", sigma=8, chroma_sigma=sigma) for sigma in (0, 2, 8))
    )
    for component in (1, 2):
        assert 0 == removed(video, none, component) < removed(video, strong, component)
        assert removed(video, weak, component) < removed(video, strong, component) / 2


def test_sigma_commands_stay_with_their_frame(denoiser):
    video = scene(sigma=8, frames=7)
    name = denoiser.name
    commands = f"sendcmd=c='0.07 {name} sigma 3,{name} chroma_sigma 20;0.19 {name} sigma auto'"
    switched, first, second, third = process(
        denoiser.job(video, before=commands),
        denoiser.job(video),
        denoiser.job(video, sigma=3, chroma_sigma=20),
        denoiser.job(video, chroma_sigma=20),
    )
    assert same(switched, first[:2] + second[2:5] + third[5:])


@both_methods
def test_strength_runs_from_the_input_to_twice_the_default(denoiser, preset):
    video = scene(sigma=8, **SHAPE)
    results = process(*(denoiser.job(video, preset=preset, strength=strength) for strength in (0, 0.5, 1, 2)))
    assert same(results[0], video)
    assert (np.diff([removed(video, result) for result in results]) > 0).all()


@both_methods
def test_the_noise_view_is_what_was_removed(denoiser, preset):
    video = scene(sigma=5, **SHAPE)
    result, noise = process(*(denoiser.job(video, preset=preset, view=view) for view in ("result", "noise")))
    assert np.corrcoef((video.luma - result.luma).ravel(), noise.luma.ravel())[0, 1] > 0.98
    assert noise.luma.mean() == pytest.approx(128, abs=3)


def test_every_transform_setting_denoises_in_its_own_way(denoiser):
    clean, video = scene(**SHAPE), scene(sigma=15, **SHAPE)
    choices = {
        "wavelet": ("haar", "db2", "db4", "sym4", "cdf53", "cdf97"),
        "levels": (1, 2, 3, 4, 5),
        "transform": ("uwt", "dwt"),
        "precision": ("fp16", "fp32"),
    }
    cases = [(name, value) for name, values in choices.items() for value in values]
    results = process(*(denoiser.job(video, sigma=15, **{name: value}) for name, value in cases))
    for case, result in zip(cases, results, strict=True):
        assert psnr(result.luma, clean.luma) > psnr(video.luma, clean.luma) + 2, case
    for name in "wavelet", "levels", "transform":
        distinct = {result.to_raw() for case, result in zip(cases, results, strict=True) if case[0] == name}
        assert len(distinct) == len(choices[name]), name
    assert psnr(results[-2].luma, results[-1].luma) > 45
