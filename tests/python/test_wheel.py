"""The wheel, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest
from python_support import figures_of, noise, raw
from support.ffmpeg import encode, execute
from support.settings import BUILD, FFMPEG, ROOT
from support.video import scene

import upres

MAIN_JOB = """
import sys, numpy, upres
assert upres.__file__.startswith(sys.prefix)
frames = numpy.frombuffer(sys.stdin.buffer.read(), "uint8").reshape(-1, 16, 16, 3)
for frame in upres.Filter("srcnn")(frames):
    sys.stdout.buffer.write(frame)
"""


@pytest.mark.slow
def test_the_wheel_holds_the_binding_and_the_commands(tmp_path):
    """It takes the build's library, through UPRES_LIBRARY, and the tests' own copies of its dependencies."""
    pytest.importorskip("hatchling")
    execute(
        [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path], cwd=ROOT
    )
    (wheel,) = tmp_path.glob(f"upres-{upres.version()}-py3-none-linux_*.whl")
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    execute([*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel])
    packages = home / sysconfig.get_path("purelib", "venv", {"base": "."})
    (packages / "dependencies.pth").write_text("\n".join(p for p in sys.path if p.endswith("-packages")))
    assert (packages / "upres/py.typed").exists()
    assert (packages / "upres/libupres.so.1").read_bytes() == (BUILD / "lib/libupres.so.1").read_bytes()

    def run(program, *arguments, **how):
        env = {"PATH": f"{FFMPEG.parent}:{os.defpath}"}
        return subprocess.check_output([home / "bin" / program, *arguments], cwd=tmp_path, env=env, **how)

    frames = noise(16, 16, 3)
    assert run("python", "-c", MAIN_JOB, input=raw(frames)) == raw(upres.Filter("srcnn")(frames))
    assert b"import" in run("upres-model", "--help")
    assert b"--ffmpeg" in run("upres-farm", "run", "--help")
    run("upres-compare", encode(scene(), tmp_path / "clip.mkv"), "-f", "lutsr")
    assert len(figures_of(tmp_path / "clip-compare.html")["results"]) == 2
