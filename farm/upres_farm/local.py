"""This machine as a cluster. Its workers are threads that wait for ffmpeg, so it opens no port."""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from .cluster import Node, Result, Worker
from .errors import InterruptError

# One stream keeps one NVDEC engine busy. Most cards have up to four; these have more.
STREAMS_PER_GPU = 4
_MORE_DECODERS = {"A100": 5, "H100": 7, "H200": 7, "B200": 7}
CORES_PER_STREAM = 4  # the twins and the software encoders are threaded themselves


@dataclass(frozen=True)
class Gpu:
    identifier: str  # as CUDA_VISIBLE_DEVICES takes it
    streams: int


class LocalCluster:
    """A worker for each GPU, or one for the CPU."""

    def __init__(self, gpus: Sequence[Gpu], streams: int | None) -> None:
        cores = len(os.sched_getaffinity(0))
        self._gpus = {f"gpu-{number}": gpu.identifier for number, gpu in enumerate(gpus)}
        usual = {name: gpu.streams for name, gpu in zip(self._gpus, gpus, strict=True)}
        usual = usual or {"cpu": min(cores, max(2, cores // CORES_PER_STREAM))}
        self._workers = [Worker(name, name, os.uname().nodename, streams or usual[name]) for name in usual]
        self._closed = threading.Event()

    def workers(self) -> list[Worker]:
        return self._workers

    def run(self, worker: Worker, task: Callable[[Node], Result], report: Callable[[int], None]) -> Result:
        def report_or_stop(frames: int) -> None:
            if self._closed.is_set():
                raise InterruptError("the job was stopped")
            report(frames)

        return task(Node(worker.name, self._gpus.get(worker.name), report_or_stop))

    def close(self) -> None:
        self._closed.set()


def find_gpus() -> list[Gpu]:
    """This machine's GPUs, or those of them that CUDA_VISIBLE_DEVICES names."""
    query = ["nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    cards = (line.partition(", ") for line in listing.splitlines())
    gpus = [Gpu(uuid, _streams(name)) for uuid, _, name in cards]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not gpus:
        return gpus
    # CUDA may number the cards differently from nvidia-smi, so the user's names are passed on.
    names = takewhile(lambda name: name not in {"", "-1"}, map(str.strip, visible.split(",")))
    return [Gpu(name, min(gpu.streams for gpu in gpus)) for name in names]


def _streams(card: str) -> int:
    """A model is a letter and its whole number: a GH200 holds an H200, but an RTX A1000 is no A100."""
    return max(_MORE_DECODERS.get(model, STREAMS_PER_GPU) for model in ["", *re.findall(r"[A-Z]\d+", card)])
