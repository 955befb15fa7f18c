"""The stills and the real clips that footage is cut from."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from .artwork import ARTISTS
from .encoding import Ffmpeg
from .resize import resize

_STILLS = ("photo", "drawn", "screen")  # folders
_HELD_OUT_PERIOD = 14  # one file in so many
_MOST_DETAIL = 7  # mean step between neighbours, in code values, above which a still is drawn no more often
_BT709 = ((46.559, 156.629, 15.812), (-25.664, -86.336, 112.0), (112.0, -101.73, -10.27))


@dataclass(frozen=True)
class Still:
    planes: Tensor  # float16 [3, rows, columns] Y, U and V, at twice the size so that sampling does not blur
    weight: float  # how often it is drawn, among its kind


@dataclass(frozen=True)
class Library:
    stills: dict[str, list[Still]]  # by kind
    videos: list[Tensor]  # uint8 [frames, 3, rows, columns]


def _still(rgb: Tensor) -> Still:
    matrix, offsets = rgb.new_tensor(_BT709) / 255, rgb.new_tensor([16, 128, 128])
    planes = torch.einsum("oc,chw->ohw", matrix, rgb) + offsets[:, None, None]
    rows, columns = planes.shape[1:]
    detail = min(float(planes[0].diff().abs().mean()), _MOST_DETAIL)
    return Still(
        resize(planes, 2 * rows, 2 * columns, "sinc").half(), (detail + 0.3) * (rows * columns) ** 0.5
    )


def _read_rgb(path: Path) -> Tensor:
    with Image.open(path) as image:
        return torch.from_numpy(np.array(image.convert("RGB"))).permute(2, 0, 1)


def _files(folder: Path, held_out: bool) -> list[Path]:
    paths = sorted(folder.glob("*.*"))
    if len(paths) < 2:
        raise ValueError(
            f"{folder} holds {len(paths)} files and needs 2 or more; --data names a folder that holds "
            f"{', '.join(_STILLS)} and video"
        )
    return [path for index, path in enumerate(paths) if (index % _HELD_OUT_PERIOD == 1) == held_out]


def read_library(data: Path, held_out: bool, artworks: int, ffmpeg: Ffmpeg, device: torch.device) -> Library:
    """Reads the training files, or the held-out ones, and generates `artworks` pictures of each kind."""
    with ThreadPoolExecutor() as threads:
        pictures = {kind: threads.map(_read_rgb, _files(data / kind, held_out)) for kind in _STILLS}
        videos = threads.map(ffmpeg.read, _files(data / "video", held_out))
        for kind, artist in ARTISTS.items():
            pictures[kind] = map(artist, [random.Random(f"{kind} {held_out} {n}") for n in range(artworks)])
        stills = {kind: [_still(rgb.to(device).float()) for rgb in each] for kind, each in pictures.items()}
        return Library(stills, [video.to(device) for video in videos])
