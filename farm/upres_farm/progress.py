"""The progress bar, and the messages that appear above it."""

import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, TextIO

BAR_WIDTH = 10
RATE_WINDOW_SECONDS = 30
TERMINAL_INTERVAL_SECONDS = 0.2
LOG_INTERVAL_SECONDS = 10


@dataclass
class _File:
    name: str
    weight: int  # its share of the bar: its size, which unlike its frame count is known from the start
    frames: int = 0
    parts: dict[int, int] = field(default_factory=dict)  # frames done, by chunk
    done: int = 0
    has_ended: bool = False


class _Moment(NamedTuple):
    time: float
    frames: int  # encoded in this run: resumed chunks must not raise the rate
    weight: float  # of those frames


class Progress:
    """On a terminal it redraws one line; in a log it adds lines. A file is known by its place in `inputs`."""

    def __init__(self, stream: TextIO, inputs: Sequence[Path], *, show_bar: bool) -> None:
        self._stream = stream
        self._show_bar = show_bar
        self._on_terminal = stream.isatty()
        self._lock = threading.Lock()
        self._files = [
            _File(path.name, path.stat().st_size + 1 if os.path.isfile(path) else 1) for path in inputs
        ]
        self._some_failed = False
        self._now = _Moment(time.monotonic(), 0, 0)
        self._history = deque([self._now])

    def begin(self, rank: int, frames: int, resumed: dict[int, int]) -> None:
        """Start a file, or start it again. `resumed` has the frames of its finished chunks."""
        with self._lock:
            file = self._files[rank]
            file.frames, file.parts, file.done = frames, dict(resumed), sum(resumed.values())

    def advance(self, rank: int, chunk: int, frames: int) -> None:
        with self._lock:
            file = self._files[rank]
            gain = min(frames - file.parts.get(chunk, 0), file.frames - file.done)
            if gain <= 0 or file.has_ended:
                return
            file.parts[chunk] = frames
            file.done += gain
            weight = self._now.weight + file.weight * gain / file.frames
            self._now = _Moment(time.monotonic(), self._now.frames + gain, weight)
            interval = TERMINAL_INTERVAL_SECONDS if self._on_terminal else LOG_INTERVAL_SECONDS
            if self._now.time - self._history[-1].time >= interval:
                self._draw()

    def end(self, rank: int, *, failed: bool) -> None:
        """Whatever became of the file, none of it is left to do."""
        with self._lock:
            self._files[rank].has_ended = True
            self._some_failed |= failed

    def say(self, message: str) -> None:
        with self._lock:
            self._write(f"{message}\n")

    def close(self) -> None:
        with self._lock:
            if self._some_failed:  # a full bar would say that all is done
                self._write("")
            elif self._show_bar and any(file.done for file in self._files):
                self._draw()
                self._stream.write("\n" if self._on_terminal else "")

    def _draw(self) -> None:
        now = self._now._replace(time=time.monotonic())
        while len(self._history) > 1 and now.time - self._history[1].time > RATE_WINDOW_SECONDS:
            self._history.popleft()
        then = self._history[0]
        self._history.append(now)
        if not self._show_bar:
            return
        files, seconds = self._files, now.time - then.time
        left = sum(file.weight * (1 - file.done / (file.frames or 1)) for file in files if not file.has_ended)
        speed = (now.weight - then.weight) / seconds
        # The first file that is under way or, at the end, the last one that was.
        begun = [rank for rank, file in enumerate(files) if file.frames]
        rank = next((rank for rank in begun if not files[rank].has_ended), begun[-1])
        line = bar(
            1 - left / sum(file.weight for file in files),
            f"{files[rank].done}/{files[rank].frames} frames",
            (now.frames - then.frames) / seconds,
            left / speed if speed else None,
        )
        name = "".join(letter if letter.isprintable() else "?" for letter in files[rank].name)
        line += f"  {rank + 1}/{len(files)} {name}"
        room = shutil.get_terminal_size().columns - 1
        fitted = line if len(line) <= room else line.partition("]")[2][:room]  # the name counts for more
        self._write(fitted if self._on_terminal else f"{line}\n")

    def _write(self, text: str) -> None:
        self._stream.write(f"\r\x1b[K{text}" if self._on_terminal else text)
        self._stream.flush()


def bar(share: float, count: str, rate: float, seconds_left: float | None) -> str:
    percent = int(round(100 * share, 6))
    filled = "#" * (BAR_WIDTH * percent // 100)
    left = "?" if seconds_left is None else timedelta(seconds=round(seconds_left))
    return f"[{filled:.<{BAR_WIDTH}}] {percent:3}%  {count}  {rate:.1f} fps  {left} left"
