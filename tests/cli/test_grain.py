"""uwtdenoise's grain_table: the grain that libaom and dav1d make of it, its times, and when it is written."""

import functools
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.ffmpeg import NULL, X264, command_line, encode, execute, ffmpeg, raw_input, refusal
from support.filters import UWTDENOISE
from support.grain import added_grain, grainy, needs_av1
from support.settings import FFPROBE
from support.video import Video

pytestmark = pytest.mark.both

TABLE = Path("grain.tbl")
OLDER = "filmgrn1\nan older table\n"
SMALL = {"size": (64, 48)}
denoise = functools.partial(UWTDENOISE, preset="fast", grain_table=TABLE)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def source(video: Video) -> list[str]:
    return raw_input(video, Path("in.raw"))


def decoded_grain(video: Video, before="null", reading=(), **options) -> Video:
    """What a player adds, after the two steps."""
    needs_av1()
    passthrough = ["-fps_mode", "passthrough", "-enc_time_base:v", "filter"]
    chain = f"{before},{denoise(**options)}"
    ffmpeg(*reading, *source(video), "-vf", chain, *passthrough, "-c:v", "ffv1", "clean.mkv")
    av1 = ["-c:v", "libaom-av1", "-cpu-used", "8", "-crf", "30", "-aom-params", f"film-grain-table={TABLE}"]
    ffmpeg(*reading, "-i", "clean.mkv", *passthrough, *av1, "av1.mkv")
    return added_grain(Path("av1.mkv"), options.get("format", video.pix_fmt), video.size, len(video))


def segments() -> list[tuple[float, bool]]:
    """Each one's start in frames, and whether it has grain."""
    entries = [map(int, each) for each in re.findall(r"^E (\d+) (\d+) (\d)", TABLE.read_text(), re.MULTILINE)]
    return [(round(start * 25e-7, 2), bool(applies)) for start, end, applies in entries if end]


def correlation(noise: np.ndarray, axis: int) -> float:
    return float(np.mean(noise * np.roll(noise, 1, axis)) / np.mean(noise**2))


@pytest.mark.parametrize(
    ("pix_fmt", "sigma", "blur"),
    [("yuv420p", 4, (0, 0)), ("yuv420p", 8, (1, 1)), ("yuv422p10", 6, (1, 0)), ("gray", 20, (0, 0))],
    ids=["fine", "coarse", "streaks", "strong"],
)
def test_decoded_grain_is_like_the_sources(pix_fmt, sigma, blur):
    video, noise = grainy(sigma, blur, pix_fmt=pix_fmt)
    grain = decoded_grain(video, preset="medium")
    for made, true in zip(grain.planes, noise.planes, strict=True):
        assert made.std() / true.std() == pytest.approx(1, abs=0.15)
        for axis in (1, 2):
            assert correlation(made, axis) == pytest.approx(correlation(true, axis), abs=0.15)


def test_grain_follows_brightness_and_spares_black_bars():
    video, noise = grainy(lambda luma: 2 + luma / 25, size=(256, 192))
    video.luma[:, :36] = 16
    for chroma in video.planes[1:]:
        chroma[:, :18] = 128
    clean = video.luma - noise.luma
    grain = decoded_grain(video, format="yuv420p")
    for component, step in enumerate((1, 2, 2)):
        made, true = (each.planes[component][:, 40 // step :] for each in (grain, noise))
        for low in (50, 110, 170):
            band = np.abs(clean[:, 40::step, ::step] - low - 15) < 15
            assert made[band].std() / true[band].std() == pytest.approx(1, abs=0.15)
        assert grain.planes[component][:, : 32 // step].std() < 0.5


def test_bars_thinner_than_a_patch_get_no_grain():
    video, _ = grainy(8)
    video.luma[:, :8] = 16
    grain = decoded_grain(video)
    assert grain.luma[:, :6].std() < 0.5 < 6 < grain.luma[:, 16:].std()


def test_grain_changes_at_the_frame_where_the_sources_does():
    """The stream starts late, at a rate that Matroska rounds, and has a gap."""
    video = grainy(3, frames=12, **SMALL)[0] + grainy(9, frames=12, **SMALL)[0]
    timing = "settb=1/24000,setpts='1001*(N+2400+30*gt(N,3))'"
    grain = decoded_grain(video, timing, ["-copyts"], sigma=9, enable="not(between(n,20,21))")
    expected = [3] * 12 + [9] * 8 + [0] * 2 + [9] * 2
    assert grain.luma.std(axis=(1, 2)) == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("sigmas", [(3, 9), (9, 3)])
def test_a_segment_starts_at_the_first_frame_of_its_grain(sigmas):
    video = grainy(sigmas[0], frames=12, **SMALL)[0] + grainy(sigmas[1], frames=12, **SMALL)[0]
    ffmpeg(*source(video), "-vf", denoise(sigma=9), *NULL)
    assert segments() == [(0, True), (11.5, True)]


def test_grain_makes_up_what_a_lower_strength_takes():
    video, noise = grainy(8)
    grain = decoded_grain(video, strength=0.5)
    assert np.hypot(grain.luma.std(), noise.luma.std() / 2) / noise.luma.std() == pytest.approx(1, abs=0.08)


def test_table_and_picture_do_not_depend_on_the_view_or_on_each_other():
    reading = source(grainy(6, **SMALL)[0])
    chains = [denoise(view=view, grain_table=view) for view in ("result", "split", "noise")]
    chains.append(UWTDENOISE(preset="fast"))
    outputs = [word for n, chain in enumerate(chains) for word in ("-vf", chain, f"{n}.y4m")]
    ffmpeg(*reading, *outputs)
    assert Path("result").read_text() == Path("split").read_text() == Path("noise").read_text()
    assert Path("0.y4m").read_bytes() == Path("3.y4m").read_bytes()


@pytest.mark.parametrize(
    ("before", "options", "expected", "warning"),
    [
        ("setpts=NAN", {"enable": "gte(n,4)"}, [(0, False), (3.5, True)], ""),
        ("setpts='if(lt(N,4),N,N-3)'", {"enable": "lt(n,7)"}, [(0, True), (3.5, False)], "go back"),
        ("sendcmd='0.08 @ strength 0'", {}, [(0, True), (1.5, False)], ""),
        ("geq=100:128:128", {}, [(0, False)], ""),
    ],
    ids=["no-times", "times-go-back", "strength-0", "no-noise"],
)
def test_segments(before, options, expected, warning):
    chain = f"{before.replace('@', UWTDENOISE.name)},{denoise(**options)}"
    run = ffmpeg(*source(grainy(6, frames=8, **SMALL)[0]), "-vf", chain, *NULL)
    assert segments() == expected
    assert len(run.lines("grain table")) == bool(warning) and warning in run.log


def test_table_goes_on_when_the_graph_is_rebuilt():
    parts = [grainy(3, frames=8, **SMALL)[0], grainy(10, frames=8, size=(80, 64))[0]]
    stream = b"".join(encode(part, Path(f"{n}.h264"), *X264).read_bytes() for n, part in enumerate(parts))
    Path("both.h264").write_bytes(stream)
    run = ffmpeg("-i", "both.h264", "-vf", denoise(lookahead=0), *NULL, level="info")
    assert run.lines("Reconfiguring filter graph")
    assert segments() == [(0, True), (7.5, True)]


@pytest.mark.parametrize(
    ("after", "options", "warns"),
    [
        ("scale=128:96", [], True),
        ("setpts=2*PTS", [], True),
        ("select='gte(n,1)'", [], True),
        ("fps=25:start_time=0.04", [], True),
        ("scale=out_range=pc", [], True),
        ("null", ["-ss", "0.04"], True),
        ("null", ["-pix_fmt", "yuv444p"], True),
        ("crop=32:32,fps=25", ["-t", "0.08", "-pix_fmt", "yuv420p10"], False),
        ("null", ["-frames:v", "2"], False),
    ],
)
def test_later_changes_are_warned_of(after, options, warns):
    chain = f"{denoise(format='yuv420p')},{after}"
    run = ffmpeg(*source(grainy(6, **SMALL)[0]), "-vf", chain, *options, *NULL)
    assert bool(run.lines("grain table")) == warns
    assert segments() == [(0, True)]


def assert_older_table_stays():
    assert TABLE.read_text() == OLDER
    assert list(Path().glob("grain*")) == [TABLE]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_stopped_run_keeps_the_older_table(how):
    TABLE.write_text(OLDER)
    endless = ["-stream_loop", "-1", *source(grainy(6, **SMALL)[0])]
    command = command_line(*endless, "-vf", denoise(), "-f", "rawvideo", "-", level="quiet")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert len(process.stdout.read(50000)) == 50000
            process.send_signal(how)
            process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode != 0
    assert_older_table_stays()


def test_failed_or_empty_run_keeps_the_older_table():
    TABLE.write_text(OLDER)
    reading = source(grainy(6, **SMALL)[0])
    assert "No space left" in refusal(*reading, "-vf", denoise(), "-f", "rawvideo", "/dev/full")
    assert "of its own" in refusal(*reading, "-vf", f"{denoise()},{denoise()}", *NULL)
    assert "RGB" in refusal(*reading, "-vf", denoise(format="gbrp"), *NULL)
    assert "4:2:0" in refusal(*reading, "-vf", denoise(format="yuv411p"), *NULL)
    assert ffmpeg(*reading, "-vf", f"select=0,{denoise()}", *NULL).lines("is not written")
    assert_older_table_stays()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing/grain.tbl", "No such file"),
        (".", "not a regular file"),
        ("in.raw", "no grain table"),
        ("", "name is empty"),
    ],
)
def test_bad_path_fails_before_any_output(path, cause):
    reading = source(grainy(6, frames=1, **SMALL)[0])
    assert cause in refusal(*reading, "-vf", denoise(grain_table=path), "out.y4m")
    assert [each.name for each in Path().iterdir()] == ["in.raw"]


def test_table_that_cannot_be_written_in_the_end_fails_the_run():
    Path("folder").mkdir()
    reading = ["-stream_loop", "20", *source(grainy(6, **SMALL)[0])]  # more than a pipe holds
    command = command_line(*reading, "-vf", denoise(grain_table="folder/t"), "-f", "rawvideo", "-")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        Path("folder").rmdir()
        log = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and b"cannot write the grain table 'folder/t'" in log


def test_table_replaces_no_other_output_of_the_run():
    reading = source(grainy(6, **SMALL)[0])
    assert "meanwhile" in refusal(*reading, "-vf", denoise(grain_table="out.y4m"), "out.y4m")
    assert Path("out.y4m").read_bytes().startswith(b"YUV4MPEG2")
    assert "meanwhile" in refusal(*reading, "-vf", f"{denoise()},{denoise(grain_table=f'./{TABLE}')}", *NULL)


def test_link_to_a_table_stays_a_link():
    Path("real").write_text(OLDER)
    TABLE.symlink_to("real")
    ffmpeg(*source(grainy(6, **SMALL)[0]), "-vf", denoise(), *NULL)
    assert TABLE.is_symlink() and segments() == [(0, True)]


def test_other_programs_write_at_the_end_of_the_stream():
    TABLE.write_text(OLDER)
    graph = f"color=gray:64x48:d=1,noise=alls=20:allf=t,{denoise()}"
    probing = [FFPROBE, "-v", "warning", "-f", "lavfi", "-count_packets", "-show_streams", graph]
    assert execute([*probing, "-read_intervals", "%+#2"]).lines("is not written")
    assert_older_table_stays()
    execute(probing)
    assert segments() == [(0, True)]
