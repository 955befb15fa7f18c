"""On Hopper a kernel starts before the one ahead of it has finished. No picture may show that."""

import pytest
from support.ffmpeg import Job, process
from support.filters import LUTSR, SRCNN, link
from support.settings import ROOT
from support.video import same, scene


@pytest.mark.gpu
@pytest.mark.every_filter
def test_queued_kernels_give_what_kernels_run_one_by_one_do(any_filter):
    """The slow network in front lets the host queue a frame's kernels before the first of them runs."""
    video = scene(size=(320, 180), frames=6, speed=(9, 5), sigma=8, pix_fmt="nv12")
    cases = [("nv12", {"preset": preset}) for preset in any_filter.presets]
    cases += [("nv12", any_filter.sized(700, 400) | {"strength": 0.6})]
    cases += [(pix_fmt, any_filter.sized(1920, 1080)) for pix_fmt in ("nv12", "yuva420p", "bgra")]

    def job(pix_fmt, options):
        slow = SRCNN(scale=4), SRCNN(scale=3), LUTSR(w=480, h=270, format=pix_fmt)
        chain = link(*slow, any_filter(**options), LUTSR(preset="fast", w=640, h=360, format="nv12"))
        return Job(video, any_filter.around(chain, "nv12"), "nv12")

    jobs = [job(*case) for case in cases]
    one_by_one = process(*jobs, env={"CUDA_LAUNCH_BLOCKING": "1"})
    for case, result, expected in zip(cases, process(*jobs), one_by_one, strict=True):
        assert same(result, expected), case


@pytest.mark.gpu
def test_the_next_filter_gets_a_finished_frame():
    """Chroma starts early and is done long before luma, which the second filter reads at once."""
    video = scene(size=(320, 180), frames=12, speed=(9, 5), sigma=20, pix_fmt="nv12")
    filters = SRCNN(preset="medium"), LUTSR(preset="fast")
    at_once = LUTSR.around(link(*filters), "nv12")
    through_host = link(*(LUTSR.around(each, "nv12") for each in filters))
    assert same(*process(Job(video, at_once, "nv12"), Job(video, through_host, "nv12")))


def test_no_kernel_is_declared_without_its_wait():
    def files_with(word):
        return [path.name for path in sorted(ROOT.glob("cuda/*/*.cu*")) if word in path.read_text()]

    assert files_with("__global__") == ["kernel.cuh"]
    assert set(files_with("UPRES_UNORDERED_KERNEL")) <= set(files_with("wait_for_previous();"))
