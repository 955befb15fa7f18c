"""One file from start to end: survey, resume, encode, join, publish."""

import math
import os
import stat
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from . import ladder, tasks
from .chunk_run import ChunkRun
from .commands import Destination
from .desk import WHOLE, Desk
from .errors import CannotSplitError, FarmError, InterruptError, SetupError
from .files import fingerprint, publish
from .finish import Finished
from .manifest import Manifest
from .report import ChunkReport, FileReport, Status
from .request import Request
from .resume import identify, resume
from .survey import Layout, Survey
from .timeline import chunk_count
from .workspace import Scratch, Workspace

ONE_CHUNK = "it makes only one chunk"


class Job:
    def __init__(self, request: Request, desk: Desk, peers: int) -> None:
        """`peers` is the number of files, this one included, that share the cluster."""
        self._request = request
        self._desk = desk
        self._peers = peers
        self._report = desk.report
        self._workspace = Workspace(request.output, discards=request.discards)

    def run(self, *, dry: bool) -> FileReport:
        """A failure is reported, not raised, so that the other files go on."""
        report, dispatcher, started = self._report, self._desk.dispatcher, time.monotonic()
        try:
            report.status = self._attempt(dry)
        except Exception as error:  # a worker can raise anything
            is_plain = isinstance(error, FarmError | OSError)
            report.error = str(error) if is_plain else f"{type(error).__name__}: {error}"
            report.status = "interrupted" if isinstance(error, InterruptError) else "failed"
            if isinstance(error, SetupError):
                dispatcher.abort(error)
            elif error is not dispatcher.error:  # which is said once for all files
                self._desk.progress.say(f"{self._request.input}: error: {report.error}")
        self._desk.progress.end(self._desk.rank, failed=report.error is not None)
        report.seconds = round(time.monotonic() - started, 3)
        return report

    def _attempt(self, dry: bool) -> Status:
        request = self._request
        existing = in_the_way(request)
        if request.output in existing and len(existing) == len(_outputs(request)):
            self._desk.say(f"skipped: its output exists (--overwrite replaces it){leftovers(request)}")
            return "skipped"
        check_paths(request)
        if self._desk.dispatcher.error:
            raise self._desk.dispatcher.error
        if dry:
            self._show_plan()
            return "planned"
        with self._workspace.claim():
            for target in request.targets[1:]:
                _prepare_folder(target.path, self._workspace.path)
            self._make_output()
        return "done"

    def _make_output(self) -> None:
        report, source = self._report, fingerprint(self._request.input)
        with self._workspace.scratch() as scratch:
            found = self._survey(scratch)
        try:
            layout, manifest = self._plan(found, source)
            if not manifest.chunks:
                self._workspace.forget()
            if manifest.chunk_count > 1:
                with self._workspace.scratch() as scratch:
                    run = ChunkRun(self._desk, found.brief, layout, manifest, self._workspace, scratch)
                    self._publish(run.run(), source)
                report.overlap, report.chunks = layout.overlap, run.reports()
                return
            report.why_whole = ONE_CHUNK
        except CannotSplitError as reason:
            report.why_whole = str(reason)
            self._desk.say(f"running it whole, because {reason}")
        self._run_whole(found, source)

    def _show_plan(self) -> None:
        report, found = self._report, self._survey(None)
        rate = self._request.chain_of(0).frames_per_input()[-1]
        report.frames = found.frames * rate
        try:
            layout, manifest = self._plan(found, fingerprint(self._request.input))
            if manifest.chunk_count == 1:
                raise CannotSplitError(ONE_CHUNK)
        except CannotSplitError as reason:
            report.why_whole = str(reason)
            return
        report.overlap = layout.overlap
        report.chunks = [
            ChunkReport(
                first, (end - first) * rate, n in manifest.chunks, start=layout.first_start.name.lower()
            )
            for n, (first, end) in enumerate(pairwise(manifest.cuts))
        ]

    def _survey(self, scratch: Scratch | None) -> Survey:
        request = self._request
        found = self._desk.wait_for(
            "the survey", partial(tasks.survey_input, request, scratch), repeats=False
        )
        places = [ladder.folder(target) if target.is_ladder else target.path for target in request.targets]
        self._report.build = found.brief.build
        self._report.single_run = [
            request.ffmpeg,
            *found.brief.commands.whole(list(map(Destination, places))),
        ]
        for warning in found.warnings:
            self._desk.say(warning)
        return found

    def _plan(self, found: Survey, source: str) -> tuple[Layout, Manifest]:
        request = self._request
        if found.layout is None:
            raise CannotSplitError(found.why_whole)
        identity = identify(request, found, source)
        if manifest := resume(self._workspace, identity, found.frames, self._desk.say):
            return found.layout, manifest
        if request.chunk_frames:
            count = math.ceil(found.frames / request.chunk_frames)
        else:
            streams = math.ceil(max(1, self._desk.dispatcher.streams()) / self._peers)
            count = chunk_count(found.frames, streams, on_gpu=request.all_filters.uses_gpu())
        return found.layout, Manifest(identity, found.layout.cut(count))

    def _run_whole(self, found: Survey, source: str) -> None:
        desk, frames = self._desk, found.frames * self._request.chain_of(0).frames_per_input()[-1]
        desk.progress.begin(desk.rank, frames, {})
        with self._workspace.scratch() as scratch:
            finished = desk.submit(
                "the run", partial(tasks.encode_whole, found.brief, scratch), WHOLE
            ).result()
            desk.progress.advance(desk.rank, WHOLE, frames)
            self._publish(finished, source)

    def _publish(self, finished: Finished, source: str) -> None:
        if fingerprint(self._request.input) != source:
            raise FarmError("the input changed while the job ran; run it again when it is complete")
        publish(finished.moves, overwrite=self._request.overwrite)
        self._workspace.forget()
        self._report.frames = finished.frames
        for message in finished.messages:
            self._desk.say(message)


def in_the_way(request: Request) -> list[Path]:
    """The outputs that exist and may not be replaced."""
    return [] if request.overwrite else list(filter(os.path.lexists, _outputs(request)))


def leftovers(request: Request) -> str:
    """They may be the work of an unfinished --overwrite, so they are not removed."""
    workspace = Workspace(request.output)
    return f"; an earlier run left chunks in {workspace.path}, which you may delete" * workspace.path.exists()


def check_paths(request: Request) -> None:
    try:
        mode = request.input.stat().st_mode
        if stat.S_ISDIR(mode):
            os.listdir(request.input)
    except OSError as error:
        raise FarmError(f"cannot read {request.input}: {error.strerror}") from error
    if not stat.S_ISREG(mode):
        raise FarmError(f"the input {request.input} is not a regular file; it must allow seeking")
    for target in request.targets:
        if not target.discards and target.path.exists() and not target.path.is_file():
            raise FarmError(f"the output {target.path} is not a regular file")
    for path in in_the_way(request):
        raise FarmError(f"the output {path} exists; add --overwrite to replace it{leftovers(request)}")


def _prepare_folder(output: Path, workspace: Path) -> None:
    """A finished output is renamed into place, which works only within one file system."""
    output.parent.mkdir(parents=True, exist_ok=True)
    if output.parent.stat().st_dev != workspace.stat().st_dev or not os.access(output.parent, os.W_OK):
        raise FarmError(f"{output.parent} must be writable, and on the same file system as the first output")


def _outputs(request: Request) -> list[Path]:
    stored = [target for target in request.targets if not target.discards]
    return [target.path for target in stored] + [ladder.folder(each) for each in stored if each.is_ladder]
