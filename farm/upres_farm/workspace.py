"""The hidden folder beside an output that holds its chunks until they are joined."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import FarmError
from .files import unique_name

SUFFIX = ".upres-farm"
LONGEST_NAME = 200  # bytes; file systems allow 255


@dataclass(frozen=True)
class Scratch:
    """Where the tasks of one attempt write.

    Only the job moves a file out of here, so a task that outlives its job can spoil nothing. Such
    a task stops when it finds the lease gone.
    """

    path: Path
    lease: Path

    def sublet(self) -> "Scratch":
        """With a lease of its own, so that one task can be stopped."""
        lease = self.path / unique_name(".lease")
        lease.touch()
        return Scratch(self.path, lease)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """For one try of one task. It stays if that succeeds."""
        path = self.path / unique_name()
        path.mkdir()
        try:
            yield path
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise


class Workspace:
    def __init__(self, output: Path, *, discards: bool = False) -> None:
        """If the job `discards` its output, no folder is made for that."""
        folder = next(each for each in output.parents if each.is_dir() or not discards)
        name = os.fsencode(output.relative_to(folder))
        is_usable = len(name) <= LONGEST_NAME and b"/" not in name
        self.path = folder / f".{output.name if is_usable else hashlib.sha256(name).hexdigest()}{SUFFIX}"
        self.manifest = self.path / "manifest.json"

    def chunk(self, number: int, video: int) -> Path:
        return self.path / (f"{number:06}.{video}.chunk" if video else f"{number:06}.chunk")

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other jobs out. The folder stays afterwards only if it has a manifest."""
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FarmError(f"another upres-farm is at work in {self.path}") from None
            for leftover in self.path.glob("scratch-*"):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                yield
            finally:
                if not self.manifest.exists():
                    shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator[Scratch]:
        path = self.path / f"scratch-{unique_name()}"
        scratch = Scratch(path, path / "lease")
        scratch.path.mkdir()
        scratch.lease.touch()
        try:
            yield scratch
        finally:
            scratch.lease.unlink(missing_ok=True)
            shutil.rmtree(scratch.path, ignore_errors=True)

    def forget(self) -> None:
        """Drop the manifest and its chunks."""
        self.manifest.unlink(missing_ok=True)
        for chunk in self.path.glob("*.chunk"):
            chunk.unlink()
