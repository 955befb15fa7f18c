"""A real scheduler with worker processes that get killed, and the local cluster."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from farm_support import (
    OPEN_GOP,
    arguments,
    farm,
    frames,
    make_clip,
    reports,
    single_run,
    workspace,
    wrap_ffmpeg,
)
from upres_farm.cli import main
from upres_farm.cluster import LOOPBACK, Gpu, find_gpus, local_client
from upres_farm.manifest import Manifest

VF = "uwtdenoise=preset=fast:radius=2"
PRIVATE = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
# A chunk's ffmpeg needs a ticket. Without one it leaves its process number and waits, as a slow one would.
TURNSTILE = """
case "$*" in *trim=*)
    touch waiting/$$
    until [ -e open ]; do
        for ticket in tickets/*; do rmdir "$ticket" 2>/dev/null && break 2; done
        sleep 0.05
    done
    rm waiting/$$
esac
"""


@contextmanager
def python(module, *words):
    with open(f"{module}.log", "ab") as log:
        process = subprocess.Popen([sys.executable, "-m", module, *words], stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, [path.read_text()[-2000:] for path in Path().glob("*.log")]
        time.sleep(0.05)
    return value


def waiting():
    """The chunks' processes that stand at the turnstile."""
    alive = []
    for path in Path("waiting").iterdir():
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(int(path.name))).status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def chunks_done():
    path = workspace("out.mkv") / "manifest.json"
    return len(Manifest.load(path).chunks) if path.exists() else 0


def gated_job(clip, vf, *options):
    Path("waiting").mkdir()
    Path("tickets").mkdir()
    return arguments(clip, "out.mkv", vf, "--chunk-frames", 8, "--ffmpeg", wrap_ffmpeg(TURNSTILE), *options)


def let_through(count):
    for _ in range(count):
        tempfile.mkdtemp(dir="tickets")


@pytest.mark.slow
def test_killed_worker_and_killed_job():
    clip = make_clip("in.ts", *OPEN_GOP, frames=48)
    with ExitStack() as stack:
        common = [*PRIVATE, "--scheduler-file", "scheduler.json"]
        stack.enter_context(python("distributed.cli.dask_scheduler", *common, "--port", "0"))
        for _ in range(2):
            stack.enter_context(python("distributed.cli.dask_worker", *common, "--nthreads=1", "--no-nanny"))
        published = until(lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text())
        words = gated_job(clip, VF, "--scheduler", json.loads(published)["address"])
        job = stack.enter_context(python("upres_farm", *words))

        until(lambda: len(waiting()) == 2)
        victim = waiting()[0]
        victim.parent().kill()
        until(lambda: victim not in waiting())  # ffmpeg dies with its worker

        let_through(3)
        until(lambda: chunks_done() == 3 and waiting())
        job.kill()
        job.wait()
        assert not Path("out.mkv").exists()

        Path("open").touch()
        assert main(words) == 0

    [report] = reports()
    assert sorted(chunk["resumed"] for chunk in report["chunks"]) == [False] * 3 + [True] * 3
    assert report["overlap"] == {"before": 2, "after": 2}
    single_run(clip, "single.mkv", VF)
    assert frames("out.mkv") == frames("single.mkv")
    assert not workspace("out.mkv").exists()


def test_terminated_job_stops_its_ffmpeg_and_keeps_its_chunks():
    words = gated_job(make_clip("in.mp4"), "null")
    let_through(1)
    with python("upres_farm", *words) as job:
        until(lambda: chunks_done() == 1 and waiting())
        assert main(words) == 1
        assert "another upres-farm" in reports()[0]["error"]
        job.send_signal(signal.SIGTERM)
        assert job.wait(60) == 1
    assert "interrupted" in reports()[0]["error"]
    until(lambda: not waiting())
    assert sorted(path.suffix for path in workspace("out.mkv").iterdir()) == ["", ".chunk", ".json"]


def test_local_cluster_listens_on_loopback_only():
    with local_client([Gpu("GPU-a", 3), Gpu("GPU-b", 4)], None) as client:
        assert sorted(client.nthreads().values()) == [3, 4]
        listening = [each for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN]
    assert {each.laddr.ip for each in listening} == {LOOPBACK}


@pytest.mark.parametrize(("log", "threads"), [("", "-threads 1"), ("Uploading software frames", "")])
def test_decoder_keeps_its_threads_only_if_nvdec_declines(log, threads):
    """The wrapper notes the decoder's options, and decodes in software."""
    script = f"""
    case "$*" in *trim=*) echo "$CUDA_DEVICE_MAX_CONNECTIONS $*" | sed 's/ -[sc][eo].*//' >>runs; esac
    for word; do shift; case "$word" in -hwaccel*|cuda) ;; *) set -- "$@" "$word"; esac; done
    echo {log} >&2"""
    clip = make_clip("in.mp4", frames=24)
    farm(clip, "out.mkv", "null", "--decoder", "nvdec", "--ffmpeg", wrap_ffmpeg(script))
    runs = {(line[0], line.rpartition("cuda")[2].strip()) for line in Path("runs").read_text().splitlines()}
    assert runs == {("1", threads)}


def test_workers_are_pinned_to_the_gpus(monkeypatch):
    wrapper = wrap_ffmpeg('case "$*" in *trim=*) echo "$CUDA_VISIBLE_DEVICES" >>devices; esac')
    listing = Path("bin/nvidia-smi")
    listing.write_text("#!/bin/sh\necho 'GPU-a, NVIDIA H100 80GB HBM3'\necho 'GPU-b, NVIDIA L4'\n")
    listing.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    assert find_gpus() == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert find_gpus() == [Gpu("1", 4)]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert find_gpus() == [Gpu("GPU-a", 7), Gpu("GPU-b", 4)]

    report = farm(make_clip("in.mp4"), "out.mkv", "null", "--ffmpeg", wrapper, "--streams", 1)
    assert {chunk["worker"] for chunk in report["chunks"]} == {"gpu-0", "gpu-1"}
    assert set(Path("devices").read_text().split()) == {"GPU-a", "GPU-b"}
