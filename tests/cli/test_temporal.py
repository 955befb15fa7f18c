"""The frame window of the temporal filters, and their guards against motion that cannot be followed."""

import numpy as np
import pytest
from support.ffmpeg import process
from support.reference import shrink
from support.video import Video, psnr, same, scene

WINDOWS = [(0, 0), (1, 1), (2, 0), (0, 2), (1, 3), (4, 4)]  # radius and lookahead


def changed_frames(one, other):
    return [number for number in range(len(one)) if not same(one[[number]], other[[number]])]


def every_method(temporal):
    """Each preset, and the one that does most with the other source."""
    cases = [{"preset": preset} for preset in temporal.presets]
    return cases + [{"preset": "slow", "source": "clean"}] * temporal.has("source")


def test_a_frame_reaches_exactly_the_windows_that_hold_it(temporal):
    video = temporal.footage(size=(32, 24), frames=11)
    altered = video[list(range(11))]
    altered.luma[5] += np.random.default_rng(0).integers(-1, 2, (24, 32))
    results = process(
        *(
            temporal.job(each, preset="fast", radius=radius, lookahead=lookahead)
            for radius, lookahead in WINDOWS
            for each in (video, altered)
        )
    )
    for (radius, lookahead), one, other in zip(WINDOWS, results[::2], results[1::2], strict=True):
        assert changed_frames(one, other) == list(range(5 - lookahead, 6 + radius)), (radius, lookahead)


def test_the_lookahead_is_the_radius_by_default(temporal):
    video = temporal.footage(frames=5)
    assert same(*process(temporal.job(video, radius=1), temporal.job(video, radius=1, lookahead=1)))


@pytest.mark.every_filter
def test_a_chunk_with_its_overlap_equals_the_whole_run(temporal):
    """Frames 5 and 6, with a cut after them."""
    shape = {"size": (40, 32), "frames": 8}
    video = temporal.footage(0, **shape) + temporal.footage(1, **shape)[:3]
    cases = [case | {"radius": 2, "lookahead": 2} for case in every_method(temporal)]
    cases += [{"radius": 3, "lookahead": 0}, {"radius": 1, "lookahead": 4}]
    jobs = []
    for case in cases:
        chunk = video[5 - case["radius"] : 7 + case["lookahead"]]
        jobs += [temporal.job(video, **case), temporal.job(chunk, **case)]
    results = process(*jobs)
    for case, whole, chunk in zip(cases, results[::2], results[1::2], strict=True):
        assert same(chunk[case["radius"] : case["radius"] + 2], whole[5:7]), case


def test_the_ends_use_only_real_neighbours(temporal):
    """A window that reaches past an end gives what one gives that stops there."""
    video = temporal.footage(frames=3)
    wide, ahead, behind = process(
        temporal.job(video, radius=4, lookahead=4),
        temporal.job(video, radius=0, lookahead=2),
        temporal.job(video, radius=2, lookahead=0),
    )
    assert psnr(wide.luma[0], ahead.luma[0]) > 55
    assert psnr(wide.luma[2], behind.luma[2]) > 55


def with_cut(shape):
    return scene(0, **shape)[:3] + scene(1, **shape)[3:], np.s_[2:4]


def with_flash(shape):
    video = scene(**shape)
    video.luma[3] = np.minimum(video.luma[3] + 60, 255)
    return video, np.s_[2:5]


def with_small_fast_object(shape):
    video = scene(**shape)
    for number, picture in enumerate(video.luma):
        picture[44:52, 4 + 22 * number : 12 + 22 * number] = 250
    return video, np.s_[2:4, 40:56]


def with_subtitle(shape):
    """Strokes that stand still over the pan, and appear at once."""
    video = scene(**shape)
    strokes = np.random.default_rng(0).random((5, 40)).repeat(2, 0).repeat(2, 1) < 0.4
    video.luma[3:, 74:84, 24:104][:, strokes] = 235
    return video, np.s_[2:4, 70:88]


def degrade(temporal, truth):
    if temporal.upscales:
        return shrink(truth, 2)
    random = np.random.default_rng(0)
    noisy = [np.clip(np.rint(random.normal(plane, 10)), 0, 255).astype(np.int32) for plane in truth.planes]
    return Video(truth.pix_fmt, noisy)


@pytest.mark.parametrize("event", [with_cut, with_flash, with_subtitle, with_small_fast_object])
def test_no_ghosts(temporal, event):
    """Around the event, no frame is worse than it is with no neighbours."""
    truth, region = event({"size": (128, 96), "frames": 6})
    video = degrade(temporal, truth)
    windows = [{}, {"radius": 0}]
    cases = every_method(temporal)
    results = process(*(temporal.job(video, **case, **how) for case in cases for how in windows))
    for case, result, alone in zip(cases, results[::2], results[1::2], strict=True):
        for real, got, single in zip(
            truth.luma[region], result.luma[region], alone.luma[region], strict=True
        ):
            assert psnr(got, real) >= psnr(single, real) - 0.05, case
