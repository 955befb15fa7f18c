"""Streams whose size or colour tags change on the way, from a file or from a live feed."""

import re
import subprocess

import pytest
from support.ffmpeg import NULL, NVDEC, X264, command_line, encode, ffmpeg, process
from support.filters import link
from support.network import free_port
from support.properties import parse_showinfo
from support.reference import yuv_of
from support.video import flat, largest_difference, paint

SIZES = [(96, 64), (128, 96), (64, 64)]
PART = 5  # frames of each size
LEVELS = [30 + 10 * number for number in range(PART * len(SIZES))]


def join(videos, path):
    """One raw H.264 stream."""
    parts = [encode(video, path.with_name("part.h264"), *X264).read_bytes() for video in videos]
    path.write_bytes(b"".join(parts))
    return path


@pytest.fixture(scope="module")
def changing_size(tmp_path_factory):
    """Its frames are flat, at LEVELS."""
    parts = [
        paint(lambda component, frame, x, y: 128 if component else 30 + 10 * frame, size, len(LEVELS))[
            number * PART : (number + 1) * PART
        ]
        for number, size in enumerate(SIZES)
    ]
    return join(parts, tmp_path_factory.mktemp("changes") / "sizes.h264")


def levels(frames):
    return [round(int(re.search(r"mean:\[(\d+)", frame["text"])[1]), -1) for frame in frames]


def expected_sizes(any_filter):
    sizes = [(160, 120)] * len(SIZES) if any_filter.upscales else SIZES
    return [f"{width}x{height}" for width, height in sizes for _ in range(PART)]


def watch(any_filter, source, *outputs, **options):
    """The frames that leave the filter, and the run."""
    chain = link(any_filter(preset="fast", **options), any_filter.download("nv12"), "showinfo")
    run = ffmpeg(*source, "-vf", chain, "-noautoscale", *outputs, *NULL, level="info")
    return parse_showinfo(run.log), run


def test_every_frame_comes_out_at_one_size(any_filter, changing_size):
    options = any_filter.sized(160, 120) | any_filter.undelayed
    frames, _ = watch(any_filter, [*NVDEC, "-i", changing_size], **options)
    assert [frame["s"] for frame in frames] == expected_sizes(any_filter)
    assert levels(frames) == LEVELS


def test_a_warning_counts_the_frames_lost_from_the_lookahead(temporal, changing_size):
    frames, run = watch(temporal, [*NVDEC, "-i", changing_size], lookahead=2, **temporal.sized(160, 120))
    assert len(frames) == len(LEVELS) - 4
    assert len(run.lines(r"\b2 look-ahead frames.*lookahead=0")) == 2


def test_a_graph_that_is_not_rebuilt(any_filter, changing_size):
    """Frames of another size than the link's reach the filter, and the look-ahead loses none."""
    chain = link(any_filter(preset="fast", **any_filter.sized(160, 120)), "showinfo")
    run = ffmpeg("-reinit_filter", 0, "-i", changing_size, "-vf", chain, *NULL, level="info")
    frames = parse_showinfo(run.log)
    assert levels(frames) == LEVELS
    assert {frame["s"] for frame in frames} == {expected_sizes(any_filter)[0]}


@pytest.fixture(scope="module")
def changing_tags(tmp_path_factory):
    """One colour, coded in three ways."""
    ways = [("bt709", "bt709", "tv"), ("bt601", "bt470bg", "tv"), ("bt709", "bt709", "pc")]
    parts = [
        flat(yuv_of((220, 110, 40), matrix, tag == "pc"), size=(96, 64), frames=PART).tagged(
            colorspace=name, color_range=tag
        )
        for matrix, name, tag in ways
    ]
    return join(parts, tmp_path_factory.mktemp("changes") / "tags.h264")


def test_colour_is_constant_when_the_tags_change(any_filter, changing_tags):
    (result,) = process(any_filter.decoding(changing_tags, preset="fast", **any_filter.undelayed))
    assert largest_difference(result, result[[0] * 3 * PART]) <= 3


@pytest.mark.gpu
def test_a_graph_of_cuda_frames_survives_a_change_of_tags(any_filter, changing_tags):
    chain = link(any_filter(**any_filter.undelayed), "showinfo=checksum=0")
    run = ffmpeg(*NVDEC, "-i", changing_tags, "-vf", chain, "-noautoscale", *NULL, level="info")
    assert [frame["fmt"] for frame in parse_showinfo(run.log)] == ["cuda"] * 3 * PART


@pytest.mark.slow
def test_a_live_srt_feed_becomes_constant_1080p(upscaler, changing_size, tmp_path):
    # The feed goes on after the frames that count, as a live one does. No packet is dropped for being late.
    feed = tmp_path / "feed.h264"
    feed.write_bytes(changing_size.read_bytes() * 200)
    address = f"srt://127.0.0.1:{free_port()}?tlpktdrop=0"
    paced = ["-re", "-i", feed, "-c", "copy", "-bsf:v", "setts=ts=N/25/TB", "-flush_packets", 1]
    sending = command_line(*paced, "-f", "mpegts", f"{address}&mode=listener")
    with subprocess.Popen(sending, stderr=subprocess.DEVNULL) as sender:
        try:
            source = [*NVDEC, "-analyzeduration", 100_000, "-i", f"{address}&connect_timeout=30000"]
            frames, _ = watch(
                upscaler, source, "-frames:v", len(LEVELS), w=1920, h=1080, **upscaler.undelayed
            )
        finally:
            sender.kill()
    assert {frame["s"] for frame in frames} == {"1920x1080"}
    assert levels(frames)[: len(LEVELS)] == LEVELS
