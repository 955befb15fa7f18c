"""The progress bar, and the messages that appear above it."""

import shutil
import threading
import time
from collections import deque
from datetime import timedelta
from pathlib import Path
from typing import TextIO

BAR_WIDTH = 20
RATE_WINDOW_SECONDS = 30
TERMINAL_INTERVAL_SECONDS = 0.2
LOG_INTERVAL_SECONDS = 10


class Progress:
    """Counts the frames of all files. On a terminal it redraws one line; in a log it adds lines."""

    def __init__(self, stream: TextIO, files: int, *, show_bar: bool) -> None:
        self._stream = stream
        self._files = files
        self._show_bar = show_bar
        self._on_terminal = stream.isatty()
        self._lock = threading.Lock()
        self._totals: dict[Path, int] = {}
        self._parts: dict[Path, dict[int, int]] = {}  # frames done, by file and chunk
        self._done = 0
        self._encoded = 0  # in this run: resumed chunks must not raise the rate
        self._some_failed = False
        self._history = deque([(time.monotonic(), 0)])  # of (time, frames encoded)

    def begin(self, file: Path, total: int, resumed: dict[int, int]) -> None:
        """Start a file, or start it again. `resumed` has the frames of its finished chunks."""
        with self._lock:
            self._done += sum(resumed.values()) - sum(self._parts.get(file, {}).values())
            self._totals[file] = total
            self._parts[file] = dict(resumed)

    def advance(self, file: Path, chunk: int, frames: int) -> None:
        with self._lock:
            parts = self._parts.get(file)
            if parts is None:  # a late event of a file that has ended
                return
            gain = max(0, frames - parts.get(chunk, 0))
            parts[chunk] = parts.get(chunk, 0) + gain
            self._done += gain
            self._encoded += gain
            interval = TERMINAL_INTERVAL_SECONDS if self._on_terminal else LOG_INTERVAL_SECONDS
            if time.monotonic() - self._history[-1][0] >= interval:
                self._draw()

    def end(self, file: Path, *, failed: bool) -> None:
        """Whatever became of the file, none of its frames is left to do."""
        with self._lock:
            self._totals[file] = sum(self._parts.pop(file, {}).values())
            self._some_failed |= failed

    def say(self, message: str) -> None:
        with self._lock:
            self._write(f"{message}\n")

    def close(self) -> None:
        with self._lock:
            if self._some_failed:  # a full bar would say that all is done
                self._write("")
            elif self._done and self._show_bar:
                self._draw()
                self._stream.write("\n" if self._on_terminal else "")

    def _draw(self) -> None:
        now = time.monotonic()
        while len(self._history) > 1 and now - self._history[1][0] > RATE_WINDOW_SECONDS:
            self._history.popleft()
        then, encoded_then = self._history[0]
        self._history.append((now, self._encoded))
        if not self._show_bar:
            return
        # Files that are not indexed yet count as long as the others are on average.
        total = sum(self._totals.values()) * self._files // len(self._totals)
        line = bar(self._done, total, (self._encoded - encoded_then) / (now - then))
        columns = shutil.get_terminal_size().columns
        self._write(line[: columns - 1] if self._on_terminal else f"{line}\n")

    def _write(self, text: str) -> None:
        self._stream.write(f"\r\x1b[K{text}" if self._on_terminal else text)
        self._stream.flush()


def bar(done: int, total: int, rate: float) -> str:
    total = max(total, done, 1)
    filled = "#" * (BAR_WIDTH * done // total)
    left = timedelta(seconds=round((total - done) / rate)) if rate else "?"
    counts = f"{100 * done // total:3}%  {done}/{total} frames"
    return f"[{filled:.<{BAR_WIDTH}}] {counts}  {rate:.1f} fps  {left} left"
