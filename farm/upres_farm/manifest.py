"""The record from which a killed job resumes. docs/farm.md describes the format."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import FarmError
from .files import digest, write_json
from .seams import Seam
from .timeline import Start

VERSION = 2


@dataclass(frozen=True)
class Identity:
    """Everything that decides what a chunk holds."""

    input: str
    settings: dict[str, str]
    build: str
    packets: str | None = None  # a hash of the input's video; version 1 had none

    def changes_from(self, old: "Identity") -> list[str]:
        same_input = self.input == old.input and old.packets in {None, self.packets}
        changes = [] if same_input else ["the input changed"]
        names = sorted(self.settings.keys() | old.settings.keys())
        if differing := [n for n in names if self.settings.get(n) != old.settings.get(n)]:
            changes.append(f"the settings changed ({', '.join(differing)})")
        if self.build != old.build:
            changes.append("the ffmpeg build changed")
        return changes


@dataclass(frozen=True)
class StoredVideo:
    """One chunk of one video."""

    frames: int
    size: int  # bytes
    start_us: int  # where its first frame belongs in the output
    header: str  # a hash of its codec header
    sha256: str | None = None  # version 1 had none


@dataclass(frozen=True)
class StoredChunk:
    videos: tuple[StoredVideo, ...]
    start: Start = Start.NEAREST
    head: Seam | None = None
    tail: Seam | None = None
    damage: str | None = None  # that it met in the input

    @property
    def is_examined(self) -> bool:
        """A chunk of version 1 has no hashes until its file and its cuts have been read again."""
        return self.videos[0].sha256 is not None


@dataclass
class Manifest:
    identity: Identity
    cuts: list[int]  # each chunk's first input frame, then the input's frame count
    chunks: dict[int, StoredChunk] = field(default_factory=dict)  # the finished ones
    refused: list[int] = field(default_factory=list)  # chunks whose record, as loaded, did not fit its seal

    @property
    def chunk_count(self) -> int:
        return len(self.cuts) - 1

    def save(self, path: Path) -> None:
        chunks = {n: {**asdict(chunk), "seal": self._seal(n, chunk)} for n, chunk in self.chunks.items()}
        identity = asdict(self.identity)
        write_json(path, {"version": VERSION, "identity": identity, "cuts": self.cuts, "chunks": chunks})

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        """Raises ValueError if the file is damaged, and FarmError if it is from a later release."""
        try:
            data = json.loads(path.read_bytes())
            if data["version"] > VERSION:
                raise FarmError(
                    f"{path} has version {data['version']} and this upres-farm reads up to {VERSION}; "
                    "upgrade it, or delete that folder to start again"
                )
            identity = Identity(**{**data["identity"], "settings": dict(data["identity"]["settings"])})
            manifest = cls(identity, [int(cut) for cut in data["cuts"]])
            if manifest.cuts[:1] != [0] or manifest.cuts != sorted(set(manifest.cuts)):
                raise ValueError("its cuts do not ascend from 0")
            for number, record in data["chunks"].items():
                manifest._add(int(number), record, data["version"])
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"a field is missing or malformed: {error}") from error
        return manifest

    def _add(self, number: int, record: dict[str, Any], version: int) -> None:
        if not 0 <= number < self.chunk_count:
            raise ValueError("it lists a chunk that its cuts do not make")
        if version == 1:
            frames, size, start_us = (int(record[key]) for key in ("frames", "size", "start_us"))
            self.chunks[number] = StoredChunk((StoredVideo(frames, size, start_us, record["header"]),))
            return
        videos = tuple(StoredVideo(**video) for video in record["videos"])
        head, tail = (record[end] and Seam(**record[end]) for end in ("head", "tail"))
        chunk = StoredChunk(videos, Start(record["start"]), head, tail, record["damage"])
        if record["seal"] == self._seal(number, chunk):
            self.chunks[number] = chunk
        else:
            self.refused.append(number)

    def _seal(self, number: int, chunk: StoredChunk) -> str:
        """Ties a record to its job and to its place among the cuts."""
        return digest([asdict(self.identity), self.cuts[number : number + 2], asdict(chunk)])
