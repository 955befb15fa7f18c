"""Decoders and deinterlacers remember more than a chunk's overlap. The proof of each cut must see that."""

import re
from pathlib import Path

import pytest
from farm_support import (
    H264,
    LOSSLESS_H264,
    assert_split_exactly,
    caption,
    captioned_clip,
    captions,
    farm,
    frames,
    make_clip,
    reports,
    single_run,
    wrap_ffmpeg,
)
from support.ffmpeg import ffmpeg
from upres_farm.timeline import Start

OLD_X264 = b"x264 - core 138\0"
OLD_X264_SEI = b"\0\0\1\6\5" + bytes([16 + len(OLD_X264)]) + b"\x11" * 16 + OLD_X264 + b"\x80"
INTERLACED = {"options": ["-bf", "2", "-flags", "+ildct"], "vf": "setfield=tff"}


def signed_by_an_old_x264(frame):
    """Lossless H.264 with a keyframe in every five. From `frame` on, FFmpeg copies a fault of old x264s."""
    options = [
        "-g",
        "5",
        "-bf",
        "0",
        "-qp",
        "0",
        "-x264-params",
        "aud=1:subme=7",
        "-bsf:v",
        "filter_units=remove_types=6",
    ]
    plain = make_clip("in.h264", *H264, *options, frames=60, vf="gblur=2")
    pictures = re.split(b"(?=\0\0\0\1\x09)", plain.read_bytes())[1:]
    pictures[frame] = re.sub(b"(?=\0\0\1[\x41\x65])", lambda _: OLD_X264_SEI, pictures[frame], count=1)
    plain.write_bytes(b"".join(pictures))
    ffmpeg("-r", "25", "-i", plain, "-c", "copy", "-bsf:v", "setts=ts=N/25/TB", "in.mkv")
    return "in.mkv"


def starts(report):
    return [chunk["start"] for chunk in report["chunks"]]


@pytest.mark.parametrize(
    ("frame", "needed", "remedy"),
    [(0, "earlier", None), (5, "primed", "its earlier keyframes"), (7, "beginning", "the start of the file")],
    ids=["in-the-first-packet", "in-a-keyframe", "in-another-frame"],
)
def test_state_that_the_decoder_took_from_an_earlier_packet(frame, needed, remedy):
    report = assert_split_exactly(signed_by_an_old_x264(frame), "null", chunk_frames=20)
    assert starts(report)[1:] == [needed, needed]
    assert all("disagree on the input's pictures" in each and remedy in each for each in report["messages"])
    assert bool(report["messages"]) == bool(remedy)


def test_cut_that_no_start_mends_makes_a_whole_run(monkeypatch):
    monkeypatch.setattr("upres_farm.proof.LONGEST_RUN_UP", 0)
    report = farm(signed_by_an_old_x264(7), "out.mkv", "null", chunk_frames=30)
    assert report["why_whole"] == "the chunks that meet at frame 30 disagree on the input's pictures"
    single_run("in.mkv", "single.mkv", "null")
    assert frames("out.mkv") == frames("single.mkv")


def test_errors_that_only_a_seek_causes_are_not_blamed_on_the_input():
    wrapper = wrap_ffmpeg('case "$*" in *-ss*) echo "[warning] corrupt decoded frame" >&2; esac')
    report = farm(make_clip("in.mp4", frames=80), "out.mkv", "null", "--ffmpeg", wrapper, chunk_frames=40)
    assert starts(report) == ["nearest", "primed"]
    assert ["errors that a single run would not" in each for each in report["messages"]] == [True]


def test_side_data_that_only_one_packet_holds():
    """The decoder keeps the light levels of HDR10 for later frames, until a new sequence begins."""
    parameters = "keyint=6:open-gop=1:bframes=0:repeat-headers=1:info=0:max-cll=1000,400"
    plain = make_clip("in.hevc", "-c:v", "libx265", "-preset", "ultrafast", "-x265-params", parameters)
    light_level, reserved = b"\1\x4e\1\x90", b"\1\x4e\1\xf0"  # SEI messages
    plain.write_bytes(plain.read_bytes().replace(light_level, reserved).replace(reserved, light_level, 1))
    ffmpeg("-r", "25", "-i", plain, "-c", "copy", "-bsf:v", "setts=ts=N/25/TB", "in.ts")
    report = farm("in.ts", "out.mkv", "null", chunk_frames=18)
    assert "disagree on the input's side data" in report["messages"][0]
    assert report["why_whole"] is None


def test_garbled_log_is_read_again_and_no_chunk_is_redone():
    """Another thread's line lands in the second chunk's log."""
    script = """case "$*" in *-ss*stats_enc_post*) echo >>runs
        "${0%/*}/real" "$@" 2>&1 >out | sed 's/type:I /&side data - x /' >&2; cat out; exit; esac"""
    wrapper = wrap_ffmpeg(script)
    Path("bin/real").symlink_to(wrapper.read_text().split()[-2])
    report = farm(make_clip("in.mp4", frames=24), "out.mkv", "null", "--ffmpeg", wrapper)
    assert (report["why_whole"], report["messages"], Path("runs").read_text()) == (None, [], "\n")


@pytest.mark.parametrize("vf", ["hflip", "bwdif=send_field"])
def test_captions_pass_the_cuts(vf):
    clip = captioned_clip("in.ts", list(map(caption, range(54))), **INTERLACED)
    assert assert_split_exactly(clip, vf, encoder=LOSSLESS_H264, chunk_frames=18)["messages"] == []
    assert captions("farm.mkv") == captions("single.mkv")
    assert len(captions("farm.mkv")) >= 54


def test_captions_of_open_gops_pass_the_cuts():
    """As in US broadcasts. A seek heaps captions on a frame, on which bwdif must not warm up."""
    open_gops = {"options": ["-bf", "2", "-flags", "+ildct"], "vf": "setfield=tff"}
    clip = captioned_clip("in.ts", list(map(caption, range(48))), size="192x128", **open_gops)
    report = assert_split_exactly(clip, "bwdif=deint=interlaced", encoder=LOSSLESS_H264)
    assert (len(report["chunks"]), report["messages"]) == (4, [])
    assert captions("farm.mkv") == captions("single.mkv")


def test_captions_that_a_seek_heaps_on_one_frame_are_noticed(monkeypatch):
    monkeypatch.setattr("upres_farm.survey.Layout.first_start", Start.NEAREST)
    clip = captioned_clip("in.ts", list(map(caption, range(48))))
    report = farm(clip, "farm.mkv", "null", encoder=LOSSLESS_H264, chunk_frames=24)
    assert "disagree on the input's captions" in report["messages"][0]
    single_run(clip, "single.mkv", "null", *LOSSLESS_H264)
    assert captions("farm.mkv") == captions("single.mkv")


def test_captions_that_queue_in_a_deinterlacer():
    """One early frame has too many, so a single run's captions are late for good. At the cut all are idle."""
    idle = b"\xfc\x80\x80\xfd\x80\x80"
    triplets = [idle * (3 if number == 2 else 1) for number in range(90)] + list(map(caption, range(10)))
    clip = captioned_clip("in.ts", triplets, size="32x32")
    report = farm(clip, "farm.mkv", "yadif", encoder=LOSSLESS_H264, chunk_frames=50)
    assert report["why_whole"].endswith("disagree on the input's filter state")
    single_run(clip, "single.mkv", "yadif", *LOSSLESS_H264)
    assert captions("farm.mkv") == captions("single.mkv")


@pytest.mark.parametrize("vf", ["bwdif=deint=interlaced", "yadif=deint=interlaced"])
def test_recording_that_turns_progressive_and_back(vf):
    """The third chunk starts among progressive frames, and meets an interlaced one before its end."""
    plain = make_clip("all.m2v", "-g", "5", "-flags", "+ildct", frames=60, vf="setfield=tff")
    stream = bytearray(plain.read_bytes())
    for extension in list(re.finditer(b"\0\0\1\xb5[\x80-\x8f]", bytes(stream)))[20:40]:
        stream[extension.start() + 8] |= 0x80  # progressive_frame
    plain.write_bytes(stream)
    ffmpeg("-fflags", "+genpts", "-i", "all.m2v", "-c", "copy", "in.mkv")
    report = assert_split_exactly("in.mkv", vf, chunk_frames=15)
    assert report["frames"] == (100 if vf.startswith("bwdif") else 60)


def test_one_command_serves_a_folder_of_interlaced_and_progressive_files():
    Path("in").mkdir()
    make_clip("in/fields.mkv", *H264, "-flags", "+ildct", frames=24, vf="setfield=tff")
    make_clip("in/frames.mkv", frames=24)
    farm("in", "out", "bwdif=deint=interlaced")
    assert [(each["frames"], len(each["chunks"])) for each in reports()] == [(48, 2), (24, 2)]
    pictures = [
        [line[-1] for line in frames(name) if line[0] == "0"] for name in ("in/frames.mkv", "out/frames.mkv")
    ]
    assert pictures[0] == pictures[1]
