"""Makes the compressed share of the training input: slow pans, shrunk and passed through x264."""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from . import cubic
from .modelfile import SCALES
from .pictures import read_pictures

CROP = 384  # a side of a pan's window in the original; a multiple of every scale
_PAN_FRAMES = 12
_MAX_SPEED = 3  # original pixels a frame
_KEPT_FRAMES = 2  # of each pan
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
        travel = _MAX_SPEED * _PAN_FRAMES // 2
        middle = chance.randint(travel, size - CROP - travel)
        axes.append([middle + round(speed * (t - _PAN_FRAMES / 2)) for t in range(_PAN_FRAMES)])
    return list(zip(*axes, strict=True))


def compress(pictures: dict[str, Tensor], scale: int, ffmpeg: str) -> dict[str, Tensor]:
    """Maps "scale/top/left/picture" to the decoded small frame of that window."""
    chance = random.Random(scale)
    shrink = cubic.shrinking(CROP // scale, scale)
    names = chance.sample(list(pictures), len(pictures))
    kept = {}
    for index, crf in enumerate(_CRFS[: len(names)]):
        print(f"x{scale}, CRF {crf}", flush=True)
        keys, frames = [], []
        for name in names[index :: len(_CRFS)]:
            for top, left in _pan(pictures[name], chance):
                window = pictures[name][top : top + CROP, left : left + CROP].float()
                frames.append((shrink @ window @ shrink.T).round().clamp(0, 255).byte())
                keys.append(f"{scale}/{top}/{left}/{name}")
        decoded = _through_x264(torch.stack(frames), crf, ffmpeg)
        for start in range(0, len(keys), _PAN_FRAMES):
            for frame in chance.sample(range(start, start + _PAN_FRAMES), _KEPT_FRAMES):
                kept[keys[frame]] = decoded[frame]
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
