"""An imported network gives ONNX Runtime's picture in ffmpeg, borders included, on each path."""

import pytest
from model_support import Wired, saved

# isort: split
import numpy as np
import onnxruntime
import torch
from support.community import ArtCnn, Compact, Span, conv
from support.ffmpeg import process
from support.filters import SRCNN
from support.settings import DATA, ON_GPU
from support.video import Video
from torch import nn

from upres.model import files
from upres.model.importer import convert
from upres.model.importer.checking import trial_picture

pytestmark = pytest.mark.both

torch.manual_seed(0)

SIZE = (37, 75)  # rows and columns: odd, and more than one GPU block wide
PATHS = ["75", "80", ""] if ON_GPU else [""]


def official_span(x, first, a, b, last):
    features = first((x - 0.45) * 4)
    change = b(nn.functional.silu(a(features)))
    return nn.functional.pixel_shuffle(last((change + features) * (change.sigmoid() - 0.5)), 2) + 0.5


def padded_to_4(x, net):
    height, width = x.shape[2:]
    x = nn.functional.pad(x, (0, (4 - width % 4) % 4, 0, (4 - height % 4) % 4), mode="reflect")
    return net(x)[..., : 2 * height, : 2 * width]


# The network, and its planes.
NETWORKS = {
    "compact-x4": (Compact(64, 2, 4), 3),
    "compact-x1": (Compact(24, 1, 1), 3),
    "compact-luma-x3": (Compact(16, 1, 3, planes=1), 1),
    "artcnn": (ArtCnn(16), 1),
    "span": (Span(48, 2), 3),
    "official-span": (
        Wired(official_span, conv(3, 12), conv(12, 12), conv(12, 12), conv(12, 12, gain=0.3)),
        3,
    ),
    "larger-cells": (Wired(padded_to_4, Compact(8, 0, 2)), 3),
}


def psnr(a, b):
    return -10 * np.log10(np.mean((a - b) ** 2) + 1e-12)


def compare(sources, folder):
    """The frames have 16 bits, in full range, so that only the network's arithmetic counts."""
    jobs, expected = [], []
    for source in sources:
        network, model = convert(source).network, folder / f"{len(jobs)}.safetensors"
        files.save(network, model)
        codes = np.round(trial_picture(network.graph.nodes[0].planes, SIZE) * 65535).astype(np.int32)
        video = Video("gray16" if network.colour == "luma" else "gbrp16", list(codes.swapaxes(0, 1)))
        jobs.append(SRCNN.job(video.tagged(color_range="pc"), model=model, scale=int(network.scale)))
        session = onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])
        (picture,) = session.get_inputs()
        samples = (codes / 65535).astype(np.float16 if "float16" in picture.type else np.float32)
        expected.append(session.run(None, {picture.name: samples})[0][0].astype(float).clip(0, 1))
    scores = {}
    for path in PATHS:
        results = process(*jobs, env={"UPRES_CUDA_PATH": path} if path else None)
        for source, result, truth in zip(sources, results, expected, strict=True):
            found = np.concatenate(result.planes) / 65535
            edges = [(..., 0), (..., -1), (..., 0, slice(None)), (..., -1, slice(None))]
            scores[source.stem, path] = min(psnr(found[part], truth[part]) for part in [..., *edges])
    print({key: round(float(score), 1) for key, score in scores.items()})
    assert not {key: score for key, score in scores.items() if score < 50}


def test_generated_networks(tmp_path):
    sources = [
        saved(tmp_path, network, (1, planes, 12, 12)).rename(tmp_path / f"{name}.onnx")
        for name, (network, planes) in NETWORKS.items()
    ]
    compare(sources, tmp_path)


@pytest.mark.skipif(DATA is None, reason="needs DATA")
def test_published_networks(tmp_path):
    sources = sorted((DATA / "models").glob("*.onnx"))
    if not sources:
        pytest.skip("needs ONNX files in DATA/models")
    compare(sources, tmp_path)
