"""The commands in docs/recipes.md, read from that page and run on a few small frames.

With no GPU, the twins and libx264 replace the _cuda filters and NVENC, and the files that a command writes
are probed. On a GPU only the muxer is replaced, since the stand-in encoder's packets are raw pictures.
"""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.ffmpeg import X264, command_line, execute, ffmpeg, raw_input
from support.grain import added_grain, grainy, needs_av1
from support.network import free_port
from support.settings import FFPROBE, ON_GPU, ROOT
from support.standin import traced

pytestmark = [pytest.mark.both, pytest.mark.slow]

FRAMES = 2
TONE = ["-f", "lavfi", "-i", "sine=sample_rate=48000:duration=0.2"]
WITHOUT_GPU = [
    (r"-hwaccel\S* cuda", ""),
    (r"_cuda\b", ""),
    (r"\w+_nvenc", "libx264"),
    (r"-preset p\d", "-preset ultrafast"),
    (r"-tune ll", "-tune zerolatency"),
    (r"-cq\b", "-crf"),
]


@dataclass(frozen=True)
class Stream:
    size: tuple[int, int]
    frames: int
    deep: bool = False  # 4:2:0 at 10 bits rather than 8


def recipe(heading: str, number: int = 0) -> list[str]:
    """The arguments of one of a section's commands."""
    sections = re.split(r"^## ", (ROOT / "docs" / "recipes.md").read_text(), flags=re.MULTILINE)
    (section,) = (each for each in sections if each.startswith(heading))
    text = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[number].replace("\\\n", " ")
    for pattern, replacement in [] if ON_GPU else WITHOUT_GPU:
        text = re.sub(pattern, replacement, text)
    program, *arguments = shlex.split(text)
    assert program == "ffmpeg"
    return arguments


def pattern(size: str, filters: str = "null", rate: int = 25) -> list[str]:
    return ["-f", "lavfi", "-i", f"testsrc2=size={size}:rate={rate},trim=end_frame={FRAMES},{filters}"]


def probed(path: Path) -> Stream:
    options = ["-v", "error", "-select_streams", "v:0", "-count_packets", "-show_streams", "-of", "json"]
    stream = json.loads(execute([FFPROBE, *options, path]).stdout)["streams"][0]
    assert stream["color_space"] == "bt709"
    assert stream["pix_fmt"] in ("yuv420p", "yuv420p10le")
    size = stream["width"], stream["height"]
    return Stream(size, int(stream["nb_read_packets"]), stream["pix_fmt"] != "yuv420p")


def listed(index: str) -> list[Stream]:
    """From the framecrc of the stand-in encoder's packets, whose size tells their format."""
    streams = []
    for number, *sides in re.findall(r"#dimensions (\d+): (\d+)x(\d+)", index):
        width, height = map(int, sides)
        packets = [int(line.split(",")[4]) for line in index.splitlines() if line.startswith(f"{number},")]
        samples = width * height * 3 // 2
        assert set(packets) in ({samples}, {2 * samples})
        streams.append(Stream((width, height), len(packets), packets[0] > samples))
    return streams


def cook(arguments: list[str], folder: Path, *outputs: str) -> list[Stream]:
    """Runs a recipe in a folder, and describes the video that it makes."""
    if ON_GPU:
        muxer = len(arguments) - 1 - arguments[::-1].index("-f")
        run = traced(*arguments[:muxer], "-f", "framecrc", "-", cwd=folder)
        streams = listed(run.stdout.decode())
    else:
        run = ffmpeg(*arguments, cwd=folder)
        streams = [probed(folder / name) for name in outputs]
    assert not run.lines(r"\[Parsed_.*\[warning\]"), "a recipe must not need the filters' advice"
    return streams


def test_archive_gives_square_pixels_and_a_frame_for_each_field(tmp_path):
    interlaced = pattern("176x144", "setfield=tff,setdar=16/9")
    ffmpeg(*interlaced, *TONE, "-c:v", "mpeg2video", "-flags", "+ildct", tmp_path / "tape.mpg")
    streams = cook(recipe("SD archive"), tmp_path, "master.mp4")
    assert streams == [Stream((1920, 1080), 2 * FRAMES, deep=True)]


def test_archive_of_a_source_that_nvdec_cannot_decode(tmp_path):
    interlaced = pattern("96x72", "setfield=bff,format=yuv422p10")
    ffmpeg(*interlaced, *TONE, "-c:v", "prores_ks", "-flags", "+ildct", tmp_path / "tape.mov")
    streams = cook(recipe("SD archive", 1), tmp_path, "master.mp4")
    assert streams == [Stream((1440, 1080), 2 * FRAMES, deep=True)]


def test_av1_gets_its_grain_back(tmp_path):
    needs_av1()
    video, noise = grainy(6)
    ffmpeg(*raw_input(video, tmp_path / "film.raw"), *TONE, *X264, tmp_path / "film.mp4")
    for step in range(2):
        run = ffmpeg(*recipe("AV1 with film grain", step), cwd=tmp_path)
        assert not run.lines(r"\[Parsed_.*\[warning\]")
    grain = added_grain(tmp_path / "film-av1.mkv", "yuv420p10", video.size, len(video))
    assert grain.luma.std() / 4 == pytest.approx(noise.luma.std(), rel=0.15)


def test_ladder_has_three_rungs(tmp_path):
    # The master playlist omits a rung that is shorter than half a second.
    ffmpeg(*pattern("160x90", rate=2), *TONE, *X264, tmp_path / "film.mp4")
    rungs = [f"rung{number}.m3u8" for number in range(3)]
    streams = cook(recipe("An HLS ladder"), tmp_path, *rungs)
    assert streams == [Stream(size, FRAMES) for size in [(1920, 1080), (1280, 720), (640, 360)]]
    if not ON_GPU:
        assert set(rungs) <= set((tmp_path / "master.m3u8").read_text().split())


def test_live_feed_that_changes_keeps_every_frame_at_1080p(tmp_path):
    parts = [
        pattern("160x90", "setparams=colorspace=smpte170m"),
        pattern("192x144", "setparams=colorspace=bt709:range=pc"),
    ]
    feed = tmp_path / "feed.h264"
    feed.write_bytes(b"".join(ffmpeg(*part, *X264, "-f", "h264", "-").stdout for part in parts))

    address = f"127.0.0.1:{free_port()}"
    arguments = [word.replace("127.0.0.1:9000", address) for word in recipe("Live ingest")]
    # SRT drops what is in flight when the sender closes, so the sound goes on after the last picture.
    sound = ["-re", "-f", "lavfi", "-i", "anoisesrc=duration=2"]
    copy = ["-c:v", "copy", "-bsf:v", "setts=ts=N/25/TB", "-c:a", "mp2", "-max_interleave_delta", "1"]
    target = ["-f", "mpegts", f"srt://{address}?connect_timeout=60000"]
    with subprocess.Popen(command_line("-i", feed, *sound, *copy, *target, level="error")) as sender:
        try:
            streams = cook(arguments, tmp_path, "live.m3u8")
        finally:
            sender.kill()
    assert streams == [Stream((1920, 1080), len(parts) * FRAMES)]
