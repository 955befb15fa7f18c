"""Networks and footage for the tests of mfsr's and the denoiser's training."""

import pytest

pytest.importorskip("torch")

import numpy as np
import torch
from support.settings import BUILD

from luts.train.footage.clips import Clips
from luts.train.fusion.measures import MFSR
from luts.train.fusion.network import Denoiser, MfsrNetwork
from luts.train.video.gauge import Gauge
from upres.model import files

MEASURE_CLIPS = BUILD / "train/measure-clips"


def perturbed(kind, scale=1):
    """A network whose every weight matters, and its gauge."""
    torch.manual_seed(0)
    network, gauge = (MfsrNetwork(scale), Gauge()) if kind == MFSR else (Denoiser(), None)
    for parameter in [*network.parameters(), *(gauge.parameters() if gauge else [])]:
        parameter.requires_grad_(False).add_(torch.randn_like(parameter), alpha=0.02)
    network.encoder.head.matrices.normal_(0, 0.3)
    network.tail.matrices.mul_(2)
    return network, gauge


def saved(network, gauge, path):
    files.save(network.export(gauge) if gauge else network.export(), path)
    return files.load(path)


def clips_of(*videos):
    """Of 8-bit 4:2:0 videos, or of gray ones."""
    luma = torch.tensor(np.stack([video.luma for video in videos])).byte()
    if len(videos[0].planes) == 1:
        return Clips(luma, torch.full_like(luma[:, :, None, ::2, ::2], 128).repeat(1, 1, 2, 1, 1))
    return Clips(luma, torch.tensor(np.stack([np.stack(video.planes[1:], 1) for video in videos])).byte())
