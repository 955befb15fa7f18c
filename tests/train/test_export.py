import pytest

pytest.importorskip("torch")

import safetensors.torch
import torch
from torch import nn

from luts.train import cubic, export, modelfile, reference

SRCNN915 = [(1, 64, 9), (64, 32, 1), (32, 1, 5)]


def network(shapes):
    torch.manual_seed(0)
    return nn.Sequential(*[part for shape in shapes for part in (nn.Conv2d(*shape), nn.ReLU())][:-1])


def shuffle_shapes(channels=16, depth=1, outputs=4):
    return [(1, channels, 3), *[(channels, channels, 3)] * depth, (channels, outputs, 3)]


def exported(folder, content, *options):
    torch.save(content, folder / "net.pt")
    export.main([str(folder / "net.pt"), str(folder / "net.safetensors.gz"), "--scale", "2", *options])
    return modelfile.load(folder / "net.safetensors.gz")


@pytest.mark.parametrize(("divisor", "mean"), [(255, 0), (127.5, 1), (1, 0)])
@pytest.mark.parametrize("kind", ["shuffle", "plain", "residual"])
def test_exported_model_computes_what_the_network_does(tmp_path, kind, divisor, mean):
    net = network(shuffle_shapes(depth=4) if kind == "shuffle" else SRCNN915).requires_grad_(False)
    options = [
        "--force",
        "--divisor",
        str(divisor),
        "--mean",
        str(mean),
        *["--residual"] * (kind == "residual"),
    ]
    model = exported(tmp_path, {"state_dict": net.state_dict(), "epoch": 3}, *options)
    picture = torch.randint(256, (7, 9))
    samples = nn.functional.pad(picture[None] / divisor - mean, [6] * 4, mode="replicate")
    if kind == "shuffle":
        output = nn.functional.pixel_shuffle(net(samples) + samples[:, 6:-6, 6:-6], 2)
    else:
        enlarged = cubic.enlarging(19, 2, 6) @ samples @ cubic.enlarging(21, 2, 6).T
        output = net(enlarged) + (kind == "residual") * enlarged[:, 6:-6, 6:-6]
    assert (reference.forward(model, picture) - (output[0] + mean) * divisor).abs().max() < 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (network(shuffle_shapes(channels=24)).state_dict(), "24 filters of 3x3"),
        (network(shuffle_shapes(depth=17)).state_dict(), "19 convolutions"),
        (network(shuffle_shapes(outputs=9)).state_dict(), r"4.weight is \[9, 16, 3, 3\]"),
        (network([(1, 64, 9), (64, 32, 5), (32, 1, 5)]).state_dict(), r"has \[32, 64, 1, 1\]"),
        (network(SRCNN915).append(nn.PReLU()).state_dict(), "5.weight .* no convolution"),
        (network(SRCNN915).state_dict() | {"4.bias": torch.tensor([torch.nan])}, "NaN"),
        (network(SRCNN915), "not a state dict"),
    ],
)
def test_other_networks_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(SystemExit, match=cause):
        exported(tmp_path, content)
    assert not (tmp_path / "net.safetensors.gz").exists()


def passing_network():
    """A 9-1-5 network whose output is its input."""
    net = network(SRCNN915).requires_grad_(False)
    for layer in net[::2]:
        centre = layer.kernel_size[0] // 2
        layer.bias.zero_()
        layer.weight.zero_()[0, 0, centre, centre] = 1
    return net


def test_a_checkpoint_in_the_form_of_pytorchs_tutorial(tmp_path, capsys):
    exported(tmp_path, {"epoch": 3, "model_state_dict": passing_network().state_dict()})
    assert capsys.readouterr().err == ""


def test_wrong_wiring_is_refused_unless_forced(tmp_path, capsys):
    with pytest.raises(SystemExit, match="64 comes out as 128"):
        exported(tmp_path, passing_network().state_dict(), "--residual")
    assert not (tmp_path / "net.safetensors.gz").exists()
    exported(tmp_path, passing_network().state_dict(), "--residual", "--force")
    assert "64 comes out as 128" in capsys.readouterr().err


def test_a_network_that_keeps_flat_gray_and_spoils_edges_is_refused(tmp_path):
    net = passing_network()
    net[0].weight[0, 0, 4] = torch.tensor([1.0, 0, 0, 0, 0, 0, 0, 0, 0])
    with pytest.raises(SystemExit, match="edges come out"):
        exported(tmp_path, net.state_dict())


def test_the_layers_of_a_safetensors_file_are_taken_by_number(tmp_path):
    state = network(shuffle_shapes(depth=8)).state_dict()
    path = tmp_path / "weights.safetensors"
    safetensors.torch.save_file(state, path)
    with pytest.raises(SystemExit):
        export.main([str(path), str(path), "--scale", "2"])
    export.main([str(path), str(tmp_path / "model.safetensors"), "--scale", "2", "--force"])
    model, expected = modelfile.load(tmp_path / "model.safetensors"), exported(tmp_path, state, "--force")
    assert all(torch.equal(model.tensors[name], tensor) for name, tensor in expected.tensors.items())
