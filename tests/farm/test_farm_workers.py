"""Bad workers, refused NVENC sessions, cards without a decoder, and the local cluster."""

import os
import shlex
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from farm_support import H264, alive, farm, frames, make_clip, single_run, wrap_ffmpeg
from support.settings import FFMPEG
from upres_farm.chain import Chain
from upres_farm.cluster import Node, Worker
from upres_farm.dispatch import Dispatcher, Task
from upres_farm.errors import FarmError, SessionRefusedError, SetupError
from upres_farm.local import Gpu, find_gpus
from upres_farm.programs import Programs

# Leaves out -hwaccel and its like, so that --decoder nvdec runs without a GPU.
WITHOUT_HWACCEL = 'for word; do shift; case "$word" in -hwaccel*|cuda) ;; *) set -- "$@" "$word"; esac; done'
NO_AV1 = "[av1 @ 0x1] [error] Your platform doesn't support hardware accelerated AV1 decoding."


class FakeCluster:
    """Workers named host/number."""

    def __init__(self, *names, streams=1):
        self._workers = [Worker(name, name, name.partition("/")[0], streams) for name in names]

    def workers(self):
        return self._workers

    def run(self, worker, task, report):
        return task(Node(worker.name, None, report))

    def close(self):
        pass


def run_tasks(cluster, calls):
    """Each one's result or error, and the dispatcher's messages."""
    messages = []
    with closing(Dispatcher(cluster)) as dispatcher:
        futures = [
            dispatcher.submit(Task(f"task {n}", call, (n,), messages.append)) for n, call in enumerate(calls)
        ]
        return [future.exception(60) or future.result() for future in futures], messages, dispatcher.set_aside


def failing_on(prefix, tried):
    def call(node):
        tried.append(node.name)
        if node.name.startswith(prefix):
            raise FarmError("no")
        return node.name

    return call


@pytest.fixture
def three_gpus(monkeypatch):
    monkeypatch.setattr("upres_farm.cli.find_gpus", lambda: [Gpu(name, 1) for name in "abc"])


def test_bad_worker_is_set_aside_and_named(three_gpus):
    wrapper = wrap_ffmpeg('[ "$CUDA_VISIBLE_DEVICES" = a ] && echo "[error] fell off the bus" >&2 && exit 1')
    clip = make_clip("in.mp4")
    report = farm(clip, "out.mkv", "hflip", "--ffmpeg", wrapper)
    assert {chunk["worker"] for chunk in report["chunks"]} == {"gpu-1", "gpu-2"}
    assert report["messages"][0].startswith("the survey failed on gpu-0, and then ran on gpu-1")
    assert report["messages"][0].endswith("fell off the bus")
    assert report["messages"][-1].startswith("the worker gpu-0 on ")
    assert '"workers_set_aside": [\n    "gpu-0"\n' in Path("report.json").read_text()
    single_run(clip, "single.mkv", "hflip")
    assert frames("out.mkv") == frames("single.mkv")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("upres_farm.stall.STALL_SECONDS", 1)


def test_chunk_that_hangs_runs_on_another_worker(three_gpus, impatient):
    """A real ffmpeg waits for an input that never comes, behind a script and in another process group."""
    os.mkfifo("never")
    script = f"""case "$CUDA_VISIBLE_DEVICES $*" in b*stats_enc_post*)
        setsid {shlex.quote(str(FFMPEG))} -i never -f null - & echo $! >>hung; wait; esac"""
    clip = make_clip("in.mp4")
    report = farm(clip, "out.mkv", "hflip", "--ffmpeg", wrap_ffmpeg(script))
    assert "gpu-1" not in {chunk["worker"] for chunk in report["chunks"]}
    assert any("failed on gpu-1" in line and "has stopped working" in line for line in report["messages"])
    assert not alive(Path("hung").read_text().split())
    single_run(clip, "single.mkv", "hflip")
    assert frames("out.mkv") == frames("single.mkv")


def runs_to_its_end(source, script=""):
    programs = Programs(wrap_ffmpeg(script), Path(), None, lambda _: None)
    return " speed=" in programs.ffmpeg([*source.split(), "-f", "null", "-"]).log


def test_ffmpeg_that_only_computes_has_not_stalled(impatient):
    assert runs_to_its_end("-t 3.5 -re -f lavfi -i testsrc2=hd720")


def test_ffmpeg_that_only_reads_has_not_stalled(impatient):
    def trickle():
        with open("slow", "wb", buffering=0) as pipe:
            for _ in range(35):
                pipe.write(bytes(2))
                time.sleep(0.1)

    os.mkfifo("slow")
    threading.Thread(target=trickle, daemon=True).start()
    assert runs_to_its_end("-f s16le -i slow")


def test_script_that_waits_its_turn_has_not_stalled(impatient):
    assert runs_to_its_end("-t 0.1 -f lavfi -i testsrc2", script="sleep 3.5")


def test_machine_of_bad_workers_is_not_handed_the_queue():
    tried = []
    cluster = FakeCluster(*(f"bad/{n}" for n in range(4)), "good/0")
    results, _, set_aside = run_tasks(cluster, [failing_on("bad", tried)] * 40)
    assert results == ["good/0"] * 40
    assert len(tried) <= 40 + 4 * 2
    assert set(set_aside) <= {f"bad/{n}" for n in range(4)}


def test_task_that_fails_anywhere_blames_no_worker():
    tried = []
    calls = [failing_on("", tried)] * 5 + [failing_on("none", [])]
    results, messages, set_aside = run_tasks(FakeCluster("a/0", "b/0"), calls)
    assert [isinstance(result, FarmError) for result in results] == [True] * 5 + [False]
    assert (len(tried), messages, set_aside) == (5 * 3, [], [])


def test_bad_file_is_not_blamed_on_what_one_worker_lacks():
    def call(node):
        raise FarmError("bad file") if node.name == "a/0" else SetupError("no ffmpeg")

    [result], _, _ = run_tasks(FakeCluster("a/0", "b/0", "c/0"), [call])
    assert str(result) == "bad file"


def test_session_limit_holds_for_the_whole_machine():
    """The tasks that get a session keep it until another has been refused."""
    sessions, refusals, refused = threading.Semaphore(3), [], threading.Event()

    def call(node):
        if not sessions.acquire(blocking=False):
            refusals.append(node.name)
            refused.set()
            raise SessionRefusedError("no session")
        refused.wait(60)
        sessions.release()
        return "done"

    results, messages, set_aside = run_tasks(FakeCluster("pc/0", "pc/1", streams=4), [call] * 9)
    assert (results, set_aside) == (["done"] * 9, [])
    assert len(refusals) <= 8 - 3
    assert messages == ["NVENC refused a session on pc, so fewer streams run there"]


def test_session_that_another_program_holds_is_awaited_but_not_for_ever(monkeypatch):
    monkeypatch.setattr("upres_farm.dispatch.SESSION_WAITS_SECONDS", [0] * 4)
    tries = []

    def call(node):
        tries.append(node)
        raise SessionRefusedError("no session")

    [result], _, _ = run_tasks(FakeCluster("pc/0"), [call])
    assert (type(result), len(tries)) == (SessionRefusedError, 4 + 3)


@pytest.mark.parametrize("answer", ["out of memory (10)", "incompatible client key (21)"])
def test_refused_session_means_fewer_streams(answer):
    """The first chunk to come keeps the only session until another has been refused."""
    script = f"""case "$*" in *stats_enc_post*)
        if mkdir taken 2>/dev/null; then until [ -e refused ]; do sleep 0.02; done
        elif mkdir refused 2>/dev/null; then
            echo "[error] OpenEncodeSessionEx failed: {answer}" >&2; exit 1; fi
    esac"""
    report = farm(
        make_clip("in.mp4", frames=24), "out.mkv", "null", "--ffmpeg", wrap_ffmpeg(script), "--streams", 2
    )
    assert report["messages"] == [
        f"NVENC refused a session on {os.uname().nodename}, so fewer streams run there"
    ]
    assert len(report["chunks"]) == 2


def test_av1_is_decoded_in_software_where_the_card_cannot():
    wrapper = wrap_ffmpeg(f'case "$*" in *-hwaccel*) echo "{NO_AV1}" >&2; exit 69; esac')
    report = farm(
        make_clip("in.mp4", frames=24), "out.mkv", "null", "--decoder", "nvdec", "--ffmpeg", wrapper
    )
    assert (len(report["chunks"]), report["messages"][0][:20]) == (2, "decoding in software")
    assert "-hwaccel" not in report["single_run"]


def test_worker_decodes_in_software_where_only_its_own_card_cannot(three_gpus, monkeypatch):
    """The wrapper claims CUDA frames, so the chunks ask for NVDEC, on one thread."""
    monkeypatch.setattr("upres_farm.seams.Taps._download", lambda *_: [])
    script = f"""echo " fmt:cuda " >&2
    case "$CUDA_VISIBLE_DEVICES $*" in b*-hwaccel*) echo "{NO_AV1}" >&2; exit 69; esac
    case "$*" in *stats_enc_post*) echo "$CUDA_VISIBLE_DEVICES $*" >>runs; esac
    {WITHOUT_HWACCEL}"""
    report = farm(
        make_clip("in.mp4", frames=24),
        "out.mkv",
        "null",
        "--decoder",
        "nvdec",
        "--ffmpeg",
        wrap_ffmpeg(script),
    )
    assert ([chunk["worker"] for chunk in report["chunks"]], report["messages"]) == (["gpu-0", "gpu-1"], [])
    runs = {line[0]: "cuda -threads 1" in line for line in Path("runs").read_text().splitlines()}
    assert runs == {"a": True, "b": False}


@pytest.mark.parametrize(
    ("vf", "uploads"), [("setsar=1,bwdif_cuda,lutsr_cuda", True), ("hwdownload", True), ("lutsr_cuda", False)]
)
def test_software_frames_are_uploaded_for_a_stock_cuda_filter(vf, uploads):
    assert Chain(vf).fed_from_memory().text.endswith(f"hwupload_cuda,{vf}") == uploads


def test_local_run_opens_no_port(monkeypatch):
    def sockets():
        return {each.fd for each in psutil.Process().net_connections("all")}

    before, during = sockets(), []
    monkeypatch.setattr("upres_farm.progress.Progress.advance", lambda *_: during.append(sockets()))
    farm(make_clip("in.mp4", *H264, frames=24), "out.mkv", "null")
    assert during and all(each == before for each in during)


def test_gpus_and_their_streams(monkeypatch):
    cards = {"H100 80GB HBM3": 7, "L4": 4, "RTX A1000": 4, "A100-SXM4-40GB": 5, "GH200 480GB": 7}
    listing = Path("nvidia-smi").absolute()
    listing.write_text(
        "#!/bin/sh\n" + "".join(f"echo 'GPU-{n}, NVIDIA {card}'\n" for n, card in enumerate(cards))
    )
    listing.chmod(0o755)
    monkeypatch.setenv("PATH", str(listing.parent), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert find_gpus() == []
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert find_gpus() == [Gpu("1", 4)]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert find_gpus() == [Gpu(f"GPU-{n}", streams) for n, streams in enumerate(cards.values())]
