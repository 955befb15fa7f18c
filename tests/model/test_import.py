"""`upres-model import` on networks as exporters write them: the result, and how few nodes it takes."""

import pytest
from model_support import Wired, assert_equal_results, ops, run_import, saved

# isort: split
import numpy as np
import onnx
import onnx.parser
import torch
from support.community import ArtCnn, Compact, Span, conv, to_onnx
from torch import nn
from torch.nn import functional as F

torch.manual_seed(0)

MEAN = torch.tensor([0.45, 0.44, 0.40]).view(1, 3, 1, 1)
GAINS = torch.linspace(0.5, 1.5, 8).view(1, 8, 1, 1)
COMPACT = "conv conv conv enlarge depth_to_space pointwise"


def batch_norm(channels):
    layer = nn.BatchNorm2d(channels)
    for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
        nn.init.uniform_(tensor, 0.5, 1)
    return layer


def between(step, width=8):
    """`step` on the features between two convolutions."""
    return Wired(
        lambda x, a, b, *more: b(step(a(x))),
        conv(3, 8),
        conv(width, 3),
        *[step] * isinstance(step, nn.Module),
    )


def padded_to(multiple, mode):
    def wiring(x, net):
        height, width = x.shape[2:]
        pads = (0, (multiple - width % multiple) % multiple, 0, (multiple - height % multiple) % multiple)
        return net(F.pad(x, pads, mode=mode))[..., : 2 * height, : 2 * width]

    return wiring


def distil(x, a, b, c):
    kept, rest = a(x).relu().split([2, 6], 1)
    return c(torch.cat([kept, b(rest).relu()], 1))


def shuffled(x, scale=2):
    return F.pixel_shuffle(x, scale)


def on_base(mode, scale=2, **options):
    def wiring(x, a):
        return F.interpolate(x, scale_factor=scale, mode=mode, **options) + shuffled(a(x), scale)

    return Wired(wiring, conv(3, 3 * scale**2))


# The network, and the nodes that it must come down to.
NETWORKS = {
    "compact x1": (Compact(8, 1, 1), "conv conv conv"),
    "compact x3": (Compact(8, 1, 3), COMPACT),
    "span": (Span(8, 1), "space_to_depth conv conv conv conv pointwise conv concat conv conv depth_to_space"),
    "mean and range": (
        Wired(lambda x, a, b: shuffled(b(a((x - MEAN) * 255).relu())) / 255 + MEAN, conv(3, 8), conv(8, 12)),
        "pointwise conv conv depth_to_space",
    ),
    "bgr": (Wired(lambda x, a: shuffled(a(x.flip(1))).flip(1), conv(3, 12)), "conv depth_to_space"),
    "batch norm": (between(nn.Sequential(batch_norm(8), nn.ReLU(), batch_norm(8))), "conv pointwise conv"),
    "scaled residual": (
        Wired(lambda x, a, b, c: c((y := a(x)) + 0.1 * GAINS * b(y)), conv(3, 8), conv(8, 8), conv(8, 3)),
        "conv conv conv",
    ),
    "subtracted noise": (Wired(lambda x, a: x - a(x), conv(3, 3)), "conv"),
    "silu": (between(F.silu), "conv conv"),
    "leaky": (between(nn.LeakyReLU(0.1)), "conv conv"),
    "leaky by max": (between(lambda y: torch.max(y, 0.2 * y)), "conv conv"),
    "prelu by where": (between(lambda y: torch.where(y > 0, y, y * (GAINS - 1))), "conv conv"),
    "prelu as in keras": (between(lambda y: y.relu() - GAINS * (-y).relu()), "conv conv"),
    "relu6": (between(nn.ReLU6()), "conv conv"),
    "hardswish": (between(nn.Hardswish()), "conv pointwise conv"),
    "gate of halves": (between(lambda y: y[:, :4] * y[:, 4:].sigmoid(), 4), None),
    "spatial attention": (
        Wired(lambda x, a, b: a(x) * b(x).sigmoid(), conv(3, 3), conv(3, 1)),
        "conv conv",
    ),
    "split": (Wired(distil, conv(3, 8), conv(6, 6), conv(8, 3)), "conv conv concat conv"),
    "depthwise": (between(conv(8, 8, groups=8)), "conv conv conv"),
    "dilated": (between(conv(8, 8, dilation=3, padding=3)), "conv conv conv"),
    "one row": (between(nn.Conv2d(8, 8, (1, 5), padding=(0, 2))), "conv conv conv"),
    "even side": (between(nn.Conv2d(8, 8, 4, padding="same")), "conv conv conv"),
    "reflect": (between(conv(8, 8, 5, padding_mode="reflect")), "conv conv conv"),
    "replicate": (between(conv(8, 8, padding_mode="replicate")), "conv conv conv"),
    "padded once": (
        nn.Sequential(nn.ReflectionPad2d(3), conv(3, 8, 5, padding=0), nn.ReLU(), conv(8, 3, padding=0)),
        "conv conv",
    ),
    "fsrcnn": (
        nn.Sequential(conv(3, 8, 5), nn.PReLU(), nn.ConvTranspose2d(8, 3, 9, 3, 4, output_padding=2)),
        "conv conv depth_to_space",
    ),
    "two shuffles": (
        nn.Sequential(conv(3, 16), nn.PixelShuffle(2), nn.PReLU(4), conv(4, 12), nn.PixelShuffle(2)),
        "conv depth_to_space conv depth_to_space",
    ),
    "edsr's wide upsampler": (
        nn.Sequential(conv(3, 256), nn.PixelShuffle(2), conv(64, 3)),
        "conv depth_to_space conv depth_to_space concat conv",
    ),
    "enlarged first": (nn.Sequential(nn.Upsample(scale_factor=2), conv(3, 3)), "enlarge conv"),
    "bilinear base": (on_base("bilinear", 4), "enlarge conv depth_to_space pointwise"),
    "bicubic base": (on_base("bicubic", 3), "enlarge conv depth_to_space pointwise"),
    "repeated base": (Wired(lambda x, a: shuffled(a(x) + x.repeat_interleave(4, 1)), conv(3, 12)), None),
    "anchors": (Wired(lambda x, a: shuffled(a(x) + torch.cat([x] * 9, 1), 3), conv(3, 27)), None),
    "padded and cropped": (
        Wired(lambda x, net: net(F.pad(x, [5] * 4, mode="reflect"))[..., 10:-10, 10:-10], Compact(8, 1, 2)),
        None,
    ),
    "padded to 4": (Wired(padded_to(4, "replicate"), Compact(8, 1, 2)), None),
    "unshuffled": (
        Wired(
            padded_to(2, "constant"), nn.Sequential(nn.PixelUnshuffle(2), conv(12, 48), nn.PixelShuffle(4))
        ),
        "space_to_depth conv depth_to_space",
    ),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_networks(tmp_path, name):
    network, nodes = NETWORKS[name]
    imported = run_import(saved(tmp_path, network))
    assert_equal_results(imported, network)
    assert nodes in (None, ops(imported))


@pytest.mark.parametrize("opset", [9, 11, 13, 20])
def test_opsets(tmp_path, opset):
    network = nn.Sequential(Compact(8, 1, 2), conv(3, 3, padding_mode="reflect"), nn.Hardtanh(0, 1))
    imported = run_import(saved(tmp_path, network, dynamic=opset > 9, opset_version=opset))
    assert_equal_results(imported, network)


@pytest.mark.parametrize("shape", [(1, 3, 20, 26), (1, 3, 21, 27)])
@pytest.mark.parametrize("network", [Compact(8, 1, 2), Span(8, 1)], ids=["compact", "span"])
def test_a_model_of_one_size_runs_at_any(tmp_path, network, shape):
    assert_equal_results(run_import(saved(tmp_path, network, shape, dynamic=False)), network)


@pytest.mark.parametrize("casts", [False, True])
def test_fp16(tmp_path, casts):
    network = ArtCnn(8).half()
    exported = Wired(lambda x, net: net(x.float().half()).float(), network) if casts else network
    assert_equal_results(run_import(saved(tmp_path, exported, (1, 1, 8, 8))), network.float())


def test_fp16_from_a_converter_that_leaves_the_nodes_out_of_order(tmp_path):
    from onnxruntime.transformers.float16 import convert_float_to_float16

    network = Span(8, 1)
    model = convert_float_to_float16(to_onnx(network, (1, 3, 8, 8)), keep_io_types=True)
    onnx.save(model, tmp_path / "net.onnx")
    assert_equal_results(run_import(tmp_path / "net.onnx"), network)


def test_weights_in_another_file(tmp_path):
    network = Compact(8, 1, 2)
    onnx.save(
        to_onnx(network, (1, 3, 8, 8)), tmp_path / "net.onnx", save_as_external_data=True, location="data"
    )
    assert_equal_results(run_import(tmp_path / "net.onnx"), network)


def test_the_dynamo_exporter(tmp_path):
    pytest.importorskip("onnxscript")
    network = Wired(padded_to(2, "reflect"), nn.Sequential(nn.PixelUnshuffle(2), Compact(8, 0, 1, 12)))
    network.layers[0].extend([conv(12, 48), nn.SiLU(), nn.PixelShuffle(4)])
    sides = {2: torch.export.Dim.AUTO, 3: torch.export.Dim.AUTO}
    picture = torch.rand(1, 3, 21, 27)
    torch.onnx.export(network.eval(), (picture,), tmp_path / "net.onnx", dynamo=True, dynamic_shapes=[sides])
    assert_equal_results(run_import(tmp_path / "net.onnx"), network)


def test_strides(tmp_path):
    layers = conv(3, 8), conv(8, 8, stride=2), nn.ConvTranspose2d(8, 8, 4, 2, 1), conv(8, 3)
    network = Wired(lambda x, a, down, up, b: b((y := a(x)) + up(down(y).relu())), *layers)
    assert_equal_results(run_import(saved(tmp_path, network)), network, (18, 22))


def test_a_model_that_gives_less_than_the_picture_gets_its_edges_repeated(tmp_path):
    waifu2x = nn.Sequential(conv(3, 8, padding=0), nn.LeakyReLU(0.1), nn.ConvTranspose2d(8, 3, 4, 2, 3))
    assert_equal_results(run_import(saved(tmp_path, waifu2x)), nn.Sequential(nn.ReplicationPad2d(2), waifu2x))


def test_another_range_of_samples(tmp_path):
    network = Compact(8, 1, 2)
    imported = run_import(saved(tmp_path, network), "--range", "-1", "1")
    assert_equal_results(imported, lambda x: (network(2 * x - 1) + 1) / 2)


def test_channels_last_as_tf2onnx_writes_it(tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 15]>
        net (float[n, h, w, 3] x) => (float[n, H, W, 3] y)
            <float[3] mean = {0.4, 0.5, 0.6}, float zero = {0}, float one = {1}> {
            centred = Sub(x, mean)
            planar = Transpose<perm = [0, 3, 1, 2]>(centred)
            a = Conv<auto_pad = "SAME_UPPER">(planar, weight)
            packed = Transpose<perm = [0, 2, 3, 1]>(a)
            b = Relu(packed)
            c = Transpose<perm = [0, 3, 1, 2]>(b)
            large = DepthToSpace<blocksize = 2>(c)
            d = Transpose<perm = [0, 2, 3, 1]>(large)
            e = Min(d, one)
            y = Max(e, zero)
        }""")
    weight = conv(3, 12).weight.detach()
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight.numpy(), "weight"))
    onnx.save(model, tmp_path / "net.onnx")
    imported = run_import(tmp_path / "net.onnx")
    by_plane = weight[np.arange(12).reshape(4, 3).T.ravel()]  # TensorFlow orders the channels by position
    mean = torch.tensor([0.4, 0.5, 0.6])[:, None, None]
    assert_equal_results(imported, lambda x: shuffled(F.conv2d(x - mean, by_plane, padding=1)).clamp(0, 1))
    assert ops(imported) == "pointwise conv depth_to_space"


@pytest.mark.parametrize("suffix", [".pth", ".safetensors"])
def test_a_checkpoint_of_compact(tmp_path, suffix):
    pytest.importorskip("spandrel")
    import safetensors.torch

    network, path = Compact(8, 1, 2), tmp_path / f"net{suffix}"
    if suffix == ".pth":
        torch.save({"params_ema": network.state_dict()}, path)
    else:
        safetensors.torch.save_file(network.state_dict(), path)
    imported = run_import(path)
    assert_equal_results(imported, network)
    assert ops(imported) == COMPACT


@pytest.mark.parametrize("norm", [False, True])
def test_a_checkpoint_of_the_official_span(tmp_path, norm):
    span = pytest.importorskip("spandrel.architectures.SPAN")
    network = span.SPAN(num_in_ch=3, num_out_ch=3, feature_channels=8, upscale=2, norm=norm)
    if norm:  # its samples are 255 times as large within
        network.upsampler[0].weight.data /= 255
    torch.save({"params": network.state_dict()}, tmp_path / "net.pth")
    imported = run_import(tmp_path / "net.pth")
    assert_equal_results(imported, network.eval())
    assert ops(imported).count("conv conv conv mean pointwise") == 6


STEPS = [
    lambda a, b, layer: layer(a),
    lambda a, b, layer: layer(a) + b,
    lambda a, b, layer: a + b,
    lambda a, b, layer: a - 0.5 * b,
    lambda a, b, layer: a * b.sigmoid(),
    lambda a, b, layer: (a.sigmoid() - 0.5) * b,
    lambda a, b, layer: a * (GAINS - 0.9) + 0.1,
    lambda a, b, layer: a * GAINS,
    lambda a, b, layer: a.relu(),
    lambda a, b, layer: a.clamp(-0.3, 0.4),
    lambda a, b, layer: F.leaky_relu(a, 0.2),
    lambda a, b, layer: a.flip(1),
    lambda a, b, layer: torch.cat([a[:, 3:], b[:, :3]], 1),
    lambda a, b, layer: F.pixel_unshuffle(shuffled(a).tanh(), 2),
]


@pytest.mark.parametrize("seed", range(20))
def test_any_wiring_of_known_steps_folds_to_the_same_result(tmp_path, seed):
    random = np.random.default_rng(seed)
    choices = random.integers(1000, size=(14, 3))
    forms = [(1, "zeros"), (3, "zeros"), (3, "reflect")]

    def wiring(x, first, last, *layers):
        values = [first(x)]
        for (step, other, _), layer in zip(choices, layers, strict=True):
            values.append(STEPS[step % len(STEPS)](values[-1], values[other % len(values)], layer))
        return last(values[-1])

    layers = [conv(8, 8, forms[form % 3][0], padding_mode=forms[form % 3][1]) for form in choices[:, 2]]
    network = Wired(wiring, conv(3, 8), conv(8, 3, gain=0.2), *layers)
    assert_equal_results(run_import(saved(tmp_path, network)), network)
