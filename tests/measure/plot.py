"""Plots quality against time: python3 -m measure.plot BENCH.json QUALITY.json > plot.svg"""

import itertools
import json
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

from support.descriptors import FILTER_NAMES

# A title, the quality test, and the work that is timed.
PANELS = [
    ("Upscaling x2", "Set14 x2", "1080p x2"),
    ("Upscaling video x4", "Vid4 x4", "540p x4"),
    ("Denoising video", "sigma 20", "1080p"),
]
PALETTE = ("#0072b2", "#009e73", "#d55e00", "#a64d9c", "#e69f00", "#56b4e9")
COLOURS = dict(zip(FILTER_NAMES, itertools.cycle(PALETTE))) | {"bicubic": "#666", "lanczos": "#666"}
WIDTH, HEIGHT = 380, 340  # of a panel
LEFT, RIGHT, TOP, BOTTOM = 55, 365, 35, 275  # of its axes
LETTER, LINE = 7, 11  # the room that text takes

Figures = dict[tuple[str, str], float]


@dataclass(frozen=True)
class Point:
    subject: str
    microseconds: float
    decibels: float


@dataclass(frozen=True)
class Box:
    """One line high, around its middle."""

    x: float
    y: float
    width: float

    def touches(self, other: "Box") -> bool:
        return abs(self.x - other.x) < (self.width + other.width) / 2 and abs(self.y - other.y) < LINE


def place_label(dot: Box, width: float, taken: list[Box]) -> Box:
    """Right of the dot, else above, below or left of it: wherever it covers least."""
    aside = width / 2 + dot.width
    steps = [(aside, 0), (0, -LINE - 1), (0, LINE + 1), (-aside, 0)]
    places = [Box(dot.x + right, dot.y + down, width) for right, down in steps]
    return min(places, key=lambda place: sum(map(place.touches, taken)))


def read_figures(path: Path, unit: str) -> Figures:
    """By subject and test. Where two tables have the same, the first counts: ffmpeg's, not the library's."""
    rows = [row for row in json.loads(path.read_text())["rows"] if row["unit"] == unit and row["value"]]
    return {(row["subject"].removeprefix("scale_cuda "), row["test"]): row["value"] for row in reversed(rows)}


def text(x: float, y: float, words: str, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def panel(title: str, test: str, work: str, points: list[Point]) -> Iterator[str]:
    times, scores = [math.log10(point.microseconds) for point in points], [point.decibels for point in points]
    first, last = min(times) - 0.3, max(times) + 0.3
    low, high = math.floor(2 * min(scores) - 0.2) / 2, math.ceil(2 * max(scores) + 0.4) / 2

    def across(microseconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(microseconds) - first) / (last - first)

    def down(decibels: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (decibels - low) / (high - low)

    yield text((LEFT + RIGHT) / 2, 20, title, 'text-anchor="middle" font-weight="bold" font-size="14"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 38, f"ms a frame, {work}")
    yield text(-(TOP + BOTTOM) / 2, 16, f"PSNR in dB, {test}", 'text-anchor="middle" transform="rotate(-90)"')
    for tick in (digit * 10**power for power in range(7) for digit in (1, 3)):
        if first <= math.log10(tick) <= last:
            yield f'<path d="M{across(tick):.1f} {TOP}V{BOTTOM}" stroke="#e4e4e4"/>'
            yield text(across(tick), BOTTOM + 16, f"{tick / 1000:g}")
    for half in range(round(2 * low), round(2 * high) + 1):
        yield f'<path d="M{LEFT} {down(half / 2):.1f}H{RIGHT}" stroke="#e4e4e4"/>'
        yield text(LEFT - 6, down(half / 2) + 4, f"{half / 2:.1f}", 'text-anchor="end"')

    names = dict.fromkeys(point.subject.split()[0] for point in points if " " in point.subject)
    for line, name in enumerate(names):
        yield text(LEFT + 6, TOP + 16 + 14 * line, name, f'font-weight="bold" fill="{COLOURS[name]}"')

    dots = [Box(across(point.microseconds), down(point.decibels), 8) for point in points]
    taken = list(dots)
    for point, dot in zip(points, dots, strict=True):
        words = point.subject.split()
        label, colour = place_label(dot, LETTER * len(words[-1]), taken), COLOURS[words[0]]
        taken.append(label)
        yield f'<circle cx="{dot.x:.1f}" cy="{dot.y:.1f}" r="4" fill="{colour}"/>'
        yield text(label.x, label.y + 4, words[-1], f'text-anchor="middle" fill="{colour}"')


def plot(bench_path: Path, quality_path: Path) -> str:
    times, scores = read_figures(bench_path, "us"), read_figures(quality_path, "dB")
    groups: list[str] = []
    for title, test, work in PANELS:
        subjects = [subject for subject, each in scores if each == test and (subject, work) in times]
        if points := [Point(subject, times[subject, work], scores[subject, test]) for subject in subjects]:
            body = "\n".join(panel(title, test, work, points))
            groups.append(f'<g transform="translate({len(groups) * WIDTH})">\n{body}\n</g>')
    if not groups:
        raise ValueError("no filter has both a GPU time and a quality figure in these files")
    caption = json.loads(bench_path.read_text())["heading"].splitlines()[0].lstrip("# ")
    size = f'viewBox="0 0 {len(groups) * WIDTH} {HEIGHT}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([start, background, *groups, text(8, HEIGHT - 8, caption, 'fill="#666"'), "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(plot(Path(sys.argv[1]), Path(sys.argv[2])))
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot plot: {error}")
