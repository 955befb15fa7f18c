"""Single pictures, shrunk with the cubic and enlarged again."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from measure.media import Samples, read_pictures
from measure.report import Row, Table
from measure.tools import warn

from quality import protocol
from quality.runner import Clip, Runner, Scores, mean
from quality.targets import PUBLISHED_BICUBIC, target

SCALES = {"Set5": (2, 3, 4), "Set14": (2, 3, 4), "BSD100": (4,), "Urban100": (4,)}
QUICK_SCALES = {"Set5": (2, 4), "Set14": (2, 4)}
FILES_A_PROCESS = 20
AUTO = ", source=auto"  # ends the name of a test that is run with the default models


def lanczos_chain(scale: int) -> str:
    return f"scale=iw*{scale}:ih*{scale}:flags=lanczos"


def sources_of(name: str, preset: str, both: bool) -> dict[str, str]:
    """By the end of the test's name, the values of `source` under which a preset has a model of its own."""
    clean = {} if (name, preset) == ("srcnn", "slow") else {"": "clean"}
    return clean | ({AUTO: "auto"} if both and preset != "paper" else {})


def mean_psnr(parts: Sequence[Scores]) -> float:
    return mean([value for part in parts for value in part.psnr])


def psnr_row(subject: str, test: str, psnr: float, ssim: float, *notes: str) -> Row:
    if subject == "bicubic" and test in PUBLISHED_BICUBIC:
        notes += (f"published {PUBLISHED_BICUBIC[test]:.2f}",)
    return Row(subject, test, psnr, "dB", target(subject, test), note="; ".join([f"SSIM {ssim:.4f}", *notes]))


def make_clips(runner: Runner, pictures: list[Samples], scale: int) -> list[tuple[Clip, Samples]]:
    """Pictures of one shape become the frames of one clip. Each clip comes with its input."""
    groups = defaultdict(list)
    for picture in pictures:
        picture = protocol.cropped(picture, scale)
        groups[picture.shape].append(picture)

    def make(group: list[Samples]) -> tuple[Clip, Samples]:
        small = protocol.cubic(np.concatenate(group), 1 / scale)
        truth = np.stack([protocol.luma(picture) for picture in group])
        return Clip(runner.grey_input(small), truth, border=scale, channels=len(group[0])), small

    return list(runner.pool.map(make, groups.values()))


def read_set(runner: Runner, name: str) -> list[Samples]:
    assert runner.selection.data
    paths = sorted(runner.selection.data.glob(f"stills/{name}/*.png"))
    if not paths:
        warn(f"{name} is left out: there are no PNG files in {runner.selection.data / 'stills' / name}")
    parts = [paths[first : first + FILES_A_PROCESS] for first in range(0, len(paths), FILES_A_PROCESS)]
    return [picture for part in runner.pool.map(read_pictures, parts) for picture in part]


def plan_set(name: str, runner: Runner) -> Callable[[], Table | None]:
    subjects = runner.selection.subjects("lutsr", "srcnn")
    scales = (QUICK_SCALES if runner.selection.quick else SCALES).get(name, ())
    pictures = read_set(runner, name) if subjects and scales else []
    results: dict[tuple[str, str], list[Scores]] = {}

    def add(test: str, clips: list[tuple[Clip, Samples]], scale: int, chosen: list[tuple[str, str]]) -> None:
        for filter_name, preset in chosen:
            for ending, source in sources_of(filter_name, preset, both=name == "Set5").items():
                chain = runner.chain(filter_name, preset, scale=scale, source=source)
                scores = [runner.filter(clip, chain, True) for clip, _ in clips]
                results[f"{filter_name} {preset}", test + ending] = scores

    lumas = [protocol.luma(picture)[None] for picture in pictures]
    for scale in scales if pictures else ():
        clips = make_clips(runner, lumas, scale)
        results["bicubic", f"{name} x{scale}"] = [runner.bicubic(*clip, scale) for clip in clips]
        results["lanczos", f"{name} x{scale}"] = [
            runner.filter(clip, lanczos_chain(scale), True) for clip, _ in clips
        ]
        add(f"{name} x{scale}", clips, scale, subjects)
    if any(len(picture) == 3 for picture in pictures):
        add(f"{name} x4, RGB way", make_clips(runner, pictures, 4), 4, runner.selection.subjects("lutsr"))

    def table() -> Table | None:
        rows = []
        for (subject, test), parts in results.items():
            rows.append(psnr_row(subject, test, mean_psnr(parts), mean([s for p in parts for s in p.ssim])))
            if subject == "lutsr paper" and ("lutsr fast", test) in results:
                gain = mean_psnr(parts) - mean_psnr(results["lutsr fast", test])
                rows.append(Row(subject, f"{test}, over fast", gain, "dB", at_least=0))
        return Table(f"{name}, {len(pictures)} pictures", rows) if rows else None

    return table


SECTIONS = {name: functools.partial(plan_set, name) for name in SCALES}
