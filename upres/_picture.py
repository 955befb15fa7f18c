"""A frame's arrays as the planes that the library reads and writes.

A frame is a tuple with an array for each plane, or one array. One array of several planes has the shape
(planes, height, width) if they are alike, and otherwise (rows, width), with the planes one after the other.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from ._arrays import Allocator, Arrays, View, arrays_like, compact_strides
from ._errors import ArgumentError
from ._format import Layout, Size

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Picture:
    size: Size
    addresses: list[int]
    pitches: list[int]  # bytes
    arrays: list[Arrays]  # the library of each array
    views: list[View]  # which keep the memory


def parts_of(frame: Any) -> list[Any]:
    if isinstance(frame, tuple | list) and not frame:
        raise ArgumentError("a frame is an empty tuple, but must have an array for each plane")
    return list(frame) if isinstance(frame, tuple | list) else [frame]


def read(frame: Any, layout: Layout, gpu: int | None, stream: int) -> Picture:
    """An input frame in place. Arrays whose strides the library cannot follow are copied on their device."""
    parts = parts_of(frame)
    picture = _picture(parts, layout, gpu, stream)
    picture = picture or _picture([arrays_like(part).compact(part) for part in parts], layout, gpu, stream)
    assert picture is not None
    return picture


def make(
    layout: Layout, size: Size, as_tuple: bool, allocate: Allocator, gpu: int | None, stream: int
) -> tuple[Any, Picture]:
    """An output frame, and its planes."""
    whole = _whole_shape(layout, size)
    if not as_tuple and whole is None:
        raise ArgumentError(
            f"one array cannot hold {layout.name} at {size.width}x{size.height}; choose an even size, or "
            "give each frame as a tuple of planes"
        )
    shapes = layout.shapes(size) if as_tuple or whole is None else [whole]
    parts = [allocate(shape, layout.dtype) for shape in shapes]
    picture = _picture(parts, layout, gpu, stream)
    if picture is None or picture.size != size:
        raise ArgumentError("allocate must return a contiguous array of the shape that it is given")
    return tuple(parts) if as_tuple else parts[0], picture


def _picture(parts: list[Any], layout: Layout, gpu: int | None, stream: int) -> Picture | None:
    """None if the strides do not suit the library."""
    arrays = list(map(arrays_like, parts))
    if strays := {each.gpu for each in arrays} - {gpu}:
        one, other = ("the host" if place is None else f"GPU {place}" for place in (gpu, strays.pop()))
        raise ArgumentError(
            f"the first frame is on {one}, but another array is on {other}; keep them together"
        )
    views = [each.view(part, stream) for each, part in zip(arrays, parts, strict=True)]
    for view in views:
        if view.dtype != layout.dtype:
            raise ArgumentError(
                f"a frame holds {view.dtype}, but {layout.name} needs {layout.dtype} code values; convert "
                "it, or name its pixel format"
            )
    size = _size(views, layout)
    shapes = layout.shapes(size)
    planes = views if len(views) == len(shapes) else _split(views[0], shapes, layout.sample_bytes)
    if planes is None or not all(_has_whole_rows(plane, layout.sample_bytes, gpu) for plane in planes):
        return None
    return Picture(
        size, [each.address for each in planes], [each.strides[0] for each in planes], arrays, views
    )


def _whole_shape(layout: Layout, size: Size) -> Shape | None:
    """That of one array with every plane, if chroma covers the picture exactly."""
    shapes = layout.shapes(size)
    if len(set(shapes)) == 1:
        return shapes[0] if len(shapes) == 1 else (len(shapes), *shapes[0])
    samples = sum(map(math.prod, shapes))
    if samples != _samples_per_pixel(layout) * math.prod(size) or samples % max(size.width, 1):
        return None
    return samples // max(size.width, 1), size.width


def _samples_per_pixel(layout: Layout) -> float:
    return sum(map(math.prod, layout.shapes(Size(4, 4)))) / 16


def _size(views: list[View], layout: Layout) -> Size:
    given = [view.shape for view in views]
    first = (*given[0], 0, 0, 0)
    if len(given) == len(layout.planes):
        size = Size(first[1], first[0])
        if given == layout.shapes(size):
            return size
    else:
        stacked_rows = int(first[0] / _samples_per_pixel(layout))
        size = Size(first[2], first[1]) if len(given[0]) == 3 else Size(first[1], stacked_rows)
        if given == [_whole_shape(layout, size)]:
            return size

    example = Size(640, 360)
    forms = f"{_whole_shape(layout, example)}"
    if len(layout.planes) > 1:
        forms += f", or planes of {' + '.join(map(str, layout.shapes(example)))}"
    raise ArgumentError(
        f"a frame has the shape {' + '.join(map(str, given))}, which is not {layout.name}: at 640x360 that "
        f"is {forms}; name the frames' pixel format, and pass an iterable of whole frames"
    )


def _split(whole: View, shapes: list[Shape], sample_bytes: int) -> list[View] | None:
    """The planes of one array. Its rows may have gaps between them only if every plane's rows are as long."""
    if len(whole.shape) == 3:
        offsets = [plane * whole.strides[0] for plane in range(len(shapes))]
        strides = [whole.strides[1:]] * len(shapes)
    else:
        strides = [compact_strides(shape, sample_bytes) for shape in shapes]
        if whole.shape[1] > 1 and whole.strides[1] != sample_bytes:
            return None
        if len({each[0] for each in strides}) == 1:
            strides = [(whole.strides[0], *each[1:]) for each in strides]
        elif whole.strides[0] != strides[0][0]:
            return None
        lengths = (shape[0] * each[0] for shape, each in zip(shapes[:-1], strides, strict=False))
        offsets = list(itertools.accumulate(lengths, initial=0))
    return [
        View(whole.address + offset, shape, each, whole.dtype, whole)
        for offset, shape, each in zip(offsets, shapes, strides, strict=True)
    ]


def _has_whole_rows(plane: View, sample_bytes: int, gpu: int | None) -> bool:
    """Whether each row is compact and clear of the next. The stride of an axis of length 1 means nothing."""
    compact = compact_strides(plane.shape, sample_bytes)
    within = zip(plane.shape[1:], plane.strides[1:], compact[1:], strict=True)
    pitch = abs(plane.strides[0]) if gpu is None else plane.strides[0]
    return 0 in plane.shape or (
        all(length == 1 or stride == wanted for length, stride, wanted in within)
        and (plane.shape[0] == 1 or pitch >= compact[0])
    )
