"""The eight NV12 frames that are timed: python3 -m bench.source FILE.nv12 writes them, at 1920x1080."""

import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure.media import Samples, read_clip, videos_in, write_raw

# Forth and back, so that the loop has no jump for a temporal filter to take for a cut.
ORDER = [0, 1, 2, 3, 4, 3, 2, 1]
DISTINCT = max(ORDER) + 1
# A mosaic of this size repeats in every larger picture, so that sizes can be compared on the same content.
WIDTH, HEIGHT = 960, 540


def fitted(plane: Samples, width: int, height: int) -> Samples:
    """Tiles or crops [frames, rows, columns]."""
    _, rows, columns = plane.shape
    return np.tile(plane, (1, math.ceil(height / rows), math.ceil(width / columns)))[:, :height, :width]


@dataclass(frozen=True)
class Source:
    description: str
    planes: list[Samples]  # Y, U, V

    def write(self, path: Path, width: int, height: int) -> list[object]:
        """Gives ffmpeg's arguments to read the file."""
        luma = fitted(self.planes[0][ORDER], width, height)
        chroma = [fitted(plane[ORDER], width // 2, height // 2) for plane in self.planes[1:]]
        return write_raw(path, [luma, np.stack(chroma, axis=-1)], "nv12")


def panned(planes: list[Samples]) -> list[Samples]:
    """Makes the first frame move by two pixels a frame."""
    steps = zip(planes, (2, 1, 1), strict=True)
    return [np.stack([np.roll(each[0], step * n, axis=1) for n in range(DISTINCT)]) for each, step in steps]


def from_file(path: Path) -> list[Samples]:
    planes = read_clip(path, DISTINCT)
    return planes if len(planes[0]) == DISTINCT else panned(planes)


def mosaic(clips: list[list[Samples]]) -> list[Samples]:
    """The middles of four clips."""

    def quarter(index: int, component: int) -> Samples:
        plane = clips[index % len(clips)][component]
        width, height = (side // (4 if component else 2) for side in (WIDTH, HEIGHT))
        top, left = max(plane.shape[1] - height, 0) // 2, max(plane.shape[2] - width, 0) // 2
        return fitted(plane[:, top:, left:], width, height)

    return [
        np.block([[quarter(2 * row + column, part) for column in (0, 1)] for row in (0, 1)])
        for part in range(3)
    ]


def generated() -> list[Samples]:
    """Shading and texture with a photograph's 1/f spectrum, and edges where a second such field is zero."""
    random = np.random.default_rng(0)
    frequency = np.hypot(np.fft.fftfreq(HEIGHT)[:, None], np.fft.rfftfreq(WIDTH)) + 0.002
    spectra = np.fft.rfft2(random.normal(size=(4, HEIGHT, WIDTH)))
    fields = np.fft.irfft2(spectra / frequency ** np.reshape([1.1, 1.8, 2, 2], (4, 1, 1)))
    texture, shapes, blue, red = fields / fields.std(axis=(1, 2), keepdims=True)
    planes = [
        120 + 28 * texture + 35 * np.tanh(20 * shapes),
        128 + 10 * blue[::2, ::2],
        128 + 10 * red[::2, ::2],
    ]
    return panned([plane.clip(16, 235).astype(np.uint8)[None] for plane in planes])


def find_source(input_file: Path | None, data: Path | None) -> Source:
    if input_file:
        return Source(input_file.name, from_file(input_file))
    if paths := videos_in(data)[:4]:
        names = ", ".join(path.stem for path in paths)
        return Source(f"a mosaic of {names}", mosaic([from_file(path) for path in paths]))
    return Source("a generated picture (give DATA or INPUT for real ones)", generated())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    chosen = find_source(
        *(Path(value) if (value := os.environ.get(name)) else None for name in ("INPUT", "DATA"))
    )
    chosen.write(Path(sys.argv[1]), 1920, 1080)
    print(f"Wrote {chosen.description}")
