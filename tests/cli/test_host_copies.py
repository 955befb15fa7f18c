"""Once started, a filter copies nothing to or from the host, never waits, and allocates nothing.

On the GPU, CUPTI traces NVDEC -> filter -> encoder. Elsewhere the stand-in driver traces a looped frame.
"""

from collections import Counter

import pytest
from support.ffmpeg import NVDEC, encode, raw_input
from support.filters import LUTSR, link
from support.settings import ON_GPU
from support.standin import DEVICE, Call, TracedRun, cuda_filter, cupti_environment, traced
from support.video import scene

FRAMES = 1300 if ON_GPU else 100  # the middle four fifths are counted
PERIOD = 20
# The output pool grows until it covers the frames that the CLI's queue and the encoder can hold.
MOST_POOL_FRAMES = 32


@pytest.fixture(scope="module")
def transcode(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    if ON_GPU:
        clip = encode(scene(size=(176, 144), frames=PERIOD), folder / "period.h264")
        (folder / "in.h264").write_bytes(clip.read_bytes() * (FRAMES // PERIOD))
        source, before, env = [*NVDEC, "-threads", 1, "-i", folder / "in.h264"], "", cupti_environment()
    else:
        source = [*DEVICE, *raw_input(scene(size=(32, 32), pix_fmt="nv12"), folder / "in.raw")]
        before, env = f"hwupload,loop={FRAMES - 1}:1", {}

    def run(chain: str, encoder="hevc_nvenc") -> TracedRun:
        output = ["-fps_mode", "passthrough", "-c:v", encoder, "-f", "framecrc", "-"]
        done = traced(*source, "-vf", link(before, chain), *output, settings={"ENCODER_READS": 0}, env=env)
        assert done.stdout.count(b"\n0,") == FRAMES
        if refusal := done.lines("^CUPTI refuses"):
            pytest.skip(f"copies were NOT counted on this machine: {refusal[0]}")
        assert done.calls, f"nothing was traced:\n{done.log}"
        return done

    return run


def steady_calls(run: TracedRun) -> list[Call]:
    """The graph's calls, without its start and without the end, where each filter waits once."""
    calls = [call for call in run.calls if call.is_filtering]
    launches = [index for index, call in enumerate(calls) if call.function.startswith("cuLaunchKernel")]
    assert len(launches) >= FRAMES
    tenth = len(launches) // 10
    return calls[launches[tenth] : launches[-tenth]]


def check_steady(run: TracedRun, pools=1):
    calls = steady_calls(run)
    assert Counter(call.function for call in calls if call.is_host_copy or call.is_wait) == {}
    assert not any(call.function.startswith(("cuMemFree", "cuModule")) for call in calls)
    assert sum(call.is_allocation for call in calls) <= pools * MOST_POOL_FRAMES


def test_no_copy_wait_or_allocation_per_frame(any_filter, transcode):
    check_steady(transcode(cuda_filter(any_filter)()))


@pytest.mark.host
def test_nor_with_any_preset_or_conversion(any_filter, transcode):
    tested = cuda_filter(any_filter)
    options = {"format": "p010", "out_color_matrix": "bt709", "view": "split", "strength": 0.5}
    options |= {"scale": 1.5} if tested.upscales else {}
    for preset in tested.presets:
        check_steady(transcode(tested(preset=preset, **options)))


@pytest.mark.host
def test_chained_filters_keep_frames_on_the_gpu(any_filter, transcode):
    chain = link(cuda_filter(any_filter)(preset="fast"), cuda_filter(LUTSR)(preset="fast"))
    check_steady(transcode(chain), pools=2)


@pytest.mark.both
def test_the_trace_does_show_a_download(transcode):
    calls = steady_calls(transcode(f"{cuda_filter(LUTSR)()},hwdownload,format=nv12", "rawvideo"))
    assert sum(call.is_host_copy for call in calls) >= 0.7 * FRAMES
    assert sum(call.is_wait for call in calls) >= 0.7 * FRAMES


@pytest.mark.host
def test_software_frames_go_up_once_and_stay_up(any_filter, tmp_path):
    source = raw_input(scene(size=(32, 32), frames=FRAMES, pix_fmt="nv12"), tmp_path / "in.raw")
    chain = link(cuda_filter(any_filter)(preset="fast"), cuda_filter(LUTSR)(), "scale_cuda=48:48")
    run = traced(
        *source, "-vf", chain, "-c:v", "h264_nvenc", "-f", "null", "-", settings={"ENCODER_READS": 0}
    )
    planes = 2
    assert (
        0.7 * FRAMES * planes <= sum(call.is_host_copy for call in steady_calls(run)) <= 0.9 * FRAMES * planes
    )
