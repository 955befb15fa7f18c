"""How frames reach a filter and leave it: decoders, encoders, uploads and devices."""

import pytest
from support import driver
from support.ffmpeg import NULL, NVDEC, X264, File, Job, encode, ffmpeg, probe, process, raw_input, refusal
from support.filters import FILTERS, LUTSR, MFSR, UWTDENOISE, cuda_formats, link
from support.standin import DEVICE, cuda_filter, traced
from support.video import flat, largest_difference, psnr, same, scene

CLIP = {"size": (96, 64), "frames": 3}
UPLOAD_LINE = r"upload.*-hwaccel cuda -hwaccel_output_format cuda"


def test_a_source_that_nvdec_cannot_take(any_filter, tmp_path):
    jobs = []
    for pix_fmt, codec in ("yuv444p", X264), ("yuv422p10", ["-c:v", "prores"]):
        clip = encode(scene(pix_fmt=pix_fmt, **CLIP), tmp_path / f"{pix_fmt}.mov", *codec)
        jobs += [Job(File(clip, route), any_filter(preset="fast"), pix_fmt) for route in (NVDEC, [])]
    results = process(*jobs, level="info")
    for with_hwaccel, without in zip(results[::2], results[1::2], strict=True):
        assert len(without) == 3 and same(with_hwaccel, without)
    assert len(results.run.lines(UPLOAD_LINE)) == (len(jobs) if any_filter.on_gpu else 0)


def to_x264(inputs, chain, path):
    """The run, and the video that it made."""
    run = ffmpeg(*inputs, "-vf", chain, *X264, path)
    pix_fmt = probe(path, "stream=pix_fmt")["streams"][0]["pix_fmt"].removesuffix("le")
    return run, process(Job(File(path), "null", pix_fmt))[0]


def test_a_software_encoder_gets_colour(any_filter, tmp_path):
    clip = encode(flat(**CLIP), tmp_path / "in.mp4")
    run, result = to_x264([*NVDEC, "-i", clip], any_filter(preset="fast"), tmp_path / "out.mp4")
    assert result.pix_fmt == "yuv420p" and run.warnings == []
    assert largest_difference(result, flat(size=result.size, frames=3)) <= 2


@pytest.mark.host
@pytest.mark.parametrize("options", [{}, {"format": "yuva420p"}], ids=["default", "format"])
def test_the_alpha_of_cuda_frames_is_not_dropped_without_a_warning(any_filter, options, tmp_path):
    inputs = raw_input(flat(pix_fmt="yuva420p", frames=2), tmp_path / "in.raw")
    chain = link("hwupload", cuda_filter(any_filter)(preset="fast", **options))
    run = traced(*DEVICE, *inputs, "-vf", chain, "-c:v", "ffv1", *NULL)
    assert len(run.lines("alpha of yuva420p is dropped")) == (0 if options else 1)


@pytest.mark.parametrize("options", [{}, {"format": "yuv420p10"}], ids=["default", "format"])
def test_depth_is_not_cut_without_a_warning(any_filter, options, tmp_path):
    inputs = raw_input(flat(pix_fmt="p010", frames=3), tmp_path / "in.raw")
    chain = any_filter(**options)
    if any_filter.on_gpu:
        inputs, chain = ["-init_hw_device", "cuda", *inputs], link("hwupload", chain)
    run, result = to_x264(inputs, chain, tmp_path / "out.mp4")
    if any_filter.on_gpu and not options:
        (warning,) = run.warnings
        assert result.pix_fmt == "yuv420p" and "format=" in warning
    else:
        assert result.pix_fmt == "yuv420p10" and run.warnings == []
    assert largest_difference(result, flat(size=result.size, frames=3, pix_fmt=result.pix_fmt)) <= 4


def on_the_standin(chain, *options):
    graph = f"nullsrc=s=32x32:d=0.04,{chain}"
    return traced(*DEVICE, "-filter_complex", graph, *options, *NULL, level="info")


@pytest.mark.parametrize("between", ["", "fps=25"])
def test_a_source_that_offers_every_format(between):
    run = on_the_standin(link(between, cuda_filter(LUTSR)(preset="fast")), "-c:v", "hevc_nvenc")
    assert len(run.lines(UPLOAD_LINE)) == 1 and run.named("cuLaunchKernel")


def test_a_download_is_logged():
    chain = link("format=nv12,hwupload", cuda_filter(LUTSR)(preset="fast"))
    assert not on_the_standin(chain).lines("Downloading")
    (line,) = on_the_standin(chain, "-pix_fmt", "yuv420p").lines("Downloading")
    assert "-pix_fmt" in line


def test_cuda_frames_that_nvenc_refuses_get_a_hint():
    if "yuv420p10" not in cuda_formats():
        pytest.skip("this FFmpeg has no planar 10-bit CUDA frames")
    names = ["yuv420p", "yuv420p10", "p010", "p210", "yuv444p10msb", "yuv444p16"]
    chain = link(*(cuda_filter(LUTSR)(scale=1, format=name) for name in names), "format=cuda")
    (line,) = on_the_standin(chain).lines("NVENC does not take")
    assert "yuv420p10" in line and "format=p010" in line


@pytest.mark.gpu
def test_chained_filters_upload_once(any_filter):
    video = scene(frames=3)
    chains = [link(any_filter(preset="fast"), other(preset="fast")) for other in FILTERS]
    results = process(
        *(Job(video, link(chain, "format=yuv420p"), "yuv420p") for chain in chains),
        *(Job(video, any_filter.around(chain, "yuv420p"), "yuv420p") for chain in chains),
        level="verbose",
    )
    assert len(results.run.lines(UPLOAD_LINE)) == len(chains)
    assert not results.run.lines("auto-inserting filter")
    for from_software, from_cuda in zip(results[: len(chains)], results[len(chains) :], strict=True):
        assert same(from_software, from_cuda)


@pytest.mark.gpu
@pytest.mark.slow
def test_software_frames_reach_scale_cuda_in_a_format_of_nvenc():
    """In one run, since the driver first has to compile scale_cuda."""
    chains = [link(each(), "scale_cuda=128:96", each.download("p010")) for each in FILTERS]
    results = process(*(Job(flat(pix_fmt="yuv420p10"), chain, "p010") for chain in chains), level="info")
    for each, result in zip(FILTERS, results, strict=True):
        assert largest_difference(result, flat(size=(128, 96), pix_fmt="p010")) <= 1, each
    assert len(results.run.lines("leaves as CUDA frames in p010")) == len(FILTERS)


@pytest.mark.gpu
def test_sixteen_references_need_no_extra_surfaces(any_filter, tmp_path):
    options = [
        "-c:v",
        "libx264",
        "-threads",
        1,
        "-x264-params",
        "ref=16:bframes=8:b-adapt=0:b-pyramid=normal",
    ]
    clip = encode(scene(size=(64, 64), frames=40), tmp_path / "ref16.mp4", *options)
    settings = {"preset": "fast"} | ({"radius": 4} if any_filter.temporal else {})
    direct, expected = process(
        any_filter.decoding(clip, reading=["-hwaccel_flags", "unsafe_output"], **settings),
        Job(File(clip), any_filter(**settings), "yuv420p"),
    )
    assert len(direct) == 40 and same(direct, expected)


@pytest.mark.gpu
def test_the_device_of_the_input_frames_is_used(any_filter, tmp_path):
    """They are on the last GPU, and the graph's own device is a context on the first."""
    clip = encode(scene(**CLIP), tmp_path / "clip.mp4")
    elsewhere = ["-init_hw_device", f"cuda=other:{driver.count_gpus() - 1}", "-hwaccel_device", "other"]
    moved, expected = process(
        any_filter.decoding(clip, reading=elsewhere), Job(File(clip), any_filter(), "yuv420p")
    )
    assert same(moved, expected)


@pytest.mark.gpu
def test_with_no_gpu_the_error_names_the_twin(any_filter):
    source = ["-f", "lavfi", "-i", "color=s=16x16:d=0.04"]
    log = refusal(*source, "-vf", any_filter(), *NULL, env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert any_filter.twin_name in log.replace(any_filter.name, "")


@pytest.mark.both
def test_deinterlace_denoise_enlarge_and_encode(tmp_path):
    video = scene(speed=(0, 0), sigma=6, **CLIP)
    clip = encode(video, tmp_path / "in.mp4", *X264, "-vf", "setfield=tff", "-flags", "+ildct")
    chain = link("bwdif_cuda=send_frame" if MFSR.on_gpu else "bwdif=send_frame", UWTDENOISE(), MFSR())
    run, result = to_x264([*NVDEC, "-i", clip], chain, tmp_path / "out.mp4")
    assert (len(result), result.size, run.warnings) == (3, (192, 128), [])
    halved = result.luma.reshape(3, 64, 2, 96, 2).mean(axis=(2, 4))
    assert psnr(halved, scene(speed=(0, 0), **CLIP).luma) > 30
