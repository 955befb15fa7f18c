"""The layout that the networks work in. A cell is 2x2 luma samples of the input and their U and V."""

from fractions import Fraction

import torch
from torch import Tensor
from torch.nn import functional

from ..footage.resize import resize

CHANNELS = 6  # of an input cell
FILE_UNIT = 256  # code values to 1 of a sample in a file's graph
INPUT_UNIT = 32  # code values to 1 of a network's input, in training
OUTPUT_UNIT = 8  # and of its output
_CHANNEL_MULTIPLE = 8  # what tensor cores need


def blocks(scale: float) -> tuple[int, int]:
    """The sides of the luma and the chroma that a cell gives. At x1.5 chroma doubles, to be resampled."""
    return round(2 * scale), 2 if scale == 1.5 else round(scale)


def padded(channels: int) -> int:
    return channels + -channels % _CHANNEL_MULTIPLE


def _pack(luma: Tensor, chroma: Tensor, luma_block: int, chroma_block: int) -> Tensor:
    """[n, 1, ...] and [n, 2, ...] -> [n, rows, columns, padded channels]."""
    parts = [functional.pixel_unshuffle(luma, luma_block), functional.pixel_unshuffle(chroma, chroma_block)]
    spare = -sum(part.shape[1] for part in parts) % _CHANNEL_MULTIPLE
    parts.append(luma.new_zeros(len(luma), spare, *parts[0].shape[2:]))
    return torch.cat([part.movedim(1, 3) for part in parts], 3)


def input_cells(luma: Tensor, chroma: Tensor) -> Tensor:
    """Code values -> [n, rows + 2, columns + 2, 8], with the cells of the edges repeated."""
    cells = (_pack(luma, chroma, 2, 1) - 128) / INPUT_UNIT
    return functional.pad(cells.movedim(3, 1), (1, 1, 1, 1), "replicate").movedim(1, 3).contiguous()


def _nearest(planes: Tensor, factor: Fraction) -> Tensor:
    for axis in (2, 3):
        positions = torch.arange(int(planes.shape[axis] * factor), device=planes.device)
        planes = planes.index_select(axis, (2 * positions + 1) * factor.denominator // (2 * factor.numerator))
    return planes


def detail_cells(low: tuple[Tensor, Tensor], high: tuple[Tensor, Tensor], scale: float) -> Tensor:
    """What a network must add to the repeated samples of `low` to give `high`; each is luma and chroma."""
    luma_block, chroma_block = blocks(scale)
    luma = high[0] - _nearest(low[0], Fraction(luma_block, 2))
    chroma = high[1] - _nearest(low[1], Fraction(chroma_block))
    return _pack(luma, chroma, luma_block, chroma_block)


def cubic_filters(scale: float) -> Tensor:
    """[out, 3, 3, in]: from `input_cells` to a cubic enlargement's `detail_cells`, in OUTPUT_UNITs."""
    impulses = torch.eye(9 * CHANNELS).view(-1, 3, 3, CHANNELS).movedim(3, 1) * (INPUT_UNIT / OUTPUT_UNIT)
    luma, chroma = functional.pixel_shuffle(impulses[:, :4], 2), impulses[:, 4:]
    luma_block, chroma_block = blocks(scale)
    enlarged = (
        resize(luma, 3 * luma_block, 3 * luma_block, "catmull-rom"),
        resize(chroma, 3 * chroma_block, 3 * chroma_block, "catmull-rom", left=True),
    )
    responses = detail_cells((luma, chroma), enlarged, scale)[:, 1, 1, : luma_block**2 + 2 * chroma_block**2]
    return responses.T.unflatten(1, (3, 3, CHANNELS))
