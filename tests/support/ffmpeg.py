"""Running the ffmpeg under test. Starting it costs more than filtering a tiny video, so jobs share a run."""

import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from support.settings import FFMPEG, FFPROBE, ON_GPU
from support.video import Video

TIMEOUT = 120  # seconds; it only has to end a hang
# One CUDA device for hwupload and every filter in the run.
DEVICE = ["-init_hw_device", "cuda=gpu", "-filter_hw_device", "gpu"] if ON_GPU else []
NVDEC = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"] if ON_GPU else []
# Nearly without loss, in a profile that NVDEC takes.
X264 = ["-c:v", "libx264", "-preset", "ultrafast", "-crf", "8", "-threads", "1"]
NULL = ["-f", "null", "-"]


@dataclass
class Run:
    status: int
    stdout: bytes
    log: str

    def __repr__(self) -> str:
        return f"<exit {self.status}>"

    def lines(self, pattern: str) -> list[str]:
        """The log's lines that match."""
        return [line for line in self.log.splitlines() if re.search(pattern, line, re.IGNORECASE)]

    @property
    def warnings(self) -> list[str]:
        """Of a run at the default level. FFmpeg's remark on every raw input is left out."""
        return [line for line in self.log.splitlines() if "Estimating duration" not in line]


def describe(command: list, log: str) -> str:
    """The first error is the cause, and the rest follow from it."""
    lines = [line for line in log.splitlines() if re.search(r"\[(error|fatal)\]", line)][:4]
    return "\n".join([shlex.join(map(str, command))[:500], *(lines or log.splitlines()[-12:])])[:2000]


def execute(command: list, *, check=True, timeout=TIMEOUT, env=None, cwd=None) -> Run:
    """Any program. A time-out or a signal always fails the test; `env` adds to the environment."""
    __tracebackhide__ = True
    try:
        done = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
    except subprocess.TimeoutExpired as expired:
        log = (expired.stderr or b"").decode(errors="replace")
        problem = f"no end after {timeout} s"
    else:
        log = done.stderr.decode(errors="replace")
        if absent := re.search(r"(?:Unknown encoder 'lib|Unrecognized option ')(x26[45])", log):
            pytest.skip(f"needs {absent[1]}, which a redistributable build lacks")
        if done.returncode == 0 or (done.returncode > 0 and not check):
            return Run(done.returncode, done.stdout, log)
        problem = f"exit status {done.returncode}"
    pytest.fail(f"{problem}: {describe(command, log)}", pytrace=False)


def command_line(*arguments, level="warning") -> list[str]:
    quiet = ["-hide_banner", "-nostdin", "-nostats", "-y", "-loglevel", f"repeat+level+{level}"]
    return [str(each) for each in (FFMPEG, *quiet, "-filter_threads", 2, *arguments)]


def ffmpeg(*arguments, level="warning", **how) -> Run:
    """`how` is as for execute()."""
    return execute(command_line(*arguments, level=level), **how)


def refusal(*arguments, **how) -> str:
    """The errors of a run that must fail."""
    run = ffmpeg(*arguments, level="error", check=False, **how)
    assert run.status != 0, f"accepted: {describe(list(arguments), run.log)}"
    return run.log


def probe(path: Path, entries: str) -> dict:
    """ffprobe's -show_entries for the first video stream."""
    options = ["-v", "error", "-select_streams", "v:0", "-of", "json", "-show_entries", entries]
    return json.loads(execute([FFPROBE, *options, path]).stdout)


@functools.cache
def version() -> tuple[int, int]:
    major, minor = re.search(rb"version n?(\d+)\.(\d+)", execute([FFMPEG, "-version"]).stdout).groups()
    return int(major), int(minor)


def raw_input(video: Video, path: Path) -> list[str]:
    """Writes the video, and gives the arguments that read it at 25 frames a second."""
    path.write_bytes(video.to_raw())
    tags = [word for name, value in video.tags.items() for word in (f"-{name}", value)]
    shape = ["-pixel_format", video.pix_fmt, "-video_size", "{}x{}".format(*video.size)]
    return ["-f", "rawvideo", *shape, *tags, "-threads", "1", "-i", str(path)]


def encode(video: Video, path: Path, *options) -> Path:
    """By default as X264 says."""
    ffmpeg(*raw_input(video, path.with_suffix(".raw")), *(options or X264), path)
    return path


def raw_output(stem: Path) -> list[str]:
    """The arguments that write every frame for read_output(). The run's folder must be the stem's."""
    both = f"[f=rawvideo]{stem.name}.raw|[f=framecrc]{stem.name}.crc"
    return ["-fps_mode", "passthrough", "-c:v", "rawvideo", "-threads", "1", "-f", "tee", both]


def read_output(stem: Path, pix_fmt: str) -> Video:
    index = stem.with_suffix(".crc").read_text()
    width, height = re.search(r"#dimensions 0: (\d+)x(\d+)", index).groups()
    frames = len(re.findall(r"^0,", index, re.MULTILINE))
    video = Video.from_raw(stem.with_suffix(".raw").read_bytes(), pix_fmt, (int(width), int(height)), frames)
    return replace(video, sar=re.search(r"#sar 0: (\S+)", index)[1])


@dataclass(eq=False)
class File:
    path: Path | str
    options: list[str] = field(default_factory=list)  # those that stand before -i


@dataclass
class Job:
    source: Video | File
    chain: str  # a filter graph that ends in software frames ...
    pix_fmt: str  # ... of this format


class Results(list[Video]):
    """A video for each job, and the run that made them."""

    run: Run


def process(*jobs: Job, level="warning", **how) -> Results:
    """Runs the jobs side by side in one ffmpeg, each in a graph of its own."""
    with tempfile.TemporaryDirectory(prefix="upres-test-") as name:
        folder = Path(name)
        sources = list(dict.fromkeys(job.source for job in jobs))
        arguments = list(DEVICE) if any(re.search("cuda|hwupload", job.chain) for job in jobs) else []
        for number, source in enumerate(sources):
            if isinstance(source, File):
                arguments += [*source.options, "-threads", 1, "-i", source.path]
            else:
                arguments += raw_input(source, folder / f"in{number}.raw")
        for number, job in enumerate(jobs):
            arguments += ["-map", f"{sources.index(job.source)}:v:0", "-vf", job.chain]
            arguments += raw_output(folder / f"out{number}")
        run = ffmpeg(*arguments, level=level, cwd=folder, **how)
        results = Results(
            read_output(folder / f"out{number}", job.pix_fmt) for number, job in enumerate(jobs)
        )
    results.run = run
    return results
