"""The shapes of the community's networks, in PyTorch, with random weights, for tests and the benchmark."""

import io
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional


def conv(inputs: int, outputs: int, side: int = 3, gain: float = 1, **options: Any) -> nn.Conv2d:
    """Its result is about `gain` times as strong as its input, so that deep layers still show."""
    layer = nn.Conv2d(inputs, outputs, side, **{"padding": side // 2} | options)
    nn.init.normal_(layer.weight, std=gain / layer.weight[0].numel() ** 0.5)
    return layer


class Compact(nn.Module):
    """SRVGGNetCompact, of Real-ESRGAN and AnimeJaNai."""

    def __init__(self, width: int = 64, depth: int = 16, scale: int = 4, planes: int = 3) -> None:
        super().__init__()
        self.scale, self.body = scale, nn.Sequential()
        for inputs in [planes] + [width] * depth:
            self.body.extend([conv(inputs, width, gain=1.3), nn.PReLU(width)])
            nn.init.uniform_(self.body[-1].weight, -0.1, 0.4)
        self.body.append(conv(width, planes * scale**2, gain=0.2))

    def forward(self, x: Tensor) -> Tensor:
        detail = functional.pixel_shuffle(self.body(x), self.scale)
        return detail + functional.interpolate(x, scale_factor=self.scale)


class ArtCnn(nn.Module):
    """C4F16 and C4F32: luma, with a skip round the inner layers and none round the whole."""

    def __init__(self, width: int = 16, scale: int = 2) -> None:
        super().__init__()
        self.scale, self.first = scale, conv(1, width)
        steps = [step for _ in range(4) for step in (conv(width, width, gain=1.4), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*steps, conv(width, width))
        self.last = conv(width, scale**2, gain=0.2)
        nn.init.constant_(self.last.bias, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        features = self.first(x)
        return functional.pixel_shuffle(self.last(self.body(features) + features), self.scale).clamp(0, 1)


class Span(nn.Module):
    """AnimeJaNai's SPAN: on 2x2 cells, with a 1x1 convolution in each block's gate."""

    def __init__(self, width: int = 48, blocks: int = 5, scale: int = 2) -> None:
        super().__init__()
        self.scale, self.first = scale, conv(12, width)
        self.blocks = nn.ModuleList(
            nn.ModuleList(conv(width, width, side, gain=1.3) for side in (3, 3, 3, 1)) for _ in range(blocks)
        )
        self.last = nn.Sequential(conv(4 * width, width, 1), conv(width, 12 * scale**2, gain=0.2))
        nn.init.constant_(self.last[1].bias, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[2:]
        if torch.jit.is_tracing() or height % 2 or width % 2:
            x = functional.pad(x, (0, (2 - width % 2) % 2, 0, (2 - height % 2) % 2), mode="reflect")
        stages = [self.first(functional.pixel_unshuffle(x, 2))]
        for a, b, c, gate in self.blocks:
            inner = a(stages[-1]).relu_()
            change = c(b(inner).relu_())
            stages.append((stages[-1] + change) * gate(change).tanh_())
        result = self.last(torch.cat([stages[0], stages[-1], stages[1], inner], 1))
        return functional.pixel_shuffle(result, 2 * self.scale)[
            ..., : height * self.scale, : width * self.scale
        ]


class Shuffle(nn.Module):
    """srcnn's own architecture of format 1; by default that of `medium` with `source=clean`."""

    def __init__(self, width: int = 32, depth: int = 6, scale: int = 2) -> None:
        super().__init__()
        layers = [conv(inputs, width, gain=1.4) for inputs in [1] + [width] * depth]
        steps = [step for layer in layers for step in (layer, nn.ReLU(inplace=True))]
        self.scale, self.body = scale, nn.Sequential(*steps, conv(width, scale**2, gain=0.2))

    def forward(self, x: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.body(x) + x, self.scale)


def to_onnx(
    network: nn.Module, shape: tuple[int, ...], dynamic: bool = True, **options: Any
) -> onnx.ModelProto:
    """By PyTorch's tracing exporter. `shape` is the input's, and `options` go to the exporter."""
    content = io.BytesIO()
    axes = {axis: f"side{axis}" for axis, side in enumerate(shape) if side > 3}
    picture = torch.rand(shape, dtype=next(network.parameters()).dtype)
    options = {"opset_version": 17, "dynamic_axes": {"input": axes} if dynamic else None} | options
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(network.eval(), (picture,), content, input_names=["input"], dynamo=False, **options)
    return onnx.load_from_string(content.getvalue())
