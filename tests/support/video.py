"""Short videos as arrays: making them, and measuring how they differ."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from support.layout import Layout, layout_of


@dataclass(eq=False)
class Video:
    pix_fmt: str
    planes: list[np.ndarray]  # for each component, code values of shape (frames, height, width)
    tags: dict[str, str] = field(default_factory=dict)  # decoder options, such as color_range="pc"
    sar: str = "0/1"  # of a result

    @property
    def layout(self) -> Layout:
        return layout_of(self.pix_fmt)

    @property
    def luma(self) -> np.ndarray:
        return self.planes[0]

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[2], self.luma.shape[1]

    def __len__(self) -> int:
        return len(self.luma)

    def __getitem__(self, frames: slice | list[int]) -> "Video":
        return replace(self, planes=[plane[frames] for plane in self.planes])

    def __add__(self, later: "Video") -> "Video":
        pairs = zip(self.planes, later.planes, strict=True)
        return replace(self, planes=[np.concatenate(pair) for pair in pairs])

    def __repr__(self) -> str:
        return f"<{len(self)} frames of {self.size[0]}x{self.size[1]} {self.pix_fmt}>"

    def tagged(self, **tags: str) -> "Video":
        return replace(self, tags=self.tags | tags)

    def to_raw(self) -> bytes:
        layout = self.layout
        planes = [np.stack([self.planes[component] for component in plane], -1) for plane in layout.planes]
        samples = np.concatenate([plane.reshape(len(self), -1) for plane in planes], axis=1)
        return (samples << layout.shift).astype(layout.dtype).tobytes()

    @staticmethod
    def from_raw(raw: bytes, pix_fmt: str, size: tuple[int, int], frames: int) -> "Video":
        layout = layout_of(pix_fmt)
        shapes = [(*layout.shape(plane[0], *size), len(plane)) for plane in layout.planes]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        samples = np.frombuffer(raw, layout.dtype).astype(np.int32)
        assert len(samples) == frames * ends[-1], f"this is not {frames} frames of {size} {pix_fmt}"
        parts = np.split(samples.reshape(frames, -1) >> layout.shift, ends[:-1], axis=1)
        components = {
            component: part.reshape(frames, *shape)[..., place]
            for plane, shape, part in zip(layout.planes, shapes, parts, strict=True)
            for place, component in enumerate(plane)
        }
        return Video(pix_fmt, [components[index] for index in sorted(components)])


def paint(value: Callable, size=(48, 32), frames=1, pix_fmt="yuv420p") -> Video:
    """`value(component, frame, x, y)` gives 8-bit code values, at any depth, for arrays of positions.

    Positions are in luma pixels; a chroma sample stands at the first pixel that it covers.
    """
    layout = layout_of(pix_fmt)
    planes = []
    for component in range(layout.components):
        frame, y, x = np.indices((frames, *layout.shape(component, *size)))
        across, down = layout.chroma_shift if component in (1, 2) else (0, 0)
        codes = value(component, frame, x << across, y << down) * 2.0 ** (layout.depth - 8) + np.zeros(
            x.shape
        )
        planes.append(np.clip(np.rint(codes), 0, 2**layout.depth - 1).astype(np.int32))
    return Video(pix_fmt, planes)


def flat(codes: Sequence[float] = (90, 60, 200, 140), **shape) -> Video:
    return paint(lambda component, *_: codes[component], **shape)


def scene_at(x: np.ndarray, y: np.ndarray, seed: int = 0) -> np.ndarray:
    """Like a photograph: shading, texture and edges, defined at any position; about 35 to 220."""
    random = np.random.default_rng(seed)

    def waves(count: int, frequency: float) -> np.ndarray:
        parameters = random.uniform((0, 0.5, 0), (np.pi, 1, 7), (count, 3))
        return sum(
            np.sin(frequency * pitch * (x * np.cos(angle) + y * np.sin(angle)) + phase)
            for angle, pitch, phase in parameters
        )

    return 128 + 12 * waves(2, 0.06) + 6 * waves(5, 0.9) + 38 * np.tanh(3 * waves(3, 0.3))


def scene(seed=0, speed=(0.6, 0.35), sigma=0.0, **shape) -> Video:
    """A pan, in pixels a frame, with Gaussian noise. Chroma is smoother and weaker than luma."""
    random = np.random.default_rng(seed)

    def value(component, frame, x, y):
        x, y = x + speed[0] * frame, y + speed[1] * frame
        if component in (1, 2):
            clean = 128 + (scene_at(x / 3, y / 3, 4 * seed + component) - 128) / 3
        else:
            clean = scene_at(x, y, 4 * seed + component)
        return clean + random.normal(0, sigma, x.shape)

    return paint(value, **shape)


def largest_difference(one: Video, other: Video) -> int:
    """In code values, over every component."""
    assert (len(one), one.size) == (len(other), other.size)
    return max(int(np.abs(a - b).max()) for a, b in zip(one.planes, other.planes, strict=True))


def same(one: Video, other: Video) -> bool:
    return largest_difference(one, other) == 0


def psnr(one: np.ndarray, other: np.ndarray, depth: int = 8) -> float:
    error = np.mean(np.square(one - other, dtype=float))
    return 10 * math.log10((2**depth - 1) ** 2 / error) if error else math.inf
