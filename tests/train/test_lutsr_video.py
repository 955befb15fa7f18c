from types import SimpleNamespace

import pytest

pytest.importorskip("torch")

import torch
from support.ffmpeg import process
from support.filters import LUTSR
from support.video import scene
from torch.nn import functional

from luts.train import lutsr_video, modelfile
from luts.train.footage.clips import Clips, Pairs
from luts.train.lookup import CellLookup, centres
from luts.train.loop import Length
from luts.train.lutsr import PATCH_SIDE, TableEntries, TableNetwork
from luts.train.lutsr_frames import Patches, PatchSampler

SIDE = 28


def pairs(scale, count=6):
    """Noise, enlarged by repeating pixels. The first clip is the only clean one, and is darker than 100."""
    low = torch.randint(100, 130, (count, 2, SIDE, SIDE), generator=torch.Generator().manual_seed(0))
    low[0] -= 50
    truth = functional.interpolate(low.float(), scale_factor=scale, mode="area")
    return Pairs(
        scale, Clips(truth.round().byte(), None), Clips(low.half(), None), torch.arange(count)[:, None]
    )


@pytest.mark.parametrize("scale", [1.5, 2, 3, 4])
def test_patches_line_up_with_their_targets_and_keep_the_clean_share(scale):
    inputs, targets = PatchSampler(Patches(pairs(scale)), 0.4, seed=0).draw(2, 500)
    expected = functional.interpolate(centres(inputs[0])[None], scale_factor=scale, mode="area")[0]
    assert torch.equal(expected.round(), targets[0])
    assert (inputs[..., 0, 0] < 100).float().mean() == pytest.approx(0.4, abs=0.05)


def test_cells_turn_with_the_picture():
    torch.manual_seed(0)
    lookup, tables, inputs = CellLookup(4, 6), torch.randn(6, 17**4, 4), torch.randint(256, (2, 8, 8)).float()
    torch.testing.assert_close(
        lookup(tables, inputs.rot90(1, (1, 2))), lookup(tables, inputs).rot90(1, (1, 2))
    )


def test_the_filter_runs_cells_as_they_were_trained(tmp_path):
    torch.manual_seed(0)
    tables = torch.randint(-20, 21, (6, 17, 17, 17, 17, 4), dtype=torch.int8)
    learner = TableEntries(modelfile.Model({"tables": tables}, {"scale": "1.5", "shift": "1"}))
    modelfile.save(learner.export(), tmp_path / "cells")
    video = scene(size=(PATCH_SIDE, PATCH_SIDE), pix_fmt="gray", frames=1)
    (result,) = process(LUTSR.job(video, scale=1.5, model=tmp_path / "cells"))
    trained = learner(functional.pad(torch.tensor(video.luma).float(), [2] * 4, mode="replicate"))
    assert (trained.clamp(0, 255) - torch.tensor(result.luma)).abs().max() < 0.51


def test_entries_far_from_the_diagonal_are_rounded_coarsely():
    odd = torch.full((1, 17, 17, 17, 17, 2, 2), 7, dtype=torch.int8)
    model = modelfile.new_model("lutsr", 2, {"tables": odd}, shift="1")
    tables = TableEntries(model, coarse_spreads=(4,)).export().tensors["tables"]
    assert (tables[0, 5, 5, 5, 8, 0, 0], tables[0, 5, 5, 5, 9, 0, 0]) == (7, 8)


@pytest.mark.parametrize("name", ["lutsr-video-fast-x1.5", "lutsr-video-fast-x2"])
def test_a_model_is_trained_saved_and_continued(name, tmp_path, monkeypatch, capsys):
    for learner in (TableNetwork, TableEntries):
        monkeypatch.setattr(learner, "batch", 4)
    monkeypatch.setattr(TableNetwork, "_CHANNELS", 8)
    footage = SimpleNamespace(
        device=torch.device("cpu"), training=pairs, held_out=lambda s: {"clean": pairs(s)}
    )
    for init, reports in ((None, 2), (tmp_path, 1)):
        failed = lutsr_video.train([name], footage, tmp_path, init, Length(0, 2), 0)
        assert not failed
        assert capsys.readouterr().out.count("over Lanczos") == reports
    model = modelfile.load(tmp_path / f"{name}.safetensors.gz")
    assert name.endswith("x" + model.metadata["scale"])
    assert model.metadata["version"] == ("2" if name.endswith("1.5") else "1")
    diagonal = torch.arange(17)
    assert not model.tensors["tables"][:, diagonal, diagonal, diagonal, diagonal].any()
