"""On software frames, with no device given, every graph shares the primary context of GPU 0."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.ffmpeg import NULL, ffmpeg
from support.filters import FILTERS, LUTSR
from support.standin import cuda_filter, traced

SOURCE = ["-f", "lavfi", "-i", "color=size=32x32:duration=0.04"]
FIRST, BEFORE_FLAGS_ARE_SET = 1, 2  # when the stand-in's rival starts the context


def graphs(filters, *options):
    return [word for each in filters for word in ("-vf", cuda_filter(each)(preset="fast"), *options, *NULL)]


def test_graphs_start_together():
    """Each is held up as it sets the context's flags, until the one before has started the context."""
    outputs = graphs([*FILTERS, LUTSR, LUTSR], "-c:v", "h264_nvenc")  # which keeps the context alive
    run = traced(*SOURCE, *outputs, settings={"FLAGS_DELAY": 40})
    assert any(call.notes["result"] for call in run.named("cuDevicePrimaryCtxSetFlags")), "they never met"
    assert run.warnings == [] and not run.leaks
    assert len({call.thread for call in run.named("cuLaunchKernel")}) == 6


@pytest.mark.parametrize("moment", [FIRST, BEFORE_FLAGS_ARE_SET], ids=["earlier", "meanwhile"])
def test_other_code_starts_the_context(moment):
    run = traced(*SOURCE, *graphs([LUTSR]), settings={"RIVAL": moment})
    assert run.named("cuLaunchKernel") and len(run.named("new_context")) == 1
    assert run.warnings == [] and not run.leaks


def test_ffmpegs_own_device_may_lose_the_race():
    device = ["-init_hw_device", "cuda:0,primary_ctx=1"]
    run = traced(*device, *SOURCE, *graphs([LUTSR]), settings={"RIVAL": BEFORE_FLAGS_ARE_SET})
    assert run.named("cuLaunchKernel") and run.warnings == [] and not run.leaks


def test_ffmpeg_accepts_the_context_that_a_filter_started():
    """It refuses one that is active with other flags than its own."""
    (call,) = traced(*SOURCE, *graphs([LUTSR])).named("cuDevicePrimaryCtxSetFlags")
    (own,) = traced("-init_hw_device", "cuda:0,primary_ctx=1", *SOURCE, *NULL).named(call.function)
    assert call.notes["flags"] == own.notes["flags"]


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.parametrize("batch", range(4))
def test_200_starts(batch):
    """Each start is a process of six graphs. The batches run side by side, which makes 16 at once."""

    def start(_):
        return ffmpeg(*SOURCE, *graphs([LUTSR] * 6), check=False)

    with ThreadPoolExecutor(4) as pool:
        failed = [run.log for run in pool.map(start, range(50)) if run.status]
    assert not failed, f"{len(failed)} of 50 failed, the first with:\n{failed[0]}"
