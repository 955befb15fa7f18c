"""Making inputs, running upres-farm, and comparing its output with a single ffmpeg's."""

import json
import shlex
from pathlib import Path

from support.ffmpeg import execute, ffmpeg
from support.settings import FFMPEG, FFPROBE
from upres_farm.cli import main

LOSSLESS = ["-c:v", "ffv1"]
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-g", "10", "-sc_threshold", "0", "-threads", "1"]
OPEN_GOP = [*H264, "-x264-params", "open-gop=1:b-adapt=0:bframes=3"]


def make_clip(name, *options, frames=36, rate="25", size="64x48", vf="null", inputs=()):
    """Every frame differs from its neighbours, and is noisy enough for a denoiser to use them."""
    source = f"testsrc2=s={size}:r={rate},trim=end_frame={frames},noise=alls=20:allf=t,{vf}"
    path = Path(name).absolute()
    timing = ["-fps_mode", "passthrough"]
    ffmpeg("-f", "lavfi", "-i", source, *inputs, *timing, *(options or H264), f"file:{path}")
    return path


def arguments(source, output, vf, *options, encoder=LOSSLESS):
    words = ["run", source, output, "--vf", vf, "--ffmpeg", FFMPEG, "--report", "report.json", *options]
    return [str(word) for word in (*words, "--", *encoder)]


def reports():
    return json.loads(Path("report.json").read_text())["files"]


def farm(source, output, vf, *options, encoder=LOSSLESS, chunk_frames=12, status=0):
    """Runs upres-farm in this process, and returns the report of its first file."""
    words = arguments(source, output, vf, "--chunk-frames", chunk_frames, *options, encoder=encoder)
    assert main(words) == status
    return reports()[0]


def single_run(source, output, vf, *options, decoder=()):
    """What a user would type in place of upres-farm."""
    timing = ["-fps_mode", "passthrough", "-c:a", "copy"]
    source, output = (f"file:{Path(name).absolute()}" for name in (source, output))
    ffmpeg(*decoder, "-i", source, "-vf", vf, *timing, *(options or LOSSLESS), output)


def frames(path):
    """The time and checksum of every picture and audio packet, under lines that describe the streams."""
    exact = ["-fps_mode", "passthrough", "-enc_time_base:v", "demux", "-c:a", "copy"]
    listing = ffmpeg(
        "-copyts", "-i", f"file:{path}", "-map", "0:V", "-map", "0:a?", *exact, "-f", "framecrc", "-"
    )
    lines = [line.replace(" ", "").split(",") for line in listing.stdout.decode().splitlines()]
    # Without the duration, which containers work out from the next frame's time.
    return sorted((line[:3] + line[4:] for line in lines), key=lambda line: line[0])


def assert_split_exactly(source, vf, *, suffix=".mkv", encoder=LOSSLESS, single=(), decoder=()):
    report = farm(source, f"farm{suffix}", vf, encoder=encoder)
    assert report["why_whole"] is None
    assert not [message for message in report["messages"] if message.startswith("the input")]
    assert len(report["chunks"]) >= 3
    single_run(source, f"single{suffix}", vf, *encoder, *single, decoder=decoder)
    assert frames(f"farm{suffix}") == frames(f"single{suffix}")
    return report


def describe(path):
    entries = ["-show_format", "-show_streams", "-show_chapters", "-of", "json"]
    return json.loads(execute([FFPROBE, "-v", "error", *entries, f"file:{path}"]).stdout)


def wrap_ffmpeg(script):
    """An ffmpeg that runs some shell commands first, with the real ffprobe beside it."""
    Path("bin").mkdir(exist_ok=True)
    wrapper = Path("bin/ffmpeg-wrapped").absolute()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shlex.quote(str(FFMPEG))} "$@"\n')
    wrapper.chmod(0o755)
    if not Path("bin/ffprobe-wrapped").exists():
        Path("bin/ffprobe-wrapped").symlink_to(FFPROBE)
    return wrapper


def workspace(output):
    return Path(f".{output}.upres-farm")
