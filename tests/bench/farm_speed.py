"""Times one long 1080p H.264 file through a single ffmpeg and through upres-farm, start-up included.

    python3 tests/bench/farm_speed.py [--frames N] [--vf FILTERS] [--streams N...]

The encoder is the null one, so decoding is the limit. BUILD is read from the environment.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from measure.tools import repeated_gop  # noqa: E402
from support import driver  # noqa: E402
from support.settings import FFMPEG  # noqa: E402

GOP = 60


def make_input(folder: Path, size: str, frames: int) -> Path:
    picture = f"testsrc2=s={size}:r=30,noise=alls=6:allf=t"
    return repeated_gop(["-f", "lavfi", "-i", picture, "-frames:v", GOP], frames // GOP, folder)


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    path = os.pathsep.join(filter(None, [str(ROOT / "farm"), os.environ.get("PYTHONPATH")]))
    started = time.monotonic()
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
    )
    return time.monotonic() - started, done.stdout


def single_seconds(video: str, chain: str, folder: Path) -> float:
    nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"] if "_cuda" in chain else []
    quiet = [str(FFMPEG), "-nostdin", "-loglevel", "error"]
    return timed([*quiet, *nvdec, "-i", video, "-vf", chain, "-f", "null", "-"], folder)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=54_000)
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--vf", default="lutsr_cuda=scale=2")
    parser.add_argument("--streams", nargs="+", default=["default"], help="a farm run for each")
    options = parser.parse_args()
    frames = max(options.frames // GOP, 1) * GOP
    # This also keeps the driver loaded for both sides, as nvidia-persistenced does on a server.
    print(f"{frames} frames of {options.size} H.264, {options.vf}, {driver.count_gpus()} GPU(s)", flush=True)

    with tempfile.TemporaryDirectory(prefix="upres-bench-") as name:
        folder = Path(name)
        video = str(make_input(folder, options.size, frames))
        single = single_seconds(video, options.vf, folder)
        print(f"single ffmpeg: {single:.2f} s, {frames / single:.0f} fps", flush=True)

        farm = [sys.executable, "-m", "upres_farm", "run", video, "-", "--vf", options.vf]
        farm += ["--ffmpeg", str(FFMPEG), "--report", "-", "--no-progress"]
        for streams in options.streams:
            choice = [] if streams == "default" else ["--streams", streams]
            seconds, report = timed([*farm, *choice, "--", "-f", "null"], folder)
            [file] = json.loads(report)["files"]
            if file["frames"] != frames or file["why_whole"]:
                sys.exit(f"the farm made {file['frames']} frames; it ran whole because {file['why_whole']}")
            chunks = " ".join(f"{chunk['seconds']:.1f}" for chunk in file["chunks"])
            print(
                f"farm, {streams} streams: {seconds:.2f} s, {frames / seconds:.0f} fps, "
                f"{single / seconds:.2f} times as fast (the job {file['seconds']:.2f} s; chunks {chunks})",
                flush=True,
            )


if __name__ == "__main__":
    main()
