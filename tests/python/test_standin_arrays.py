"""The binding's CUDA route on the stand-in driver: devices, streams, lifetimes and failures."""

import json
import re
import sys
from pathlib import Path

import pytest
from support.ffmpeg import execute
from support.settings import ROOT
from support.standin import STANDINS, TracedRun, built_with_cuda, read_call


@pytest.fixture
def run():
    if not built_with_cuda():
        pytest.skip("this build has no _cuda filters")

    def run(settings=None, **scenario):
        usual = {
            "library": "torch",
            "filter": "lutsr",
            "gpu": 0,
            "wanted": 0,
            "switches": False,
            "allocates": False,
        }
        env = {"LD_LIBRARY_PATH": STANDINS / "driver", "PYTHONPATH": ROOT, "STANDIN_TRACE": "/dev/stdout"}
        env |= {f"STANDIN_{name}": value for name, value in ({"DEVICES": 2} | (settings or {})).items()}
        command = [
            sys.executable,
            Path(__file__).with_name("standin_arrays.py"),
            json.dumps(usual | scenario),
        ]
        done = execute(command, env={name: str(value) for name, value in env.items()})
        traced = TracedRun(0, done.stdout, done.log, list(map(read_call, done.stdout.decode().splitlines())))
        assert traced.leaks == [] and "Traceback" not in traced.log
        return traced

    return run


def story(traced):
    """K is a launch or copy, W a wait, a a frame asked for, r a result, and a digit that frame freed."""
    letters = {
        "cuLaunchKernel": "K",
        "cuLaunchKernelEx": "K",
        "cuMemcpy2DAsync_v2": "K",
        "asked": "a",
        "result": "r",
    }
    return "".join(
        str(call.notes["frame"])
        if call.function == "freed" and call.notes["frame"] >= 0
        else "W" * call.is_wait + letters.get(call.function, "")
        for call in traced.calls
    )


@pytest.mark.parametrize(("library", "name", "gpu"), [("torch", "lutsr", 0), ("cupy", "uwtdenoise", 1)])
def test_frames_stay_on_their_gpu_and_stream(run, library, name, gpu):
    traced = run(library=library, filter=name, gpu=gpu)
    assert [call.notes["rows"] for call in traced.named("result")] == [96 if name == "lutsr" else 48] * 4
    assert {call.notes["device"] for call in traced.named("cuLaunchKernel")} == {gpu}
    assert len(traced.named("new_context")) == 1
    assert [call.notes["ours"] for call in traced.named("exported")] == [1] * 8

    second, last = (
        traced.calls.index(traced.named("asked")[1]),
        traced.calls.index(traced.named("result")[-1]),
    )
    assert not any(call.is_host_copy or call.is_wait for call in traced.calls[second:last])
    assert "W" in story(traced).rpartition("r")[2]  # which reports a fault
    for number, steps in enumerate(story(traced).split("a")[1:]):
        assert "K" in steps.partition(str(number))[0]


@pytest.mark.parametrize("name", ["lutsr", "uwtdenoise"])
@pytest.mark.parametrize("scenario", [{"switches": True}, {"library": "other", "allocates": True}], ids=str)
def test_arrays_of_another_stream_are_waited_for(run, name, scenario):
    """Nothing is queued when the producer runs, a frame is freed or a result is handed over."""
    traced = run(filter=name, **scenario)
    assert not re.search("K[^KW]", story(traced).split("a", 2)[2])
    assert len(traced.named("result")) == 4
    assert all(
        call.notes["ours" if "switches" in scenario else "legacy"] for call in traced.named("exported")
    )


def test_a_stream_that_is_dropped_is_finished_and_freed(run):
    traced = run(filter="mfsr", wanted=1)
    assert "W" in story(traced).partition("r")[2]


def test_an_unknown_library_needs_an_allocator(run):
    assert "allocate=cupy.empty" in run(library="other").log


def test_failures_raise_the_librarys_messages(run):
    launch = run().named("cuLaunchKernel")[-1].notes["number"]
    assert run({"FAIL": launch}).log.startswith("DeviceError: could not launch a kernel")
    assert run({"MEMORY": 100_000}).log.startswith("OutOfMemoryError: could not get")
