"""Writes the srcnn test vectors. From the repository root: python -m tests.unit.vectors.generate

input.u8                 13x11 8-bit samples, row by row
NAME.safetensors.gz      a random model
NAME.u16                 PyTorch's output as little-endian code value * 256, rounded and clipped
"""

from pathlib import Path

import torch
from torch import Tensor

from luts.train import modelfile, reference
from luts.train.srcnn import srcnn_model

WIDTH, HEIGHT = 13, 11


def random_layers(shapes: list[tuple[int, int, int]], last_gain: float) -> list[tuple[Tensor, Tensor]]:
    """From (out, in, k). Values are exact in fp16, and `last_gain` keeps most output in range."""
    layers = []
    for index, (outputs, inputs, kernel) in enumerate(shapes):
        gain = last_gain if index == len(shapes) - 1 else 1
        weight = torch.randn(outputs, inputs, kernel, kernel) * gain * (2 / inputs) ** 0.5 / kernel
        layers.append((weight.half().float(), (torch.randn(outputs) * 0.05).half().float()))
    return layers


def main() -> None:
    folder = Path(__file__).parent
    torch.default_generator.manual_seed(1)
    picture = torch.randint(256, (HEIGHT, WIDTH), dtype=torch.uint8)
    shuffle = random_layers([(16, 1, 3), (16, 16, 3), (16, 16, 3), (9, 16, 3)], 0.2)
    srcnn915 = random_layers([(64, 1, 9), (32, 64, 1), (1, 32, 5)], 0.5)
    models = {
        "shuffle-x3": srcnn_model(3, shuffle, architecture="shuffle"),
        "srcnn915-x2": srcnn_model(2, srcnn915, architecture="srcnn915", residual="0"),
    }
    (folder / "input.u8").write_bytes(picture.numpy().tobytes())
    for name, model in models.items():
        modelfile.save(model, folder / f"{name}.safetensors.gz")
        output = (reference.forward(model, picture) * 256).round().clamp(0, 65535)
        (folder / f"{name}.u16").write_bytes(output.numpy().astype("<u2").tobytes())


if __name__ == "__main__":
    main()
