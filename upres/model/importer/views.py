"""Works out what a chain of Reshape, Transpose, Slice and the like amounts to.

Exporters spell a pixel shuffle, a change of layout or a split in many ways. Rather than match each spelling,
the chain is run on an array that holds each sample's own index, and the outcome is recognised.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..graph import Array, ModelError
from .builder import Builder, Tensor

# Where the channels, the rows and the columns are among a value's four axes.
Layout = tuple[int, int, int]
NCHW, NHWC = (1, 2, 3), (3, 1, 2)


@dataclass(eq=False)
class View:
    """A value of the source model: the samples of a tensor, rearranged."""

    tensor: Tensor
    order: Array | None = None  # each element's flat index in the tensor; None for NCHW, as it stands
    settled: tuple[Tensor, Layout] | None = None  # what settle() found

    @classmethod
    def of(cls, tensor: Tensor, layout: Layout) -> "View":
        order = None if layout == NCHW else np.moveaxis(cls(tensor).indices(), NCHW, layout)
        return cls(tensor, order, (tensor, layout))

    def indices(self) -> Array:
        if self.order is not None:
            return self.order
        return np.arange(math.prod(self.tensor.shape), dtype=np.int32).reshape(1, *self.tensor.shape)

    def arranged_like(self, other: "View") -> bool:
        if self.tensor.shape != other.tensor.shape or (self.order is None) != (other.order is None):
            return False
        return self.order is None or np.array_equal(self.order, other.indices())

    def by_channel(self, constant: Array) -> Array | None:
        """A constant that broadcasts to this value, as one number for each of the tensor's channels."""
        channels, height, width = self.tensor.shape
        if np.all(constant == constant.flat[0]):
            return np.full(channels, constant.flat[0], np.float64)
        owners = np.arange(channels)[:, None, None] if self.order is None else self.order // (height * width)
        owners, values = np.broadcast_arrays(owners, constant)
        vector = np.zeros(channels)
        vector[owners] = values
        return vector if np.array_equal(vector[owners], values) else None


def settle(builder: Builder, view: View) -> tuple[Tensor, Layout]:
    """Adds the nodes that make a tensor of the view."""
    if view.order is None:
        return view.tensor, NCHW
    if view.settled:
        return view.settled
    if view.order.ndim == 4 and len(view.order) == 1:
        for layout in (NCHW, NHWC):
            order = np.moveaxis(view.order, layout, NCHW)[0]
            if min(order.shape[1:]) < 2:
                continue
            if tensor := _gathered(builder, view.tensor, order) or _spread(builder, view.tensor, order):
                view.settled = tensor, layout
                return view.settled
    raise ModelError(
        f"it reads {list(view.order.shape)}, rearranged from {[1, *view.tensor.shape]} by something "
        "other than a pixel shuffle or unshuffle, a choice of channels or an even crop"
    )


def _gathered(builder: Builder, x: Tensor, order: Array) -> Tensor | None:
    """Each channel takes every `block`-th sample of one of x's: a crop, a split or a pixel unshuffle."""
    _, height, width = order.shape
    block = int(order[0, 0, 1] - order[0, 0, 0])
    steps = block * (x.width * np.arange(height)[:, None] + np.arange(width))
    if block < 1 or not np.array_equal(order, order[:, :1, :1] + steps):
        return None
    channels, rows, columns = np.unravel_index(order[:, 0, 0], x.shape)
    crop = int(rows[0]) // block * block
    rows, columns = rows - crop, columns - crop
    if not all(0 <= phase < block for phase in (*rows, *columns)):
        return None
    x = replace(x, margin=x.margin - crop)
    x = builder.space_to_depth(x, block) if block > 1 else x
    return replace(builder.select(x, (channels * block + rows) * block + columns), height=height, width=width)


def _spread(builder: Builder, x: Tensor, order: Array) -> Tensor | None:
    """Each position of x fills a block: a pixel shuffle, or an enlargement by repeating samples."""
    _, height, width = order.shape
    sources = order[0, 0] % x.width
    block = int(np.sum(sources == sources[0] + 1))
    if not 1 < block <= min(height, width):
        return None
    crop = block * (int(sources[0]) + 1) - int(np.sum(sources == sources[0]))
    channels = np.roll(order[:, :block, :block] // (x.height * x.width), (crop, crop), (1, 2))
    rows, columns = np.arange(height)[:, None] + crop, np.arange(width) + crop
    expected = (channels[:, rows % block, columns % block] * x.height + rows // block) * x.width
    if not np.array_equal(order, expected + columns // block):
        return None
    if np.all(channels == channels[:, :1, :1]):
        x = builder.enlarge(builder.select(x, channels[:, 0, 0]), block, interpolation="nearest")
    else:
        x = builder.depth_to_space(builder.select(x, channels.ravel()), block)
    return replace(x, height=height, width=width, margin=x.margin - crop)
