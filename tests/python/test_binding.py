"""`import upres` on arrays in host memory."""

import dataclasses
import logging
import re
import runpy
import sys
import threading
import time

import numpy as np
import pytest
from python_support import noise, planes_of, raw
from support.ffmpeg import Job, encode, execute, probe, process
from support.filters import FILTERS
from support.settings import FFMPEG, ROOT
from support.video import scene

import upres


def test_every_filter_and_option_gives_ffmpegs_pixels():
    video = scene(frames=4, sigma=5)
    cases = [(each.twin_name, {}) for each in FILTERS] + [
        ("lutsr", {"scale": 1.7, "preset": "fast", "strength": 0.5, "source": "clean", "view": "split"}),
        ("srcnn", {"scale": 3, "preset": "paper"}),
        ("mfsr", {"scale": 1, "preset": "fast", "restore": True, "sharpness": 0.5}),
        ("uwtdenoise", {"preset": "veryslow", "radius": 1, "sigma": 5}),
        ("srcnn", {"scale": 1.5, "preset": "slow", "sharpness": 0.5}),
        ("srcnn", {"scale": 1, "restore": 1}),
        ("mfsr", {"radius": 1, "lookahead": 0, "iterations": 2, "lambda_": 3, "blur": 1.2}),
        ("uwtdenoise", {"sigma": 9, "chroma_sigma": 2, "wavelet": "cdf53", "levels": 2, "transform": "dwt"}),
        ("uwtdenoise", {"precision": "fp32", "view": "noise", "enable": 0}),
    ]
    texts = [":".join(f"{key.rstrip('_')}={value}" for key, value in options.items()) for _, options in cases]
    jobs = [
        Job(video, f"{name}={text}".rstrip("="), "yuv420p")
        for (name, _), text in zip(cases, texts, strict=True)
    ]
    for (name, options), expected in zip(cases, process(*jobs), strict=True):
        assert raw(upres.Filter(name, **options)(planes_of(video), "yuv420p")) == expected.to_raw(), options


def test_every_option_of_ffmpeg_is_offered():
    elsewhere = {"w", "h", "force_original_aspect_ratio", "force_divisible_by", "reset_sar"}  # size
    elsewhere |= {"in_color_matrix", "out_color_matrix", "out_range"}  # Format
    offered = {field.name.rstrip("_") for field in dataclasses.fields(upres.Filter)}
    for name in upres.filters():
        text = execute([FFMPEG, "-h", f"filter={name}"]).stdout.decode()
        assert {"preset"} <= set(re.findall(r"^ +(\w+) +<", text, re.MULTILINE)) - elsewhere <= offered


def test_pixel_formats_are_ffmpegs():
    names = (
        "gray gray10 yuv420p yuv422p10 yuv411p yuva420p nv12 nv21 nv24 p010 p216 gbrp gbrap rgb24 bgra rgb48"
    )
    videos = [scene(pix_fmt=name, size=(21, 15)) for name in names.split()]
    jobs = [
        Job(video, f"lutsr=w=40:h=27:format={to}", to)
        for video in videos
        for to in (video.pix_fmt, "yuv444p")
    ]
    for job, expected in zip(jobs, process(*jobs), strict=True):
        upscale = upres.Filter("lutsr", size=(40, 27), format=job.pix_fmt)
        if job.source.pix_fmt.startswith("gray") and job.pix_fmt == "yuv444p":
            upscale.format = upres.Format("yuv444p", full_range=False)
        assert raw(upscale(planes_of(job.source), job.source.pix_fmt)) == expected.to_raw(), job


def test_colour_and_dither_are_ffmpegs():
    tags = {"colorspace": "bt2020nc", "color_trc": "smpte2084", "color_range": "pc"}
    video = scene(pix_fmt="yuv420p10").tagged(**tags, chroma_sample_location="topleft")
    source = upres.Format("yuv420p10le", matrix="bt2020", transfer="pq", full_range=True, siting="top_left")
    target = upres.Format("nv12", matrix="bt709", full_range=False)
    chain = "srcnn=format=nv12:out_color_matrix=bt709:out_range=tv:dither="
    dithered, plain = process(Job(video, chain + "auto", "nv12"), Job(video, chain + "none", "nv12"))
    for dither, expected in ("auto", dithered), ("none", plain):
        assert (
            raw(upres.Filter("srcnn", format=target, dither=dither)(planes_of(video), source))
            == expected.to_raw()
        )


@pytest.mark.parametrize(
    ("pix_fmt", "shape", "doubled"),
    [
        ("yuv420p", (48, 48), (96, 96)),
        ("nv12", (48, 48), (96, 96)),
        ("p010", (48, 48), (96, 96)),
        ("yuv422p", (64, 48), (128, 96)),
        ("gbrp", (3, 32, 48), (3, 64, 96)),
        ("rgb24", (32, 48, 3), (64, 96, 3)),
    ],
)
def test_one_array_holds_a_whole_frame(pix_fmt, shape, doubled):
    video, upscale = scene(pix_fmt=pix_fmt), upres.Filter("lutsr")
    whole = np.frombuffer(video.to_raw(), video.layout.dtype).reshape(shape)  # read-only
    padded = np.pad(whole, [(0, 0), (0, 6)] + [(0, 0)] * (len(shape) - 2))[:, : shape[1]]
    for frame in whole, padded, np.asfortranarray(whole), np.flip(np.flip(whole).copy()):
        (result,) = upscale([frame], pix_fmt)
        assert result.shape == doubled
        assert raw([result]) == raw(upscale(planes_of(video), pix_fmt))


def test_torch_tensors_come_back_as_tensors():
    torch = pytest.importorskip("torch")
    frames, upscale = noise(9, 12, 3), upres.Filter("lutsr")
    results = list(upscale((torch.from_numpy(frame).permute(2, 0, 1) for frame in frames), "rgbp"))
    assert raw(result.permute(1, 2, 0).numpy() for result in results) == raw(upscale(frames))


def test_a_buffer_may_be_reused_for_each_frame(temporal):
    frames, run = noise(16, 16, frames=5), upres.Filter(temporal.name)

    def reusing():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    assert raw(list(run(reusing(), "gray"))) == raw(run(frames, "gray"))


def test_a_change_of_size_loses_no_frame():
    small, large, denoise = noise(16, 16), noise(20, 24), upres.Filter("uwtdenoise")
    assert raw(denoise(small + large, "gray")) == raw(denoise(small, "gray")) + raw(denoise(large, "gray"))
    assert list(denoise([], "gray")) == []


def test_settings_change_with_the_next_frame_taken():
    frames, denoise = noise(16, 16, frames=4), upres.Filter("uwtdenoise", sigma=20)

    def commanding():
        yield from frames[:2]
        denoise.strength = 0
        yield from frames[2:]

    results = denoise(commanding(), "gray")
    assert [np.array_equal(*pair) for pair in zip(frames, results, strict=True)] == [False, False, True, True]


def test_stats_and_the_log(caplog):
    estimates = []
    with caplog.at_level(logging.INFO, "upres"):
        frames = 128 + np.random.default_rng(0).normal(0, 6, (3, 96, 96))
        list(upres.Filter("uwtdenoise", stats=estimates.append)(frames.astype(np.uint8), "gray"))
    assert estimates == [pytest.approx((6,), rel=0.2)] * 3
    assert "96x96 -> 96x96 by uwtdenoise" in caplog.text


def test_other_threads_run_meanwhile():
    """Python is told never to switch threads, so the other runs only where the GIL is given up."""
    results = upres.Filter("srcnn", threads=1)(noise(200, 200), "gray")
    next(results)
    times, done = [], threading.Event()

    def tick():
        while not done.wait(0.0005):
            times.append(time.monotonic())

    interval, ticker = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(100)
    try:
        ticker.start()
        began = time.monotonic()
        list(results)
        ended = time.monotonic()
    finally:
        done.set()
        sys.setswitchinterval(interval)
    ticker.join()
    assert sum(began < each < ended for each in times) >= 3


@pytest.mark.parametrize(
    ("name", "options", "phrase"),
    [
        ("bicubic", {}, "'bicubic', but must be one of: lutsr, srcnn"),
        ("lutsr", {"preset": "slow"}, "'slow', but must be one of: fast, medium, paper"),
        ("lutsr", {"radius": 1}, "lutsr has no option radius"),
        ("lutsr", {"sharpness": 0.5}, "lutsr has no option sharpness"),
        ("uwtdenoise", {"scale": 2}, "uwtdenoise has no option scale"),
        ("lutsr", {"scale": 2, "size": (8, 8)}, "contradict"),
        ("lutsr", {"scale": float("nan")}, "scale is nan"),
        ("mfsr", {"radius": 9}, "radius is 9, but must be from 0 to 4"),
        ("mfsr", {"radius": 2**32}, "radius is 4294967296"),
        ("mfsr", {"radius": "2"}, "radius cannot be '2'"),
    ],
)
def test_bad_options_are_refused_at_once(name, options, phrase):
    with pytest.raises(upres.ArgumentError, match=phrase):
        upres.Filter(name, **options)


@pytest.mark.parametrize(
    ("options", "frame", "pix_fmt", "phrase"),
    [
        ({}, np.zeros((8, 8, 3), np.float32), "rgb24", "holds float32, but rgb24 needs uint8"),
        ({}, np.zeros((8, 8), ">u2"), "gray16", "holds >u2"),
        ({}, np.zeros((3, 8, 8), np.uint8), "rgb24", r"\(3, 8, 8\), which is not rgb24.*\(360, 640, 3\)"),
        ({}, np.zeros((11, 8), np.uint8), "nv12", "not nv12"),
        ({}, (np.zeros((8, 8), np.uint8),) * 3, "yuv420p", r"\(180, 320\)"),
        ({}, (np.zeros((8, 8), np.uint8),) * 2, "yuv444p", "not yuv444p"),
        ({}, np.zeros((0, 8), np.uint8), "gray", "8x0"),
        ({}, (), "gray", "empty tuple"),
        ({}, b"pixels", "gray", "is a bytes"),
        ({}, np.zeros((8, 8), np.uint8), "pal8", "'pal8' is not supported"),
        ({"size": (9, 9)}, np.zeros((12, 8), np.uint8), "nv12", "one array cannot hold nv12 at 9x9"),
        ({"size": (20000, 8)}, np.zeros((8, 8), np.uint8), "gray", "the limit is 1 to 16384"),
        ({"strength": 2}, np.zeros((8, 8), np.uint8), "gray", "strength is 2, but must be from 0 to 1"),
    ],
)
def test_bad_frames_are_refused(options, frame, pix_fmt, phrase):
    with pytest.raises(ValueError, match=phrase):
        list(upres.Filter("lutsr", **options)([frame], pix_fmt))


def test_an_allocator_is_held_to_the_shape():
    with pytest.raises(upres.ArgumentError, match="allocate must"):
        list(upres.Filter("lutsr")(noise(8, 8), "gray", allocate=lambda _, dtype: np.empty((4, 4), dtype)))


def test_model_files(tmp_path):
    frames, model = noise(8, 8), ROOT / "tests/unit/vectors/srcnn915-x2.safetensors.gz"
    assert raw(upres.Filter("srcnn", model=model)(frames, "gray")) != raw(
        upres.Filter("srcnn")(frames, "gray")
    )
    with pytest.raises(upres.ModelError, match="absent é"):
        list(upres.Filter("srcnn", model=tmp_path / "absent é")(frames, "gray"))


def test_the_package_imports_without_the_library():
    run = execute([sys.executable, "-c", "import upres.model; print('imported'); upres.version()"],
                  cwd=ROOT, env={"UPRES_LIBRARY": "/absent.so"}, check=False)  # fmt: skip
    assert run.stdout == b"imported\n"
    assert "cannot load libupres: /absent.so" in run.log


def test_the_pyav_example(tmp_path):
    pytest.importorskip("av")
    video = scene(frames=7).tagged(colorspace="bt709", color_range="tv")
    source = encode(video, tmp_path / "in.mkv")
    runpy.run_path(ROOT / "examples/pyav_upscale.py")["upscale"](
        str(source), str(tmp_path / "out.mkv"), "mfsr"
    )
    assert probe(tmp_path / "out.mkv", "frame=pts_time") == probe(source, "frame=pts_time")
    assert probe(tmp_path / "out.mkv", "stream=color_space")["streams"] == [{"color_space": "bt709"}]
    graph = ["-filter_complex", "[0]mfsr[direct];[direct][1]psnr", "-f", "null", "-"]
    log = execute([FFMPEG, "-i", source, "-i", tmp_path / "out.mkv", *graph]).log
    assert float(re.search(r"PSNR .* min:(\S+)", log)[1]) > 35
