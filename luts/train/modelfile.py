"""Model files: safetensors, plain or gzip-compressed. Equal models give equal bytes."""

import gzip
import json
import struct
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

SCALES = (2, 3, 4)
_DTYPE_NAMES = {torch.int8: "I8", torch.float32: "F32"}
_HEADER_SIZE = struct.Struct("<Q")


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


def save(model: Model, path: Path) -> None:
    """Replaces `path` in one step; a name that ends in .gz is compressed."""
    # The safetensors package writes metadata in a random order, so the header is made here.
    header: dict[str, object] = {"__metadata__": model.metadata}
    data = b""
    for name, tensor in sorted(model.tensors.items()):
        if not tensor.isfinite().all():
            raise ValueError(f"{name} holds NaN or infinity; train again with a lower rate")
        values = tensor.numpy().tobytes()
        header[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": list(tensor.shape),
            "data_offsets": [len(data), len(data) + len(values)],
        }
        data += values
    text = json.dumps(header, sort_keys=True, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    content = _HEADER_SIZE.pack(len(text)) + text + data
    partial = path.with_name(path.name + ".part")
    partial.write_bytes(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)
    partial.replace(path)


def load(path: Path) -> Model:
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    tensors = safetensors.torch.load(content)
    (size,) = _HEADER_SIZE.unpack_from(content)
    metadata = json.loads(content[_HEADER_SIZE.size :][:size]).get("__metadata__", {})
    versions = ("1", "2") if metadata.get("kind") == "lutsr" else ("1",)
    if metadata.get("format") != "upres" or metadata.get("version") not in versions:
        raise ValueError(
            f"{path} is not an upres model of version {' or '.join(versions)}; see docs/models.md"
        )
    return Model(tensors, metadata)
