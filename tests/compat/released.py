"""The commands whose results a release has promised, and the recorder of those results.

    BUILD=that-release's-build PYTHONPATH=tests:tests/compat python3 -m released FOLDER

A release is recorded once, from its own build. The files are never made again from a later one.
"""

import hashlib
import os
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from support.descriptors import FILTER_NAMES, help_of
from support.ffmpeg import Job, execute, process
from support.filters import Filter
from support.layout import layout_of
from support.settings import BUILD, ROOT
from support.video import Video

HERE = Path(__file__).parent
RELEASE = HERE / "1.0"
VECTORS = ROOT / "tests" / "unit" / "vectors"  # model files of format 1
# What asks a later release for the pixels of 1.0.
AS_RELEASED = {"source": "clean", "dither": "none"}

# Each is the input's format, then a filter with its options. These are integer arithmetic, and are hashed.
EXACT = [
    *(
        f"yuv420p lutsr preset={preset} scale={scale}"
        for preset in ("fast", "medium", "paper")
        for scale in (2, 3, 4)
    ),
    *(f"{name} lutsr scale=2" for name in ("nv12", "p010", "yuv444p16", "gray", "gbrp", "bgr0")),
    "yuv420p lutsr scale=1.5",
    "yuv420p lutsr preset=fast w=101 h=45",
    "yuv420p lutsr scale=5",
    "yuv420p lutsr strength=0.4",
    "p010 lutsr format=nv12",
    "nv12 lutsr format=p010 out_range=full",
    "yuv420p lutsr in_color_matrix=bt601 out_color_matrix=bt709",
    "yuv420p lutsr model=rotnet-x2",
    # The resampler alone.
    "yuv420p lutsr scale=1",
    "yuv420p lutsr w=17 h=9",
    "p010 lutsr w=30 h=16",
    "yuva420p lutsr scale=2 strength=0",
    "rgba lutsr w=77 h=31 strength=0",
    "yuv444p lutsr scale=3 strength=0 format=bgr0",
    "bgr0 lutsr scale=1 format=yuv420p",
]
# These are floating point, so their luma is stored.
CLOSE = [
    *(
        f"gray srcnn preset={preset} scale={scale}"
        for preset in ("fast", "medium", "paper")
        for scale in (2, 3, 4)
    ),
    "gray srcnn scale=1.5",
    "gray srcnn model=shuffle-x3 scale=3",
    "gray srcnn model=srcnn915-x2",
    *(
        f"gray {name} preset={preset}"
        for name in ("mfsr", "uwtdenoise")
        for preset in ("fast", "medium", "slow")
    ),
]


def picture(pix_fmt: str, size: tuple[int, int], frames: int) -> Video:
    """Moving stripes, a disc and noise. It is all integers, so it is the same with every NumPy."""
    layout = layout_of(pix_fmt)
    planes = []
    for component in range(layout.components):
        frame, y, x = np.indices((frames, *layout.shape(component, *size)), np.int64)
        noise = (x * 73 + y * 151 + frame * 283 + component * 419 + 11) ** 3 % 4099
        x = x + frame + 3 * component
        disc = (x - 11) ** 2 + (y - 8) ** 2 < 40
        levels = 9000 + 900 * abs((2 * x + 3 * y) % 38 - 19) + 30000 * disc + noise
        planes.append(levels >> (16 - layout.depth))
    return Video(pix_fmt, planes)


def job(case: str) -> Job:
    pix_fmt, name, *settings = case.split()
    subject = Filter(name)
    options = {option: value for option, value in AS_RELEASED.items() if subject.has(option)}
    options |= dict(setting.split("=") for setting in settings)
    if "model" in options:
        options["model"] = VECTORS / f"{options['model']}.safetensors.gz"
    size = (38, 22) if case in EXACT else (24, 16)
    return subject.job(picture(pix_fmt, size, 3 if subject.temporal else 1), **options)


def hashes() -> dict[str, str]:
    results = process(*map(job, EXACT))
    return {
        case: hashlib.sha256(each.to_raw()).hexdigest()[:16]
        for case, each in zip(EXACT, results, strict=True)
    }


def frames() -> dict[str, np.ndarray]:
    results = process(*map(job, CLOSE))
    return {
        case: each.luma[len(each) // 2].astype(np.uint8) for case, each in zip(CLOSE, results, strict=True)
    }


def run_c(source: Path, headers: Path) -> str:
    """What a C program prints when it is compiled with those headers and linked with the build's library."""
    package = os.fspath(BUILD / "lib" / "pkgconfig" / "upres.pc")
    libraries = shlex.split(execute(["pkg-config", "--libs", package]).stdout.decode())
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        execute(["cc", "-std=c99", "-Wall", "-Werror", "-I", headers, source, *libraries, "-o", program])
        return execute([program]).stdout.decode()


def record(folder: Path) -> None:
    for name in FILTER_NAMES:
        (folder / f"options-{name}.txt").write_text(help_of(name))
    (folder / "hashes.txt").write_text("".join(f"{digest} {case}\n" for case, digest in hashes().items()))
    np.savez_compressed(folder / "frames.npz", **frames())
    (folder / "program.txt").write_text(run_c(HERE / "program.c", folder))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
