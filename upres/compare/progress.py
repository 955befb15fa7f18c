"""Progress on standard error: a bar on a terminal, and a line for each step elsewhere."""

import shutil
import sys
import time
from collections.abc import Callable

BAR = 20  # characters


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()

    def step(self, title: str, frames: int = 0) -> Callable[[int], None]:
        """Starts a step. Returns what to call with the number of its frames that are done."""
        began = time.monotonic()

        def update(done: int) -> None:
            if self._live and 0 < done <= frames:
                left = (time.monotonic() - began) * (frames - done) / done
                self._draw(f"[{'#' * (BAR * done // frames):{BAR}}] {left:3.0f} s left  {title}")

        if self._live:
            self._draw(title)
        else:
            self.say(title)
        return update

    def say(self, line: str) -> None:
        """A line that stays."""
        self._draw("")
        print(line, file=sys.stderr)

    def _draw(self, line: str) -> None:
        if self._live:
            fitted = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r\033[K{fitted}", end="", file=sys.stderr, flush=True)
