"""Frames as the graph sees them: their number, order, timestamps and side data, and who may write them."""

from dataclasses import replace

import numpy as np
import pytest
from support.ffmpeg import X264, File, Job, encode, process
from support.filters import FILTERS, link
from support.properties import inspect
from support.reference import resize
from support.video import paint, same, scene


def numbered(frames, **shape):
    """Frame n is flat, with luma 30 + 25 n."""
    return paint(lambda component, frame, x, y: 128 if component else 30 + 25 * frame, frames=frames, **shape)


def numbers(video):
    return [round((level - 30) / 25) for level in video.luma.mean(axis=(1, 2))]


def test_n_frames_in_and_n_out_in_order(any_filter):
    widest = {"radius": 4} if any_filter.temporal else {}
    videos = [numbered(count, size=(16, 12)) for count in (1, 2, 3, 9)]
    jobs = [any_filter.job(video, **options) for video in videos for options in ({}, widest)]
    jobs += [any_filter.job(video, after=other(preset="fast")) for video in videos for other in FILTERS]
    for job, result in zip(jobs, process(*jobs), strict=True):
        assert numbers(result) == list(range(len(job.source))), job.chain


def test_a_consumer_may_stop_early(any_filter):
    (result,) = process(any_filter.job(numbered(9), after="trim=end_frame=2"))
    assert numbers(result) == [0, 1]


@pytest.mark.parametrize(
    "retiming",
    ["null", "setpts='if(eq(N,1),NAN,if(eq(N,3),PREV_OUTPTS,if(eq(N,4),1,PTS)))'"],
    ids=["variable", "missing-repeated-backward"],
)
def test_timestamps_and_durations_are_untouched(any_filter, retiming, tmp_path):
    variable = ["-vf", "setpts=N*N+N", "-fps_mode", "passthrough", "-use_editlist", "0"]
    clip = File(encode(numbered(6), tmp_path / "vfr.mp4", *X264, *variable))
    chain = any_filter.around(link(retiming, any_filter(preset="fast")), "yuv420p")
    result, expected = inspect(Job(clip, chain, "yuv420p")), inspect(Job(clip, retiming, "yuv420p"))
    assert numbers(result.video) == list(range(6))
    assert result.each("pts") == expected.each("pts")
    assert result.each("duration") == expected.each("duration")
    assert "NOPTS" in expected.each("pts") or len(set(expected.each("duration"))) > 3


def test_each_frame_keeps_its_own_side_data(any_filter, tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    settings = f"log-level=error:pools=none:master-display={display}:max-cll=1000,400"
    video = numbered(4, size=(160, 144), pix_fmt="yuv420p10").tagged(color_trc="smpte2084")
    options = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", settings]
    clip = encode(video, tmp_path / "hdr.mkv", *options)
    mark = "metadata=add:key=mark:value=here:enable='eq(n,2)'"
    unmark = "sidedata=delete:type=CONTENT_LIGHT_LEVEL:enable='eq(n,1)'"
    job = any_filter.decoding(clip, before=link(mark, unmark), depth=10, preset="fast")
    result = inspect(replace(job, chain=link(job.chain, "metadata=print:key=mark")))

    def frames_with(words):
        return [number for number, text in enumerate(result.each("text")) if words in text]

    assert frames_with("max_luminance=1000.0") == [0, 1, 2, 3]
    assert frames_with("MaxCLL=1000") == [0, 2, 3]
    assert result.only("color_trc") == "smpte2084"
    assert "frame:2 " in result.run.log and result.run.log.count("mark=here") == 1


def test_side_data_that_depends_on_the_size_is_dropped(upscaler):
    regions = "addroi=0:0:8:8"
    job = upscaler.job(numbered(1))
    assert "qp offset" in inspect(replace(job, chain=regions)).only("text")
    assert "qp offset" not in inspect(replace(job, chain=link(regions, job.chain))).only("text")


def test_interlaced_frames_get_one_warning(any_filter):
    (warning,) = process(any_filter.job(numbered(3), before="setfield=tff")).run.warnings
    assert "bwdif_cuda" in warning


def test_behind_a_deinterlacer(any_filter):
    deinterlace = "setfield=tff," + ("bwdif_cuda" if any_filter.on_gpu else "bwdif") + "=send_field"
    results = process(any_filter.job(numbered(3, size=(96, 64)), before=deinterlace, preset="fast"))
    assert len(results[0]) == 6
    assert results.run.warnings == []


def test_a_shared_frame_is_not_written(any_filter):
    """hstack holds each frame of the other branch until the filter has finished with it."""
    video = scene(frames=5, sigma=8)
    download = any_filter.download("yuv420p")
    branches = [link(any_filter(**options), download, "crop=48:32:0:0") for options in ({}, {"enable": 0})]
    upload = "hwupload," if any_filter.on_gpu else ""
    graph = "{}split[a][b];[a]{}[c];[b]{}[d];[d][c]hstack,crop=48:32:0:0"
    for result in process(
        *(Job(video, graph.format(upload, each, download or "null"), "yuv420p") for each in branches)
    ):
        assert same(result, video)


def test_a_disabled_filter_keeps_order_and_delay(any_filter):
    video = any_filter.footage(frames=8)
    switched, on, off = process(
        any_filter.job(video, enable="between(n,2,3)+eq(n,7)"),
        any_filter.job(video),
        any_filter.job(video, strength=0),
    )
    assert not same(on[2:3], off[2:3])
    assert same(switched, off[:2] + on[2:4] + off[4:7] + on[7:])


def test_a_command_stays_with_its_frame(any_filter):
    video = any_filter.footage(frames=8)
    name = any_filter.name
    commands = f"sendcmd=c='0.11 {name} strength 0.25;0.19 {name} strength 7;0.23 {name} strength 1'"
    switched, full, weak = process(
        any_filter.job(video, before=commands), any_filter.job(video), any_filter.job(video, strength=0.25)
    )
    assert same(switched, full[:3] + weak[3:6] + full[6:]), "the command that is out of range changes nothing"


def test_equal_input_gives_equal_output(any_filter):
    still = scene(sigma=3)[[0] * 11]
    # In one picture with no flat place, texture passes for noise. How much of that a network removes depends
    # on the number of neighbours.
    told = {"veryslow": {"sigma": 3}}
    results = process(
        *(any_filter.job(still, preset=each, **told.get(each, {})) for each in any_filter.presets)
    )
    # Frames near the ends have fewer neighbours.
    whole_windows = slice(4, 7) if any_filter.temporal else slice(None)
    for preset, result in zip(any_filter.presets, results, strict=True):
        assert same(result[whole_windows], result[[5] * len(result[whole_windows])]), preset
        assert np.sqrt(np.mean((result.luma - result.luma[5]) ** 2, axis=(1, 2))).max() < 1, preset


def test_temporal_noise_gain_against_lanczos(upscaler, record_property):
    video = scene(speed=(0, 0), sigma=2, frames=8)
    plain = resize(video.luma, (96, 64)).std(axis=0).mean()
    results = process(*(upscaler.job(video, preset=preset) for preset in upscaler.presets))
    for preset, result in zip(upscaler.presets, results, strict=True):
        gain = result.luma.std(axis=0).mean() / plain
        record_property(f"noise_gain_{preset}", f"{gain:.2f}")
        assert gain < 1.6, preset
