"""Reads the training pictures."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

MIN_SIDE = 432  # the largest crop that training or `compress` takes
_SCREENSHOT = "_screen_"  # in a file's name


def _read(path: Path) -> Tensor:
    with Image.open(path) as image:
        if min(image.size) < MIN_SIDE:
            raise ValueError(
                f"{path} is {image.width}x{image.height}; use pictures of at least {MIN_SIDE} pixels a side"
            )
        return torch.from_numpy(np.array(image.convert("L")))


def read_pictures(folder: Path) -> dict[str, Tensor]:
    """File name -> [h, w] uint8 luma, for every PNG but the screenshots."""
    paths = [path for path in sorted(folder.glob("*.png")) if _SCREENSHOT not in path.name]
    if not paths:
        raise ValueError(f"{folder} holds no .png photographs; name a folder of them with --data")
    return {path.name: _read(path) for path in paths}


def read_screenshots(folder: Path) -> list[Tensor]:
    """Kept apart, because drawn by their gradient they would crowd out the photographs."""
    return [_read(path) for path in sorted(folder.glob(f"*{_SCREENSHOT}*.png"))]
