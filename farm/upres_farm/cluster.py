"""Reaching the user's Dask cluster, or starting one on this machine."""

import logging
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import dask.config
from distributed import Client, Scheduler, Security, SpecCluster, Worker

from .errors import FarmError

LOOPBACK = "127.0.0.1"
# One stream keeps one NVDEC engine busy. Most cards have up to four; these have more.
STREAMS_PER_GPU = 4
_MORE_DECODERS = {"A100": 5, "H100": 7, "H200": 7, "B200": 7}
CORES_PER_STREAM = 4  # the twins and the software encoders are threaded themselves


@dataclass(frozen=True)
class Gpu:
    identifier: str  # as CUDA_VISIBLE_DEVICES takes it
    streams: int


class PinnedWorker(Worker):
    """A worker whose ffmpeg processes see one GPU."""

    def __init__(self, *arguments: Any, gpu: str | None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.gpu = gpu


def find_gpus() -> list[Gpu]:
    """This machine's GPUs, or those of them that CUDA_VISIBLE_DEVICES names."""
    query = ["nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    gpus = []
    for line in listing.splitlines():
        uuid, _, name = line.partition(", ")
        more = (count for model, count in _MORE_DECODERS.items() if model in name)
        gpus.append(Gpu(uuid, next(more, STREAMS_PER_GPU)))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not gpus:
        return gpus
    # CUDA may number the cards differently from nvidia-smi, so the user's names are passed on.
    names = takewhile(lambda name: name not in {"", "-1"}, map(str.strip, visible.split(",")))
    return [Gpu(name, min(gpu.streams for gpu in gpus)) for name in names]


@contextmanager
def local_client(gpus: Sequence[Gpu], streams: int | None) -> Iterator[Client]:
    """A worker for each GPU, or one for the CPU, with a thread for each stream.

    The threads only wait for ffmpeg, so the workers live in this process and start at once.
    """
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}

    def worker(gpu: str | None, threads: int) -> dict[str, object]:
        options = {"gpu": gpu, "nthreads": streams or threads, "memory_limit": 0, **private}
        return {"cls": PinnedWorker, "options": options}

    cores = len(os.sched_getaffinity(0))
    workers = {f"gpu-{n}": worker(gpu.identifier, gpu.streams) for n, gpu in enumerate(gpus)}
    workers = workers or {"cpu": worker(None, min(cores, max(2, cores // CORES_PER_STREAM)))}
    scheduler = {"cls": Scheduler, "options": {"port": 0, **private}}
    unwatched = {"distributed.worker.profile.enabled": False, "distributed.diagnostics.nvml": False}
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we report failed tasks ourselves
    with (
        dask.config.set(unwatched),
        SpecCluster(workers, scheduler, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster) as client,
    ):
        yield client


def remote_client(address: str, ca_file: str | None, cert: str | None, key: str | None) -> Client:
    """Without TLS files, Dask's own configuration decides about security."""
    given = {"tls_ca_file": ca_file, "tls_client_cert": cert, "tls_client_key": key}
    files = {name: path for name, path in given.items() if path}
    # A lost scheduler fails the job with a message; Dask would add a traceback.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        security = Security(require_encryption=True, **files) if files else None
        return Client(address, security=security)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise FarmError(
            f"cannot reach the scheduler at {address}: {error}; check the address and the TLS files"
        ) from error
