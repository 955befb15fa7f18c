"""Makes the compressed share of the training input: moving clips, shrunk and passed through x264."""

import argparse
import math
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from . import cubic
from .modelfile import SCALES
from .pictures import read_pictures

CROP = 384  # a side of a clip's window in the original; a multiple of every scale
_CLIPS_A_PICTURE = 3
_CLIP_FRAMES = 12
_MAX_SPEED = 3  # original pixels a frame
_MAX_SWAY = 12  # original pixels; the spread of a region's displacement in the liveliest clip
_REGIONS = (2, 8)  # along a side of the window, each swaying on its own
_SWAY_FRAMES = 5  # from one pass through the rest position to the next
_CRFS = (20, 23, 26, 29, 33)


def _through_x264(frames: Tensor, crf: int, ffmpeg: str) -> Tensor:
    """[n, side, side] uint8 luma, encoded at x264's default preset and decoded."""
    count, side, _ = frames.shape
    chroma = torch.full((count, side // 2, side), 128, dtype=torch.uint8)
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    encode = [*raw, "-s", f"{side}x{side}", "-i", "-", "-c:v", "libx264", "-crf", str(crf)]
    encode += ["-threads", "1", "-f", "h264"]
    data = torch.cat([frames, chroma], 1).numpy().tobytes()
    for arguments in (encode, ["-f", "h264", "-i", "-", *raw]):
        command = [ffmpeg, "-v", "error", *arguments, "-"]
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return torch.frombuffer(bytearray(data), dtype=torch.uint8).view(count, -1, side)[:, :side]


def _pan(picture: Tensor, chance: random.Random) -> list[tuple[int, int]]:
    """The window's (top, left) in each frame."""
    axes = []
    for size in picture.shape:
        speed = chance.uniform(-_MAX_SPEED, _MAX_SPEED)
        travel = _MAX_SPEED * _CLIP_FRAMES // 2
        middle = chance.randint(travel, size - CROP - travel)
        axes.append([middle + round(speed * (t - _CLIP_FRAMES / 2)) for t in range(_CLIP_FRAMES)])
    return list(zip(*axes, strict=True))


def _sway(chance: random.Random) -> Tensor:
    """[CROP, CROP, 2]: how far each pixel swings, in original pixels."""
    regions, spread = chance.randint(*_REGIONS), chance.uniform(0, _MAX_SWAY)
    coarse = torch.tensor([chance.gauss(0, spread) for _ in range(2 * regions**2)])
    field: Tensor = functional.interpolate(coarse.view(1, 2, regions, regions), CROP, mode="bicubic")
    return field[0].permute(1, 2, 0)


def _displaced(window: Tensor, displacement: Tensor) -> Tensor:
    ramp = torch.arange(CROP) + 0.5
    grid = (torch.stack(torch.meshgrid(ramp, ramp, indexing="xy"), 2) + displacement) * (2 / CROP) - 1
    return functional.grid_sample(window[None, None], grid[None], "bicubic", "reflection", False)[0, 0]


def _clip(picture: Tensor, chance: random.Random) -> Iterator[tuple[Tensor, tuple[int, int] | None]]:
    """The frames of a pan over a swaying picture, with the (top, left) of those fit to train on.

    x264 predicts a rigid pan almost perfectly, and so leaves far milder artefacts than in real video.
    A frame at rest is a plain window of the picture, so its original need not be stored.
    """
    sway = _sway(chance)
    rest = chance.randrange(_CLIP_FRAMES - 2 * _SWAY_FRAMES, _CLIP_FRAMES - _SWAY_FRAMES)
    for frame, (top, left) in enumerate(_pan(picture, chance)):
        window = picture[top : top + CROP, left : left + CROP].float()
        if frame in (rest, rest + _SWAY_FRAMES):
            yield window, (top, left)
        else:
            yield _displaced(window, sway * math.sin(math.pi * (frame - rest) / _SWAY_FRAMES)), None


def compress(pictures: dict[str, Tensor], scale: int, ffmpeg: str) -> dict[str, Tensor]:
    """Maps "scale/top/left/picture" to the decoded small frame of that window."""
    chance = random.Random(scale)
    shrink = cubic.shrinking(CROP // scale, scale)
    names = list(pictures) * _CLIPS_A_PICTURE
    chance.shuffle(names)
    kept: dict[str, Tensor] = {}
    for index, crf in enumerate(_CRFS[: len(names)]):
        print(f"x{scale}, CRF {crf}", flush=True)
        frames: list[Tensor] = []
        numbers = {}
        for name in names[index :: len(_CRFS)]:
            for window, place in _clip(pictures[name], chance):
                if place:
                    numbers[f"{scale}/{place[0]}/{place[1]}/{name}"] = len(frames)
                frames.append((shrink @ window @ shrink.T).round().clamp(0, 255).byte())
        decoded = _through_x264(torch.stack(frames), crf, ffmpeg)
        kept |= {key: decoded[number] for key, number in numbers.items()}
    return kept


def read_pairs(path: Path, pictures: dict[str, Tensor], scale: int) -> tuple[Tensor, Tensor]:
    """The small frames in `path`, [n, CROP / scale, CROP / scale], and their originals."""
    frames, originals = [], []
    with np.load(path) as archive:
        for key in archive.files:
            frame_scale, top, left, name = key.split("/")
            if int(frame_scale) == scale and name in pictures:
                frames.append(torch.from_numpy(archive[key]))
                originals.append(pictures[name][int(top) :, int(left) :][:CROP, :CROP])
    if not frames:
        raise ValueError(f"{path} was made from other pictures; run luts.train.compress again")
    return torch.stack(frames), torch.stack(originals)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m luts.train.compress", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of training pictures")
    parser.add_argument("--output", type=Path, required=True, help="the .npz file to write")
    parser.add_argument("--ffmpeg", default="ffmpeg", help="an ffmpeg with libx264")
    options = parser.parse_args()
    try:
        pictures = read_pictures(options.data)
        frames = {
            key: frame.numpy()
            for scale in SCALES
            for key, frame in compress(pictures, scale, options.ffmpeg).items()
        }
        np.savez_compressed(options.output, allow_pickle=False, **frames)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
