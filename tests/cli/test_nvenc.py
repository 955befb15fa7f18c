"""FFmpeg's own NVENC code behind our filters, on the stand-in encoder and on any real one."""

import functools
import re

import pytest
from support.ffmpeg import NULL, NVDEC, encode, ffmpeg, raw_input, raw_output, read_output
from support.filters import LUTSR, UWTDENOISE, link
from support.standin import DEVICE, cuda_filter, traced
from support.video import Video, psnr, same, scene

FRAMES = 5
SIZE = (70, 50)  # neither side of any output is a multiple of the pool's alignment

# The encoder, the source's format, what NVENC is given, and whether the source is uploaded for the filter.
ROUTES = [
    ("h264_nvenc", "nv12", "nv12", True),
    ("h264_nvenc", "yuv420p", "yuv420p", True),
    ("h264_nvenc", "yuv420p", "yuv420p", False),
    ("h264_nvenc", "bgr0", "bgr0", True),
    ("hevc_nvenc", "nv12", "nv12", False),
    ("hevc_nvenc", "p010", "p010", True),
    ("hevc_nvenc", "yuv420p10", "p010", False),
    ("hevc_nvenc", "yuv444p", "yuv444p", True),
    ("hevc_nvenc", "yuv444p10", "yuv444p16", False),
    ("av1_nvenc", "yuv420p10", "p010", False),
]


def test_the_encoder_reads_the_picture_that_hwdownload_gives(any_filter, tmp_path):
    tested = cuda_filter(any_filter)
    inputs, outputs = [], []
    for number, (encoder, source, encoded, upload) in enumerate(ROUTES):
        inputs += raw_input(scene(size=SIZE, frames=FRAMES, pix_fmt=source), tmp_path / f"in{number}.raw")
        chain = "hwupload," * upload + tested(preset="fast")
        outputs += ["-map", number, "-vf", chain, "-c:v", encoder, "-f", "rawvideo", f"encoded{number}.raw"]
        outputs += ["-map", number, "-vf", f"{chain},{tested.download(encoded)}"]
        outputs += raw_output(tmp_path / f"downloaded{number}")
    assert not traced(*DEVICE, *inputs, *outputs, cwd=tmp_path).leaks

    for number, route in enumerate(ROUTES):
        downloaded = read_output(tmp_path / f"downloaded{number}", route[2])
        raw = (tmp_path / f"encoded{number}.raw").read_bytes()
        assert downloaded.size == (SIZE[0] * tested.factor, SIZE[1] * tested.factor)
        assert downloaded.luma.std() > 1
        assert same(Video.from_raw(raw, route[2], downloaded.size, FRAMES), downloaded), route


@pytest.mark.both
def test_the_encoder_outlives_a_rebuilt_graph(tmp_path):
    """With no device on the command line, the filter must come back to the context that NVENC holds."""
    parts = [
        encode(scene(size=size, frames=3), tmp_path / f"{size[0]}.h264") for size in ((64, 48), (96, 64))
    ]
    (tmp_path / "in.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    chain = cuda_filter(LUTSR)(w=192, h=128)
    encoding = ["-fps_mode", "passthrough", "-noautoscale", "-c:v", "h264_nvenc", "-f", "rawvideo", "-"]
    run = traced("-i", tmp_path / "in.h264", "-vf", chain, *encoding)
    assert len(run.stdout) == 6 * 192 * 128 * 3 // 2
    assert len(run.named("new_context")) <= 1


def changing(path, widths, frames):
    """An input that rebuilds the graph for each width."""
    path.write_bytes(b"".join((b"P5 %d 16 255\n" % width + bytes(width * 16)) * frames for width in widths))
    return ["-f", "pgm_pipe", "-threads", 1, "-i", path]


@pytest.mark.parametrize("after", [pytest.param("null", marks=pytest.mark.both), "scale_cuda=96:64"])
@pytest.mark.parametrize("size", [{"w": 128, "h": 64}, {}], ids=["one size", "growing"])
def test_no_surface_is_freed_while_nvenc_has_it_registered(size, after, tmp_path):
    """The encoder knows surfaces by their addresses, which the driver gives out again."""
    chain = link(cuda_filter(UWTDENOISE)(preset="fast", lookahead=0), cuda_filter(LUTSR)(**size), after)
    source = changing(tmp_path / "in.pgm", [32, 48, 64, 48, 32], frames=20)
    run = traced(*source, "-vf", chain, "-noautoscale", "-c:v", "h264_nvenc", "-bf", 1, *NULL)
    (session,) = run.sessions
    assert session["frames"] == 100 and session["freed_while_registered"] == 0
    assert session["registered"] == session["unregistered"] < 100 and not run.leaks


def test_the_encoders_surfaces_are_flat_over_500_rebuilds(tmp_path):
    source = changing(tmp_path / "in.pgm", [16, 24] * 250, frames=1)
    chain = cuda_filter(LUTSR)(preset="fast", w=16, h=16)
    run = traced(*source, "-vf", chain, "-noautoscale", "-c:v", "hevc_nvenc", "-bf", 2, *NULL)
    (session,) = run.sessions
    assert session["frames"] == session["registered"] == 500 and session["freed_while_registered"] == 0
    assert session["most_registered"] <= 17 and not run.leaks

    loads = run.named("cuModuleLoadData")
    fifth = len(loads) // 5
    for name, slack in ("gpu_bytes", 0), ("host_bytes", 16384):
        early, late = ([call.notes[name] for call in part] for part in (loads[fifth:-fifth], loads[-fifth:]))
        assert min(late) <= max(early) + slack


@pytest.mark.parametrize("encoder", ["av1_nvenc", "h264_nvenc"])
@pytest.mark.parametrize("pix_fmt", ["yuv422p10", "yuv422p", "yuv444p12", "yuv420p10"])
def test_a_master_is_encoded_or_the_remedy_is_named(encoder, pix_fmt, tmp_path):
    source = raw_input(scene(size=SIZE, pix_fmt=pix_fmt), tmp_path / "in.raw")

    def attempt(**options):
        chain = link(cuda_filter(UWTDENOISE)(preset="fast"), cuda_filter(LUTSR)(**options), "fps=25")
        return traced(*source, "-vf", chain, "-c:v", encoder, *NULL, level="info", check=False)

    run = attempt()
    if run.status:
        (advice,) = run.lines("The encoder gets")
        assert encoder in advice and ("[warning]" in advice or pix_fmt == "yuv420p10")
        remedy = re.search(rf"format=(\w+) for {encoder}", advice) or re.search(r"format=(\w+)", advice)
        run = attempt(format=remedy[1])
        assert not run.lines("The encoder gets")
    assert run.status == 0 and run.sessions[0]["frames"] == 1


def test_no_advice_on_encoders_where_none_gets_the_frames(tmp_path):
    source = raw_input(scene(size=SIZE, pix_fmt="yuv422p10"), tmp_path / "in.raw")
    tested = cuda_filter(LUTSR)
    assert traced(*source, "-vf", link(tested(), tested.download("yuv444p16")), *NULL).warnings == []


@functools.cache
def real_encoder_problem() -> str:
    run = ffmpeg(
        "-f", "lavfi", "-i", "color=size=256x256", "-frames", 1, "-c:v", "h264_nvenc", *NULL, check=False
    )
    return run.log.splitlines()[0] if run.status else ""


@pytest.mark.gpu
@pytest.mark.parametrize("encoder", ["h264_nvenc", "hevc_nvenc"])
def test_real_nvenc_encodes_the_picture(encoder, tmp_path):
    if problem := real_encoder_problem():
        pytest.skip(f"real NVENC was NOT run: this machine has none ({problem})")
    source = [*NVDEC, "-i", encode(scene(size=(330, 250), frames=FRAMES), tmp_path / "in.mp4")]
    outputs = ["-vf", LUTSR(), "-c:v", encoder, "-qp", 10, "encoded.mp4"]
    outputs += ["-vf", f"{LUTSR()},{LUTSR.download('nv12')}", *raw_output(tmp_path / "downloaded")]
    ffmpeg(*source, *outputs, cwd=tmp_path)
    ffmpeg("-i", "encoded.mp4", *raw_output(tmp_path / "decoded"), cwd=tmp_path)
    decoded, downloaded = (
        read_output(tmp_path / "decoded", "yuv420p"),
        read_output(tmp_path / "downloaded", "nv12"),
    )
    assert len(decoded) == FRAMES
    assert min(map(psnr, decoded.planes, downloaded.planes)) > 40
