"""The functions that Dask runs on its workers.

A task raises what another try might cure. It returns a CannotSplitError, which none would.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from distributed import get_worker

from . import encode, survey
from .cluster import PinnedWorker
from .errors import CannotSplitError, FarmError
from .manifest import StoredChunk
from .programs import Programs, find
from .request import Request
from .survey import Survey
from .timeline import Chunk
from .workspace import Scratch

WHOLE = -1  # stands for a chunk's number in the progress of a whole run


@dataclass(frozen=True)
class Context:
    request: Request
    scratch: Scratch
    topic: str  # of the Dask events that carry progress, as (chunk number, frames encoded)


@dataclass(frozen=True)
class Encoded:
    path: Path  # in the scratch folder
    stored: StoredChunk
    worker: str
    seconds: float
    damage: str | None  # of the input


@dataclass(frozen=True)
class Finished:
    path: Path  # in the scratch folder
    frames: int
    damage: str | None = None  # of the input


def survey_input(context: Context) -> Survey:
    return survey.survey(_programs(context), context.scratch, context.request)


def encode_chunk(context: Context, found: Survey, chunk: Chunk) -> Encoded | CannotSplitError:
    started = time.monotonic()
    programs = _programs(context, chunk.number)
    if programs.build() != found.build:
        raise FarmError(
            f"{programs.ffmpeg_path} on {os.uname().nodename} is not the build that this job "
            "began with; install the same one on every worker"
        )
    target = context.scratch.new_file(context.request.output.suffix)
    try:
        stored, damage = encode.encode_chunk(programs, found.commands, chunk, target)
    except CannotSplitError as reason:
        return reason
    return Encoded(target, stored, str(get_worker().name), time.monotonic() - started, damage)


def encode_whole(context: Context, found: Survey) -> Finished:
    target = context.scratch.new_file(context.request.output.suffix)
    return Finished(target, *encode.encode_whole(_programs(context, WHOLE), found.commands, target))


def join_chunks(
    context: Context, found: Survey, chunks: Sequence[tuple[Path, StoredChunk]]
) -> Finished | CannotSplitError:
    target = context.scratch.new_file(context.request.output.suffix)
    try:
        damage = encode.join_chunks(_programs(context), found.commands, chunks, target)
    except CannotSplitError as reason:
        return reason
    return Finished(target, sum(stored.frames for _, stored in chunks), damage)


def _programs(context: Context, chunk_number: int | None = None) -> Programs:
    """This worker's ffmpeg. With a chunk's number, the lines that it prints count as progress."""
    worker = get_worker()
    request, scratch = context.request, context.scratch
    if not scratch.lease.exists():
        raise FarmError(
            f"{os.uname().nodename} cannot see {scratch.path.parent}; "
            "the input and output must have the same paths on every machine"
        )
    lines = 0

    def watch(new_lines: int) -> None:
        nonlocal lines
        if not scratch.lease.exists():
            raise FarmError("the job was stopped")
        lines += new_lines
        if new_lines and chunk_number is not None:
            worker.log_event(context.topic, (chunk_number, lines))

    return Programs(
        find(request.ffmpeg),
        request.directory if request.directory.is_dir() else scratch.path,
        worker.gpu if isinstance(worker, PinnedWorker) else None,
        watch,
    )
