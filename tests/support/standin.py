"""Running ffmpeg on the stand-ins in tests/standin/, and reading their trace of its driver calls."""

import functools
import importlib.util
import os
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from support.ffmpeg import Run, execute, ffmpeg
from support.filters import Filter
from support.settings import BUILD, FFMPEG, ON_GPU

STANDINS = BUILD / "standin"
DEVICE = ["-init_hw_device", "cuda=gpu", "-filter_hw_device", "gpu"]


@dataclass(frozen=True)
class Call:
    thread: str
    function: str
    notes: dict[str, int]

    @property
    def is_filtering(self) -> bool:
        """Whether it was made on the thread of a filter graph."""
        return self.thread.startswith(("vf#", "fc"))

    @property
    def is_host_copy(self) -> bool:
        return bool(self.notes.get("host"))

    @property
    def is_wait(self) -> bool:
        return "Synchronize" in self.function

    @property
    def is_allocation(self) -> bool:
        return self.function.startswith(("cuMemAlloc", "cuMemHostAlloc"))


@dataclass(repr=False)
class TracedRun(Run):
    calls: list[Call]
    sessions: list[dict[str, int]] = field(default_factory=list)  # what the stand-in encoder counted in each

    def named(self, function: str) -> list[Call]:
        return [call for call in self.calls if call.function.startswith(function)]

    @property
    def leaks(self) -> list[dict[str, int]]:
        return [call.notes for call in self.named("leak")]


def read_notes(notes: list[str]) -> dict[str, int]:
    return {name: int(value) for name, value in (note.split("=") for note in notes)}


def read_call(line: str) -> Call:
    thread, function, *notes = line.split("\t")
    return Call(thread, function, read_notes(notes))


def cuda_filter(any_filter: Filter) -> Filter:
    """The _cuda form, which the stand-in driver runs with no GPU."""
    if not built_with_cuda():
        pytest.skip("this build has no _cuda filters")
    return replace(any_filter, on_gpu=True)


@functools.cache
def built_with_cuda() -> bool:
    return b"lutsr_cuda" in execute([FFMPEG, "-hide_banner", "-filters"]).stdout


def traced(*arguments, encoder=True, settings=None, env=None, **how) -> TracedRun:
    """On the stand-in encoder and, except on the GPU, the stand-in driver, whose `settings` lack STANDIN_."""
    folders = [STANDINS / "encoder"] * encoder + [STANDINS / "driver"] * (not ON_GPU)
    path = [*map(str, folders), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    with tempfile.NamedTemporaryFile("r") as trace, tempfile.NamedTemporaryFile("r") as report:
        settings = {"TRACE": trace.name, "ENCODER_REPORT": report.name} | (settings or {})
        variables = {f"STANDIN_{name}": str(value) for name, value in settings.items()}
        run = ffmpeg(*arguments, env=variables | {"LD_LIBRARY_PATH": ":".join(path)} | (env or {}), **how)
        calls = list(map(read_call, trace.read().splitlines()))
        sessions = [read_notes(line.split("\t")[1:]) for line in report.read().splitlines()]
        return TracedRun(run.status, run.stdout, run.log, calls, sessions)


def cupti_environment() -> dict[str, str]:
    """What makes the real driver write the trace. CUPTI comes from the toolkit or from NVIDIA's wheels."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    wheels = importlib.util.find_spec("nvidia")
    patterns = [(toolkit, "extras/CUPTI/lib64"), (toolkit, "lib64"), (Path("/usr/lib"), "*-linux-gnu")]
    patterns += [(Path(folder), "*/lib") for folder in (wheels.submodule_search_locations if wheels else ())]
    found = [path for root, folder in patterns for path in sorted(root.glob(f"{folder}/libcupti.so*"))]
    library = os.environ.get("STANDIN_CUPTI") or next(iter(found), None)
    if library is None:
        pytest.skip("libcupti.so was not found; set STANDIN_CUPTI to its path")
    return {"CUDA_INJECTION64_PATH": str(STANDINS / "tracer" / "libtracer.so"), "STANDIN_CUPTI": str(library)}
