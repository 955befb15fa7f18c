"""Finding and running ffmpeg and ffprobe."""

import ctypes
import functools
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from .errors import FarmError, NoDecoderError, SessionRefusedError, SetupError
from .files import hash_file
from .stall import StallWatch, family_of

POLL_SECONDS = 0.25
DYING_SECONDS = 10
ERROR_LINES = 4
PR_SET_PDEATHSIG = 1

# ffmpeg uses one CUDA stream, and a context with one work queue in place of eight starts sooner.
_DEFAULTS = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
# A GeForce driver gives either answer when its sessions are used up.
_SESSION_REFUSED = re.compile(r"OpenEncodeSessionEx failed: (out of memory|incompatible client key)")
# With -hwaccel, ffmpeg picks an AV1 decoder that has no software path.
_NO_AV1 = "doesn't support hardware accelerated AV1 decoding"
_prctl = getattr(ctypes.CDLL(None), "prctl", None)
_listings: dict[tuple[str, ...], str] = {}


@dataclass(frozen=True)
class Output:
    text: str
    log: str

    def messages(self, *levels: str) -> list[str]:
        """The distinct log lines of these levels, without their level tags and addresses."""
        tag = re.compile(rf"\[(?:{'|'.join(levels)})\] ")
        lines = [tag.sub("", line) for line in self.log.splitlines() if tag.search(line)]
        return list(dict.fromkeys(re.sub(r" @ 0x[0-9a-f]+", "", line) for line in lines))


@dataclass(frozen=True)
class Programs:
    """One machine's ffmpeg, and how to start it."""

    ffmpeg_path: Path
    directory: Path  # where relative paths in filter options start
    gpu: str | None  # a value for CUDA_VISIBLE_DEVICES; None keeps the worker's own
    # Called while a program runs, with the lines that ffmpeg has printed so far. An exception stops it.
    watch: Callable[[int], None]

    def ffmpeg(self, arguments: Sequence[str]) -> Output:
        quiet = ["-nostdin", "-nostats", "-loglevel", "repeat+level+info"]
        return self._run(self.ffmpeg_path, [*quiet, *arguments])

    def ffprobe(self, path: Path, arguments: Sequence[str]) -> str:
        name = self.ffmpeg_path.name.replace("ffmpeg", "ffprobe")  # keeps a suffix
        if name == self.ffmpeg_path.name:
            raise SetupError(f"the name of {self.ffmpeg_path} lacks 'ffmpeg', so its ffprobe cannot be found")
        program = find(str(self.ffmpeg_path.with_name(name)))
        return self._run(program, ["-loglevel", "level+error", *arguments, url(path)]).text

    def listing(self, *arguments: str) -> str:
        """What ffmpeg prints about itself, which is the same for every file."""
        key = (self.build(), *arguments)
        if key not in _listings:
            _listings[key] = self.ffmpeg(arguments).text
        return _listings[key]

    def build(self) -> str:
        """A hash of the ffmpeg binary, which holds the filters and their models."""
        return _hash_file(self.ffmpeg_path, self.ffmpeg_path.stat().st_ctime_ns)

    def _run(self, program: Path, arguments: Sequence[str]) -> Output:
        is_ffmpeg = program == self.ffmpeg_path
        environment = {**_DEFAULTS, **os.environ, "AV_LOG_FORCE_NOCOLOR": "1"}
        if self.gpu is not None:
            environment["CUDA_VISIBLE_DEVICES"] = self.gpu
        with tempfile.TemporaryFile() as text, tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [program, "-hide_banner", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=text,
                stderr=log,
                cwd=self.directory,
                env=environment,
                start_new_session=True,  # on Ctrl-C, ffmpeg would finish a short file properly
                # Safe among threads: one system call, and no lock. Without it, ffprobe starts sooner.
                preexec_fn=_die_with_parent if is_ffmpeg else None,
            )
            try:
                self._wait(process, text if is_ffmpeg else None)
            finally:
                _end(process)
            output = Output(_read(text), _read(log))
        if process.returncode < 0:
            raise FarmError(f"{program.name} ended: {signal.strsignal(-process.returncode)}")
        if _NO_AV1 in output.log:
            raise NoDecoderError("this GPU cannot decode AV1")
        if process.returncode > 0:
            if refusal := _SESSION_REFUSED.search(output.log):
                raise SessionRefusedError(
                    f"NVENC has no session left on {os.uname().nodename} ({refusal[0]}); "
                    "end other encodes there, or ask for fewer outputs"
                )
            causes = output.messages("error", "fatal") or output.log.splitlines()[-ERROR_LINES:]
            causes = causes or [f"exit status {process.returncode}, and no message"]
            raise FarmError("\n  ".join([f"{program.name} failed:", *causes[:ERROR_LINES]]))
        return output

    def _wait(self, process: subprocess.Popen[bytes], text: IO[bytes] | None) -> None:
        """`text` is ffmpeg's output. ffprobe may wait for ever, since a file can be slow to come off tape."""
        offset = lines = 0
        stall = StallWatch(process.pid)
        while process.returncode is None:
            try:
                process.wait(POLL_SECONDS)
            except subprocess.TimeoutExpired:
                fresh = os.pread(text.fileno(), 1 << 22, offset) if text else b""
                offset += len(fresh)
                lines += fresh.count(b"\n")
                self.watch(lines)
                if text and stall.has_stalled():
                    raise FarmError(
                        f"ffmpeg has stopped working on {os.uname().nodename}, and is ended; "
                        "check the GPU and the storage there"
                    ) from None


def find(program: str) -> Path:
    path = shutil.which(program)
    if path is None:
        raise SetupError(
            f"no program {program} on {os.uname().nodename}; "
            "name upres's ffmpeg with --ffmpeg, and keep its ffprobe beside it"
        )
    return Path(path).absolute()


def url(path: Path) -> str:
    """A path in the form that FFmpeg takes for neither an option nor a protocol."""
    return f"file:{path}"


def _end(process: subprocess.Popen[bytes]) -> None:
    """With its children. One that is stuck in a driver cannot die yet, and must not hold up the job."""
    if process.poll() is None:
        for each in family_of(process.pid):
            with suppress(psutil.Error):
                each.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(DYING_SECONDS)


def _die_with_parent() -> None:
    """A killed worker must not leave an ffmpeg behind that holds the GPU."""
    if _prctl:
        _prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


@functools.cache
def _hash_file(path: Path, _changed_ns: int) -> str:
    return hash_file(path)[:16]
