"""Running ffmpeg and ffprobe, and asking what a build can do."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ERROR_LINES = 3
NULL = ["-f", "null", "-"]


class CompareError(Exception):
    """The comparison cannot be made. The message is for the user."""


class FFmpeg:
    def __init__(self, name: str) -> None:
        self.name = name  # as the user would type it
        found = shutil.which(name)
        if found is None:
            raise CompareError(f"there is no program {name}; name upres's ffmpeg with --ffmpeg")
        self.path = Path(found).absolute()
        self.ffprobe = self.path.with_name(self.path.name.replace("ffmpeg", "ffprobe"))
        if self.ffprobe == self.path or not self.ffprobe.is_file():
            raise CompareError(f"{self.path} has no ffprobe beside it; install the two together")

    def run(self, arguments: Sequence[str], watch: Callable[[int], bool | None] = lambda _: None) -> str:
        """Returns the log. `watch` is told how many frames are done, and stops the run by returning True."""
        reporting = ["-nostats", "-progress", "pipe:1", "-stats_period", "0.02"]
        logging = ["-hide_banner", "-loglevel", "repeat+level+info"]
        with (
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                [self.path, "-nostdin", "-y", *reporting, *logging, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"AV_LOG_FORCE_NOCOLOR": "1"},
            ) as process,
        ):
            try:
                counts = (int(line[6:]) for line in process.stdout or () if line.startswith(b"frame="))
                status = 0 if any(map(watch, counts)) else process.wait()
            finally:
                process.kill()
            log.seek(0)
            text = log.read().decode(errors="replace")
        if status:
            ending = f"status {status}" if status > 0 else f"a signal: {signal.strsignal(-status)}"
            raise CompareError(_causes(text) or f"{self.name} ended with {ending}")
        return text

    def probe(self, path: Path, *arguments: str) -> dict[str, Any]:
        """What ffprobe says of the first video stream that is not cover art."""
        options = ["-loglevel", "level+error", "-of", "json", "-select_streams", "V:0", *arguments]
        done = subprocess.run([self.ffprobe, *options, url(path)], capture_output=True)
        if done.returncode:
            raise CompareError(f"cannot read {path}: {_causes(done.stderr.decode(errors='replace'))}")
        return dict(json.loads(done.stdout.decode(errors="replace")))

    def failure(self, *arguments: str) -> str:
        """Why a grey picture cannot go through these output options; empty if it can."""
        try:
            self.run(["-f", "lavfi", "-i", "color=gray:s=256x256", "-frames:v", "1", *arguments, *NULL])
        except CompareError as error:
            return str(error)
        return ""

    @functools.cached_property
    def filters(self) -> set[str]:
        return set(re.findall(r"^ \S+ +(\w+) +\S+->", self._ask("-filters"), re.MULTILINE))

    @functools.cached_property
    def encoders(self) -> set[str]:
        return set(re.findall(r"^ V\S+ +(\S+)", self._ask("-encoders"), re.MULTILINE))

    @functools.cached_property
    def version(self) -> str:
        return self._ask("-version").partition(" Copyright")[0]

    def option_words(self, filter_name: str) -> set[str]:
        """The names of a filter's options and of their values."""
        return set(re.findall(r"^ +(\w+) ", self._ask("-h", f"filter={filter_name}"), re.MULTILINE))

    def _ask(self, *arguments: str) -> str:
        done = subprocess.run([self.path, "-hide_banner", *arguments], capture_output=True)
        return done.stdout.decode(errors="replace")


def url(path: Path) -> str:
    """Keeps a name such as `-a:b.mp4` from being read as an option or a protocol."""
    return f"file:{path}"


def chain(*filters: str) -> str:
    return ",".join(filter(None, filters)) or "null"


def _causes(log: str) -> str:
    """The first errors name the cause, and the rest follow from it."""
    errors = re.findall(r"\[(?:error|fatal)\] (.+)", log)
    return "\n  ".join(list(dict.fromkeys(errors))[:ERROR_LINES])
