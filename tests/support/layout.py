"""How FFmpeg's pixel formats lie in a raw file, worked out from their names."""

import re
from dataclasses import dataclass

SUBSAMPLING = {"444": (0, 0), "422": (1, 0), "420": (1, 1), "440": (0, 1), "411": (2, 0), "410": (2, 2)}
RGB_COMPONENTS = {"r": 0, "g": 1, "b": 2, "a": 3, "0": 3}


@dataclass(frozen=True)
class Layout:
    """Components are numbered Y, U, V, A or R, G, B, A; gray has only the first."""

    planes: tuple[tuple[int, ...], ...]  # the components that take turns in each plane
    depth: int = 8
    shift: int = 0  # unused low bits
    chroma_shift: tuple[int, int] = (0, 0)  # log2 of the subsampling, across and down

    @property
    def components(self) -> int:
        return sum(map(len, self.planes))

    @property
    def dtype(self) -> str:
        return "u1" if self.depth == 8 else "<u2"

    def shape(self, component: int, width: int, height: int) -> tuple[int, int]:
        across, down = self.chroma_shift if component in (1, 2) else (0, 0)
        return -(-height >> down), -(-width >> across)


def layout_of(name: str) -> Layout:
    """`name` has no "le" at its end."""
    if match := re.fullmatch(r"yuv(a|j)?(\d{3})p(\d*)(msb)?", name):
        depth = int(match[3] or 8)
        planes = tuple((component,) for component in range(4 if match[1] == "a" else 3))
        return Layout(planes, depth, 16 - depth if match[4] else 0, SUBSAMPLING[match[2]])
    if match := re.fullmatch(r"p([024])(\d\d)", name):
        sampling = {"0": "420", "2": "422", "4": "444"}[match[1]]
        return Layout(((0,), (1, 2)), int(match[2]), 16 - int(match[2]), SUBSAMPLING[sampling])
    if sampling := {"nv12": "420", "nv21": "420", "nv16": "422", "nv24": "444"}.get(name):
        return Layout(((0,), (2, 1) if name == "nv21" else (1, 2)), chroma_shift=SUBSAMPLING[sampling])
    if match := re.fullmatch(r"gray(\d*)", name):
        return Layout(((0,),), int(match[1] or 8))
    if match := re.fullmatch(r"(gbra?)p(\d*)", name):
        return Layout(tuple((RGB_COMPONENTS[letter],) for letter in match[1]), int(match[2] or 8))
    if match := re.fullmatch(r"([rgba0]{3,4})(24|48|64)?", name):
        pixel = tuple(RGB_COMPONENTS[letter] for letter in match[1])
        return Layout((pixel,), 16 if match[2] in ("48", "64") else 8)
    raise ValueError(f"the tests know no pixel format {name}")
