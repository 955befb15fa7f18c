"""Reads the training pictures."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

MIN_SIDE = 432  # the largest crop that training or `compress` takes


def read_pictures(folder: Path) -> dict[str, Tensor]:
    """File name -> [h, w] uint8 luma, for every PNG but the screenshots, which harm photographs."""
    pictures = {}
    for path in sorted(folder.glob("*.png")):
        if "_screen_" in path.name:
            continue
        with Image.open(path) as image:
            if min(image.size) < MIN_SIDE:
                raise ValueError(
                    f"{path} is {image.width}x{image.height}; "
                    f"use pictures of at least {MIN_SIDE} pixels a side"
                )
            pictures[path.name] = torch.from_numpy(np.array(image.convert("L")))
    if not pictures:
        raise ValueError(f"{folder} holds no .png photographs; name a folder of them with --data")
    return pictures
