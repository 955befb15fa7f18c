"""What lies beside the pictures reaches the output, or a message says that it does not."""

from pathlib import Path

import pytest
from farm_support import H264, LOSSLESS, assert_split_exactly, describe, farm, make_clip
from support.ffmpeg import ffmpeg
from upres_farm.timecode import at_rate

X265 = ["-c:v", "libx265", "-preset", "ultrafast"]
SPLIT_AND_WHOLE = pytest.mark.parametrize("vf", ["hflip", "tmix"], ids=["split", "whole"])


def contents(path, stream):
    return ffmpeg("-i", path, "-map", stream, "-c", "copy", "-f", "data", "-").stdout


def with_cover(name):
    cover = make_clip("cover.png", "-update", "1", frames=1)
    as_cover = ["-map", "0", "-map", "1", "-c", "copy", "-disposition:v:1", "attached_pic"]
    ffmpeg("-i", make_clip("plain.mp4", frames=24), "-i", cover, *as_cover, name)
    return name


@SPLIT_AND_WHOLE
@pytest.mark.parametrize(("output", "tag"), [("out.mp4", ["-tag:v", "hvc1"]), ("out.mkv", [])])
def test_cover_art_is_kept_as_it_is(output, tag, vf):
    report = farm(
        with_cover("in.mp4"), output, vf, encoder=[*X265, *tag, "-profile:v", "main", "-s", "32x32"]
    )
    assert (report["frames"], report["why_whole"] is None) == (24, vf == "hflip")
    assert [each["disposition"]["attached_pic"] for each in describe(output)["streams"]] == [0, 1]
    assert contents(output, "0:1") == Path("cover.png").read_bytes()


@SPLIT_AND_WHOLE
def test_data_stream_is_kept_in_a_transport_stream(vf):
    Path("data").write_bytes(b"telemetry")
    clip = make_clip("in.ts", "-map", "0", "-map", "1", *H264, inputs=["-f", "data", "-i", "data"])
    assert (farm(clip, "out.ts", vf, encoder=H264)["why_whole"] is None) == (vf == "hflip")
    assert contents("out.ts", "0:d") == b"telemetry"


@pytest.mark.parametrize(
    "options",
    [
        "-c:a libopus -application voip -vbr off",
        "-c:a flac -compression_level 0",
        "-c:a aac -aac_coder fast -cutoff 4000",
        "-c:a aac -q 1",
        "-c:a aac -b 500k -threads 1",
    ],
)
def test_options_that_name_no_stream_reach_the_audio_encoder(options):
    noise = ["-f", "lavfi", "-i", "anoisesrc=d=1.4:seed=1"]
    clip = make_clip("in.mkv", *H264, "-c:a", "pcm_s16le", inputs=noise)
    assert_split_exactly(clip, "hflip", encoder=[*LOSSLESS, *options.split()], chunk_frames=18)


def test_streams_that_are_left_out_are_named():
    Path("font").write_text("letters")
    more = ["-map", "0", "-map", "0:V", "-attach", "font", "-metadata:s:t", "mimetype=font/ttf"]
    cover = ["-attach", "cover.png", "-metadata:s:t:1", "mimetype=image/png"]
    with_cover("unused.mp4")
    ffmpeg("-i", "plain.mp4", *more, *cover, "-c", "copy", "in.mkv")
    second_video = "leaving out stream 1 (video, h264), because only the first video stream is filtered"
    assert farm("in.mkv", "out.mov", "null", encoder=H264)["messages"] == [
        second_video,
        "leaving out stream 2 (attachment, font), because it cannot be copied into mov",
        "leaving out stream 3 (cover art, cover.png), because it cannot be copied into mov",
    ]
    assert farm("in.mkv", "out.mkv", "null")["messages"] == [second_video]
    assert [each["tags"]["filename"] for each in describe("out.mkv")["streams"][1:]] == ["font", "cover.png"]


def test_codec_that_a_transport_stream_would_bury_is_refused():
    clip = make_clip("in.mkv", *H264, "-c:a", "flac", frames=2, inputs=["-f", "lavfi", "-i", "sine=d=0.1"])
    assert "cannot hold flac" in farm(clip, "out.ts", "null", encoder=H264, status=1)["error"]


@pytest.mark.parametrize(("source", "vf"), [("in.mxf", "bwdif=send_field"), ("in.mov", "fps=50")])
def test_timecode_names_the_same_instant_at_another_rate(source, vf):
    clip = make_clip(source, "-c:v", "mpeg2video", "-timecode", "09:59:59:20", frames=24)
    farm(clip, "out.mov", vf)
    assert describe("out.mov")["streams"][0]["tags"]["timecode"] == "09:59:59:40"


def test_drop_frame_timecode_stays_so_only_where_that_exists():
    assert at_rate("00:01:00;02", 29.97, 59.94) == "00:01:00;04"
    assert at_rate("00:01:00;15", 29.97, 23.976) == "00:01:00:12"


def test_relative_path_in_an_audio_option_is_found_at_the_join():
    Path("filters.txt").write_text("volume=0.5")
    clip = make_clip("in.mkv", *H264, "-c:a", "pcm_s16le", inputs=["-f", "lavfi", "-i", "sine=d=1.4"])
    assert_split_exactly(
        clip, "hflip", encoder=[*LOSSLESS, "-c:a", "flac", "-/af", "filters.txt"], chunk_frames=18
    )


def test_hdr_metadata_and_timecode_pass_the_join():
    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    # Without info=0, FFmpeg 8.1 adds x265's version to each thread's first frame, and a chunk starts again.
    hdr = ["-x265-params", f"keyint=10:info=0:{display}:max-cll=1000,400", "-timecode", "10:00:00:00"]
    report = farm(make_clip("in.mov", *X265, *hdr), "out.mp4", "hflip", encoder=X265)
    assert (report["why_whole"], report["messages"]) == (None, [])
    video = describe("out.mp4")["streams"][0]
    found = {key: value for each in video["side_data_list"] for key, value in each.items()}
    assert (found["max_content"], found["max_luminance"]) == (1000, "10000000/10000")
    assert video["tags"]["timecode"] == "10:00:00:00"


def test_transport_stream_gets_its_programs_and_pids():
    clip = make_clip("in.mkv", *H264, "-c:a", "aac", frames=24, inputs=["-f", "lavfi", "-i", "sine=d=1"])
    layout = ["-streamid", "0:481", "-streamid", "1:482", "-program", "title=News:st=0:st=1"]
    assert farm(clip, "out.ts", "null", encoder=[*H264, *layout])["why_whole"] is None
    assert [int(stream["id"], 16) for stream in describe("out.ts")["streams"]] == [481, 482]
    assert b"News" in Path("out.ts").read_bytes()
