"""The tools behind `make bench` and `make quality`: their arithmetic, and whole runs on made-up data."""

import json
import math
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from bench import cards
from bench.cases import P1080, usual
from bench.source import find_source
from measure.plot import COLOURS, plot
from measure.report import FAILED, Row, Table, publish
from quality import protocol
from quality.real_clips import shrinking
from quality.targets import PUBLISHED_BICUBIC
from support.ffmpeg import File, Job, encode, execute, ffmpeg, process, raw_input
from support.settings import DATA, ROOT
from support.video import scene


def run_tool(tool, tmp_path, *options):
    command = [sys.executable, "-m", tool, "--twins", "--json", tmp_path / "rows.json", *options]
    execute(command, env={"PYTHONPATH": str(ROOT / "tests")})
    return {
        (row["subject"], row["test"]): row for row in json.loads((tmp_path / "rows.json").read_text())["rows"]
    }


def test_luma_is_bt601_studio_range():
    black_white_red = np.array([[[0, 255, 255]], [[0, 255, 0]], [[0, 255, 0]]], np.uint8)
    assert protocol.luma(black_white_red).tolist() == [[16, 235, 81]]


def test_the_cubic_keeps_a_ramp_in_place():
    ramp = np.broadcast_to(np.arange(0, 256, 4, dtype=np.uint8), (1, 8, 64))
    small = protocol.cubic(ramp, 1 / 4)
    assert small[0, 0, 2:-2].tolist() == list(range(6, 256, 16))[2:-2]
    assert np.array_equal(protocol.cubic(small, 4)[..., 16:-16], ramp[..., 16:-16])


def test_scores_of_an_offset():
    dark, bright = (np.full((16, 16), value, np.uint8) for value in (10, 20))
    assert protocol.psnr(dark, bright) == pytest.approx(20 * math.log10(25.5))
    assert protocol.ssim(dark, bright) == pytest.approx((400 + 6.5025) / (500 + 6.5025), abs=1e-3)


def test_a_card_is_estimated_by_the_busiest_unit_of_each_launch():
    idle = dict.fromkeys([*cards.BYTES, cards.PRODUCTS, cards.INSTRUCTIONS, cards.WAVEFRONTS], 0)
    copy = idle | dict.fromkeys(cards.BYTES, 120e6) | {cards.INSTRUCTIONS: 1e6}  # 1 ms at 240 GB/s
    layer = idle | {cards.PRODUCTS: 78e9 / 4096, cards.BYTES[0]: 1e6}  # 2 ms at 39 TFLOP/s
    lines = ["==PROF== Connected", '"ID","Metric Name","Metric Value"']
    lines += [f'"{n}","{k}","{v:,.0f}"' for n, launch in enumerate([copy, layer]) for k, v in launch.items()]
    rows = cards.rows_of(usual("srcnn medium", P1080), 75, cards.read_launches("\n".join(lines)))
    assert [row.value for row in rows] == pytest.approx([241, 78, 1, 3.006])


def test_only_a_failure_fails_the_run(capsys):
    rows = [Row("a", "met", 2, "x", at_least=2), Row("a", "missed", 2.001, "x", at_most=2)]
    assert publish("", [Table("", rows)], None) == 0
    assert publish("", [Table("", [*rows, Row("a", "failed", FAILED, "x", at_most=2)])], None) == 1
    assert "1 targets met, 1 missed; 1 measurements failed" in capsys.readouterr().out


@pytest.mark.slow
def test_quality_runs_every_filter(tmp_path):
    (tmp_path / "stills" / "Set5").mkdir(parents=True)
    (tmp_path / "video").mkdir()
    for seed, size in enumerate([(48, 32), (40, 40)]):
        encode(scene(seed, size=size, pix_fmt="rgb24"), tmp_path / f"stills/Set5/{seed}.png", "-update", 1)
        encode(scene(seed, size=size, frames=3), tmp_path / f"video/{seed}.mkv", "-c:v", "ffv1")
    sections = "Set5,Vid4,compressed,cuts,denoising"
    rows = run_tool(
        "quality", tmp_path, "--data", tmp_path, "--quick", "--presets", "fast", "--sections", sections
    )
    assert {subject.split()[0] for subject, _ in rows} >= {"lutsr", "srcnn", "mfsr", "uwtdenoise"}
    assert rows["lutsr fast", "Set5 x2"]["value"] > rows["lutsr fast", "Set5 x4"]["value"] > 20
    noisy = 20 * math.log10(255 / 20)
    assert rows["uwtdenoise fast", "sigma 20"]["value"] > noisy + 1


def test_real_video_is_scored_as_the_protocol_says(tmp_path):
    """The tool scores inside ffmpeg, with the sources joined. Here each step is taken alone."""
    (tmp_path / "real").mkdir()
    truth = scene(size=(72, 48), frames=18)
    encode(truth, tmp_path / "real/clip.mkv", "-c:v", "ffv1")
    options = ["--data", tmp_path, "--sections", "real-x2", "--filters", "lutsr,mfsr", "--presets", "fast"]
    options += ["--sources", "clean,avc30", "--cache", tmp_path / "cache"]
    rows = run_tool("quality", tmp_path, *options)
    assert len(list(tmp_path.glob("cache/*"))) == 1

    def psnr(result, components):
        errors = [(result.planes[c] - truth.planes[c])[5:15, 4:-4, 4:-4] ** 2 for c in components]
        return np.mean(10 * np.log10(255**2 / np.mean(errors, (0, 2, 3))))

    small = tmp_path / "small.nut"
    ffmpeg("-r", 30, *raw_input(truth, tmp_path / "truth.raw"), *shrinking("avc30", (36, 24)), small)
    chains = "lutsr=strength=0", "lutsr=preset=fast", "mfsr=preset=fast"
    lanczos, *results = process(*(Job(File(small), chain, "yuv420p") for chain in chains))
    assert rows["Lanczos", "x2 avc30"]["value"] == pytest.approx(psnr(lanczos, [0]), abs=1e-4)
    for subject, result in zip(("lutsr fast", "mfsr fast"), results, strict=True):
        for test, components in (("x2 avc30", [0]), ("x2 chroma", [1, 2])):
            gain = psnr(result, components) - psnr(lanczos, components)
            assert rows[subject, test]["value"] == pytest.approx(gain, abs=1e-4)


def test_real_video_of_any_size_is_measured_at_every_scale(tmp_path):
    (tmp_path / "real").mkdir()
    encode(scene(size=(70, 46), frames=7), tmp_path / "real/clip.mkv", "-c:v", "ffv1")
    options = ["--data", tmp_path, "--filters", "lutsr,srcnn,mfsr", "--presets", "fast", "--sources", "avc30"]
    rows = run_tool("quality", tmp_path, *options, "--sections", "real-x1.5,real-x3,real-x4,restore")
    lanczos = [rows["Lanczos", f"x{scale} avc30"]["value"] for scale in (1.5, 3, 4)]
    assert lanczos == sorted(lanczos, reverse=True)
    assert all(abs(rows[f"{name} fast", "restore avc30"]["value"]) < 3 for name in ("srcnn", "mfsr"))


def test_the_denoiser_is_measured_against_slow_on_real_video(tmp_path):
    (tmp_path / "real").mkdir()
    encode(scene(size=(48, 32), frames=3), tmp_path / "real/clip.mkv", "-c:v", "ffv1")
    rows = run_tool(
        "quality", tmp_path, "--data", tmp_path, "--presets", "veryslow", "--sections", "real-denoising"
    )
    slow, veryslow = (
        rows[f"uwtdenoise {each}", "real video, sigma 15"]["value"] for each in ("slow", "veryslow")
    )
    assert slow > 20 * math.log10(255 / 15) + 1
    assert rows["uwtdenoise veryslow", "sigma 15, over slow"]["value"] == pytest.approx(veryslow - slow)


@pytest.mark.skipif(DATA is None, reason="needs DATA")
def test_bicubic_gives_the_published_figures(tmp_path):
    options = ["--quick", "--filters", "lutsr", "--presets", "fast", "--sections", "Set5,Set14"]
    rows = run_tool("quality", tmp_path, "--data", DATA, *options)
    for test in ("Set5 x2", "Set5 x4", "Set14 x2", "Set14 x4"):
        assert rows["bicubic", test]["value"] == pytest.approx(PUBLISHED_BICUBIC[test], abs=0.01)


def test_bench_times_a_twin(tmp_path):
    rows = run_tool("bench", tmp_path, "--filters", "lutsr", "--presets", "fast")
    assert [row["value"] > 0.1 for row in rows.values()] == [True]


def test_a_still_picture_is_tiled_and_moves(tmp_path):
    picture = encode(scene(size=(48, 32), pix_fmt="rgb24"), tmp_path / "in.png", "-update", 1)
    find_source(picture, None).write(tmp_path / "out.nv12", 96, 32)
    luma = np.fromfile(tmp_path / "out.nv12", np.uint8).reshape(8, 48, 96)[:, :32]
    assert np.array_equal(luma[..., :48], luma[..., 48:])
    assert np.array_equal(luma[1, :, 2:], luma[0, :, :-2])
    assert np.array_equal(luma[1], luma[7])


def test_the_plot_puts_slower_to_the_right_and_better_above(tmp_path):
    figures = {"lutsr fast": (50, 31), "srcnn medium": (700, 33)}
    for column, (test, unit) in enumerate([("1080p x2", "us"), ("Set14 x2", "dB")]):
        rows = [Row(subject, test, values[column], unit) for subject, values in figures.items()]
        publish("# A card", [Table("", rows)], tmp_path / unit)
    fast, medium = sorted(
        (float(dot.get("cx")), float(dot.get("cy")), dot.get("fill"))
        for dot in ElementTree.fromstring(plot(tmp_path / "us", tmp_path / "dB")).iterfind(".//{*}circle")
    )
    assert fast[1] > medium[1]
    assert (fast[2], medium[2]) == (COLOURS["lutsr"], COLOURS["srcnn"])
