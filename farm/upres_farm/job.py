"""One file from start to end: survey, resume, encode, join, publish."""

import math
import os
import shlex
import time
from functools import partial

from . import tasks
from .dispatch import Dispatcher
from .errors import CannotSplitError, FarmError
from .files import fingerprint, publish, unique_name
from .manifest import Identity, Manifest
from .progress import Progress
from .report import ChunkReport, FileReport
from .request import Request
from .survey import Survey
from .timeline import Timeline, chunk_count
from .workspace import Scratch, Workspace


class Job:
    def __init__(self, request: Request, dispatcher: Dispatcher, progress: Progress, peers: int) -> None:
        """`peers` is the number of files, this one included, that share the cluster."""
        self._request = request
        self._dispatcher = dispatcher
        self._progress = progress
        self._peers = peers
        self._workspace = Workspace(request.output)
        self._topic = f"upres-farm-{unique_name()}"
        self._report = FileReport(str(request.input), str(request.output))

    def run(self) -> FileReport:
        """A failure is reported, not raised, so that the other files go on."""
        report, started = self._report, time.monotonic()
        try:
            if is_in_the_way(self._request):
                report.status = "skipped"
                self._say("skipped: its output exists (--overwrite replaces it)")
            else:
                with self._workspace.claim():
                    self._make_output()
                report.status = "done"
        except (FarmError, OSError) as error:
            report.error = str(error)
        except Exception as error:  # a worker can raise anything
            report.error = f"{type(error).__name__}: {error}"
        if report.error:
            self._progress.say(f"{self._request.input}: error: {report.error}")
        self._progress.end(self._request.output, failed=report.status == "failed")
        report.seconds = round(time.monotonic() - started, 3)
        return report

    def _make_output(self) -> None:
        request, report = self._request, self._report
        source = fingerprint(request.input)
        with self._workspace.scratch() as scratch:
            found = self._dispatcher.one(partial(tasks.survey_input, self._context(scratch)), 0)
        report.build = found.build
        report.single_run = [request.ffmpeg, *found.commands.whole(request.output)]
        for warning in found.warnings:
            self._say(warning)

        self._dispatcher.listen(self._topic, partial(self._progress.advance, request.output))
        try:
            if found.timeline is None:
                raise CannotSplitError(found.why_whole)
            manifest = self._resume_or_plan(found, found.timeline, source)
            if manifest.chunk_count > 1:
                self._run_in_chunks(found, found.timeline, manifest)
                return
            report.why_whole = "it makes only one chunk"
        except CannotSplitError as reason:
            report.why_whole = str(reason)
            self._say(f"running it whole, because {reason}")
        self._run_whole(found, source)

    def _resume_or_plan(self, found: Survey, timeline: Timeline, source: str) -> Manifest:
        request = self._request
        models = [request.directory / name for name in request.chain.model_files()]
        settings = {
            "filters": request.chain.text,
            "models": " ".join(fingerprint(model) for model in models if model.exists()),
            "encoder": shlex.join(found.commands.chunk_options()),
            "decoder": "nvdec" if request.nvdec else "software",
            "chunk_frames": str(request.chunk_frames or "auto"),
            "origin_us": str(found.commands.origin_us),
        }
        identity = Identity(source, settings, found.build)
        if manifest := self._resume(identity, found.frames):
            return manifest

        self._workspace.forget()
        if request.chunk_frames:
            count = math.ceil(found.frames / request.chunk_frames)
        else:
            streams = math.ceil(self._dispatcher.streams() / self._peers)
            count = chunk_count(found.frames, streams, on_gpu=request.chain.uses_gpu())
        return Manifest(identity, timeline.cut(count, found.overlap))

    def _resume(self, identity: Identity, frames: int) -> Manifest | None:
        try:
            manifest = Manifest.load(self._workspace.manifest)
        except FileNotFoundError:
            return None
        except ValueError as error:
            self._say(f"redoing all chunks, because the manifest is damaged: {error}")
            return None
        changes = identity.changes_from(manifest.identity)
        if changes or manifest.cuts[-1] != frames:
            why = " and ".join(changes) or "the input's frame count changed"
            self._say(f"redoing all chunks, because {why}")
            return None
        for number, stored in list(manifest.chunks.items()):
            path = self._workspace.chunk(number)
            if (path.stat().st_size if path.exists() else 0) != stored.size:
                self._say(f"redoing chunk {number}, because its file is missing or damaged")
                del manifest.chunks[number]
        self._say(f"resuming with {len(manifest.chunks)} of {manifest.chunk_count} chunks done")
        return manifest

    def _run_in_chunks(self, found: Survey, timeline: Timeline, manifest: Manifest) -> None:
        request, workspace, cuts = self._request, self._workspace, manifest.cuts
        frames = found.frames * request.chain.frames_per_input()
        resumed = {number: stored.frames for number, stored in manifest.chunks.items()}
        self._progress.begin(request.output, frames, resumed)
        reports = {n: ChunkReport(cuts[n], count, resumed=True) for n, count in resumed.items()}
        numbers = range(manifest.chunk_count)
        missing = [timeline.chunk(n, cuts, found.overlap) for n in numbers if n not in resumed]

        with workspace.scratch() as scratch:
            context, brief = self._context(scratch), found.without_timeline()
            calls = [partial(tasks.encode_chunk, context, brief, chunk) for chunk in missing]
            for position, encoded in self._dispatcher.each(calls):
                if isinstance(encoded, CannotSplitError):
                    raise encoded
                number, stored = missing[position].number, encoded.stored
                if encoded.damage:
                    place = f"in or near frames {cuts[number]} to {cuts[number + 1] - 1}"
                    self._say(f"the input is damaged {place}: {encoded.damage}")
                if not request.discards:
                    encoded.path.replace(workspace.chunk(number))
                manifest.chunks[number] = stored
                manifest.save(workspace.manifest)
                self._progress.advance(request.output, number, stored.frames)
                reports[number] = ChunkReport(
                    cuts[number], stored.frames, False, encoded.worker, round(encoded.seconds, 3)
                )

            joined = tasks.Finished(scratch.path, frames)
            if not request.discards:
                chunks = [(workspace.chunk(n), manifest.chunks[n]) for n in numbers]
                result = self._dispatcher.one(partial(tasks.join_chunks, context, brief, chunks))
                if isinstance(result, CannotSplitError):
                    raise result
                joined = result
            self._finish(joined, manifest.identity.input)
        self._report.overlap = found.overlap
        self._report.chunks = [reports[number] for number in numbers]

    def _run_whole(self, found: Survey, source: str) -> None:
        output = self._request.output
        self._progress.begin(output, found.frames * self._request.chain.frames_per_input(), {})
        with self._workspace.scratch() as scratch:
            call = partial(tasks.encode_whole, self._context(scratch), found.without_timeline())
            finished = self._dispatcher.one(call)
            self._progress.advance(output, tasks.WHOLE, finished.frames)
            self._finish(finished, source)

    def _finish(self, finished: tasks.Finished, source: str) -> None:
        request = self._request
        if fingerprint(request.input) != source:
            raise FarmError("the input changed while the job ran; run it again when it is complete")
        if not request.discards:
            publish(finished.path, request.output, overwrite=request.overwrite)
        self._workspace.forget()
        self._report.frames = finished.frames
        if finished.damage:
            self._say(f"the input is damaged: {finished.damage}")

    def _context(self, scratch: Scratch) -> tasks.Context:
        return tasks.Context(self._request, scratch, self._topic)

    def _say(self, message: str) -> None:
        self._report.messages.append(message)
        self._progress.say(f"{self._request.input}: {message}")


def is_in_the_way(request: Request) -> bool:
    """Whether the output exists and may not be replaced."""
    return os.path.lexists(request.output) and not (request.overwrite or request.discards)
