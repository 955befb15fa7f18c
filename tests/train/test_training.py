import pytest

pytest.importorskip("torch")

import torch
from PIL import Image

from luts.train import compress, cubic, modelfile, patches, reference
from luts.train.copies import Group
from luts.train.loop import Length, Run
from luts.train.lutsr import RotationNetwork, TableEntries, TableNetwork
from luts.train.patches import Atlas, Geometry, Sampler, TrainingData
from luts.train.pictures import read_pictures
from luts.train.srcnn import ShuffleNetwork, Srcnn915


def random_tables(count, scale):
    tables = torch.randint(-40, 41, (count, 17, 17, 17, 17, scale, scale), dtype=torch.int8)
    for node in range(17):
        tables[:, node, node, node, node] = 0
    return modelfile.new_model("lutsr", scale, {"tables": tables}, shift="1")


LEARNERS = {
    "shuffle": lambda: ShuffleNetwork(3, 16, 2),
    "srcnn915": lambda: Srcnn915(4),
    "entries": lambda: TableEntries(random_tables(3, 2)),
    "rotation": lambda: RotationNetwork(random_tables(1, 3)),
}


def perturbed(name):
    torch.manual_seed(0)
    learner = LEARNERS[name]().requires_grad_(False)
    for parameter in learner.parameters():
        parameter += torch.randn_like(parameter) * 0.02
    learner.set_progress(1)
    return learner


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two noise pictures, whose "compressed" frames are exact, so that alignment shows."""
    folder = tmp_path_factory.mktemp("pictures")
    torch.manual_seed(0)
    for name, shape in {"wide": (440, 500), "tall": (470, 432)}.items():
        Image.fromarray(torch.randint(256, shape, dtype=torch.uint8).numpy()).save(folder / f"{name}.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compress, "_through_x264", lambda frames, *_: frames)
        patch.setattr("sys.argv", ["compress", "--data", str(folder), "--output", str(folder / "c.npz")])
        compress.main()
    return TrainingData(folder, folder / "c.npz", torch.device("cpu"))


@pytest.mark.parametrize("name", LEARNERS)
def test_the_file_computes_what_was_trained(name):
    learner = perturbed(name)
    geometry = learner.geometry
    picture = torch.randint(256, (geometry.side, geometry.side)).float()
    patch = torch.nn.functional.pad(picture[None], [geometry.radius] * 4, mode="replicate")
    assert (reference.forward(learner.export(), picture) - learner(patch)[0]).abs().max() < 0.2


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("level", [0, 16, 129, 255])
def test_flat_stays_flat(name, level):
    output = reference.forward(perturbed(name).export(), torch.full((3, 5), level))
    assert (output - level).abs().max() < 0.01


@pytest.mark.parametrize("name", ["shuffle", "srcnn915"])
def test_a_saved_network_is_continued_unchanged(name):
    model = perturbed(name).export()
    learner = LEARNERS[name]()
    learner.start_from(model)
    torch.testing.assert_close(learner.export().tensors, model.tensors)


@pytest.mark.parametrize("scale", modelfile.SCALES)
def test_clean_and_compressed_patches_line_up_with_their_targets(data, scale):
    inputs, targets = Sampler(data, Geometry(scale, side=20, radius=3), 0.5, seed=0).draw(2, 100)
    shrink = cubic.shrinking(16, scale, margin=2)
    assert ((shrink @ targets @ shrink.T).clamp(0, 255) - inputs[..., 5:-5, 5:-5]).abs().max() < 0.51


def test_a_patch_at_an_edge_is_a_whole_picture_shrunk_and_padded(data, monkeypatch):
    monkeypatch.setattr(patches, "_EDGE_CHANCE", 1)
    inputs, targets = Sampler(data, Geometry(3, side=10, radius=4), 0, seed=0).draw(1, 8)
    shrink = cubic.shrinking(10, 3)
    padded = torch.nn.functional.pad(shrink @ targets @ shrink.T, [4] * 4, mode="replicate")
    assert (padded.clamp(0, 255) - inputs).abs().max() < 0.51


def test_each_group_gets_its_share_whatever_its_detail():
    flat, noise = torch.zeros(120, 96, dtype=torch.uint8), torch.randint(256, (200, 150), dtype=torch.uint8)
    atlas = Atlas([Group(0.7, [flat]), Group(0.1, []), Group(0.2, [noise])])
    weights = atlas.cumulative_weights(side=40, border=8).view_as(atlas.detail)
    assert weights[atlas.group_rows[0] - 1, -1] == pytest.approx(0.7)
    assert weights[-1, -1] == pytest.approx(0.9)


def test_the_table_network_leaves_the_diagonal_at_zero():
    learner = TableNetwork(2, 1, 1).requires_grad_(False)
    learner.last.matrices.normal_()
    model = learner.export()
    assert model.tensors["tables"].any()
    assert reference.forward(model, torch.full((2, 2), 77)).eq(77).all()


def test_training_learns_and_repeats_byte_for_byte(data, tmp_path):
    for name in ("first.gz", "second.gz"):
        torch.manual_seed(0)
        learner = ShuffleNetwork(2, 16, 1)
        learner.batch = 4
        sampler = Sampler(data, learner.geometry, 0, seed=0)
        inputs, targets = (part[0] for part in sampler.draw(1, 16))
        before = (learner(inputs) - targets).square().mean()
        modelfile.save(Run(name, learner, sampler).train(Length(0, steps=100)), tmp_path / name)
        assert (learner(inputs) - targets).square().mean() < 0.99 * before
    assert (tmp_path / "first.gz").read_bytes() == (tmp_path / "second.gz").read_bytes()


@pytest.mark.parametrize("name", ["shuffle", "srcnn915"])
def test_features_that_cancel_are_penalised(name):
    """Two networks with one result, of which the second has a larger feature for the last bias to cancel."""

    def run(bias):
        learner = perturbed(name)
        learner.inner.matrices[-1, 0, -1] = bias  # so large that ReLU does nothing
        side = learner.geometry.side + 2 * learner.geometry.radius
        return learner(torch.rand(1, side, side) * 255), learner.penalty()

    (output, penalty), (same_output, larger_penalty) = run(50), run(500)
    assert (output - same_output).abs().max() < 0.01
    assert larger_penalty > 3 * penalty > 0


def test_small_pictures_are_refused(tmp_path):
    Image.new("L", (500, 100)).save(tmp_path / "small.png")
    with pytest.raises(ValueError, match="500x100"):
        read_pictures(tmp_path)
