"""FFmpeg's own NVENC code behind our filters, on the stand-in encoder and on any real one."""

import functools

import pytest
from support.ffmpeg import NULL, NVDEC, encode, ffmpeg, raw_input, raw_output, read_output
from support.filters import LUTSR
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
