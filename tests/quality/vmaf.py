"""VMAF and VMAF-NEG, from the package vmaf-torch, which is optional."""

import functools
import importlib
from typing import Any

from measure.media import Samples

NAMES = ("VMAF", "VMAF-NEG")


def is_installed() -> bool:
    try:
        importlib.import_module("vmaf_torch")
    except ImportError:
        return False
    return True


@functools.cache
def _models(device: str) -> list[Any]:
    from vmaf_torch import VMAF

    return [VMAF(temporal_pooling=True, NEG=neg).to(device) for neg in (False, True)]


def scores(luma: Samples, truth: Samples) -> list[float]:
    """The means over [frames, rows, columns], in the order of NAMES."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    pair = [torch.tensor(each[:, None], device=device).float() for each in (truth, luma)]
    # TF32 is too coarse for the local variances.
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return [float(model(*pair)) for model in _models(device)]
