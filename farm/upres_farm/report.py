"""The JSON report. docs/farm.md describes its fields."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from .chain import Overlap

VERSION = 1


@dataclass(frozen=True)
class ChunkReport:
    first_frame: int
    frames: int
    resumed: bool
    worker: str | None = None
    seconds: float | None = None


@dataclass
class FileReport:
    input: str
    output: str
    status: Literal["done", "skipped", "failed"] = "failed"
    error: str | None = None
    frames: int = 0
    seconds: float = 0
    why_whole: str | None = None
    overlap: Overlap | None = None
    chunks: list[ChunkReport] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    build: str | None = None
    single_run: list[str] = field(default_factory=list)


def summarize(files: Sequence[FileReport], seconds: float) -> dict[str, object]:
    written = [file for file in files if file.status == "done"]
    frames = sum(file.frames for file in written)
    resumed = sum(chunk.frames for file in written for chunk in file.chunks if chunk.resumed)
    return {
        "version": VERSION,
        "seconds": round(seconds, 3),
        "frames": frames,
        "fps": round((frames - resumed) / seconds, 1),
        "files": [asdict(file) for file in files],
    }
