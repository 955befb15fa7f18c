"""The JSON report. docs/farm.md describes its fields."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from .chain import Overlap
from .request import Request

VERSION = 1

Status = Literal["done", "planned", "skipped", "failed", "interrupted"]


@dataclass(frozen=True)
class ChunkReport:
    first_frame: int
    frames: int
    resumed: bool
    worker: str | None = None
    seconds: float | None = None
    start: str = "nearest"


@dataclass
class FileReport:
    input: str
    output: str
    status: Status = "interrupted"  # until its job says otherwise
    error: str | None = None
    frames: int = 0
    seconds: float = 0
    why_whole: str | None = None
    overlap: Overlap | None = None
    chunks: list[ChunkReport] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    build: str | None = None
    single_run: list[str] = field(default_factory=list)
    other_outputs: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, request: Request) -> "FileReport":
        others = [str(target.path) for target in request.targets[1:]]
        return cls(str(request.input), str(request.output), other_outputs=others)

    def plan(self) -> str:
        """What --dry-run prints."""
        lines = [f"{self.input} -> {', '.join([self.output, *self.other_outputs])}"]
        if self.overlap is None:
            lines.append(f"  {self.frames} frames, run whole because {self.why_whole}")
        else:
            done = sum(chunk.resumed for chunk in self.chunks)
            lines.append(f"  {self.frames} frames in {len(self.chunks)} chunks, of which {done} are done")
            lines.append(f"  cuts at input frames {' '.join(str(c.first_frame) for c in self.chunks[1:])}")
            lines.append(f"  overlap: {self.overlap.before} frames before, {self.overlap.after} after")
        lines.append(f"  as a single run: {shlex.join(self.single_run)}")
        return "\n".join(lines).encode(errors="backslashreplace").decode()  # a name need not be UTF-8


def summarize(files: Sequence[FileReport], seconds: float, set_aside: Sequence[str]) -> dict[str, object]:
    written = [file for file in files if file.status == "done"]
    frames = sum(file.frames for file in written)
    resumed = sum(chunk.frames for file in written for chunk in file.chunks if chunk.resumed)
    return {
        "version": VERSION,
        "seconds": round(seconds, 3),
        "frames": frames,
        "fps": round((frames - resumed) / seconds, 1),
        "workers_set_aside": list(set_aside),
        "files": [asdict(file) for file in files],
    }
