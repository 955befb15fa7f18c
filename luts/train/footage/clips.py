"""Clips, and the folder that holds them between runs.

A take is a few clips of one style that went through an encoder together. It has a file for its truth, and
one for each shrunk copy.
"""

import threading
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

SIDE = 336  # of the truth; whole 2x2 cells at every scale
FRAMES = 12
CLIPS_A_TAKE = 5
SCALES = (1, 1.5, 2, 3, 4)
TRAINING, HELD_OUT = "training", "held-out"  # folders; they share no picture
MIXED = "mixed"  # the source of the training takes: each has an encoding of its own
HELD_OUT_SOURCES = ("clean", "avc23", "avc30", "hevc30", "mpeg2")


@dataclass(frozen=True)
class Clips:
    """4:2:0 video in 8-bit code values, with chroma sited left."""

    luma: Tensor  # [clips, frames, rows, columns]
    chroma: Tensor  # [clips, frames, 2, rows / 2, columns / 2]


@dataclass(frozen=True)
class Pairs:
    """The same clips twice. Those of a take are adjacent."""

    scale: float
    truth: Clips  # uint8
    low: Clips  # float16; 10-bit video has quarters of a code value
    labels: Tensor  # [clips, 4], as `encoding.Recipe.label` gives them

    @property
    def encoded(self) -> Tensor:
        """[clips] bool."""
        return self.labels[:, 0] > 0


def truth_path(folder: Path, take: int) -> Path:
    return folder / f"{take:05}-truth.safetensors"


def low_path(folder: Path, take: int, scale: float, source: str) -> Path:
    return folder / f"{take:05}-x{scale:g}-{source}.safetensors"


def take_paths(folder: Path, name: str) -> list[Path]:
    return sorted(folder.glob(f"*-{name}.safetensors"))


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    """The file appears in one step, so an interrupted run leaves no half of one."""
    partial = path.with_suffix(".part")
    safetensors.torch.save_file({name: t.cpu().contiguous() for name, t in tensors.items()}, partial)
    partial.replace(path)


def write(path: Path, clips: Clips, **others: Tensor) -> None:
    write_tensors(path, {"luma": clips.luma, "chroma": clips.chroma, **others})


def read_takes(paths: list[Path], device: torch.device) -> dict[str, Tensor]:
    """Each tensor of the files, joined along its clips."""
    takes = [safetensors.torch.load_file(path, str(device)) for path in paths]
    return {key: torch.cat([take[key] for take in takes]) for key in takes[0]}


class Footage:
    """A folder that `make.make_footage` filled. Each part is read once, and stays on the device."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.folder = folder
        self.device = device
        self._parts: dict[tuple[str, str, int | None], dict[str, Tensor]] = {}
        self._lock = threading.Lock()

    def training(self, scale: float) -> Pairs:
        return self.pairs(TRAINING, scale, MIXED)

    def held_out(self, scale: float) -> dict[str, Pairs]:
        """By source: the same clips, shrunk and encoded in each of five fixed ways."""
        return {source: self.pairs(HELD_OUT, scale, source) for source in HELD_OUT_SOURCES}

    def pairs(self, split: str, scale: float, source: str, takes: int | None = None) -> Pairs:
        """Of the first `takes`, or of all."""
        low, truth = self._part(split, f"x{scale:g}-{source}", takes), self._part(split, "truth", None)
        count = len(low["luma"])  # most scales have copies of the first takes only
        return Pairs(
            scale,
            Clips(truth["luma"][:count], truth["chroma"][:count]),
            Clips(low["luma"], low["chroma"]),
            low["labels"],
        )

    def _part(self, split: str, name: str, takes: int | None) -> dict[str, Tensor]:
        with self._lock:
            if (split, name, takes) not in self._parts:
                paths = take_paths(self.folder / split, name)[:takes]
                if not paths or int(paths[-1].name[:5]) != len(paths) - 1:
                    raise ValueError(f"{self.folder / split} lacks takes of {name}; make the footage again")
                part = read_takes(paths, self.device)
                if name != "truth":  # takes of 8 bits are stored as bytes
                    part |= {key: part[key].half() for key in ("luma", "chroma")}
                self._parts[split, name, takes] = part
            return self._parts[split, name, takes]
