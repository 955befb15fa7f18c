"""Writing files atomically, and noticing that they changed."""

import hashlib
import json
import os
import uuid
from pathlib import Path

from .errors import FarmError

SAMPLE_BYTES = 1 << 20


def unique_name(suffix: str = "") -> str:
    return uuid.uuid4().hex + suffix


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


def publish(finished: Path, output: Path, *, overwrite: bool) -> None:
    """Give a finished file its name in one step."""
    if not overwrite and os.path.lexists(output):
        raise FarmError(f"{output} appeared while the job ran; add --overwrite to replace it")
    finished.replace(output)


def fingerprint(path: Path) -> str:
    """Size, modification time and a hash of both ends: cheap on a file of any length."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        digest = hashlib.sha256(file.read(SAMPLE_BYTES))
        file.seek(max(0, status.st_size - SAMPLE_BYTES))
        digest.update(file.read(SAMPLE_BYTES))
    return f"{status.st_size}-{status.st_mtime_ns}-{digest.hexdigest()[:16]}"
