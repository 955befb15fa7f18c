"""What a model file computes, in plain floating point. Slow, and meant to be read."""

import torch
from torch import Tensor
from torch.nn import functional

from . import cubic
from .modelfile import Model

NODES = 17  # a side of a table; node k stands for the 8-bit value 16 k
NODE_SPACING = 16
NODE_STRIDES = (NODES**3, NODES**2, NODES, 1)
ROTATIONS = 4
TILE = 32  # a side of what ROT-Net sees, in input pixels
PATTERNS = (  # (dy, dx) of each table's taps
    ((0, 0), (0, 1), (1, 0), (1, 1)),
    ((0, 0), (0, 2), (2, 0), (2, 2)),
    ((0, 0), (1, 1), (1, 2), (2, 1)),
)
PATTERN_RADIUS = 2


def forward(model: Model, picture: Tensor) -> Tensor:
    """[h, w] 8-bit code values -> [h * scale, w * scale], neither rounded nor clipped."""
    pictures = picture.float()[None, None]
    if model.metadata["kind"] == "lutsr":
        return _lutsr(model, pictures)[0, 0]
    return (_srcnn(model, pictures / 256 - 0.5)[0, 0] + 0.5) * 256


def srcnn_layers(model: Model) -> list[tuple[Tensor, Tensor]]:
    """(weight, bias) from the first layer to the last."""
    return [
        (model.tensors[f"layers.{index}.weight"], model.tensors[f"layers.{index}.bias"])
        for index in range(len(model.tensors) // 2)
    ]


def rotated_tap(dy: int, dx: int, rotation: int) -> tuple[int, int]:
    for _ in range(rotation):
        dy, dx = dx, -dy
    return dy, dx


def rotation_weights(tensors: dict[str, Tensor], pictures: Tensor) -> Tensor:
    """ROT-Net: [n, 1, h, w] code values -> [n, 4, h, w] weights from 0 to 2."""

    def parameters(layer: str) -> tuple[Tensor, Tensor]:
        return tensors[f"rot.{layer}.weight"], tensors[f"rot.{layer}.bias"]

    count, _, height, width = pictures.shape
    whole = functional.pad(pictures, (0, -width % TILE, 0, -height % TILE), mode="replicate")
    tiles = whole.unfold(2, TILE, TILE).unfold(3, TILE, TILE).reshape(-1, 1, TILE, TILE)
    features = (tiles - tiles.mean((2, 3), keepdim=True)) / 128
    for layer in ("conv1", "conv2", "conv3"):
        features = functional.conv2d(features, *parameters(layer), padding=1).clamp(0, 16)
        features = functional.max_pool2d(features, 2)
    features = functional.linear(features.mean((2, 3)), *parameters("fc1")).clamp(0, 16)
    weights = (1 + functional.linear(features, *parameters("fc2"))).clamp(0, 2)
    grid = weights.view(count, whole.shape[2] // TILE, -1, ROTATIONS).permute(0, 3, 1, 2)
    blended: Tensor = functional.interpolate(grid, scale_factor=TILE, mode="bilinear")
    return blended[:, :, :height, :width]


def _nearest(pictures: Tensor, scale: int) -> Tensor:
    return pictures.repeat_interleave(scale, 2).repeat_interleave(scale, 3)


def _simplex_blend(table: Tensor, values: Tensor) -> Tensor:
    """table [17, 17, 17, 17, s, s], values [h, w, 4] -> [h, w, s, s]."""
    strides = torch.tensor(NODE_STRIDES)
    node = ((values // NODE_SPACING).long() * strides).sum(-1)
    fractions, order = (values % NODE_SPACING / NODE_SPACING).sort(descending=True)
    blocks = table.flatten(0, 3).float()
    blend = blocks[node]
    for step in range(4):
        following = node + strides[order[..., step]]
        blend += fractions[..., step, None, None] * (blocks[following] - blocks[node])
        node = following
    return blend


def _lutsr(model: Model, pictures: Tensor) -> Tensor:
    height, width = pictures.shape[2:]
    weights = torch.ones(ROTATIONS, height, width)
    if "rot.fc2.bias" in model.tensors:
        weights = rotation_weights(model.tensors, pictures)[0]
    padded = functional.pad(pictures, [PATTERN_RADIUS] * 4, mode="replicate")[0, 0]
    total = torch.zeros(height, width, model.scale, model.scale)
    for rotation in range(ROTATIONS):
        for table, pattern in zip(model.tensors["tables"], PATTERNS, strict=False):
            taps = [rotated_tap(dy, dx, rotation) for dy, dx in pattern]
            planes = [
                padded[PATTERN_RADIUS + dy :, PATTERN_RADIUS + dx :][:height, :width] for dy, dx in taps
            ]
            blocks = _simplex_blend(table, torch.stack(planes, -1))
            total += weights[rotation, :, :, None, None] * blocks.rot90(-rotation, (2, 3))
    detail = functional.pixel_shuffle(total.flatten(2).permute(2, 0, 1), model.scale)
    return _nearest(pictures, model.scale) + detail / (1 << int(model.metadata["shift"]))


def _convolve(model: Model, features: Tensor) -> Tensor:
    *hidden, last = srcnn_layers(model)
    for weight, bias in hidden:
        features = functional.conv2d(features, weight, bias).relu()
    return functional.conv2d(features, *last)


def _srcnn(model: Model, samples: Tensor) -> Tensor:
    scale = model.scale
    radius = sum(weight.shape[-1] // 2 for weight, _ in srcnn_layers(model))
    padded = functional.pad(samples, [radius] * 4, mode="replicate")
    if model.metadata["architecture"] == "shuffle":
        return _nearest(samples, scale) + functional.pixel_shuffle(_convolve(model, padded), scale)
    rows, columns = (cubic.enlarging(size, scale, crop=radius * (scale - 1)) for size in padded.shape[2:])
    enlarged = rows @ padded @ columns.T
    output = _convolve(model, enlarged)
    if model.metadata["residual"] == "1":
        output += enlarged[:, :, radius:-radius, radius:-radius]
    return output
