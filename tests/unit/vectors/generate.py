"""Writes the test vectors. From the repository root: python -m tests.unit.vectors.generate

input.u8                 13x11 8-bit samples, row by row, for srcnn
tiles.u8                 70x37 samples, which are six tiles of ROT-Net, for lutsr
NAME.safetensors.gz      a random model
NAME.u16                 PyTorch's output as little-endian code value * 256, rounded and clipped
gauge.f32                the frame biases of gauge.safetensors.gz, for each of GAUGE_CASES

The stored files also guard version 1 of the model format: add to them, and do not replace them.
"""

from pathlib import Path

import torch
from torch import Tensor

from luts.train import modelfile, reference
from luts.train.srcnn import srcnn_model
from luts.train.video.gauge import Gauge
from luts.train.video.network import CellNetwork
from upres.model import files

FOLDER = Path(__file__).parent
WIDTH, HEIGHT = 13, 11
GAUGE_CASES = ((70, 37, 0.0), (70, 37, 1.0), (41, 5, 0.5), (1, 1, 0.0))  # a corner of tiles.u8, and sharpness


def random_layers(shapes: list[tuple[int, int, int]], last_gain: float) -> list[tuple[Tensor, Tensor]]:
    """From (out, in, k). Values are exact in fp16, and `last_gain` keeps most output in range."""
    layers = []
    for index, (outputs, inputs, kernel) in enumerate(shapes):
        gain = last_gain if index == len(shapes) - 1 else 1
        weight = torch.randn(outputs, inputs, kernel, kernel) * gain * (2 / inputs) ** 0.5 / kernel
        layers.append((weight.half().float(), (torch.randn(outputs) * 0.05).half().float()))
    return layers


def rotnet_model() -> modelfile.Model:
    """Its tables repeat along each axis, so that they pack small."""
    tensors = {"tables": torch.randint(-20, 21, (3, 2, 3, 2, 3, 2, 2), dtype=torch.int8)}
    tensors["tables"] = tensors["tables"].repeat(1, 9, 6, 9, 6, 1, 1)[:, :17, :17, :17, :17].contiguous()
    shapes = {
        "conv1": (8, 1, 3),
        "conv2": (8, 8, 3),
        "conv3": (16, 8, 3),
        "fc1": (16, 16, 1),
        "fc2": (4, 16, 1),
    }
    for name, (weight, bias) in zip(shapes, random_layers(list(shapes.values()), 0.7), strict=True):
        tensors |= {f"rot.{name}.weight": weight.squeeze((2, 3)), f"rot.{name}.bias": bias}
    return modelfile.new_model("lutsr", 2, tensors, shift="2")


def write_vector(name: str, model: modelfile.Model, picture: Tensor) -> None:
    modelfile.save(model, FOLDER / f"{name}.safetensors.gz")
    output = (reference.forward(model, picture) * 256).round().clamp(0, 65535)
    (FOLDER / f"{name}.u16").write_bytes(output.numpy().astype("<u2").tobytes())


def write_gauge_vector(tiles: Tensor) -> None:
    gauge, network = Gauge().requires_grad_(False), CellNetwork(2, 16, 1).requires_grad_(False)
    for parameter in (*gauge.parameters(), network.mix.matrices, network.shifts):
        parameter.copy_((parameter + torch.randn_like(parameter) * 0.1).half())
    files.save(network.export(gauge), FOLDER / "gauge.safetensors.gz")
    picture = tiles // 8  # faint, so that some patches count only in part
    knobs = [[*gauge(picture[None, :h, :w].float())[0], sharpness] for w, h, sharpness in GAUGE_CASES]
    (FOLDER / "gauge.f32").write_bytes(
        network.frame_biases(torch.tensor(knobs)).numpy().astype("<f4").tobytes()
    )


def main() -> None:
    torch.default_generator.manual_seed(1)
    picture = torch.randint(256, (HEIGHT, WIDTH), dtype=torch.uint8)
    shuffle = random_layers([(16, 1, 3), (16, 16, 3), (16, 16, 3), (9, 16, 3)], 0.2)
    srcnn915 = random_layers([(64, 1, 9), (32, 64, 1), (1, 32, 5)], 0.5)
    models = {
        "shuffle-x3": srcnn_model(3, shuffle, architecture="shuffle"),
        "srcnn915-x2": srcnn_model(2, srcnn915, architecture="srcnn915", residual="0"),
    }
    (FOLDER / "input.u8").write_bytes(picture.numpy().tobytes())
    for name, model in models.items():
        write_vector(name, model, picture)

    contrast = torch.linspace(0.1, 1, 70) * torch.linspace(1, 0.4, 37)[:, None]  # each tile has its own
    tiles = (128 + contrast * torch.randint(-127, 128, (37, 70))).to(torch.uint8)
    (FOLDER / "tiles.u8").write_bytes(tiles.numpy().tobytes())
    write_vector("rotnet-x2", rotnet_model(), tiles)
    write_gauge_vector(tiles)


if __name__ == "__main__":
    main()
