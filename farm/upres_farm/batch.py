"""Turning a file or a folder into jobs, and running them side by side."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from distributed import Client

from .dispatch import Dispatcher
from .errors import FarmError
from .job import Job
from .progress import Progress
from .report import FileReport
from .request import MUXERS, Request

VIDEO_EXTENSIONS = frozenset(MUXERS) | {
    *(".3gp", ".asf", ".avi", ".dv", ".f4v", ".ivf", ".m2t", ".m2v", ".m4v"),
    *(".mpeg", ".mpg", ".ogv", ".vob", ".wmv", ".y4m"),
}
FILES_AT_ONCE = 128  # each has a thread here that waits for its tasks, and an open lock


def pair_files(source: Path, target: Path, extension: str | None) -> list[tuple[Path, Path]]:
    """Each input with its output. A folder's tree is mirrored."""
    if not source.exists():
        raise FarmError(f"the input {source} does not exist")
    if target.exists() and source.samefile(target):
        raise FarmError(f"the output {target} is the input; give it another name")
    if source.is_dir():
        if target.exists() and not target.is_dir():
            raise FarmError(f"the input is a folder, so the output {target} must be one too")
        pairs = [
            (path, target / path.relative_to(source)) for path in _walk(source, target) if _is_video(path)
        ]
        if not pairs:
            raise FarmError(f"{source} has no file ending in {' '.join(sorted(VIDEO_EXTENSIONS))}")
    elif source.is_file():
        pairs = [(source, target / source.name if target.is_dir() else target)]
    else:
        raise FarmError(f"the input {source} is not a file or a folder; it must allow seeking")
    if extension:
        pairs = [(path, out.with_suffix(f".{extension.lstrip('.')}")) for path, out in pairs]
    _check_outputs(pairs)
    return pairs


def passed_over(source: Path, target: Path) -> list[Path]:
    """What a folder holds besides its videos."""
    return [path for path in _walk(source, target) if not _is_video(path)] if source.is_dir() else []


def run_all(client: Client, requests: Sequence[Request], progress: Progress) -> list[FileReport]:
    """Ctrl-C ends the jobs in good order: each reports that it was interrupted."""
    if not client.nthreads():
        progress.say("waiting for the cluster's first worker")
    stop = threading.Event()
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        jobs = [
            pool.submit(Job(request, Dispatcher(client, stop, -n), progress, len(requests)).run)
            for n, request in enumerate(requests)
        ]
        try:
            wait(jobs)
        except KeyboardInterrupt:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return [
        FileReport(str(request.input), str(request.output), error="interrupted before its turn")
        if job.cancelled()
        else job.result()
        for job, request in zip(jobs, requests, strict=True)
    ]


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_EXTENSIONS and not path.is_dir()


def _walk(folder: Path, outputs: Path) -> Iterator[Path]:
    """Files, and links to folders, but no hidden name, nor the output folder if it lies inside."""

    def fail(error: OSError) -> None:
        raise FarmError(f"cannot list {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() != outputs.resolve()
        )
        names += [name for name in folders if Path(parent, name).is_symlink()]
        yield from sorted(Path(parent, name) for name in names if not name.startswith("."))


def _check_outputs(pairs: Sequence[tuple[Path, Path]]) -> None:
    inputs = {source.resolve() for source, _ in pairs}
    sources: dict[Path, Path] = {}
    for source, output in pairs:
        if output.resolve() in inputs:
            raise FarmError(f"the output {output} is an input; choose another folder")
        if output.exists() and not output.is_file():
            raise FarmError(f"the output {output} is not a regular file")
        if sources.setdefault(output, source) != source:
            raise FarmError(f"{sources[output]} and {source} would both become {output}; rename one")
