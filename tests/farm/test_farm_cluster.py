"""Jobs and workers that get killed, on the cluster that farm/kubernetes.yaml describes."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml
from farm_support import (
    OPEN_GOP,
    alive,
    arguments,
    frames,
    make_clip,
    reports,
    single_run,
    workspace,
    wrap_ffmpeg,
)
from support.ffmpeg import execute
from support.settings import ROOT
from upres_farm.cli import main
from upres_farm.manifest import Manifest

VF = "uwtdenoise=preset=fast:radius=2"
LOOPBACK = "127.0.0.1"
SPEC = {
    (each["kind"], each["metadata"]["name"]): each
    for each in yaml.safe_load_all((ROOT / "farm/kubernetes.yaml").read_text())
}
# A chunk's ffmpeg needs a ticket. Without one it leaves its process number and waits, as a slow one would.
TURNSTILE = """
case "$*" in *stats_enc_post*)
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
    return alive(path.name for path in Path("waiting").iterdir())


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


def pod(name):
    return SPEC["Deployment", name]["spec"]["template"]


def pod_command(name, *replacements):
    """What Kubernetes would start, but on loopback."""
    [container] = pod(name)["spec"]["containers"]
    words = [*container["command"], *container.get("args", []), "--host", LOOPBACK]
    return [dict(replacements).get(word, word) for word in words]


def mount_tls_files(monkeypatch):
    """The secret and the config map, in the test's folder."""
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=farm"
    execute(["openssl", *certificate.split(), "-keyout", "farm.key", "-out", "farm.pem"])
    configuration = SPEC["ConfigMap", "upres-farm"]["data"]["tls.yaml"]
    Path("tls.yaml").write_text(configuration.replace("/etc/farm", str(Path.cwd())))
    monkeypatch.setenv("DASK_CONFIG", str(Path("tls.yaml").absolute()))


def test_kubernetes_objects_fit_together():
    service = SPEC["Service", "upres-scheduler"]["spec"]
    [port] = (str(each["port"]) for each in service["ports"])
    assert service["selector"] == pod("upres-scheduler")["metadata"]["labels"]
    assert port in pod_command("upres-scheduler")
    assert f"tls://upres-scheduler:{port}" in pod_command("upres-worker")
    for name in ("upres-scheduler", "upres-worker"):
        assert SPEC["Deployment", name]["spec"]["selector"]["matchLabels"] == pod(name)["metadata"]["labels"]
        volumes = {each["name"]: each for each in pod(name)["spec"]["volumes"]}
        mounts = {
            each["mountPath"]: volumes[each["name"]]
            for each in pod(name)["spec"]["containers"][0]["volumeMounts"]
        }
        assert ("ConfigMap", mounts["/etc/dask"]["configMap"]["name"]) in SPEC
        assert "secret" in mounts["/etc/farm"]


@pytest.mark.slow
def test_killed_worker_and_killed_job(monkeypatch):
    mount_tls_files(monkeypatch)
    clip = make_clip("in.ts", *OPEN_GOP, frames=48)
    with ExitStack() as stack:
        scheduler = pod_command("upres-scheduler", ("8786", "0"))
        stack.enter_context(python(*scheduler, "--scheduler-file", "scheduler.json"))
        published = until(lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text())
        address = json.loads(published)["address"]
        assert address.startswith(f"tls://{LOOPBACK}:")
        for name in ("first", "second"):
            changes = ("tls://upres-scheduler:8786", address), ("4", "1"), ("$(POD_NAME)", name)
            stack.enter_context(python(*pod_command("upres-worker", *changes)))
        tls = ["--tls-ca-file", "farm.pem", "--tls-cert", "farm.pem", "--tls-key", "farm.key"]
        words = gated_job(clip, VF, "--scheduler", address, *tls)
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
    words = gated_job(make_clip("in.mp4"), "null", "--no-progress")
    let_through(1)
    with python("upres_farm", *words) as job:
        until(lambda: chunks_done() == 1 and waiting())
        assert main(words) == 1
        assert "another upres-farm" in reports()[0]["error"]
        job.send_signal(signal.SIGTERM)
        assert job.wait(60) == 1
    assert reports()[0]["status"] == "interrupted"
    assert (
        Path("upres_farm.log").read_text()
        == "upres-farm: interrupted; run the same command again to resume\n"
    )
    until(lambda: not waiting())
    assert sorted(path.suffix for path in workspace("out.mkv").iterdir()) == ["", ".chunk", ".json"]
