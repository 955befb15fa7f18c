"""Proving a cut, and finding a start that mends it if its two chunks disagree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .encode import Examined
from .errors import CannotSplitError
from .manifest import Manifest
from .seams import Seam
from .survey import Layout
from .timeline import LONGEST_RUN_UP, Chunk, Start

_REMEDIES = {
    Start.EARLIER: "from an earlier keyframe",
    Start.PRIMED: "after the stream's first packet and its earlier keyframes",
    Start.BEGINNING: "from the start of the file",
}


class Remedy(NamedTuple):
    start: Start
    message: str


@dataclass
class Proof:
    layout: Layout
    manifest: Manifest
    examine: Callable[[Chunk], Examined]
    damage_is_real: bool = False

    def check(self, number: int) -> Remedy | None:
        """None if this chunk goes on as the one before it would have. That one must be proved already."""
        differences = self._compare(number)
        cut = self.manifest.cuts[number]
        if differences:
            problem = (
                f"the chunks that meet at frame {cut} disagree on the input's {' and '.join(differences)}"
            )
            start = self._agreeing_start(number)
            if start is None:
                raise CannotSplitError(problem)
            return Remedy(start, f"{problem}; decoding {_REMEDIES[start]}")
        if self._start_caused_damage(number):
            problem = f"the chunk from frame {cut} met errors that a single run would not"
            return Remedy(Start.PRIMED, f"{problem}; decoding {_REMEDIES[Start.PRIMED]}")
        return None

    def _compare(self, number: int) -> list[str]:
        """Side data is read from a log that may be garbled, so a difference in it alone is read again."""
        chunks = self.manifest.chunks
        tail, head = _seam(chunks[number - 1].tail), _seam(chunks[number].head)
        if head.differences(tail) == ["side data"]:
            head = replace(head, side_data=self._head(number, chunks[number].start).side_data)
        if "side data" in head.differences(tail):
            again = self.examine(self._chunk(number - 1, chunks[number - 1].start))
            tail = replace(tail, side_data=_seam(again.tail).side_data)
        chunks[number - 1] = replace(chunks[number - 1], tail=tail)
        chunks[number] = replace(chunks[number], head=head)
        return head.differences(tail)

    def _agreeing_start(self, number: int) -> Start | None:
        used, tail = self.manifest.chunks[number].start, self.manifest.chunks[number - 1].tail
        is_far = self.manifest.cuts[number] > LONGEST_RUN_UP
        starts = [start for start in Start if start > used and not (start == Start.BEGINNING and is_far)]
        return next((start for start in starts if self._head(number, start) == tail), None)

    def _start_caused_damage(self, number: int) -> bool:
        """The shared frames may be black, and agree whatever the decoder has missed."""
        stored = self.manifest.chunks[number]
        if self.damage_is_real or not stored.damage or stored.start >= Start.PRIMED:
            return False
        if not self._chunk(number, stored.start).decodes_everything:
            self.damage_is_real = self.examine(self._chunk(number, Start.PRIMED)).damage is not None
            return not self.damage_is_real
        return False

    def _head(self, number: int, start: Start) -> Seam:
        return _seam(self.examine(replace(self._chunk(number, start), tail=())).head)

    def _chunk(self, number: int, start: Start) -> Chunk:
        return self.layout.chunk(number, self.manifest.cuts, start)


def _seam(seam: Seam | None) -> Seam:
    assert seam, "only the two ends of the file have none"
    return seam
