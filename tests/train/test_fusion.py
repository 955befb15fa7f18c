"""The networks of mfsr and the denoiser, and their examples."""

import pytest
from fusion_support import clips_of, perturbed, saved

# isort: split
import random
from dataclasses import replace

import torch
from support.video import flat, paint, scene, scene_at

from luts.train.footage import events
from luts.train.footage.clips import CLIPS_A_TAKE, FRAMES, SCALES, SIDE, Pairs
from luts.train.fusion import noise, planes, windows
from luts.train.fusion.measures import DENOISER, MFSR, STEPS, Measures
from luts.train.fusion.network import Denoiser, MfsrNetwork
from luts.train.fusion.patches import DenoiserSampler, MfsrSampler, mistold_target
from luts.train.fusion.plan import SHIPPED
from luts.train.fusion.score import Filter, Options
from luts.train.fusion.survey import Measured
from luts.train.fusion.warp import Warped, cells_of
from luts.train.loop import Descent
from luts.train.video import cells
from luts.train.video.network import SHAPES, CellNetwork
from upres.model import files
from upres.model.pytorch import TorchEvaluator

SPEED = (0.75, -1.25)  # of the pans, in pixels a frame
KINDS = [(MFSR, 2), (DENOISER, 1)]


def pan_measures(clips, sigma=5.0):
    count, frames, rows, columns = clips.luma.shape
    frame = torch.arange(frames)
    reach = torch.stack([frame, frames - 1 - frame], 1).clamp(max=4).int()
    offsets = torch.tensor([-1, 1])[:, None] * torch.arange(1, 5)
    vectors = (-offsets[..., None, None, None] * torch.tensor(SPEED) * STEPS).short()
    return Measures(
        reach.repeat(count, 1, 1),
        planes.white_noise(torch.full((frames, 3), sigma)).repeat(count, 1, 1, 1),
        vectors.repeat(count, frames, 1, 1, -(-rows // 4), -(-columns // 4), 1),
    )


@pytest.fixture(scope="module")
def pans():
    """Smooth enough to interpolate, at the same size as their truth."""

    def pan(seed):
        def value(component, frame, x, y):
            return scene_at((x + SPEED[0] * frame) / 8, (y + SPEED[1] * frame) / 8, seed + component)

        return paint(value, (72, 72), FRAMES)

    clips = clips_of(*map(pan, range(0, 3 * CLIPS_A_TAKE, 3)))
    return Measured(Pairs(1, clips, clips, torch.zeros(CLIPS_A_TAKE, 4)), pan_measures(clips))


def example(kind, count=2):
    """Planes of cells for `count` centres with three neighbours each, their pools, and knobs."""
    torch.manual_seed(1)
    centre, owner = torch.rand(6, count, 5, 7) * 255, torch.arange(count).repeat(3)
    warped = Warped(torch.randn(6, 3 * count, 5, 7) * 6, torch.randn(2, 3 * count, 5, 7))
    pools = (owner == torch.arange(count)[:, None]).float()
    if kind == MFSR:
        return *planes.mfsr_planes(centre, owner, warped), pools, torch.rand(count, 5) * 2 - 1
    return *planes.denoiser_planes(centre, owner, warped, 0.2 + torch.rand(count, 3, 11) * 9), pools


def forward(network, centre, neighbours, *rest):
    return network(planes.packed(centre, torch.float32), planes.packed(neighbours, torch.float32), *rest)


@pytest.mark.parametrize(("kind", "scale"), [*((MFSR, scale) for scale in SCALES), (DENOISER, 1)])
def test_the_file_computes_what_was_trained_up_to_the_borders(kind, scale, tmp_path):
    network, gauge = perturbed(kind, scale)
    model, (centre, neighbours, pools, *knobs) = saved(network, gauge, tmp_path / "model"), example(kind)
    nodes = [(node.planes, node.subsampling) for node in model.graph.nodes if node.op == "input"]
    inputs = planes.unpacked(centre, nodes[:-1]) + planes.unpacked(neighbours, nodes[-1:])
    biases = (network.knob_biases(*knobs) - network.biases).flatten(1) if knobs else None
    outputs = TorchEvaluator(model.graph, pool=model.pool)(*inputs, frame_biases=biases)
    bases = inputs[:2] if kind == MFSR else [0 * part for part in outputs]
    exported = cells.detail_cells(bases, outputs, scale) / network.output_gain
    trained = forward(network, centre, neighbours, pools, *knobs)
    assert (exported - trained).abs().max() < 0.02 * trained.std()


@pytest.mark.parametrize(("kind", "scale"), KINDS)
def test_a_missing_neighbour_equals_an_absent_one(kind, scale):
    (network, _), (centre, neighbours, pools, *knobs) = perturbed(kind, scale), example(kind)
    whole = forward(network, centre, neighbours, pools, *knobs)
    absent = forward(network, centre, neighbours[:, :4], pools[:, :4], *knobs)
    neighbours[:, 4:] = 0
    assert (forward(network, centre, neighbours, pools, *knobs) - absent).abs().max() < 1e-5
    assert (whole - absent).std() > 0.01


@pytest.mark.parametrize(("kind", "scale"), KINDS)
def test_flat_stays_flat(kind, scale, tmp_path):
    clips = clips_of(flat((235, 16, 201), size=(12, 8), frames=4))
    measures = pan_measures(clips)
    measures.vectors.zero_()
    model = saved(*perturbed(kind, scale), tmp_path / "model")
    luma, chroma = Filter(model, clips, measures, torch.rand(1, 4, 4))(torch.arange(4), Options())
    for found, level in ((luma, 235), (chroma[:, 0], 16), (chroma[:, 1], 201)):
        assert (found - level).abs().max() < 0.01


@pytest.mark.parametrize("scale", SCALES)
def test_mfsr_starts_as_the_shipped_srcnn(scale):
    model = files.load(SHIPPED / f"srcnn-video-medium-x{scale:g}.safetensors.gz")
    single, fused = CellNetwork(scale, *SHAPES["medium"]), MfsrNetwork(scale)
    for network in (single, fused):
        network.requires_grad_(False).start_from(model)
    centre, neighbours, pools, knobs = example(MFSR)
    expected = single(planes.packed(centre, torch.float32) * single.input_gain, knobs)
    assert (forward(fused, centre, neighbours, pools, knobs) - expected).abs().max() < 1e-3


@pytest.mark.parametrize(("kind", "scale"), KINDS)
def test_a_network_continues_from_its_file(kind, scale, tmp_path):
    first, gauge = perturbed(kind, scale)
    second = MfsrNetwork(scale) if kind == MFSR else Denoiser()
    second.start_from(saved(first, gauge, tmp_path / "model"))
    before, after = (forward(network, *example(kind)) for network in (first, second))
    assert (after - before).std() < 0.01 * before.std()


def cutter(footage):
    return windows.WindowCutter(
        footage, torch.ones(CLIPS_A_TAKE), torch.Generator().manual_seed(0), torch.float32
    )


def test_neighbours_line_up_with_their_patch_either_way_up(pans, monkeypatch):
    for fault in ("_STRANGERS", "_SLIPS", "_LETTERED", "_REPEATS"):
        monkeypatch.setattr(windows, fault, 0)
    cut = cutter(pans).cut(2, 32)
    assert cut.warped.differences[..., 4:-4, 4:-4].abs().max() < 2
    assert torch.equal(cut.pools.flatten(0, 1).nonzero()[:, 0].bincount(), cut.owner.bincount())
    assert set(cut.pools.sum(2).unique().tolist()) == {0, 1, 2, 3, 4, 6, 8}

    # Upside down, the neighbours are the same pictures as before.
    pictures = cells_of(*cut.patches[:2])[:, cut.owner] + cut.warped.differences
    for part, nodes in ((pictures[:4], [(1, 1)]), (pictures[4:], [(2, 2)])):
        upright, turned = planes.unpacked(part, nodes)[0].chunk(2)
        assert torch.equal(turned, upright.flip(2))
    upright, turned = cut.warped.motion.chunk(2, 1)
    assert torch.equal(turned, upright.flip(2) * torch.tensor([1, -1])[:, None, None, None])


def test_some_neighbours_are_wrong_and_none_counts_beyond_a_cut(pans):
    reach = pans.measures.reach * torch.tensor([1, 0])
    cut = cutter(replace(pans, measures=replace(pans.measures, reach=reach))).cut(8, 32)
    assert cut.pools.sum(2).max() <= 5  # the past, and a repeat of the centre
    errors = cut.warped.differences[:4, :, 4:-4, 4:-4].square().mean((0, 2, 3)).sqrt()
    assert 0.005 < (errors > 10).float().mean() < 0.1


def test_lettering_covers_part_of_some_neighbours_and_never_the_centre(pans, monkeypatch):
    cuts = []
    for share in (0, 0.5):
        monkeypatch.setattr(windows, "_LETTERED", share)
        cuts.append(cutter(pans).cut(4, 32))
    plain, lettered = cuts
    assert all(map(torch.equal, plain.patches, lettered.patches))
    covered = (plain.warped.differences != lettered.warped.differences)[:4].float().mean((0, 2, 3))
    assert 0.1 < (covered > 0).float().mean() < 0.5
    assert covered.max() < 0.7


def test_a_draw_neither_waits_for_the_device_nor_leaves_it(pans):
    """PyTorch's meta device has no values to wait for, and refuses tensors that are on the CPU."""

    def moved(parts):
        return type(parts)(**{name: tensor.to("meta") for name, tensor in vars(parts).items()})

    clips, generator = moved(pans.pairs.low), torch.Generator
    clips.luma.neg()  # PyTorch imports the device's functions here, and they need the real Generator
    footage = Measured(Pairs(1, clips, clips, pans.pairs.labels.to("meta")), moved(pans.measures))
    readings = torch.zeros(2, CLIPS_A_TAKE, FRAMES, 4, device="meta")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "Generator", lambda device: generator())
        runs = (
            (MfsrNetwork(1, torch.float16), MfsrSampler(footage, readings, 0, torch.float16)),
            (Denoiser(torch.float16), DenoiserSampler(footage, 0, torch.float16)),
        )
    for network, sampler in runs:
        descent = Descent("test", network, sampler.draw, network.objective)
        descent.step()
        assert [part.shape[1:] for part in sampler.draw(3, network.batch)] == [
            e.shape for e in descent.examples
        ]


def test_the_denoisers_target_is_the_noise_in_the_files_units(pans):
    noisy = noise.add_noise(pans.pairs.truth, [noise.Grain(5)] * CLIPS_A_TAKE, 0)
    sampler = DenoiserSampler(replace(pans, pairs=replace(pans.pairs, low=noisy)), 0, torch.float32)
    _, neighbours, pools, detail, *_ = (part[0] for part in sampler.draw(1, 32))
    sigmas_removed = detail[..., :6] / cells.OUTPUT_UNIT * Denoiser.output_gain * planes.REMOVED_UNIT
    # The mean of the neighbours is nearly clean, so the noise is about the opposite of their differences.
    full = pools.sum(1) == 6
    means = torch.einsum("pn,nyxc->pyxc", pools[full] / 6, neighbours[:, 1:-1, 1:-1, 4:10])
    misses = sigmas_removed[full] + means * 128 / planes.LEAST_SIGMA
    assert sigmas_removed.std((1, 2)).median() == pytest.approx(1, abs=0.1)
    assert misses.std((1, 2)).median() < 0.5


def test_a_larger_sigma_asks_for_more_to_be_removed():
    truth, noisy = (clips_of(scene(sigma=sigma)).luma.float() for sigma in (0, 8))
    targets = [mistold_target(noisy, truth, torch.tensor(8), torch.tensor(f)) for f in (0.2, 0.6, 1, 2, 5)]
    removed = torch.stack([(noisy - target).std() for target in targets])
    assert torch.equal(targets[2], truth)
    assert (removed.diff() > 0.1).all()


@pytest.mark.parametrize(("size", "likeness"), [(0, 0), (0.8, 0.67)])
def test_noise_has_its_sigma_and_its_coarseness(size, likeness):
    gray = clips_of(flat((128, 128, 128), size=(128, 128), frames=4))
    noisy = noise.add_noise(gray, [noise.Grain(10, 0.5, (size, size))], 0)
    luma, chroma = noisy.luma - 128.0, noisy.chroma - 128.0
    assert (luma.std(), chroma.std()) == pytest.approx((10, 5), rel=0.03)
    assert (luma[..., 1:] * luma[..., :-1]).mean() / 100 == pytest.approx(likeness, abs=0.04)


def test_noise_follows_brightness_and_is_clipped():
    steps = clips_of(paint(lambda component, frame, x, y: 40 + 95 * (x // 32), (96, 64), 4))
    noisy = noise.add_noise(steps, [noise.Grain(8, tilt=0.7, limits=(16, 235))], 0).luma.float()
    dark, middle, _ = noisy.split(32, 3)
    assert middle.std() > 1.5 * dark.std()
    assert noisy.max() == 235


@pytest.mark.parametrize("event", ["cut", "flash", "captions", "objects"])
def test_an_event_sets_some_frames_apart(event, monkeypatch):
    monkeypatch.setattr(events, "_SHARES", {event: 1})
    pictures = torch.linspace(40, 160, SIDE).repeat(2, FRAMES, 3, SIDE, 1)
    pictures[1] += 30
    events.add_events(pictures, random.Random(0))
    assert pictures.isfinite().all()
    assert pictures[0, :, 0].diff(dim=0).abs().max() > 10
