"""ONNX's Conv and ConvTranspose, as the square, dense, centred convolutions of a graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..graph import Array, ModelError
from .builder import Builder, Tensor

_PADS_A_MARGIN = "it pads a tensor that was padded or cropped before, so its edges are not the picture's"


def _dense(weight: Array, settings: dict[str, Any]) -> Array:
    """With zeros between the groups, and between the taps of a dilated kernel."""
    groups, (down, across) = settings.get("group", 1), settings.get("dilations", (1, 1))
    outer, inner, height, width = weight.shape
    dense = np.zeros((outer, inner * groups, (height - 1) * down + 1, (width - 1) * across + 1))
    for index, taps in enumerate(weight):
        first = index // (outer // groups) * inner
        dense[index, first : first + inner, ::down, ::across] = taps
    return dense


def _stride(settings: dict[str, Any]) -> int:
    down, across = settings.get("strides", (1, 1))
    if down != across:
        raise ModelError(f"its strides are {down} and {across}, and must be equal")
    return int(down)


def _leading_pads(settings: dict[str, Any], totals: list[int]) -> list[int]:
    """Above and on the left. `totals` is what both ends of each axis must add up to."""
    automatic = settings.get("auto_pad", "NOTSET")
    if automatic.startswith("SAME") or "output_shape" in settings:
        return [(max(total, 0) + (automatic != "SAME_UPPER")) // 2 for total in totals]
    return list(settings.get("pads", (0, 0))[:2])


def _in_blocks(weight: Array, centres: list[int], block: int) -> Array:
    """[a, b, h, w] -> [a, b * block^2, k, k], with the tap at `centres` first in the middle block."""
    sides = weight.shape[2:]
    radius = max(max(-(-c // block), (side - 1 - c) // block) for c, side in zip(centres, sides, strict=True))
    side = 2 * radius + 1
    top, left = (radius * block - centre for centre in centres)
    square = np.zeros((*weight.shape[:2], side * block, side * block))
    square[..., top : top + sides[0], left : left + sides[1]] = weight
    square = square.reshape(*weight.shape[:2], side, block, side, block).transpose(0, 1, 3, 5, 2, 4)
    return square.reshape(len(weight), -1, side, side)


def _margin(candidates: list[int]) -> int:
    if candidates[0] != candidates[1]:
        raise ModelError("it pads or crops the rows and the columns by different amounts")
    return candidates[0]


def convolve(
    builder: Builder, x: Tensor, weight: Array, bias: Array | float, settings: dict[str, Any], size: list[int]
) -> Tensor:
    """`size` is the result's. A stride becomes a space_to_depth in front."""
    weight, stride = _dense(weight, settings), _stride(settings)
    sides = weight.shape[2:]
    totals = [(size[axis] - 1) * stride + sides[axis] - x.shape[1 + axis] for axis in (0, 1)]
    pads = _leading_pads(settings, totals)
    # Round a picture that was padded beforehand, zeros spoil only a rim which the model goes on to crop.
    padded = max(*pads, *totals) > 0 and x.margin <= 0
    if padded and x.margin:
        raise ModelError(_PADS_A_MARGIN)
    if stride > 1:
        centres, margin = [pad + x.margin for pad in pads], 0
        x = builder.space_to_depth(replace(x, margin=0), stride)
    else:
        centres = [
            pads[axis] if totals[axis] == sides[axis] - 1 else (sides[axis] - 1) // 2 for axis in (0, 1)
        ]
        margin = _margin([x.margin + pad - centre for pad, centre in zip(pads, centres, strict=True)])
    x = builder.convolve(x, _in_blocks(weight, centres, stride), bias, "zero" if padded else "none")
    return replace(x, height=size[0], width=size[1], margin=margin)


def convolve_transposed(
    builder: Builder, x: Tensor, weight: Array, bias: Array | float, settings: dict[str, Any], size: list[int]
) -> Tensor:
    """A convolution for each position of a block, and a depth_to_space."""
    weight, stride = _dense(weight, settings), _stride(settings)
    sides, extra = weight.shape[2:], settings.get("output_padding", (0, 0))
    totals = [(x.shape[1 + axis] - 1) * stride + sides[axis] + extra[axis] - size[axis] for axis in (0, 1)]
    pads = _leading_pads(settings, totals)
    whole = size == [x.height * stride, x.width * stride]
    centres = pads if whole else [(side - stride + 1) // 2 for side in sides]
    margin = _margin([x.margin * stride + centre - pad for pad, centre in zip(pads, centres, strict=True)])
    kernel = _in_blocks(weight, centres, stride).swapaxes(0, 1)[..., ::-1, ::-1]
    biases = np.repeat(bias * np.ones(weight.shape[1]), stride**2)
    x = builder.convolve(x, kernel, biases, "zero" if whole and not x.margin else "none")
    x = builder.depth_to_space(x, stride) if stride > 1 else x
    return replace(x, height=size[0], width=size[1], margin=margin)


def pad(builder: Builder, x: Tensor, padding: str, margin: int) -> Tensor:
    """A copy that goes on beyond the picture. It folds into the unpadded convolution that reads it."""
    if x.margin:
        raise ModelError(_PADS_A_MARGIN)
    return replace(builder.select(x, np.arange(x.channels), padding), margin=margin)
