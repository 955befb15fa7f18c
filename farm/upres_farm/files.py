"""Writing files atomically, and noticing that they changed."""

import hashlib
import json
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import FarmError

SAMPLE_BYTES = 1 << 20


def unique_name(suffix: str = "") -> str:
    return uuid.uuid4().hex + suffix


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def hash_file(path: Path) -> str:
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(SAMPLE_BYTES):
            hasher.update(block)
    return hasher.hexdigest()


@contextmanager
def plain_name(folder: Path) -> Iterator[Path]:
    """Another path to the folder. A concat script cannot hold a newline, and the HLS muxer expands a %."""
    with tempfile.TemporaryDirectory(prefix="upres-farm-") as name:
        link = Path(name, "folder")
        link.symlink_to(folder)
        yield link


def flush(path: Path) -> None:
    """Put a file on the disk, so that a power cut cannot leave an empty file under a final name."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def write_json(path: Path, value: object) -> None:
    partial = path.with_name(f".{unique_name()}")
    try:
        partial.write_text(json.dumps(value, indent=2) + "\n")
        flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def publish(moves: Sequence[tuple[Path, Path]], *, overwrite: bool) -> None:
    """Give finished files and folders their names, in order. A folder that is replaced moves beside them."""
    for _, output in moves:
        if not overwrite and os.path.lexists(output):
            raise FarmError(f"{output} appeared while the job ran; add --overwrite to replace it")
    for finished, output in moves:
        if finished.is_dir() and os.path.lexists(output):
            output.rename(finished.with_name(unique_name()))
        finished.replace(output)


def fingerprint(path: Path) -> str:
    """Size, modification time and a hash of both ends: cheap on a file of any length."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        digest = hashlib.sha256(file.read(SAMPLE_BYTES))
        file.seek(max(0, status.st_size - SAMPLE_BYTES))
        digest.update(file.read(SAMPLE_BYTES))
    return f"{status.st_size}-{status.st_mtime_ns}-{digest.hexdigest()[:16]}"
