"""The _cuda filters on the stand-in driver, which fails on request and reports what was never given back."""

import itertools
import re

import pytest
from support.ffmpeg import NULL, raw_input
from support.filters import LUTSR
from support.settings import BUILD
from support.standin import DEVICE, Call, cuda_filter, traced
from support.video import flat

pytestmark = pytest.mark.host

OUT_OF_MEMORY = "out of (GPU )?memory"
NO_BINARY_FOR_GPU, UNSUPPORTED_PTX_VERSION = 209, 222


@pytest.fixture
def source(tmp_path):
    return raw_input(flat(size=(32, 32), frames=2), tmp_path / "in.raw")


def upload_and(any_filter):
    """The filter makes every call but those of FFmpeg's device and pool."""
    return ["-vf", f"{cuda_filter(any_filter)(preset='fast')},format=cuda", *NULL]


def calls_to_fail(calls: list[Call]) -> list[Call]:
    """Of a run of launches, or of kernel look-ups, only its ends; no push that only leads to a release."""
    kept = []
    for call, following in zip(calls, [*calls[1:], calls[-1]], strict=True):
        releases = following.function in ("cuMemFree_v2", "cuModuleUnload")
        is_optional = call.function == "cuDevicePrimaryCtxSetFlags"
        if (
            "number" in call.notes
            and not is_optional
            and not (call.function == "cuCtxPushCurrent_v2" and releases)
        ):
            kept.append(call)
    chosen = []
    for function, group in itertools.groupby(kept, lambda call: call.function):
        run = list(group)
        chosen += [run[0], run[-1]] if len(run) > 2 and function != "cuMemAlloc_v2" else run
    return chosen


def check_each_failure(arguments):
    clean = traced(*arguments)
    assert not clean.leaks
    assert not any(call.notes.get("result") for call in clean.calls)
    assert clean.named("cuLaunchKernel")
    for call in calls_to_fail(clean.calls):
        run = traced(*arguments, settings={"FAIL": call.notes["number"]}, check=False)
        context = f"call {call.notes['number']}, {call.function}:\n{run.log}"
        assert run.status != 0, context
        assert run.lines(r"\[error\].*CUDA_ERROR_UNKNOWN"), context
        assert not run.lines("already failed"), context
        assert not run.leaks, context


@pytest.mark.slow
def test_any_failed_call_is_an_error_and_leaks_nothing(any_filter, source):
    check_each_failure([*source, *upload_and(any_filter)])


def test_a_failed_download_is_an_error_too(source):
    check_each_failure([*source, "-vf", cuda_filter(LUTSR)(preset="fast"), *NULL])


def test_running_out_of_memory_says_so(any_filter, source):
    arguments = [*source, *upload_and(any_filter)]
    held = [call.notes["gpu_bytes"] for call in traced(*arguments).named("cuMemAlloc")]
    # A second output frame is needed only if the first is still on its way, so it is left out.
    for limit in (0, held[len(held) // 2 - 1] - 1, held[-3]):
        run = traced(*arguments, settings={"MEMORY": limit}, check=False)
        assert run.status != 0
        assert run.lines(rf"\[error\].*{OUT_OF_MEMORY}.*fewer streams"), run.log
        assert not run.leaks


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"DEVICES": 0}, r"\b{twin}\b"),
        ({"CAPABILITY": 61}, "sm_61.*sm_75"),
        ({"CAPABILITY": 89, "MODULE_ERROR": NO_BINARY_FOR_GPU}, "sm_89.*--cuda-arch.89"),
        ({"VERSION": 11040, "MODULE_ERROR": UNSUPPORTED_PTX_VERSION}, r"CUDA 11\.4.*CUDA 1\d.*upgrade"),
    ],
    ids=["no GPU", "old GPU", "unbuilt architecture", "old driver"],
)
def test_an_unusable_machine_is_told_what_it_needs(any_filter, source, settings, message):
    run = traced(*source, *upload_and(any_filter), settings=settings, check=False)
    assert run.status != 0
    assert run.lines(r"\[error\].*" + message.format(twin=any_filter.twin_name)), run.log
    assert not run.leaks


@pytest.mark.parametrize("capability", [75, 86, 90])
def test_every_kind_of_card_is_accepted(any_filter, source, capability):
    run = traced(*source, *upload_and(any_filter), settings={"CAPABILITY": capability})
    assert run.named("cuLaunchKernel")
    assert not run.leaks


def test_kernels_start_early_only_on_hopper(any_filter, source):
    """Code for an older architecture cannot wait, and would overtake the kernel that is writing its input."""

    def launches(capability):
        run = traced(*source, *upload_and(any_filter), settings={"CAPABILITY": capability})
        return {call.function for call in run.named("cuLaunchKernel")}

    has_hopper_code = re.search(r"^CUDA_ARCHS := .*\b90\b", (BUILD / "config.mk").read_text(), re.MULTILINE)
    assert launches(90) == {"cuLaunchKernelEx" if has_hopper_code else "cuLaunchKernel"}
    assert launches(89) == launches(120) == {"cuLaunchKernel"}


@pytest.mark.parametrize(
    "device, upload",
    [
        (["-init_hw_device", "cuda=g:1", "-filter_hw_device", "g"], "hwupload"),
        (["-init_hw_device", "cuda=g:1", "-filter_hw_device", "g"], "null"),
        ([], "hwupload_cuda=device=1"),
    ],
    ids=["CUDA frames", "software frames", "no filter device"],
)
def test_the_second_gpu_is_used_with_no_second_context(any_filter, source, device, upload):
    chain = f"{upload},{cuda_filter(any_filter)(preset='fast')}"
    run = traced(*device, *source, "-vf", chain, *NULL, settings={"DEVICES": 2})
    assert {call.notes["device"] for call in run.named("cuLaunchKernel")} == {1}
    assert {call.notes["device"] for call in run.named("new_context")} == {1}
    # The CLI sets a graph up once to learn its inputs, and hwupload_cuda makes a context each time.
    assert len(run.named("new_context")) == (1 if device else 2)


def test_the_frames_device_wins_over_the_filters(any_filter, source):
    chain = f"hwupload_cuda=device=1,{cuda_filter(any_filter)(preset='fast')}"
    run = traced(*DEVICE, *source, "-vf", chain, *NULL, settings={"DEVICES": 2})
    assert {call.notes["device"] for call in run.named("cuLaunchKernel")} == {1}


@pytest.mark.slow
def test_memory_is_flat_over_graph_rebuilds(any_filter, tmp_path):
    rebuilds = 500 if any_filter == LUTSR else 60
    pictures = [b"P5 %d 16 255\n" % width + bytes(width * 16) for width in (16, 24)]
    (tmp_path / "in.pgm").write_bytes(b"".join(pictures) * (rebuilds // 2))
    options = {"lookahead": 0} if any_filter.temporal else {}
    chain = f"{cuda_filter(any_filter)(preset='fast', **options)},format=cuda"
    source = ["-f", "pgm_pipe", "-threads", 1, "-i", tmp_path / "in.pgm"]
    run = traced(*source, "-vf", chain, "-noautoscale", *NULL)
    assert not run.leaks

    loads = run.named("cuModuleLoadData")
    assert len(loads) >= rebuilds
    third = len(loads) // 3

    def growth(name):
        early, late = ([call.notes[name] for call in part] for part in (loads[third:-third], loads[-third:]))
        return min(late) - min(early)

    # Frames that are still on their way to the encoder come and go, so the lowest figures are compared.
    assert growth("gpu_bytes") <= 65536
    assert growth("host_bytes") <= 16384 + 64 * rebuilds
