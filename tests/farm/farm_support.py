"""Making inputs, running upres-farm, and comparing its output with a single ffmpeg's."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

import psutil
from support.ffmpeg import execute, ffmpeg
from support.settings import FFMPEG, FFPROBE
from upres_farm.cli import main

LOSSLESS = ["-c:v", "ffv1"]
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-g", "10", "-sc_threshold", "0", "-threads", "1"]
LOSSLESS_H264 = ["-c:v", "libx264", "-preset", "ultrafast", "-qp", "0"]
KEY_FLAGS = ["-select_streams", "v:0", "-show_entries", "packet=pts,flags", "-of", "csv=p=0"]
OPEN_GOP = [*H264, "-x264-params", "open-gop=1:b-adapt=0:bframes=3"]


def make_clip(name, *options, frames=36, rate="25", size="64x48", vf="null", inputs=()):
    """Every frame differs from its neighbours, and is noisy enough for a denoiser to use them."""
    source = f"testsrc2=s={size}:r={rate},trim=end_frame={frames},noise=alls=20:allf=t,{vf}"
    path = Path(name).absolute()
    timing = ["-fps_mode", "passthrough"]
    ffmpeg("-f", "lavfi", "-i", source, *inputs, *timing, *(options or H264), f"file:{path}")
    return path


def captioned_clip(name, triplets, *, size="64x48", options=("-bf", "0"), vf="null"):
    """MPEG-2 at 29.97 frames a second. Its pictures, in the order of coding, carry these caption triplets."""
    encoder = ["-c:v", "mpeg2video", "-q:v", "9", "-g", "6", "-sc_threshold", "1000000000", *options]
    plain = make_clip("plain.m2v", *encoder, frames=len(triplets), rate="30000/1001", size=size, vf=vf)
    stream, remaining = b"", iter(triplets)
    for unit in re.split(b"(?=\0\0\1)", plain.read_bytes()):
        stream += unit
        is_coding_extension = unit[3:4] == b"\xb5" and unit[4] >> 4 == 8
        if is_coding_extension and (data := next(remaining)):
            stream += b"\0\0\1\xb2GA94\x03" + bytes([0x40 + len(data) // 3, 0xFF]) + data + b"\xff"
    plain.write_bytes(stream)
    ffmpeg("-fflags", "+genpts", "-framerate", "30000/1001", "-i", plain, "-c", "copy", name)
    return Path(name).absolute()


def caption(number):
    """One frame's share of ATSC captions: a pair of letters, an idle second field, and padding."""
    return bytes([0xFC, 0x41 + number // 26, 0x41 + number % 26]) + b"\xfd\x80\x80" + b"\xfa\0\0" * 18


def captions(path):
    """The time and checksum of each frame's captions."""
    source = ["-f", "lavfi", "-i", f"movie={path}[out0+subcc]"]
    lines = ffmpeg(*source, "-map", "0:s", "-c", "copy", "-f", "framecrc", "-").stdout.decode().splitlines()
    return [line.split(",")[2::3] for line in lines if not line.startswith("#")]


def key_frames(path):
    listing = execute([FFPROBE, "-v", "error", *KEY_FLAGS, path]).stdout.decode().split()
    packets = sorted((int(line.split(",")[0]), ",K" in line) for line in listing)
    return [number for number, (_, is_key) in enumerate(packets) if is_key]


def arguments(source, output, vf, *options, encoder=LOSSLESS):
    if "libx264" in encoder:  # this skips the test in a build that lacks it
        ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=0.04", *LOSSLESS_H264, "-f", "null", "-")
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


def assert_split_exactly(
    source, vf, *, suffix=".mkv", encoder=LOSSLESS, single=(), decoder=(), chunk_frames=12
):
    report = farm(source, f"farm{suffix}", vf, encoder=encoder, chunk_frames=chunk_frames)
    assert report["why_whole"] is None
    assert not [message for message in report["messages"] if message.startswith("the input")]
    assert len(report["chunks"]) >= 2
    single_run(source, f"single{suffix}", vf, *encoder, *single, decoder=decoder)
    assert frames(f"farm{suffix}") == frames(f"single{suffix}")
    return report


def describe(path):
    entries = ["-show_format", "-show_streams", "-show_chapters", "-of", "json"]
    return json.loads(execute([FFPROBE, "-v", "error", *entries, f"file:{path}"]).stdout)


def alive(pids):
    """The processes among these that have not ended."""
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(int(pid))).status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def wrap_ffmpeg(script):
    """An ffmpeg that runs some shell commands first, with the real ffprobe beside it.

    Among its runs, only those that encode a chunk have -stats_enc_post.
    """
    Path("bin").mkdir(exist_ok=True)
    wrapper = Path("bin/ffmpeg-wrapped").absolute()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shlex.quote(str(FFMPEG))} "$@"\n')
    wrapper.chmod(0o755)
    if not Path("bin/ffprobe-wrapped").exists():
        Path("bin/ffprobe-wrapped").symlink_to(FFPROBE)
    return wrapper


def workspace(output):
    return Path(f".{output}.upres-farm")
