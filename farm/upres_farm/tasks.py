"""The functions that run on workers. Each takes the worker's Node last."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from . import encode, finish, survey
from .cluster import Node, Result
from .commands import Commands
from .errors import FarmError, NoDecoderError
from .manifest import StoredChunk, StoredVideo
from .programs import Programs, find
from .request import Request
from .survey import Brief, Layout, Survey
from .timeline import Chunk
from .workspace import Scratch


@dataclass(frozen=True)
class Encoded:
    stored: StoredChunk
    paths: list[Path]  # in the scratch folder, one for each video
    worker: str
    seconds: float


def survey_input(request: Request, scratch: Scratch | None, node: Node) -> Survey:
    """A dry run has no scratch folder."""
    return survey.survey(_programs(request, scratch, node), request)


def encode_chunk(
    brief: Brief, scratch: Scratch, ways: Sequence[Chunk], keys_us: Sequence[Sequence[int]], node: Node
) -> Encoded:
    def work(programs: Programs, commands: Commands, folder: Path) -> tuple[StoredChunk, list[Path]]:
        return encode.encode_chunk(programs, commands, ways, keys_us, folder)

    started = time.monotonic()
    stored, paths = _decoding(brief, scratch, node, work)
    return Encoded(stored, paths, node.name, time.monotonic() - started)


def examine_chunk(brief: Brief, scratch: Scratch, chunk: Chunk, node: Node) -> encode.Examined:
    def work(programs: Programs, commands: Commands, folder: Path) -> encode.Examined:
        return encode.examine(programs, commands, chunk, folder)

    return _decoding(brief, scratch, node, work)


def adopt_chunk(
    brief: Brief,
    scratch: Scratch,
    chunk: Chunk,
    stored: tuple[Path, StoredVideo],
    time_base: Fraction,
    node: Node,
) -> StoredChunk | None:
    def work(programs: Programs, commands: Commands, folder: Path) -> StoredChunk | None:
        return encode.adopt(programs, commands, chunk, stored, time_base, folder)

    return _decoding(brief, scratch, node, work)


def encode_whole(brief: Brief, scratch: Scratch, node: Node) -> finish.Finished:
    return _decoding(brief, scratch, node, finish.encode_whole)


def join_chunks(
    layout: Layout, scratch: Scratch, videos: Sequence[finish.Pieces], node: Node
) -> finish.Finished | list[int]:
    """Returns the numbers of the damaged chunks if there are any."""
    programs = _programs(layout.commands.request, scratch, node)
    if damaged := finish.find_damaged(videos):
        return damaged
    with scratch.folder() as folder:
        return finish.join_chunks(programs, layout, videos, folder)


def _decoding(
    brief: Brief, scratch: Scratch, node: Node, work: Callable[[Programs, Commands, Path], Result]
) -> Result:
    """For work that decides the output's pixels. This worker's card may lack a decoder that others have."""
    programs = _programs(brief.commands.request, scratch, node)
    if programs.build() != brief.build:
        raise FarmError(
            f"{programs.ffmpeg_path} on {os.uname().nodename} is not the build that this job "
            "began with; install the same one on every worker"
        )
    try:
        with scratch.folder() as folder:
            return work(programs, brief.commands, folder)
    except NoDecoderError:
        with scratch.folder() as folder:
            return work(programs, brief.commands.decoded_in_software(), folder)


def _programs(request: Request, scratch: Scratch | None, node: Node) -> Programs:
    if scratch and not scratch.lease.exists():
        raise FarmError(
            f"{os.uname().nodename} cannot see {scratch.path.parent}; "
            "the input and output must have the same paths on every machine"
        )

    def watch(lines: int) -> None:
        if scratch and not scratch.lease.exists():
            raise FarmError("the job was stopped")
        node.report(lines)

    directory = request.directory if request.directory.is_dir() else request.input.parent
    return Programs(find(request.ffmpeg), directory, node.gpu, watch)
