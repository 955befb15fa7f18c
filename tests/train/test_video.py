from types import SimpleNamespace

import pytest

pytest.importorskip("torch")

import torch

from luts.train.footage.clips import CLIPS_A_TAKE, SCALES, Clips, Pairs
from luts.train.footage.resize import resize, subsample
from luts.train.loop import Descent, Length
from luts.train.video import cells, plan, score
from luts.train.video.gauge import Gauge
from luts.train.video.network import CellNetwork
from luts.train.video.patches import PatchSampler, sharpened
from luts.train.video.trunk import rounded_balanced
from upres.model import files
from upres.model.pytorch import TorchEvaluator


def perturbed(module):
    for parameter in module.requires_grad_(False).parameters():
        parameter += torch.randn_like(parameter) * 0.03
    return module


def saved(network, folder, gauge=None):
    files.save(network.export(gauge or Gauge()), folder / "model.safetensors.gz")
    return files.load(folder / "model.safetensors.gz")


def run_file(model, luma, chroma, knobs):
    biases = score.frame_biases({name: torch.tensor(values) for name, values in model.tensors.items()}, knobs)
    outputs = TorchEvaluator(model.graph)(luma / 256 - 0.5, chroma / 256 - 0.5, frame_biases=biases)
    return tuple((planes + 0.5) * 256 for planes in outputs)


@pytest.fixture
def example():
    torch.manual_seed(0)
    return torch.rand(3, 1, 12, 16) * 255, torch.rand(3, 2, 6, 8) * 255, torch.rand(3, 5) * 2 - 1


@pytest.mark.parametrize("scale", SCALES)
def test_the_file_computes_what_was_trained_up_to_the_borders(scale, example, tmp_path):
    luma, chroma, knobs = example
    network = perturbed(CellNetwork(scale, 32, 2))
    network.bypass.assign(rounded_balanced(network.bypass.weights()[0])[None])  # as the file has it
    trained = network(cells.input_cells(luma, chroma), knobs) * cells.OUTPUT_UNIT
    exported = cells.detail_cells((luma, chroma), run_file(saved(network, tmp_path), *example), scale)
    assert trained.std() > 2
    assert (exported - trained).abs().max() < 0.1


def test_flat_stays_flat_at_any_level_and_knobs(example, tmp_path):
    model = saved(perturbed(CellNetwork(2, 32, 2)), tmp_path)
    head = torch.tensor(next(node.weight for node in model.graph.nodes if node.op == "conv")).double()
    assert not any(plane.sum((1, 2, 3)).any() for plane in head.split([4, 1, 1], 1))
    levels = [planes[..., :1, :1].round() for planes in example[:2]]
    flat = [level.expand_as(planes) for level, planes in zip(levels, example, strict=False)]
    for planes, level in zip(run_file(model, *flat, example[2]), levels, strict=True):
        assert (planes - level).abs().max() < 1e-3


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_a_network_continues_from_its_file_or_a_shallower_one(depth, example, tmp_path):
    luma, chroma, knobs = example
    first, gauge = perturbed(CellNetwork(2, 32, 2)), perturbed(Gauge())
    model = saved(first, tmp_path, gauge)
    second, second_gauge = CellNetwork(2, 32, depth), Gauge()
    second.start_from(model)
    second_gauge.assign(model.tensors)
    before, after = (network(cells.input_cells(luma, chroma), knobs) for network in (first, second))
    assert (after - before).std() < 0.01 * before.std()
    assert torch.allclose(second_gauge(luma[:, 0]), gauge(luma[:, 0]))


def smooth_pairs(scale):
    """Low frequencies alone, so that Lanczos all but recovers the truth."""
    torch.manual_seed(0)
    side = round(72 * scale)
    planes = resize(torch.rand(CLIPS_A_TAKE, 2, 3, 10, 10) * 120 + 60, side, side)
    truth = Clips(planes[:, :, 0], subsample(planes[:, :, 1:]))
    low = Clips(resize(truth.luma, 72, 72).half(), resize(truth.chroma, 36, 36, left=True).half())
    return Pairs(scale, truth, low, torch.zeros(CLIPS_A_TAKE, 4))


def sampler(scale):
    pairs = smooth_pairs(scale)
    return PatchSampler(pairs, Gauge().read_footage(pairs.low.luma), seed=0)


@pytest.mark.parametrize("scale", SCALES)
def test_patches_line_up_with_their_truth(scale):
    inputs, knobs, detail, *_ = (part[0, 2:] for part in sampler(scale).draw(1, 8))  # past the white noise
    codes = inputs[:, 1:-1, 1:-1].movedim(3, 1) * cells.INPUT_UNIT + 128
    low = torch.nn.functional.pixel_shuffle(codes[:, :4], 2), codes[:, 4:6]
    sides = [32 * block for block in cells.blocks(scale)]
    high = tuple(
        resize(p, side, side, left=left) for p, side, left in zip(low, sides, (False, True), strict=True)
    )
    errors = (cells.detail_cells(low, high, scale) - detail)[knobs[:, -1] == 0, 3:-3, 3:-3]
    assert errors.abs().max() < 1.5


def repeating(scale):
    """A network that starts by repeating the input's samples."""
    network = CellNetwork(scale, 32, 1)
    network.bypass.origin.zero_()
    return network


@pytest.mark.parametrize("scale", SCALES[1:])
def test_a_new_network_starts_as_a_smooth_enlargement(scale):
    inputs, knobs, detail, *_ = (part[0, 2:] for part in sampler(scale).draw(1, 8))
    errors = CellNetwork(scale, 32, 1)(inputs, knobs) * cells.OUTPUT_UNIT - detail
    plain = knobs[:, -1] == 0
    assert errors[plain, 3:-3, 3:-3].std() < 0.2 * detail[plain].std()


def test_training_lowers_the_error():
    patches, network = sampler(2), repeating(2)
    network.batch = 4
    probe = [part[0, 2:] for part in patches.draw(1, 8)]
    before = network.objective(*probe)[0]
    Descent("test", network, patches.draw, network.objective).run(Length(0, 96))
    assert network.objective(*probe)[0] < 0.8 * before


@pytest.mark.parametrize("scale", SCALES)
def test_only_an_error_above_that_of_lanczos_costs_extra(scale):
    *example, lanczos_errors = (part[0] for part in sampler(scale).draw(1, 8))
    network = repeating(scale)
    real, lenient, laxer = (network.objective(*example, lanczos_errors + more)[1] for more in (0, 1e5, 1e6))
    assert lenient == laxer
    assert real.item() == pytest.approx(lenient.item()) if scale == 1 else real > 1.5 * lenient


@pytest.mark.parametrize("scale", [2, 4])
def test_sharpness_steepens_an_edge_and_adds_no_halo(scale):
    edge = (50 + 100 * torch.linspace(-12, 12, 25).sigmoid()).expand(1, 1, 9, 25)
    sharp = sharpened(edge, torch.ones(1), scale)
    assert sharp.diff().max() > 1.2 * edge.diff().max()
    assert edge.min() <= sharp.min() and sharp.max() <= edge.max()


def test_the_gauge_barely_notices_black_bars_and_reads_tiny_pictures():
    torch.manual_seed(0)
    gauge, picture = perturbed(Gauge()), torch.randn(1, 600, 400) * 3 + 100
    barred = torch.nn.functional.pad(picture, (0, 0, 200, 200), value=16)
    assert (gauge(barred) - gauge(picture)).abs().max() < 0.02
    assert gauge(torch.ones(1, 1, 1)).abs().max() <= 1


def test_a_failure_loses_no_other_model_and_a_second_run_continues(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(plan, "SHAPES", {"fast": (16, 1)})  # so medium fails
    monkeypatch.setattr(Gauge, "batch", len(SCALES))
    monkeypatch.setattr(score, "FRAMES", slice(1))
    footage = SimpleNamespace(
        device=torch.device("cpu"), training=smooth_pairs, held_out=lambda s: {"clean": smooth_pairs(s)}
    )
    names = ["srcnn-video-fast-x2", "srcnn-video-medium-x2", "srcnn-video-fast-x1.5"]
    for init, steps, start in ((None, "1", names[0]), (tmp_path, "2", names[2])):
        settings = plan.Settings(tmp_path, init, Length(0, 1), 0, 0.5, [1] * 5, compiles=False)
        assert plan.Plan(names, footage, settings).train() == [names[1]]
        metadata = files.load(tmp_path / f"{names[2]}.safetensors.gz").metadata
        assert (metadata["steps"], metadata["gauge_steps"]) == (steps, "1")
        log = capsys.readouterr().out
        assert f"{names[2]:24} starts from {start}" in log
        assert (log.count("now, held out"), log.count("failed")) == (2, 1)
