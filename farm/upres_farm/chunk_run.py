"""Getting every chunk of one file encoded, proved and joined."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from . import tasks
from .desk import Desk
from .encode import Examined
from .errors import FarmError
from .finish import Finished
from .manifest import Manifest, StoredChunk
from .proof import Proof, Remedy
from .report import ChunkReport
from .resume import lost_chunk
from .survey import Brief, Layout
from .timeline import Chunk, Start
from .workspace import Scratch, Workspace

MOST_JOINS = 3  # that may find damaged chunks


@dataclass(frozen=True)
class _Pending:
    future: Future[Any]
    scratch: Scratch
    start: Start


class ChunkRun:
    def __init__(
        self,
        desk: Desk,
        brief: Brief,
        layout: Layout,
        manifest: Manifest,
        workspace: Workspace,
        scratch: Scratch,
    ) -> None:
        self._desk = desk
        self._brief = brief
        self._layout = layout
        self._manifest = manifest
        self._workspace = workspace
        self._scratch = scratch
        self._request = layout.commands.request
        self._numbers = range(manifest.chunk_count)
        self._proof = Proof(layout, manifest, self._examine)
        self._proved = 1  # the chunks below this number are a single run's, once they are stored
        self._pending: dict[int, _Pending] = {}
        self._fresh: dict[int, tasks.Encoded] = {}  # those encoded in this run

    def run(self) -> Finished:
        chunks = self._manifest.chunks
        done = {number: self._weight(number) for number in chunks}
        self._desk.progress.begin(self._desk.rank, sum(map(self._weight, self._numbers)), done)
        try:
            # A resumed job goes on with the start that it had come to need.
            needed = [min(chunk.start, Start.PRIMED) for chunk in chunks.values()]
            for number in self._numbers:
                if number not in chunks:
                    self._encode(number, max([self._layout.first_start, *needed]))
                elif not chunks[number].is_examined:
                    self._adopt(number)
            finished = self._join()
        finally:
            for number in list(self._pending):
                self._drop(number)
        self._say_damage()
        return finished

    def reports(self) -> list[ChunkReport]:
        reports = []
        for number, stored in sorted(self._manifest.chunks.items()):
            fresh = self._fresh.get(number)
            worker, seconds = (fresh.worker, round(fresh.seconds, 3)) if fresh else (None, None)
            first, frames = self._manifest.cuts[number], stored.videos[0].frames
            reports.append(ChunkReport(first, frames, not fresh, worker, seconds, stored.start.name.lower()))
        return reports

    def _join(self) -> Finished:
        chunks = self._manifest.chunks
        for _ in range(MOST_JOINS):
            self._collect()
            if self._request.discards:
                return Finished(sum(chunk.videos[0].frames for chunk in chunks.values()))
            videos = [
                [
                    (self._workspace.chunk(number, video), chunks[number].videos[video])
                    for number in self._numbers
                ]
                for video in range(len(self._request.videos))
            ]
            result = self._desk.wait_for(
                "the join", partial(tasks.join_chunks, self._layout, self._scratch, videos)
            )
            if isinstance(result, Finished):
                return result
            for number in result:
                self._desk.say(lost_chunk(number))
                self._encode(number, chunks[number].start)
        raise FarmError(
            f"chunks keep changing after they are written to {self._workspace.path}; check the storage"
        )

    def _collect(self) -> None:
        self._prove()
        while self._pending:
            wait([each.future for each in self._pending.values()], return_when=FIRST_COMPLETED)
            for number in [number for number, each in self._pending.items() if each.future.done()]:
                result = self._pending[number].future.result()
                self._drop(number)
                self._store(number, result)
            self._prove()

    def _store(self, number: int, result: tasks.Encoded | StoredChunk | None) -> None:
        if result is None:
            self._desk.say(lost_chunk(number))
            self._encode(number, self._layout.first_start)
            return
        if isinstance(result, tasks.Encoded):
            for video, path in enumerate(() if self._request.discards else result.paths):
                path.replace(self._workspace.chunk(number, video))
            self._fresh[number] = result
            self._desk.progress.advance(self._desk.rank, number, self._weight(number))
            result = result.stored
        self._manifest.chunks[number] = result
        self._manifest.save(self._workspace.manifest)

    def _prove(self) -> None:
        """As far as chunks have come in without a gap."""
        while self._proved in self._numbers and not {self._proved - 1, self._proved} & self._pending.keys():
            if remedy := self._proof.check(self._proved):
                self._apply(remedy)
            else:
                self._proved += 1

    def _apply(self, remedy: Remedy) -> None:
        """Later chunks likely share the fault, and would otherwise be redone one at a time."""
        self._desk.say(remedy.message)
        self._encode(self._proved, remedy.start)
        floor = min(remedy.start, Start.PRIMED)
        for number in self._numbers[self._proved + 1 :]:
            if (self._pending.get(number) or self._manifest.chunks[number]).start < floor:
                self._encode(number, floor)

    def _encode(self, number: int, start: Start) -> None:
        self._drop(number)
        self._manifest.chunks.pop(number, None)
        self._proved = max(1, min(self._proved, number))
        starts = [start, Start.EARLIER] if start == Start.NEAREST else [start]
        ways = [self._chunk(number, each) for each in starts]
        keys_us = self._layout.keys_us(*self._manifest.cuts[number : number + 2])
        scratch = self._scratch.sublet()
        call = partial(tasks.encode_chunk, self._brief, scratch, ways, keys_us)
        self._pending[number] = _Pending(self._desk.submit(f"chunk {number}", call, number), scratch, start)

    def _adopt(self, number: int) -> None:
        stored = self._manifest.chunks[number]
        file = self._workspace.chunk(number, 0), stored.videos[0]
        chunk, scratch = self._chunk(number, stored.start), self._scratch.sublet()
        call = partial(tasks.adopt_chunk, self._brief, scratch, chunk, file, self._layout.time_bases[0])
        future = self._desk.submit(f"the check of chunk {number}", call, number)
        self._pending[number] = _Pending(future, scratch, stored.start)

    def _drop(self, number: int) -> None:
        if pending := self._pending.pop(number, None):
            self._desk.dispatcher.cancel(pending.future)
            pending.scratch.lease.unlink(missing_ok=True)

    def _examine(self, chunk: Chunk) -> Examined:
        call = partial(tasks.examine_chunk, self._brief, self._scratch, chunk)
        return self._desk.wait_for(f"the check of chunk {chunk.number}", call)

    def _chunk(self, number: int, start: Start) -> Chunk:
        return self._layout.chunk(number, self._manifest.cuts, start)

    def _weight(self, number: int) -> int:
        """Its frames on the progress bar."""
        first, end = self._manifest.cuts[number : number + 2]
        return (end - first) * self._request.chain_of(0).frames_per_input()[-1]

    def _say_damage(self) -> None:
        """Neighbours decode some of the same frames, so they may meet the same fault."""
        cuts = self._manifest.cuts
        for damage, group in groupby(self._numbers, lambda number: self._manifest.chunks[number].damage):
            if damage:
                numbers = list(group)
                place = f"in or near frames {cuts[numbers[0]]} to {cuts[numbers[-1] + 1] - 1}"
                self._desk.say(f"the input is damaged {place}: {damage}")
