"""Each shipped model against Lanczos, or its noisy input, on a generated clip, so that a worse model fails.

`tests/run -n0 -s tests/cli/test_floors.py` prints the lines of FLOORS that today's models earn.
"""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from quality.real_clips import shrinking
from support.ffmpeg import File, Job, ffmpeg, process, raw_input
from support.filters import FILTERS, LUTSR
from support.settings import ROOT
from support.video import Video, psnr

# Gains in dB: of luma on the clean source, then of luma and chroma on the one that x264 encoded at CRF 30.
# For the denoiser, those sources have noise, and the second is encoded at CRF 18.
FLOORS = {
    "lutsr-fast-x2": (1.84, -0.12, -0.10),
    "lutsr-fast-x3": (1.27, -0.11, -0.10),
    "lutsr-fast-x4": (0.96, -0.05, -0.10),
    "lutsr-medium-x2": (2.55, -0.07, -0.10),
    "lutsr-medium-x3": (1.78, -0.11, -0.10),
    "lutsr-medium-x4": (1.36, -0.01, -0.10),
    "lutsr-paper-x2": (1.83, -0.11, -0.10),
    "lutsr-paper-x3": (1.27, -0.10, -0.10),
    "lutsr-paper-x4": (0.95, -0.05, -0.10),
    "lutsr-video-fast-x1.5": (2.47, 0.20, -0.10),
    "lutsr-video-fast-x2": (1.89, 0.15, -0.10),
    "lutsr-video-fast-x3": (1.41, 0.10, -0.10),
    "lutsr-video-fast-x4": (1.02, 0.10, -0.10),
    "lutsr-video-medium-x1.5": (2.73, 0.21, -0.10),
    "lutsr-video-medium-x2": (2.36, 0.22, -0.10),
    "lutsr-video-medium-x3": (1.67, 0.15, -0.10),
    "lutsr-video-medium-x4": (1.23, 0.19, -0.10),
    "mfsr-video-x1": (-0.05, 1.45, 2.41),
    "mfsr-video-x1.5": (7.55, 0.94, 1.79),
    "mfsr-video-x2": (6.02, 0.54, 1.29),
    "mfsr-video-x3": (3.90, 0.14, 0.57),
    "mfsr-video-x4": (2.88, 0.17, 0.38),
    "srcnn-fast-x2": (5.66, -0.13, -0.10),
    "srcnn-fast-x3": (3.63, -0.14, -0.10),
    "srcnn-fast-x4": (2.33, -0.06, -0.10),
    "srcnn-medium-x2": (7.63, -0.13, -0.10),
    "srcnn-medium-x3": (4.83, -0.15, -0.10),
    "srcnn-medium-x4": (2.98, -0.06, -0.10),
    "srcnn-paper-x2": (5.20, -0.06, -0.10),
    "srcnn-paper-x3": (3.37, -0.08, -0.10),
    "srcnn-paper-x4": (2.20, 0.04, -0.10),
    "srcnn-video-fast-x1": (-0.05, 0.73, 0.30),
    "srcnn-video-fast-x1.5": (4.69, 0.54, 0.51),
    "srcnn-video-fast-x2": (3.87, 0.47, 0.20),
    "srcnn-video-fast-x3": (2.29, 0.24, 0.09),
    "srcnn-video-fast-x4": (1.46, 0.19, 0.02),
    "srcnn-video-medium-x1": (-0.05, 1.37, 1.93),
    "srcnn-video-medium-x1.5": (6.44, 1.00, 1.70),
    "srcnn-video-medium-x2": (5.75, 0.71, 1.18),
    "srcnn-video-medium-x3": (3.40, 0.35, 0.58),
    "srcnn-video-medium-x4": (2.02, 0.29, 0.24),
    "srcnn-video-slow-x1": (-0.05, 1.46, 2.01),
    "srcnn-video-slow-x1.5": (7.40, 1.12, 1.70),
    "srcnn-video-slow-x2": (6.18, 0.72, 1.29),
    "srcnn-video-slow-x3": (3.60, 0.40, 0.58),
    "srcnn-video-slow-x4": (2.13, 0.34, 0.26),
    "uwtdenoise-video-x1": (12.11, 11.36, 10.38),
}
# Between a model's gains and its floors. Another x264 makes another stream, which moves them by up to 0.08.
SLACK = (0.05, 0.1, 0.1)
MOST_PSNR = 50  # that counts, since at the same size the clean source is exact or nearly so

SIZE = (192, 144)
FRAMES = 6
NOISY, SIGMA = "noisy", 10  # the denoiser's input
FINE = 4  # samples across a pixel of the canvas
MODELS = sorted(path.name.removesuffix(".safetensors.gz") for path in ROOT.glob("luts/*.safetensors.gz"))


def dead_leaves() -> Video:
    """A pan over shaded discs of many sizes, which hide each other as things in a photograph do."""
    random = np.random.default_rng(0)
    width, height = (side * FINE for side in SIZE)
    canvas = np.full((3, height + 3 * FRAMES, width + 5 * FRAMES), 128.0)
    for radius in 300 / np.arange(2, 150) ** 0.5:
        top, left = (random.integers(-radius, side) for side in canvas.shape[1:])
        part = canvas[:, max(top, 0) : top + int(2 * radius), max(left, 0) : left + int(2 * radius)]
        y, x = np.indices(part.shape[1:]) / radius - 1
        colour = random.normal((128, 128, 128), (40, 25, 25))[:, None, None]
        shade = random.normal(0, (6, 2, 2))[:, None, None] * (x + y)
        np.copyto(part, colour + shade, where=x * x + y * y < 1)
    pan = np.stack([canvas[:, 3 * n :, 5 * n :][:, :height, :width] for n in range(FRAMES)], 1)
    planes = [
        plane.reshape(FRAMES, height // side, side, width // side, side).mean((2, 4))
        for plane, side in zip(pan, (FINE, 2 * FINE, 2 * FINE), strict=True)
    ]
    return Video("yuv420p", [np.rint(plane).clip(16, 235).astype(np.int32) for plane in planes])


def filter_for(model: str) -> tuple[float | str, str]:
    """The input, which is a scale or NOISY, and the options by which a user reaches the model."""
    kind, video, preset, scale = re.fullmatch(r"([a-z]+)(-video)?(?:-([a-z]+))?-x([\d.]+)", model).groups()
    twin = next(each.twin for each in FILTERS if each.twin_name == kind)
    if not twin.upscales:
        return NOISY, twin(preset="veryslow")
    options = {"preset": preset or "medium", "scale": scale, "source": "auto" if video else "clean"}
    return float(scale), twin(**options, **({"restore": 1} if scale == "1" else {}))


def write_inputs(truth: Video, scales: set[float], folder: Path) -> dict[tuple[float | str, str], File]:
    """By input and source."""
    files = {
        (name, source): File(folder / f"{name}-{source}.nut")
        for name in (*scales, NOISY)
        for source in ("clean", "avc30")
    }
    repeatable = ["-x264-params", "cpu-independent=1"]
    outputs = []
    for scale, source in itertools.product(scales, ("clean", "avc30")):
        outputs += shrinking(source, [round(side / scale) for side in SIZE])
        outputs += [*repeatable * (source == "avc30"), files[scale, source].path]
    ffmpeg(*raw_input(truth, folder / "truth.raw"), *outputs)

    random = np.random.default_rng(1)
    planes = [np.rint(random.normal(plane, SIGMA)).clip(0, 255).astype(np.int32) for plane in truth.planes]
    outputs = ["-c:v", "rawvideo", files[NOISY, "clean"].path]
    outputs += ["-c:v", "libx264", "-crf", 18, "-threads", 1, *repeatable, files[NOISY, "avc30"].path]
    ffmpeg(*raw_input(Video("yuv420p", planes), folder / "noisy.raw"), *outputs)
    return files


@pytest.fixture(scope="module")
def gains(tmp_path_factory):
    truth = dead_leaves()
    chains = {model: filter_for(model) for model in MODELS}
    scales = {name for name, _ in chains.values()} - {NOISY}
    files = write_inputs(truth, scales, tmp_path_factory.mktemp("floors"))
    chains |= {scale: (scale, LUTSR.twin(scale=scale, strength=0)) for scale in scales}
    chains[NOISY] = NOISY, "null"

    def scores(source):
        results = process(*(Job(files[name, source], chain, "yuv420p") for name, chain in chains.values()))
        chroma = np.stack(truth.planes[1:])
        return {
            name: np.minimum(
                [psnr(result.luma, truth.luma), psnr(np.stack(result.planes[1:]), chroma)], MOST_PSNR
            )
            for name, result in zip(chains, results, strict=True)
        }

    clean, encoded = scores("clean"), scores("avc30")
    return {
        model: (clean[model][0] - clean[plain][0], *(encoded[model] - encoded[plain]))
        for model in MODELS
        for plain in [chains[model][0]]
    }


def test_every_shipped_model_keeps_its_floor(gains):
    lines = {
        model: '    "{}": ({:.2f}, {:.2f}, {:.2f}),'.format(model, *np.subtract(gains[model], SLACK))
        for model in MODELS
    }
    print("", *lines.values(), sep="\n")
    assert sorted(FLOORS) == MODELS, "give each file of luts/ a line in FLOORS"
    fallen = [lines[model] for model in MODELS if np.less(gains[model], FLOORS[model]).any()]
    assert not fallen, "these models earn less than their floors:\n" + "\n".join(fallen)
