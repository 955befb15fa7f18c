"""The record from which a killed job resumes. docs/farm.md describes the format."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .errors import FarmError
from .files import write_json

VERSION = 1


@dataclass(frozen=True)
class Identity:
    """Everything that decides what a chunk holds."""

    input: str
    settings: dict[str, str]
    build: str

    def changes_from(self, old: "Identity") -> list[str]:
        changes = ["the input changed"] if self.input != old.input else []
        names = sorted(self.settings.keys() | old.settings.keys())
        if differing := [n for n in names if self.settings.get(n) != old.settings.get(n)]:
            changes.append(f"the settings changed ({', '.join(differing)})")
        if self.build != old.build:
            changes.append("the ffmpeg build changed")
        return changes


@dataclass(frozen=True)
class StoredChunk:
    frames: int
    size: int  # bytes
    start_us: int  # where its first frame belongs in the output
    header: str  # a hash of its codec header


@dataclass
class Manifest:
    identity: Identity
    cuts: list[int]  # each chunk's first input frame, then the input's frame count
    chunks: dict[int, StoredChunk] = field(default_factory=dict)  # the finished ones

    @property
    def chunk_count(self) -> int:
        return len(self.cuts) - 1

    def save(self, path: Path) -> None:
        write_json(path, {"version": VERSION, **asdict(self)})

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        """Raises ValueError if the file is damaged, and FarmError if it is from a later release."""
        try:
            data = json.loads(path.read_bytes())
            if data["version"] > VERSION:
                raise FarmError(
                    f"{path} has version {data['version']} and this upres-farm reads {VERSION}; "
                    "upgrade it, or delete that folder to start again"
                )
            identity = data["identity"]
            manifest = cls(
                Identity(identity["input"], dict(identity["settings"]), identity["build"]),
                [int(cut) for cut in data["cuts"]],
                {int(number): StoredChunk(**chunk) for number, chunk in data["chunks"].items()},
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"a field is missing or malformed: {error}") from error
        if manifest.cuts[:1] != [0] or manifest.cuts != sorted(set(manifest.cuts)):
            raise ValueError("its cuts do not ascend from 0")
        if any(not 0 <= number < manifest.chunk_count for number in manifest.chunks):
            raise ValueError("it lists a chunk that its cuts do not make")
        return manifest
