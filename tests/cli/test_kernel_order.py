"""On Hopper a kernel starts before the one ahead of it has finished. No picture may show that."""

import pytest
from support.ffmpeg import Job, process
from support.filters import LUTSR, SRCNN, link
from support.video import same, scene

pytestmark = pytest.mark.gpu


@pytest.mark.every_filter
def test_queued_kernels_give_what_kernels_run_one_by_one_do(any_filter):
    """The slow network in front lets the host queue a frame's kernels before the first of them runs."""
    video = scene(size=(320, 180), frames=6, speed=(9, 5), sigma=8, pix_fmt="nv12")
    cases = [{"preset": preset} for preset in any_filter.presets]
    cases += [{**any_filter.sized(1920, 1080), "strength": 0.6}, {"strength": 0}]
    slow = SRCNN(scale=4), SRCNN(scale=3), LUTSR(w=960, h=540)
    chains = [link(*slow, any_filter(**case), LUTSR(preset="fast", w=640, h=360)) for case in cases]
    jobs = [Job(video, any_filter.around(chain, "nv12"), "nv12") for chain in chains]
    one_by_one = process(*jobs, env={"CUDA_LAUNCH_BLOCKING": "1"})
    for case, result, expected in zip(cases, process(*jobs), one_by_one, strict=True):
        assert same(result, expected), case


def test_the_next_filter_gets_a_finished_frame():
    """Chroma starts early and is done long before luma, which the second filter reads at once."""
    video = scene(size=(320, 180), frames=12, speed=(9, 5), sigma=20, pix_fmt="nv12")
    filters = SRCNN(preset="medium"), LUTSR(preset="fast")
    at_once = LUTSR.around(link(*filters), "nv12")
    through_host = link(*(LUTSR.around(each, "nv12") for each in filters))
    assert same(*process(Job(video, at_once, "nv12"), Job(video, through_host, "nv12")))
