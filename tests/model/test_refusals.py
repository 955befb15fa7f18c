"""What `upres-model import` cannot get right, it refuses by name, and it writes nothing."""

import pytest
from model_support import Wired, refusal, run_import, saved

# isort: split
import re

import onnx
import torch
from support.community import Compact, conv, to_onnx
from torch import nn
from torch.nn import functional as F

from upres.model import cli

torch.manual_seed(0)


def after(step):
    return Wired(lambda x, a: step(a(x)), conv(3, 3))


def amplified(gain):
    return Wired(lambda x, a, b: b(a(x * gain).relu()) / gain, conv(3, 8, gain=30), conv(8, 3, gain=0.03))


REFUSED = {
    "attention": (after(lambda y: y * y.mean((2, 3), keepdim=True)), r"/ReduceMean \(ReduceMean\)"),
    "mish": (after(F.mish), r"\(Softplus\)"),
    "corners aligned": (after(nn.UpsamplingBilinear2d(scale_factor=2)), r"\(Resize\).*align_corners"),
    "shrinking": (after(lambda y: F.interpolate(y, scale_factor=0.5)), r"\(Resize\).*only enlarges"),
    "x8": (after(nn.Upsample(scale_factor=8)), "8 times the picture's size, and the limit is 4"),
    "mirrored": (after(lambda y: y.flip(3)), r"\(Slice\).*rearranged"),
    "transposed": (after(lambda y: y.transpose(2, 3)), r"\(Transpose\)"),
    "cropped": (after(lambda y: y[..., :-1, :]), "not that picture at x1"),
    "rounded": (after(lambda y: (y * 255).int().float()), r"\(Cast\)"),
    "circular": (nn.Sequential(conv(3, 3, padding_mode="circular")), r"\(Concat\)|\(Pad\)|\(Conv\)"),
    "padded to 16": (
        Wired(lambda x, a: a(F.pad(x, (0, -x.shape[3] % 16, 0, -x.shape[2] % 16))), conv(3, 3)),
        r"\(Pad\).* multiple",
    ),
    "wide": (
        nn.Sequential(conv(3, 129), nn.ReLU(), conv(129, 3)),
        "/0/Conv .* 129 channels, and the limit is 128",
    ),
    "deep": (Compact(4, 63, 1), "65 convolutions, and the limit is 64"),
    "11x11": (nn.Sequential(conv(3, 3, 11)), "/0/Conv .* up to 9"),
    "other planes": (nn.Sequential(conv(3, 1)), "output planes"),
    "overflow": (amplified(3000), "layers.0/Conv reaches .* fp16"),
    "cancellation": (after(lambda y: (y + 100).relu() - 100), "only within .* dB"),
    # Each of its nodes is known, and only the comparison finds that x1.5 takes other samples.
    "mismatch": (
        Wired(lambda x, a, b: b(F.interpolate(a(x), scale_factor=1.5)), conv(3, 3), conv(3, 3)),
        r"node /Resize \(Resize\).* differ",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_networks(tmp_path, name):
    network, cause = REFUSED[name]
    assert re.search(cause, refusal(saved(tmp_path, network)))


def test_four_planes(tmp_path):
    assert "one luma plane or three" in refusal(saved(tmp_path, conv(4, 4), (1, 4, 8, 8), dynamic=False))


def test_a_cycle(tmp_path):
    model = to_onnx(nn.Sequential(conv(3, 3), nn.ReLU()), (1, 3, 8, 8))
    model.graph.node[0].input[0] = model.graph.output[0].name
    onnx.save(model, tmp_path / "net.onnx")
    assert "/0/Conv (Conv) reads its own result" in refusal(tmp_path / "net.onnx")


def test_a_model_that_is_imported_already(tmp_path):
    run_import(saved(tmp_path, conv(3, 3)))
    assert "needs no import" in refusal(
        (tmp_path / "imported.safetensors").rename(tmp_path / "a.safetensors")
    )


@pytest.mark.parametrize("name", ["net.onnx", "net.pth", "net.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_files_that_hold_no_network(tmp_path, name, content):
    if name != "net.onnx":
        pytest.importorskip("spandrel")
    (tmp_path / name).write_bytes(content)
    assert "damaged" in refusal(tmp_path / name)


def test_weights_that_were_left_behind(tmp_path):
    model = to_onnx(Compact(8, 1, 2), (1, 3, 8, 8))
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.data")
    (tmp_path / "net.data").unlink()
    assert "net.data" in refusal(tmp_path / "net.onnx")


def test_a_checkpoints_code_is_not_run(tmp_path):
    pytest.importorskip("spandrel")

    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    torch.save({"params": Compact(8, 1, 2).state_dict(), "more": MakesAFile()}, tmp_path / "net.pth")
    assert "never run" in refusal(tmp_path / "net.pth")


def test_an_unknown_architecture(tmp_path):
    pytest.importorskip("spandrel")
    torch.save(conv(3, 3).state_dict(), tmp_path / "net.pth")
    assert "export it to ONNX" in refusal(tmp_path / "net.pth")


def test_the_input_is_not_overwritten(tmp_path):
    source = saved(tmp_path, conv(3, 3))
    with pytest.raises(SystemExit, match="the output is the input"):
        cli.main(["import", str(source), str(source)])


def test_a_model_that_changes_flat_gray_gets_a_warning(tmp_path, capsys):
    run_import(saved(tmp_path, Wired(lambda x, a: x + 0.5 + a(x) / 1000, conv(3, 3))))
    assert "--range" in capsys.readouterr().err
