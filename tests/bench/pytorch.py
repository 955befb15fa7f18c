"""srcnn against the same networks in PyTorch, and against the card's tensor peak."""

import importlib.util
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator

from measure.report import FAILED, Row, Table
from measure.tools import CORES
from support.settings import ROOT

from bench.cases import LEAST_TIMES_PYTORCH, P1080, Bench, Case
from bench.through_ffmpeg import frame_microseconds

TITLE = "srcnn against PyTorch"


def time_networks(presets: list[str]) -> tuple[str, list[dict[str, float]]]:
    """The networks are compiled side by side, which takes the longest, and then timed in turn."""
    threads = str(max(CORES // len(presets), 1))
    environment = {"TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": threads, **os.environ}
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    command = [sys.executable, "-B", "-m", "bench.torch_networks"]
    pipe = subprocess.PIPE
    workers = [
        subprocess.Popen([*command, preset], stdin=pipe, stdout=pipe, text=True, env=environment)
        for preset in presets
    ]
    version = max(worker.stdout.readline().strip() for worker in workers if worker.stdout)
    answers = [worker.communicate("\n")[0] for worker in workers]
    return version, [defaultdict(lambda: FAILED, json.loads(answer or "{}")) for answer in answers]


def measure(bench: Bench) -> Iterator[Table]:
    timed = [
        Case(subject, P1080, 2, "clean") for subject in bench.subjects("srcnn") if subject != "srcnn slow"
    ]
    if bench.selection.quick or not timed:
        return
    if not importlib.util.find_spec("torch"):
        yield Table(TITLE, remark="Not measured: PyTorch is not installed.")
        return
    version, peers = time_networks([case.preset for case in timed])
    rows = []
    for case, peer in zip(timed, peers, strict=True):
        ours = bench.times.get(case) or frame_microseconds(bench, case)
        note = f"ours {ours:,.0f} us; compiled {peer['compiled']:,.0f} us; eager {peer['eager']:,.0f} us"
        least = LEAST_TIMES_PYTORCH.get(case.preset)
        rows.append(
            Row(case.subject, f"{case.work}, speed-up", peer["compiled"] / ours, "x", least, note=note)
        )
        share = 100 * peer["operations"] / (ours / 1e6) / peer["peak"]
        note = (
            f"{peer['operations'] / 1e9:.0f} GFLOP as PyTorch runs it; peak {peer['peak'] / 1e12:.0f} TFLOP/s"
        )
        rows.append(Row(case.subject, f"{case.work}, of the tensor peak", share, "%", note=note))
    remark = (
        f"PyTorch {version}: cuDNN, fp16, channels last, luma only. The peak is a measured matrix product."
    )
    yield Table(TITLE, rows, remark)
