"""What the built-in fusion models must do, beyond what every temporal filter does."""

import numpy as np
import pytest
from support.ffmpeg import File, Job, encode, process
from support.filters import MFSR, UWTDENOISE, link
from support.reference import shrink
from support.video import paint, psnr, same, scene, scene_at

pytestmark = pytest.mark.both


def fine_pan():
    """It has detail that half the size cannot hold."""

    def value(component, frame, x, y):
        return scene_at(2 * (x + 0.74 * frame), 2 * (y + 0.58 * frame), component)

    return paint(value, size=(96, 64), frames=5)


def flicker(result, truth):
    """The part of the error that changes from frame to frame."""
    return np.diff(result.luma - truth.luma, axis=0).std()


def test_neighbours_add_detail_and_steady_a_pan():
    truth = fine_pan()
    video = shrink(truth, 2)
    alone, *results = process(
        MFSR.job(video, radius=0), *(MFSR.job(video, preset=preset) for preset in MFSR.presets)
    )
    for preset, result in zip(MFSR.presets, results, strict=True):
        assert psnr(result.luma, truth.luma) > psnr(alone.luma, truth.luma) + 0.3, preset
        assert flicker(result, truth) < flicker(alone, truth), preset


def test_slow_keeps_most_of_what_the_solver_gains_on_the_footage_that_suits_it_best():
    truth = fine_pan()
    video = shrink(truth, 2)
    jobs = MFSR.job(video), MFSR.job(video, preset="slow"), MFSR.job(video, source="clean")
    network, slow, solver = (psnr(result.luma, truth.luma) for result in process(*jobs))
    assert slow - network > 0.75 * (solver - network) > 0


def test_the_solver_gains_on_clean_footage_and_puts_no_artefacts_back(tmp_path):
    truth = fine_pan()
    small = shrink(truth, 2)
    chains = [
        link(MFSR(format="yuv420p", preset=each, radius=2), "format=yuv420p") for each in ("medium", "slow")
    ]
    for name, codec, least_gain in ("clean", ["ffv1"], 0.1), ("encoded", ["mpeg2video", "-q:v", 6], -0.02):
        clip = File(encode(small, tmp_path / f"{name}.mkv", "-c:v", *codec, "-threads", 1))
        medium, slow = process(*(Job(clip, chain, "yuv420p") for chain in chains))
        assert psnr(slow.luma, truth.luma) > psnr(medium.luma, truth.luma) + least_gain, name


def test_encoded_video_gains_and_flickers_no_more_than_with_the_solver(tmp_path):
    """test_floors.py holds the gain of chroma."""
    truth = scene(size=(128, 96), frames=6)
    clip = File(
        encode(shrink(truth, 2), tmp_path / "clip.mkv", "-c:v", "mpeg2video", "-q:v", 12, "-threads", 1)
    )
    chains = [MFSR(format="yuv420p", **how) for how in ({"source": "clean"}, {}, {"preset": "slow"})]
    solver, *results = process(*(Job(clip, link(chain, "format=yuv420p"), "yuv420p") for chain in chains))
    for chain, result in zip(chains[1:], results, strict=True):
        assert psnr(result.luma, truth.luma) > psnr(solver.luma, truth.luma), chain
        assert flicker(result, truth) <= flicker(solver, truth), chain


def test_sharpness_is_a_command_that_stays_with_its_frame():
    video = scene(size=(32, 24), frames=3)
    command = f"sendcmd='0.04 {MFSR.name} sharpness 1'"
    changed, faithful, sharp = process(
        *(MFSR.job(video, preset="fast", **how) for how in ({"before": command}, {}, {"sharpness": 1}))
    )
    assert same(changed, faithful[:1] + sharp[1:]) and not same(faithful, sharp)


def test_the_flow_view_shows_the_flow_of_the_chosen_source():
    """Only `fast` has a flow of its own for the network, at half size."""
    video = scene(size=(64, 48), frames=2, speed=(1.5, -1))
    half, sharpened, full = process(
        *(
            MFSR.job(video, view="flow", preset="fast", **how)
            for how in ({}, {"sharpness": 0.5}, {"source": "clean"})
        )
    )
    assert same(half, sharpened) and not same(half, full)
    for one, other in zip(half.planes, full.planes, strict=True):
        assert np.median(one) == pytest.approx(np.median(other), abs=3)


def test_veryslow_denoises_and_steadies_every_component():
    shape = {"size": (64, 48), "frames": 5}
    truth, video = scene(**shape), scene(sigma=12, **shape)
    result, alone = process(*(UWTDENOISE.job(video, preset="veryslow", radius=each) for each in ("auto", 0)))
    for before, after, wanted in zip(video.planes, result.planes, truth.planes, strict=True):
        assert psnr(after, wanted) > psnr(before, wanted) + 4
    assert flicker(result, truth) < 0.8 * flicker(alone, truth)
