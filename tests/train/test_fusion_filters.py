"""Training sees what the filters see: its planes and its forward pass give the library's picture."""

import pytest
from fusion_support import MEASURE_CLIPS, clips_of, perturbed, saved

# isort: split
import torch
from support import filters
from support.ffmpeg import process
from support.video import Video, paint, scene, scene_at

from luts.train.footage.clips import SCALES
from luts.train.fusion.measures import DENOISER, MFSR, measure
from luts.train.fusion.planes import sigmas, white_noise
from luts.train.fusion.score import Filter, Options

SIZE = (54, 38)  # no whole number of the motion's 4x4 cells
ROUNDING = 0.6  # code values


def footage(pix_fmt="yuv420p"):
    """A zoom that carries cells out of the picture, in coarse noise that follows brightness; then a cut."""
    noise = scene(sigma=6, size=SIZE, frames=6, pix_fmt=pix_fmt)
    clean = scene(size=SIZE, frames=6, pix_fmt=pix_fmt)

    def value(component, frame, x, y):
        level = scene_at(x * (1 + 0.02 * frame) - 1.3 * frame, y + 0.7 * frame, component)
        grain = noise.planes[component] - clean.planes[component]
        grain[..., 1:] += grain[..., :-1].copy()
        return level + grain * level / 200 / (1 + component)

    first = paint(value, SIZE, 6, pix_fmt)
    return first + Video(pix_fmt, [plane[:1, ::-1] // 4 for plane in first.planes])


def assert_equal(result, run, options, planes=slice(None)):
    frames = torch.arange(len(result))
    expected, found, alone = run(frames, options), clips_of(result), run(frames, Options(0, 0))
    for ours, theirs in list(zip(expected, (found.luma[0, :, None], found.chroma[0]), strict=True))[planes]:
        assert (ours.clamp(0, 255) - theirs).abs().max() < ROUNDING
    if options.past:
        assert (expected[0] - alone[0]).std() > ROUNDING  # so the neighbours' planes were compared too


@pytest.mark.parametrize(
    ("scale", "preset", "pix_fmt", "options"),
    [
        *((scale, "medium", "yuv420p", Options()) for scale in SCALES),
        (2, "fast", "yuv420p", Options(2, 2)),
        (2, "medium", "yuv420p", Options(4, 0)),
        (2, "medium", "yuv420p", Options(0, 0)),
        (2, "medium", "gray", Options()),
    ],
)
def test_mfsr(scale, preset, pix_fmt, options, tmp_path):
    video, path = footage(pix_fmt), tmp_path / "model.safetensors"
    (network, gauge), clips = perturbed(MFSR, scale), clips_of(video)
    measures = measure(MEASURE_CLIPS, MFSR, preset, clips)
    assert measures.reach[0, 5].tolist() == [4, 0]
    run = Filter(saved(network, gauge, path), clips, measures, gauge(clips.luma[0])[None])
    size = {"w": round(SIZE[0] * scale), "h": round(SIZE[1] * scale)}
    window = {"radius": options.past, "lookahead": options.future}
    (result,) = process(filters.MFSR.twin.job(video, model=path, preset=preset, **size, **window))
    assert_equal(result, run, options, slice(1 if scale == 1.5 or pix_fmt == "gray" else 2))


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "gray"])
def test_the_denoiser(pix_fmt, tmp_path):
    video, path = footage(pix_fmt), tmp_path / "model.safetensors"
    clips = clips_of(video)
    measures = measure(MEASURE_CLIPS, DENOISER, "medium", clips)
    assert sigmas(measures.noise[0, :6])[:, 0].min() > 2
    if pix_fmt == "gray":  # as the sampler does
        measures.noise[0, :, 1:] = white_noise(sigmas(measures.noise[0]))[:, :1]
    run = Filter(saved(*perturbed(DENOISER), path), clips, measures, None)
    (result,) = process(filters.UWTDENOISE.twin.job(video, model=path, radius=4))
    assert_equal(result, run, Options(4, 4), slice(1 if pix_fmt == "gray" else 2))
