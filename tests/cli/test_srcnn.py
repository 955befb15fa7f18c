"""What srcnn's built-in models must do, beyond what every upscaler does."""

import numpy as np
import pytest
from support.ffmpeg import File, Job, encode, process
from support.filters import SRCNN, link
from support.reference import resize, shrink
from support.video import paint, psnr, same, scene, scene_at

pytestmark = pytest.mark.both


def shapes(component, frame, x, y):
    """Moving patches of flat colour, as in a cartoon."""
    inside = np.tanh((scene_at((x + 1.3 * frame) / 3, y / 3) - 128) / 4)
    return 128 + (60, -35, 40)[component] * inside


@pytest.mark.parametrize("source", ["auto", "clean"])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_strong_fine_stripes_are_not_taken_for_noise(scale, source):
    """The models may leave full-range noise as blocks. These stripes are 2.2 input pixels apart.

    The clean models must beat Lanczos on them. Those for video may not, but must beat blocks.
    """
    period = 2.2 * np.sqrt(2) * scale
    truth = paint(
        lambda _, __, x, y: 126 + 109 * np.sin(2 * np.pi * (x + y) / period), size=(120, 120), pix_fmt="gray"
    )
    small = shrink(truth, scale)
    inner = np.s_[:, 16:-16, 16:-16]
    blocks = small.luma.repeat(scale, axis=1).repeat(scale, axis=2)
    plain = psnr((blocks if source == "auto" else resize(small.luma, (120, 120)))[inner], truth.luma[inner])
    jobs = [SRCNN.job(small, preset=preset, scale=scale, source=source) for preset in SRCNN.presets]
    for job, result in zip(jobs, process(*jobs), strict=True):
        assert psnr(result.luma[inner], truth.luma[inner]) > plain + 1, job.chain


def test_the_default_repairs_luma_and_chroma_of_encoded_video(tmp_path):
    """Both when it enlarges and, with `restore`, when it does not."""
    truth = paint(shapes, size=(192, 128), frames=3)
    small = shrink(truth, 2)
    clip = File(encode(small, tmp_path / "clip.mkv", "-c:v", "mpeg2video", "-q:v", 12, "-threads", 1))
    for real, options in (truth, {"scale": 2}), (small, {"scale": 1, "restore": 1}):
        chains = [SRCNN(**options, format="yuv420p", strength=strength) for strength in (0, 1)]
        plain, treated = process(*(Job(clip, link(chain, "format=yuv420p"), "yuv420p") for chain in chains))
        for before, after, wanted in zip(plain.planes, treated.planes, real.planes, strict=True):
            assert psnr(after, wanted) > psnr(before, wanted) + 1.5, options


def test_sharpness_is_a_command():
    video = scene(frames=2)
    command = f"sendcmd='0.04 {SRCNN.name} sharpness 1'"
    changed, faithful, sharp = process(
        *(SRCNN.job(video, preset="fast", **how) for how in ({"before": command}, {}, {"sharpness": 1}))
    )
    assert same(changed, faithful[:1] + sharp[1:]) and not same(faithful, sharp)
