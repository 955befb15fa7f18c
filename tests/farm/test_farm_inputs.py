"""Awkward inputs and every container: the chunks equal a single run, or the file runs whole and says why."""

import os
import re
from fractions import Fraction
from pathlib import Path

import pytest
from farm_support import (
    H264,
    LOSSLESS_H264,
    OPEN_GOP,
    assert_split_exactly,
    describe,
    farm,
    frames,
    make_clip,
    single_run,
    wrap_ffmpeg,
)
from support.ffmpeg import ffmpeg
from upres_farm.damage import find_damage
from upres_farm.media import Media, Packet, Stream
from upres_farm.programs import Output
from upres_farm.timeline import Timeline

TEMPORAL = "bwdif=send_frame"  # wrong overlap frames would change its pixels
SOUND = ["-f", "lavfi", "-i", "sine=d=1.5"]
UNEVEN = "settb=1/1000,setpts=N*40+mod(N*N\\,7)*5+gte(N\\,20)*333"


def test_open_gop_transport_stream_that_starts_late():
    late = ["-c:a", "aac", "-output_ts_offset", "1234.567"]
    clip = make_clip("in.ts", *OPEN_GOP, *late, rate="30000/1001", inputs=SOUND)
    assert_split_exactly(clip, TEMPORAL)


def test_recording_that_starts_inside_a_gop():
    clip = make_clip("in.ts", *OPEN_GOP, frames=50)
    packets = clip.read_bytes()
    clip.write_bytes(packets[188 * 15 :])
    report = assert_split_exactly(clip, TEMPORAL)
    assert report["frames"] < 50


@pytest.mark.parametrize(
    ("vf", "rate", "start"), [(TEMPORAL, "25", []), ("null", "30000/1001", ["-timecode", "10:00:59;12"])]
)
def test_broadcast_mxf(vf, rate, start):
    clip = make_clip("in.mxf", "-c:v", "mpeg2video", "-g", "9", "-bf", "2", rate=rate)
    encoder = ["-c:v", "mpeg2video", "-g", "1", "-q:v", "2", *start]
    assert_split_exactly(clip, vf, suffix=".mxf", encoder=encoder)
    ours, theirs = (
        re.findall(b"\0\0\1\xb8(....)", Path(f"{each}.mxf").read_bytes(), re.DOTALL)
        for each in ("farm", "single")
    )
    assert ours == theirs  # the GOPs' timecodes
    assert len(set(ours)) >= 36


def test_index_pairs_fields_and_keeps_leading_frames():
    """As AVCHD cameras write: a packet for each field, and a frame that shows before the first keyframe."""
    video = Stream("video", "h264", Fraction(1, 50), 0, (), field_rate=Fraction(50))
    times = [(102, 1), (103, 1), (100, 1), (None, 1), (106, 2), (104, 1), (105, 1)]
    packets = [Packet(pts, 90 + n, duration, n == 0, False) for n, (pts, duration) in enumerate(times)]
    timeline = Timeline.index(Media("mpegts", 2_000_000, video, (video,)), packets, 2_000_000, first_pts=0)
    assert (timeline.pts, timeline.keyframes) == ([0, 2, 4, 6], [1])


def test_edit_list_that_hides_the_first_frames():
    ffmpeg("-ss", "0.15", "-i", make_clip("whole.mp4", frames=40), "-c", "copy", "in.mp4")
    assert assert_split_exactly("in.mp4", TEMPORAL)["frames"] == 36


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_variable_frame_rate(suffix):
    clip = make_clip("in.mp4", *OPEN_GOP, "-enc_time_base", "filter", vf=UNEVEN)
    exact = ["-enc_time_base:v", "filter"]
    assert_split_exactly(clip, TEMPORAL, suffix=suffix, encoder=LOSSLESS_H264, single=exact)


@pytest.mark.parametrize("suffix", [".mov", ".ts", ".flv", ".nut"])
def test_container(suffix):
    clip = make_clip("in.mkv", *H264, "-c:a", "aac", rate="24000/1001", inputs=SOUND)
    assert_split_exactly(clip, TEMPORAL, suffix=suffix, encoder=LOSSLESS_H264)


@pytest.mark.parametrize(
    ("output", "encoder"),
    [("out.mkv", OPEN_GOP), ("out.mp4", ["-c:v", "libx265", "-preset", "ultrafast", "-tag:v", "hvc1"])],
)
def test_lossy_encoder_with_b_frames_keeps_the_timestamps(output, encoder):
    clip = make_clip("in.mkv", *H264, "-enc_time_base", "filter", vf=UNEVEN)
    assert farm(clip, output, "null", encoder=encoder)["why_whole"] is None
    single = f"single{Path(output).suffix}"
    single_run(clip, single, "null", *encoder, "-enc_time_base:v", "filter")
    ours, theirs = ([line[2] for line in frames(name) if line[0] == "0"] for name in (output, single))
    assert ours == theirs
    assert len(ours) == 36


def test_other_streams_chapters_and_tags_are_carried():
    Path("words.srt").write_text("1\n00:00:00,500 --> 00:00:01,000\nHello\n")
    Path("tags").write_text(";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=7\ntitle=One\n")
    clip = make_clip(
        "in.mkv",
        *("-map", "0", "-map", "1", "-map", "1", "-map", "2", "-map_metadata", "3", *H264, "-c:a", "aac"),
        *("-metadata:s:v", "language=fra", "-metadata:s:a:1", "language=deu", "-disposition:v", "default"),
        *("-attach", "tags", "-metadata:s:t", "mimetype=text/plain"),
        vf="setsar=4/3,setparams=colorspace=bt2020nc:color_trc=smpte2084",
        inputs=[*SOUND, "-i", "words.srt", "-i", "tags"],
    )

    def summary(path):
        found = describe(path)
        keys = ("codec_type", "disposition", "sample_aspect_ratio", "color_space", "color_transfer")
        streams = [[*map(each.get, keys), each["tags"].get("language")] for each in found["streams"]]
        return streams, found["format"]["tags"]["title"], [each["tags"] for each in found["chapters"]]

    assert farm(clip, "out.mkv", "hflip")["why_whole"] is None
    assert summary("out.mkv") == summary(clip)

    encoder = [
        *H264,
        "-profile:v",
        "main",
        "-c:a",
        "ac3",
        "-movflags",
        "+faststart",
        "-metadata",
        "title=New",
    ]
    assert farm(clip, "out.mp4", "hflip", encoder=encoder)["why_whole"] is None
    found, contents = describe("out.mp4"), Path("out.mp4").read_bytes()
    assert [each["codec_name"] for each in found["streams"][:4]] == ["h264", "ac3", "ac3", "mov_text"]
    assert (found["streams"][0]["profile"], found["format"]["tags"]["title"]) == ("Main", "New")
    assert [each["tags"]["title"] for each in found["chapters"]] == ["One"]
    assert contents.index(b"moov") < contents.index(b"mdat")


@pytest.mark.parametrize(
    ("second_size", "second_start", "reason"), [("96x64", "0.96", "size"), ("64x48", "0", "timestamps jump")]
)
def test_spliced_recording_runs_whole(second_size, second_start, reason, capsys):
    """The splice falls exactly on a cut."""
    plain = [*H264, "-bf", "0"]
    first = make_clip("a.ts", *plain, frames=24)
    second = make_clip("b.ts", *plain, "-output_ts_offset", second_start, frames=24, size=second_size)
    Path("in.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert reason in farm("in.ts", "out.mkv", "scale=32:32", chunk_frames=24)["why_whole"]
    assert "running it whole, because" in capsys.readouterr().err
    single_run("in.ts", "single.mkv", "scale=32:32")
    assert frames("out.mkv") == frames("single.mkv")


def test_audio_whose_clock_jumps_stays_in_step():
    jumping = ["-f", "lavfi", "-i", "sine=d=1.5,asetpts=PTS+gte(T\\,0.7)*30/TB"]
    clip = make_clip("in.ts", *H264, "-c:a", "mp2", inputs=jumping)
    assert "audio's timestamps jump" in farm(clip, "out.mkv", "null")["why_whole"]
    assert float(describe("out.mkv")["format"]["duration"]) < 2


@pytest.mark.parametrize("vf", ["null", "tmix"], ids=["split", "whole"])
def test_input_that_is_cut_short_is_reported(vf):
    clip = make_clip("in.mkv")
    os.truncate(clip, clip.stat().st_size * 4 // 5)
    assert farm(clip, "out.mkv", vf)["messages"][-1].endswith(": File ended prematurely")


@pytest.mark.parametrize(
    ("demuxer", "speaker", "damage"),
    [
        ("matroska,webm", "in#0/matroska,webm", "fault"),
        ("matroska,webm", "matroska,webm", "fault"),
        ("matroska,webm", "h264", None),
        ("h264", "h264", None),
        ("mpegts", "mpegts", None),
    ],
    ids=["demuxer", "demuxer-of-7.1", "decoder", "decoder-of-that-name", "muxer-of-that-name"],
)
def test_only_the_demuxers_errors_are_damage(demuxer, speaker, damage):
    log = (
        f"[info] Input #0, {demuxer}, from 'file:in':\n"
        "[info]   Stream #0:0: Video: h264 (High), yuv420p, 64x48\n"
        "[info] Output #0, mpegts, to 'file:out':\n"
        f"[{speaker} @ 0x1] [error] fault\n"
    )
    assert find_damage(Output("", log)) == damage


def test_corrupt_frames_are_reported_or_refused():
    clip = make_clip("in.mkv", *H264, "-bf", "0", "-bsf:v", "noise=amount=eq(n\\,32)*20")
    (message,) = farm(clip, "out.mkv", "null")["messages"]
    # A decoder runs ahead of its chunk, so the first chunk may meet the fault too. With FFmpeg 7.1 it has.
    assert message in [
        f"the input is damaged in or near frames {n} to 35: some frames are corrupt" for n in (0, 12)
    ]
    assert farm(clip, "strict.mkv", "null", encoder=["-xerror", "-c:v", "ffv1"], status=1)["error"]


def test_read_error_leaves_no_output():
    """ffmpeg logs one, finishes the file as far as it got, and exits with 0."""
    line = "[in#0/mov @ 0x1] [error] Error during demuxing: Stale file handle"
    wrapper = wrap_ffmpeg(f'case "$*" in *concat*) echo "{line}" >&2; esac')
    report = farm(make_clip("in.mp4", frames=24), "out.mkv", "null", "--ffmpeg", wrapper, status=1)
    assert "Stale file handle" in report["error"]
    assert not Path("out.mkv").exists()


def test_stream_without_timestamps_runs_whole():
    report = farm(make_clip("in.h264"), "out.mkv", "null")
    assert "no timestamp" in report["why_whole"]
    assert report["frames"] == 36


def test_tiny_chunks_keep_the_duration():
    """x264 shows its B-frame delay only from the third frame on."""
    encoder = ["-c:v", "libx264", "-x264-params", "b-adapt=0"]
    report = farm(make_clip("in.mp4", frames=7), "out.mp4", "null", encoder=encoder, chunk_frames=2)
    assert [chunk["frames"] for chunk in report["chunks"]] == [3, 4]
    assert describe("out.mp4")["streams"][0]["duration"] == "0.280000"


def test_input_options_reach_the_index_and_every_chunk():
    """Without them the file's format cannot be told, and nothing else turns the pictures."""
    clip = make_clip("in.bin", "-f", "rawvideo", "-pix_fmt", "gray", frames=24)
    reading = "-f rawvideo -pixel_format gray -video_size 64x48 -display_rotation 90"
    assert farm(clip, "out.mkv", "hflip", "--input-options", reading)["why_whole"] is None
    single_run(clip, "single.mkv", "hflip", decoder=reading.split())
    assert frames("out.mkv") == frames("single.mkv")
    report = farm(clip, "part.mkv", "hflip", "--input-options", f"{reading} -ss 0.4")
    assert (report["frames"], report["why_whole"]) == (14, "the input option -ss needs one unbroken run")


def test_option_that_counts_frames_runs_whole():
    encoder = ["-c:v", "ffv1", "-r", "50", "-fs", "100k"]
    report = farm(make_clip("in.mp4"), "out.mkv", "null", encoder=encoder)
    assert "-r" in report["why_whole"]
    assert describe("out.mkv")["streams"][0]["r_frame_rate"] == "50/1"
