"""Models that are named tensors with no graph: lutsr's, and srcnn's of format 1."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from upres.model import files

SCALES = (2, 3, 4)


@dataclass
class Model:
    """The tensors of one model, on the CPU, and its metadata."""

    tensors: dict[str, Tensor]
    metadata: dict[str, str]

    @property
    def scale(self) -> int:
        return int(self.metadata["scale"])


def new_model(kind: str, scale: int, tensors: dict[str, Tensor], **metadata: str) -> Model:
    """Adds the metadata that every model file has."""
    common = {"format": "upres", "version": "1", "kind": kind, "scale": str(scale)}
    return Model({name: t.detach().cpu() for name, t in tensors.items()}, common | metadata)


def model_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors.gz"


def save(model: Model, path: Path) -> None:
    """Replaces `path` in one step; a name that ends in .gz is compressed."""
    for name, tensor in model.tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(f"{name} holds NaN or infinity; train again with a lower rate")
    files.write_tensors(path, {name: t.numpy() for name, t in model.tensors.items()}, model.metadata)


def load(path: Path) -> Model:
    tensors, metadata = files.read_tensors(path)
    versions = ("1", "2") if metadata.get("kind") == "lutsr" else ("1",)
    if metadata.get("version") not in versions:
        raise ValueError(
            f"{path} is not an upres model of version {' or '.join(versions)}; see docs/models.md"
        )
    return Model({name: torch.tensor(values) for name, values in tensors.items()}, metadata)
