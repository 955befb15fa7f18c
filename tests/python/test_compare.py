"""upres-compare's figures, pictures and commands. test_compare_page.py has what they do in a browser."""

import base64
import contextlib
import math
import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest
from python_support import compare, figures_of
from support.ffmpeg import X264, File, Job, encode, execute, ffmpeg, probe, process
from support.reference import shrink
from support.settings import FFMPEG, ON_GPU
from support.standin import STANDINS, built_with_cuda
from support.video import flat, psnr, scene

from upres.compare import cli, measure
from upres.compare.clip import MATRICES
from upres.compare.ffmpeg import FFmpeg

LOSSLESS = ["-c:v", "ffv1"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In this process, with brief timings. Gives the page's figures, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(measure, "WARM_UP_SECONDS", 0)
    monkeypatch.setattr(measure, "TIMED_SECONDS", 0)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def run(*arguments, refused=False):
        status = 2
        with contextlib.suppress(SystemExit):
            status = cli.main(["-o", "page.html", *map(str, arguments)])
        log = capsys.readouterr().err
        assert bool(status) == refused, log
        return log if refused else figures_of(tmp_path / "page.html")

    return run


def png(address):
    return base64.b64decode(address.partition(",")[2])


def size_of(address):
    return struct.unpack(">II", png(address)[16:24])


def pixels_of(address):
    Path("still.png").write_bytes(png(address))
    samples = ffmpeg("-i", "still.png", "-f", "rawvideo", "-pix_fmt", "rgb24", "-").stdout
    return np.frombuffer(samples, np.uint8).reshape(*size_of(address)[::-1], 3).astype(int)


def output_of(result):
    """Runs a result's command, and gives the file that it writes."""
    words = shlex.split(result["command"])
    execute(words)
    return Path(words[-1].removeprefix("file:")).absolute()


@pytest.mark.both
def test_the_usual_filters_run_on_the_gpu_if_there_is_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(FFmpeg, "encoders", {"libx264"})
    figures = run(
        encode(scene(frames=5, size=(320, 240) if ON_GPU else (96, 64)), tmp_path / "a.mp4"), "--shrink"
    )
    suffix, results = "_cuda" * ON_GPU, figures["results"]
    pictures = {each["label"]: each["pictures"][0] for each in results}
    labels = ["Lanczos", *(name + suffix for name in ("lutsr", "srcnn"))]
    assert len({pictures[label] for label in labels}) == 3 and f"mfsr{suffix}" in pictures
    assert {each["device"] for each in results} == {"GPU" if ON_GPU else "CPU"}
    assert all(25 < each["scores"]["PSNR"] < 60 and each["milliseconds"] > 0 for each in results)
    for result in results[0], results[-1]:
        output = output_of(result)
        assert probe(output, "stream=width")["streams"] == [{"width": 2 * figures["width"]}]
        output.unlink()


def test_commands_stay_on_a_gpu_that_has_nvenc(run, tmp_path, monkeypatch):
    if not built_with_cuda():
        pytest.skip("this build has no _cuda filters")
    clip = encode(scene(size=(160, 144), pix_fmt="yuv420p10"), tmp_path / "a.mkv", *LOSSLESS)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{STANDINS}/driver:{STANDINS}/encoder")
    words = shlex.split(run(clip, "-f", "uwtdenoise_cuda,lutsr_cuda")["results"][1]["command"])
    assert words[1:5] == ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"]
    log = execute([*words[:-1], "-f", "null", "-"]).log
    assert "(hevc_nvenc)" in log and "320x288" in log and "Downloading" not in log


def test_scores_and_pictures_are_of_the_same_frames(run, tmp_path):
    truth = scene(frames=40, speed=(3, 1), size=(96, 64))
    small = shrink(truth, 2)
    files = [
        encode(video, tmp_path / name, *LOSSLESS) for video, name in [(small, "s.mkv"), (truth[:38], "t.mkv")]
    ]
    figures = run(files[0], "--reference", files[1], "--start", 1, "-f", "mfsr=preset=fast")
    (expected,) = process(Job(small[25:38], "mfsr=preset=fast", "yuv420p"))
    result = figures["results"][1]
    assert result["scores"]["PSNR"] == pytest.approx(psnr(expected.luma, truth[25:38].luma), abs=0.01)
    each_frame = list(map(psnr, expected.luma, truth[25:38].luma))
    assert result["frameScores"]["PSNR"] == pytest.approx(each_frame, abs=0.01)
    assert 0.9 < result["scores"]["SSIM"] < 1 and len(result["frameScores"]["XPSNR"]) == 13
    assert figures["frames"] == [2, 6, 10]
    for frame, ours, theirs in zip(figures["frames"], result["pictures"], figures["reference"], strict=True):
        assert psnr(pixels_of(ours), pixels_of(theirs)) > 28
        assert np.corrcoef(pixels_of(theirs)[..., 1].ravel(), truth.luma[25 + frame].ravel())[0, 1] > 0.9


@pytest.mark.parametrize(
    ("name", "start", "options"),
    [
        ("late.mkv", 1, "-filter_complex sine=d=13 -vf setpts=PTS+0.1/TB -fps_mode passthrough"),
        ("late.nut", 11, "-filter_complex sine=d=13 -vf setpts=PTS+0.1/TB -fps_mode passthrough"),
        ("rounded.mkv", 0.0668, ""),
        ("untagged.mkv", 1, "-vf setparams=colorspace=unknown"),
    ],
)
def test_a_copy_meets_its_original_exactly(run, name, start, options):
    source = "testsrc2=s=64x48:r=30000/1001:d=13,setparams=colorspace=bt709"
    ffmpeg("-f", "lavfi", "-i", source, *LOSSLESS, "original.mov")
    ffmpeg("-i", "original.mov", *options.split(), *LOSSLESS, "-c:a", "pcm_s16le", name)
    figures = run(name, "--reference", "original.mov", "--start", start, "--seconds", 0.1, "-f", "null")
    assert float(figures["results"][0]["scores"]["PSNR"]) == math.inf


@pytest.mark.parametrize("tags", [{}, {"colorspace": "bt709"}, {"colorspace": "bt709", "color_range": "pc"}])
def test_pictures_have_the_clips_colours(run, tmp_path, tags):
    """Untagged SD is BT.601."""
    clip = encode(flat((95, 70, 190)).tagged(**tags), tmp_path / "a.mkv", *LOSSLESS)
    kr, kb = (0.2126, 0.0722) if tags else (0.299, 0.114)
    y, u, v = (95, -58, 62) if "color_range" in tags else np.array([79 / 219, -58 / 224, 62 / 224]) * 255
    red, blue = y + 2 * (1 - kr) * v, y + 2 * (1 - kb) * u
    rgb = np.clip([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue], 0, 255)
    for result in run(clip, "-f", "lutsr")["results"]:
        assert np.abs(pixels_of(result["pictures"][0]) - rgb).max() < 1.5


@pytest.mark.parametrize("matrix", sorted(MATRICES))
def test_a_clip_of_any_matrix_keeps_its_samples(matrix, run, tmp_path):
    plain = scene(frames=2)
    clip = encode(plain.tagged(colorspace=matrix), tmp_path / "a.mkv", *LOSSLESS)
    reference = encode(plain, tmp_path / "untagged.mkv", *LOSSLESS)
    unfiltered, _ = run(clip, "--reference", reference, "-f", "uwtdenoise=9")["results"]
    assert float(unfiltered["scores"]["PSNR"]) == math.inf


def test_a_rotated_anamorphic_clip_keeps_its_shape(run, tmp_path):
    wide = encode(scene(frames=2), tmp_path / "wide.mp4", *X264, "-aspect", "2:1")
    ffmpeg("-display_rotation", 90, "-i", wide, "-c", "copy", tmp_path / "turned.mp4")
    figures = run("turned.mp4", "-f", "lutsr")
    assert size_of(figures["results"][1]["pictures"][0]) == (64, 96)
    assert figures["pixelAspect"] == pytest.approx(0.75)
    shown = probe(output_of(figures["results"][1]), "stream=width,display_aspect_ratio")["streams"][0]
    assert (shown["width"], shown["display_aspect_ratio"]) == (64, "1:2")


def test_an_interlaced_clip_is_deinterlaced(run, tmp_path):
    options = ["-vf", "setfield=tff", "-c:v", "mpeg2video", "-flags", "+ildct"]
    figures = run(encode(scene(frames=3), tmp_path / "a.mpg", *options), "-f", "uwtdenoise")
    assert figures["results"][1]["label"] == "uwtdenoise, then Lanczos"
    assert "bwdif" in figures["results"][1]["command"] and "3 frames from 0 s" in figures["facts"]


def test_hdr_is_tone_mapped_and_stays_deep(run, tmp_path):
    tags = {"colorspace": "bt2020nc", "color_trc": "smpte2084", "color_primaries": "bt2020"}
    paper_white = flat((143, 128, 128), pix_fmt="yuv420p10").tagged(**tags)  # 203 nits
    result = run(encode(paper_white, tmp_path / "a.mkv", *LOSSLESS), "-f", "lutsr")["results"][1]
    assert pixels_of(result["pictures"][0]).min() > 200
    stream = probe(output_of(result), "stream=pix_fmt,color_transfer")["streams"][0]
    assert (stream["pix_fmt"], stream["color_transfer"]) == ("yuv420p10le", "smpte2084")


def test_one_picture_of_an_odd_size(run, tmp_path):
    picture = encode(scene(size=(45, 33), pix_fmt="rgb24"), tmp_path / "a.png", "-c:v", "png")
    figures = run(picture, "--scale", 1.5, "--region", "20x10+48+40", "-f", "srcnn")
    assert figures["facts"][0] == "45x33 → 68x50"
    assert list(map(size_of, figures["results"][1]["pictures"])) == [(20, 10)]


def test_at_the_same_size_the_usual_filters_clean_up(run, tmp_path):
    results = run(encode(scene(frames=3, sigma=8), tmp_path / "a.mp4"), "--scale", 1)["results"]
    assert "srcnn=restore=1:scale=1" in results[-1]["command"]
    assert len({each["pictures"][0] for each in results}) == len(results) == 5


def test_equal_pictures_score_infinity(run, tmp_path):
    clip = encode(scene(frames=2), tmp_path / "a.mkv", *LOSSLESS)
    unfiltered, denoised = run(clip, "--reference", clip, "-f", "uwtdenoise=9")["results"]
    assert (unfiltered["label"], float(unfiltered["scores"]["PSNR"])) == ("Unfiltered", math.inf)
    assert denoised["scores"]["PSNR"] < 60


@pytest.mark.parametrize(("size", "has_xpsnr"), [((46, 44), False), ((46, 46), True)])
def test_xpsnr_is_left_out_where_it_has_no_blocks(size, has_xpsnr, run, tmp_path):
    clip = encode(scene(frames=2, size=size), tmp_path / "a.mkv", *LOSSLESS)
    scores = run(clip, "--reference", clip, "-f", "uwtdenoise=9")["results"][1]["scores"]
    assert ("XPSNR" in scores, "SSIM" in scores) == (has_xpsnr, True)


def test_a_build_without_x264(run, tmp_path, monkeypatch):
    monkeypatch.setattr(FFmpeg, "encoders", {"mpeg4", "ffv1"})
    figures = run(
        encode(scene(frames=3, size=(99, 65)), tmp_path / "a.mkv", *LOSSLESS), "--shrink", "-f", "lutsr"
    )
    assert "shrunk to 48x32 and encoded with mpeg4" in figures["notes"][0]
    assert figures["results"][1]["scores"]["PSNR"] > 25
    (made,) = process(Job(File(output_of(figures["results"][1])), "null", "yuv420p"))
    assert (len(made), made.size) == (3, (198, 130))


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("absent.mp4", "absent.mp4 is not a file"),
        ("text.mp4", "cannot read text.mp4"),
        ("a.mkv --start 9", "no frames from 9 s on"),
        ("a.mkv -f lutrs", "has no filter 'lutrs'"),
        ("a.mkv -f lutsr=preset=best", "lutsr=preset=best failed: .*best"),
        ("a.mkv -f lutsr=3", "makes 144x96, but the comparison is at 96x64"),
        ("a.mkv -f framestep=2,lutsr", "makes 2 frames of 4"),
        ("a.mkv -f lutsr --region 90x60+20+0", "reaches beyond"),
        ("a.mkv --reference fast.mkv", "has 25 frames a second, but the reference has 50"),
        ("a.mkv --reference a.mkv --shrink", "cannot be combined"),
        ("a.mkv -o a.mkv", "a.mkv exists and is not a page"),
        ("a.mkv -o absent/a.html", "cannot write in the folder absent"),
        ("a.mkv --ffmpeg absent", "no program absent"),
    ],
)
def test_mistakes_are_named(run, tmp_path, arguments, phrase):
    clip = encode(scene(frames=4), tmp_path / "a.mkv", *LOSSLESS)
    before = clip.read_bytes()
    (tmp_path / "text.mp4").write_text("not a video")
    if "fast.mkv" in arguments:
        ffmpeg("-r", 50, "-i", clip, *LOSSLESS, tmp_path / "fast.mkv")
    assert re.search(phrase, run(*arguments.split(), refused=True))
    assert clip.read_bytes() == before and not (tmp_path / "page.html").exists()


def test_speed_is_the_filters_own(tmp_path):
    """`realtime` takes 40 ms a frame, whatever the machine and its load."""
    clip = encode(scene(frames=20), tmp_path / "a.mkv", *LOSSLESS)
    run = compare(clip, "--scale", 1, "-f", "realtime", "--ffmpeg", FFMPEG, cwd=tmp_path)
    unfiltered, paced = figures_of(tmp_path / "a-compare.html")["results"]
    assert paced["milliseconds"] == pytest.approx(40, rel=0.25) and unfiltered["milliseconds"] < 10
    assert "2/2 realtime" in run.log
