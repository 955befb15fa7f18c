"""Pixel formats and colour: from FFmpeg's names to the library's description."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from . import _header
from ._errors import ArgumentError, choose
from ._library import new

MAX_SD_LINES = 576
# log2 of the subsampling, across and down
SUBSAMPLINGS = {"444": (0, 0), "440": (0, 1), "422": (1, 0), "420": (1, 1), "411": (2, 0), "410": (2, 2)}
SEMI_PLANAR = {
    "nv12": ("420", "uv"),
    "nv21": ("420", "vu"),
    "nv16": ("422", "uv"),
    "nv24": ("444", "uv"),
    "nv42": ("444", "vu"),
}
# A letter's place in UpresFormat.components. 0 is FFmpeg's name for an unused sample.
COMPONENTS = {"y": 0, "u": 1, "v": 2, "r": 0, "g": 1, "b": 2, "a": 3, "0": 3}
DEPTH = "(9|10|12|14|16)?"


class Size(NamedTuple):
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    """How a pixel format stores its samples."""

    name: str
    planes: tuple[str, ...]  # the components that take turns in each, as letters
    depth: int = 8
    subsampling: str = "444"
    shift: int = 0  # unused low bits

    @property
    def family(self) -> str:
        letters = "".join(self.planes)
        return "rgb" if "g" in letters else "yuv" if "u" in letters else "gray"

    @property
    def dtype(self) -> str:
        return "uint16" if self.depth > 8 else "uint8"

    @property
    def sample_bytes(self) -> int:
        return 2 if self.depth > 8 else 1

    def shapes(self, size: Size) -> list[tuple[int, ...]]:
        """Of each plane: rows and columns, then components if it has several. Chroma's size rounds up."""
        shapes: list[tuple[int, ...]] = []
        for letters in self.planes:
            across, down = SUBSAMPLINGS[self.subsampling if letters[0] in "uv" else "444"]
            rows, columns = -(-size.height >> down), -(-size.width >> across)
            shapes.append((rows, columns, len(letters)) if len(letters) > 1 else (rows, columns))
        return shapes


def layout_of(pix_fmt: str) -> Layout:
    name = re.sub(r"(?<=\d)le$", "", pix_fmt)
    if match := re.fullmatch(f"gray{DEPTH}", name):
        return Layout(pix_fmt, ("y",), int(match[1] or 8))
    if match := re.fullmatch(f"yuv([aj]?)({'|'.join(SUBSAMPLINGS)})p{DEPTH}", name):
        return Layout(pix_fmt, tuple("yuva" if match[1] == "a" else "yuv"), int(match[3] or 8), match[2])
    if name in SEMI_PLANAR:
        subsampling, chroma = SEMI_PLANAR[name]
        return Layout(pix_fmt, ("y", chroma), 8, subsampling)
    if match := re.fullmatch("p([024])(10|12|16)", name):
        subsampling = {"0": "420", "2": "422", "4": "444"}[match[1]]
        return Layout(pix_fmt, ("y", "uv"), int(match[2]), subsampling, shift=16 - int(match[2]))
    if match := re.fullmatch(f"((?:gbr|rgb)a?)p{DEPTH}", name):
        return Layout(pix_fmt, tuple(match[1]), int(match[2] or 8))
    if re.fullmatch("(rgb|bgr)(24|48|a|a64|0)|[a0](rgb|bgr)", name):
        return Layout(pix_fmt, (re.sub("24|48|64", "", name),), 16 if name.endswith(("48", "64")) else 8)
    raise ArgumentError(
        f"the pixel format {pix_fmt!r} is not supported; convert to one such as yuv420p, yuv422p10, nv12, "
        "p010, gray, rgb24, bgra or gbrp"
    )


@dataclass(frozen=True)
class Format:
    """What a frame's samples mean. A plain name, such as "yuv420p", may stand for one anywhere.

    A property that is None is guessed for the input, as FFmpeg does, and follows the input for the output.
    """

    pix_fmt: str
    _: KW_ONLY
    # A name, or a number of ITU-T H.273. The guess is BT.601 up to 576 lines, and BT.709 above.
    matrix: Literal["bt601", "bt470bg", "bt709", "bt2020", "fcc", "smpte240m"] | int | None = None
    # The guess is limited range for YUV but the yuvj formats. RGB is always full range.
    full_range: bool | None = None
    siting: Literal["left", "center", "top_left", "top", "bottom_left", "bottom"] | None = None
    # Of the input only; neither is converted. HDR keeps its highlights from ringing.
    transfer: Literal["pq", "hlg"] | int | None = None
    alpha_mode: Literal["straight", "premultiplied"] | None = None

    def __post_init__(self) -> None:
        layout_of(self.pix_fmt)

    def describe(
        self, size: Size, on_gpu: bool, source: _header.UpresFormat | None = None
    ) -> _header.UpresFormat:
        """`source` is the input's description, if this is the output's format."""
        layout = layout_of(self.pix_fmt)
        letters = "".join(layout.planes)
        family = _header.FAMILY[layout.family]
        is_jpeg = self.pix_fmt.startswith("yuvj")

        matrix = _header.MATRIX["bt601" if size.height <= MAX_SD_LINES else "bt709"]
        full_range = is_jpeg or layout.family != "yuv"
        siting = _header.SITING["center" if is_jpeg else "left"]
        if source is not None and source.family == family:
            matrix, full_range, siting = source.matrix, is_jpeg or source.full_range, source.siting
        if self.full_range is not None and layout.family != "rgb":
            full_range = self.full_range
        if self.matrix not in (None, 0, 2):  # H.273's RGB and "unspecified", which decoders report
            matrix = _number("matrix", self.matrix, _header.MATRIX)

        across, down = SUBSAMPLINGS[layout.subsampling]
        described = new(
            _header.UpresFormat,
            width=size.width,
            height=size.height,
            memory=_header.MEMORY["cuda" if on_gpu else "host"],
            family=family,
            alpha=_header.ALPHA["present" if "a" in letters else "padding" if "0" in letters else "none"],
            depth=layout.depth,
            shift=layout.shift,
            chroma_shift_x=across,
            chroma_shift_y=down,
            siting=_number("siting", self.siting or siting, _header.SITING),
            full_range=int(full_range),
            # BT.601 has two numbers, and a change between them is no change.
            matrix=_header.MATRIX["bt601"] if matrix == _header.MATRIX["bt470bg"] else matrix,
            transfer=_number("transfer", self.transfer or "unspecified", _header.TRANSFER),
            alpha_mode=_number("alpha_mode", self.alpha_mode, _header.ALPHA_MODE),
        )
        sample = layout.sample_bytes
        for plane, held in enumerate(layout.planes):
            for place, letter in enumerate(held):
                described.components[COMPONENTS[letter]] = (plane, len(held) * sample, place * sample)
        return described


def _number(option: str, value: str | int | None, names: dict[str, int]) -> int:
    return choose(option, value, names) if isinstance(value, str) else int(value or 0)
