"""Finding the inputs, and the outputs that each becomes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import ladder
from .errors import FarmError
from .request import MUXERS, Request

VIDEO_EXTENSIONS = frozenset(MUXERS) | {
    *(".3gp", ".asf", ".avi", ".dv", ".f4v", ".ivf", ".m2t", ".m2v", ".m4v"),
    *(".mpeg", ".mpg", ".ogv", ".vob", ".wmv", ".y4m"),
}


@dataclass(frozen=True)
class Place:
    """An output as the command line names it: a file, or a folder in which the input's tree is mirrored."""

    path: Path
    is_folder: bool
    extension: str | None  # with its dot

    @classmethod
    def parse(cls, text: str, extension: str | None, source: Path) -> "Place":
        path = Path(text).absolute()
        if path.exists() and source.samefile(path):
            raise FarmError(f"the output {path} is the input; give it another name")
        is_folder = source.is_dir() or path.is_dir() or text.endswith("/")
        if is_folder and path.exists() and not path.is_dir():
            raise FarmError(f"the output {path} must be a folder")
        if extension is not None and not extension.lstrip(".").replace(".", "").isalnum():
            raise FarmError(f"'{extension}' is not an extension; give one such as mkv")
        return cls(path, is_folder, extension and f".{extension.lstrip('.')}")

    def output_for(self, video: Path, source: Path) -> Path:
        inside = video.relative_to(source if source.is_dir() else source.parent)
        path = self.path / inside if self.is_folder else self.path
        return path.with_suffix(self.extension) if self.extension else path


def find_inputs(source: Path, places: Sequence[Place]) -> tuple[list[Path], list[Path]]:
    """The videos, and what else a folder holds. A video here may yet be unreadable; its job says so."""
    if not source.is_dir():
        return [source], []
    unlisted: list[Path] = []
    entries = list(_walk(source, {os.path.realpath(place.path) for place in places}, unlisted))
    videos = list(filter(_is_video, entries))
    if not videos and not unlisted:
        raise FarmError(f"{source} has no file ending in {' '.join(sorted(VIDEO_EXTENSIONS))}")
    return videos + unlisted, [path for path in entries if not _is_video(path)]


def check_outputs(requests: Sequence[Request]) -> None:
    """No output may replace an input, or another output."""
    inputs = {os.path.realpath(request.input) for request in requests}
    holding_inputs = {str(folder) for path in inputs for folder in Path(path).parents}
    sources: dict[str, Path] = {}
    for request in requests:
        for target in () if request.discards else request.targets:
            for output in [target.path, *([ladder.folder(target)] if target.is_ladder else [])]:
                real = os.path.realpath(output)
                if real in inputs or (output != target.path and real in holding_inputs):
                    raise FarmError(f"the output {output} is an input; choose another folder")
                if sources.get(real) == request.input:
                    raise FarmError(f"the output {output} is named twice")
                if sources.setdefault(real, request.input) != request.input:
                    raise FarmError(
                        f"{sources[real]} and {request.input} would both become {output}; rename one"
                    )


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_EXTENSIONS and not os.path.isdir(path)


def _walk(folder: Path, outputs: set[str], unlisted: list[Path]) -> Iterator[Path]:
    """Files, and links to folders, but no hidden name, nor an output folder that lies inside."""
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: unlisted.append(Path(error.filename))
    ):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in outputs
        )
        names += [name for name in folders if Path(parent, name).is_symlink()]
        yield from sorted(Path(parent, name) for name in names if not name.startswith("."))
