"""Several outputs from one pass, forced key frames, and HLS and DASH ladders."""

import os
import re
from pathlib import Path

import pytest
from farm_support import (
    H264,
    LOSSLESS,
    LOSSLESS_H264,
    assert_split_exactly,
    describe,
    farm,
    frames,
    key_frames,
    make_clip,
    single_run,
    wrap_ffmpeg,
)
from support.ffmpeg import ffmpeg

UPSCALE = "lutsr=2:preset=fast"
SMALL = "scale=32:24"
SOUND = ["-f", "lavfi", "-i", "sine=d=2"]
CUT_AT_17 = "negate=enable='gte(n,17)'"  # a change of scene, at which an encoder would put a key frame


def pictures(path, stream=0):
    listing = ffmpeg("-i", path, "-map", f"0:v:{stream}", "-fps_mode", "passthrough", "-f", "framecrc", "-")
    return [line.split(",")[5] for line in listing.stdout.decode().splitlines() if line.startswith("0,")]


@pytest.mark.parametrize("vf", [UPSCALE, "tmix"], ids=["split", "whole"])
def test_several_outputs_share_one_pass(vf):
    tags = ["-c:a", "aac", "-metadata:s:v", "language=fra"]
    clip = make_clip("in.mkv", *H264, *tags, frames=24, inputs=SOUND)
    wrapper = wrap_ffmpeg('echo "$*" >>runs')
    small = ["--also", "new/small.mp4", "-vf", f"bwdif,{SMALL}", *LOSSLESS_H264, "-an"]
    report = farm(clip, "out.mkv", vf, "--ffmpeg", wrapper, encoder=[*LOSSLESS, *small])
    assert report["other_outputs"] == [str(Path("new/small.mp4").absolute())]
    assert len(report["chunks"]) == (2 if vf == UPSCALE else 0)
    assert Path("runs").read_text().count(vf) == 1 + max(1, len(report["chunks"]))  # with the rehearsal

    single_run(clip, "single.mkv", vf)
    single_run(clip, "single.mp4", f"{vf},bwdif,{SMALL}", *LOSSLESS_H264, "-an")
    assert frames("out.mkv") == frames("single.mkv")
    assert frames("new/small.mp4") == frames("single.mp4")
    assert describe("new/small.mp4")["streams"][0]["tags"]["language"] == "fra"


@pytest.mark.parametrize(
    ("vf", "rule"),
    [("null", "expr:gte(t,n_forced*0.35)"), ("bwdif", "expr:eq(mod(n,11),0)")],
    ids=["time", "fields"],
)
def test_forced_key_frames_are_a_single_runs(vf, rule):
    encoder = [*LOSSLESS_H264, "-force_key_frames", rule]
    assert_split_exactly(make_clip("in.mp4", rate="30000/1001"), vf, suffix=".mp4", encoder=encoder)
    assert key_frames("farm.mp4") == key_frames("single.mp4")
    assert len(key_frames("farm.mp4")) >= 4


@pytest.mark.parametrize(
    ("output", "segments", "rung"),
    [
        ("a 100%.m3u8", ["-hls_time", "0.4"], "{}/index.m3u8"),
        ("a.mpd", ["-seg_duration", "0.4"], "media_{}.m3u8"),
    ],
    ids=["hls", "dash"],
)
def test_ladder_plays_and_equals_a_single_run(output, segments, rung):
    clip = make_clip("in.ts", *H264, "-c:a", "aac", frames=50, vf=CUT_AT_17, inputs=SOUND)
    encoder = [
        "-c:v",
        "libx264",
        "-qp",
        "0",
        "-preset",
        "veryfast",
        *segments,
        "--rung",
        "--rung",
        "-vf",
        SMALL,
    ]
    report = farm(clip, f"web/{output}", UPSCALE, encoder=encoder, chunk_frames=17)
    assert ([chunk["first_frame"] for chunk in report["chunks"]], report["messages"]) == ([0, 20, 30], [])

    index = Path("web", output).absolute()
    [folder] = set(index.parent.iterdir()) - {index}
    assert sorted(each["codec_type"] for each in describe(index)["streams"]) == ["audio", "video", "video"]
    for number, vf in enumerate([UPSCALE, f"{UPSCALE},{SMALL}"]):
        single_run(clip, "single.mkv", vf)
        assert pictures(index, number) == pictures("single.mkv")
        playlist = folder / rung.format(number)
        assert key_frames(playlist) == [0, 10, 20, 30, 40]
        assert re.findall(r"EXTINF:([\d.]+)", playlist.read_text()) == ["0.400000"] * 5


def test_ladder_that_runs_whole_replaces_an_older_one():
    clip = make_clip("in.mkv", frames=24, vf=CUT_AT_17)
    Path("out-hls").mkdir()
    Path("out-hls/stale.ts").touch()
    rungs = ["--rung", "-crf", "20", "--rung", "-vf", SMALL, "-c:v", "libx265", "-preset", "ultrafast"]
    encoder = ["-hls_time", "0.4", "-hls_segment_type", "fmp4", *rungs]
    report = farm(clip, "out.m3u8", "tmix", "--overwrite", encoder=encoder)
    assert (report["frames"], len(report["messages"])) == (24, 1)
    assert sorted(os.listdir("out-hls")) == ["0", "1"]
    assert [each["codec_name"] for each in describe(Path("out.m3u8").absolute())["streams"]] == [
        "h264",
        "hevc",
    ]
    assert key_frames("out-hls/0/index.m3u8") == key_frames("out-hls/1/index.m3u8") == [0, 10, 20]


def test_rungs_with_unlike_key_frames_are_named():
    report = farm(make_clip("in.mkv", frames=9), "out.m3u8", "null", encoder=["--rung", "--rung", "-g", "4"])
    assert report["messages"] == ["some rungs have key frames that others lack; give all of them one -g"]


def test_rungs_may_differ_in_frame_rate():
    encoder = [*LOSSLESS_H264, "-hls_time", "0.4", "--rung", "-vf", "bwdif=1", "--rung"]
    report = farm(make_clip("in.mp4", frames=20), "out.m3u8", "null", encoder=encoder)
    assert (len(report["chunks"]), report["messages"]) == (2, [])
    assert [key_frames(f"out-hls/{rung}/index.m3u8") for rung in (0, 1)] == [[0, 20], [0, 10]]


def test_index_names_the_profile_of_hevc():
    encoder = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "lossless=1"]
    segments = ["-hls_time", "0.8", "-hls_segment_type", "fmp4"]
    clip = make_clip("in.mp4", frames=40)
    report = farm(clip, "out.m3u8", "null", encoder=[*encoder, *segments], chunk_frames=20)
    assert len(report["chunks"]) == 2
    assert 'CODECS="hvc1.' in Path("out.m3u8").read_text()
    assert pictures(Path("out.m3u8").absolute()) == pictures(clip)
