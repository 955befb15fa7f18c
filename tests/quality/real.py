"""The real-video protocol: clips are shrunk, encoded and enlarged again, and scored against Lanczos."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
from measure.report import FAILED, Row, Table
from measure.tools import ffmpeg

from quality import targets, vmaf
from quality.real_clips import SOURCES, copies, originals
from quality.real_scorer import Scorer, Take
from quality.runner import Runner, mean
from quality.videos import UPSCALERS, worst_row

MAIN = "avc30"  # the source of the rows for chroma, the worst clip and VMAF
RESTORED = ("clean", "avc23", "avc30", "mpeg2")
LANCZOS = ("lutsr", "fast")  # at strength=0

Subject = tuple[str, str]  # a filter and a preset


@functools.cache
def scorer(runner: Runner) -> Scorer:
    return Scorer(runner)


def sources_at(runner: Runner, scale: float) -> tuple[str, ...]:
    return tuple(source for source in (RESTORED if scale == 1 else SOURCES) if source in runner.sources)


class Result:
    """One filter on every clip. Its figures can be read once the scorer has finished."""

    def __init__(
        self, runner: Runner, subject: Subject, scale: float, only: str | None = None, **options: object
    ) -> None:
        """With `only`, it runs on that one source, and keeps the luma that it makes."""
        made = sources_at(runner, scale)
        self.sources = sources = (only,) if only else made
        name, preset = subject
        temporal = name == "mfsr"
        # The sources can follow each other through one filter unless its window is wider than their margins.
        groups = [(source,) for source in sources] if subject == ("mfsr", "slow") else [sources]
        self.takes: list[Take] = []
        for clip in copies(runner, scale, made):
            chain = runner.chain(name, preset, w=clip.truth.size[0], h=clip.truth.size[1], **options)
            self.takes += [scorer(runner).add(clip, group, chain, temporal, bool(only)) for group in groups]

    def by_clip(self, source: str) -> dict[str, float]:
        return {take.copies.truth.name: take.luma[source] for take in self.takes if source in take.sources}

    def luma(self, source: str) -> float:
        return mean(list(self.by_clip(source).values()))

    def chroma(self, source: str) -> float:
        return mean([take.chroma[source] for take in self.takes if source in take.sources])

    def gains(self, baseline: "Result", source: str) -> dict[str, float]:
        base = baseline.by_clip(source)
        return {clip: value - base[clip] for clip, value in self.by_clip(source).items()}

    def vmaf(self) -> list[float]:
        if math.isnan(self.luma(MAIN)):
            return [FAILED] * len(vmaf.NAMES)
        clips = [vmaf.scores(take.kept_luma(), take.copies.truth.luma) for take in self.takes]
        return [float(value) for value in np.mean(clips, axis=0)]


def video_subjects(runner: Runner, *filters: str) -> list[Subject]:
    """`paper` has no model for video."""
    subjects = [each for each in runner.selection.subjects(*filters) if each[1] != "paper"]
    return subjects if subjects and originals(runner) else []


def target_row(subject: Subject, test: str, value: float, unit: str = "dB", note: str = "") -> Row:
    name = " ".join(subject)
    return Row(name, test, value, unit, targets.REAL.get((name, test)), note=note)


def gain_rows(subject: Subject, job: str, result: Result, lanczos: Result) -> Iterator[Row]:
    def chroma_gain(source: str) -> float:
        return result.chroma(source) - lanczos.chroma(source)

    def worst(test: str, gains: dict[str, float]) -> Row:
        name, test = " ".join(subject), f"{job} {test}"
        return worst_row(name, test, gains, targets.REAL.get((name, test)))

    for source in result.sources:
        gain = result.luma(source) - lanczos.luma(source)
        yield target_row(subject, f"{job} {source}", gain, note=f"chroma {chroma_gain(source):+.2f}")
    if MAIN in result.sources:
        yield target_row(subject, f"{job} chroma", chroma_gain(MAIN))
        yield worst("worst", result.gains(lanczos, MAIN))
    if len(result.sources) == len(SOURCES):
        gains = {f"{clip}, {s}": gain for s in SOURCES for clip, gain in result.gains(lanczos, s).items()}
        yield worst("worst of any source", gains)


def lead_rows(subject: Subject, test: str, result: Result, other: Result, at_least: float) -> Iterator[Row]:
    """The least lead over another result, among the encoded sources."""
    if leads := {each: result.luma(each) - other.luma(each) for each in result.sources if each != "clean"}:
        yield worst_row(" ".join(subject), test, leads, at_least)


def plan_scale(scale: float, runner: Runner) -> Callable[[], Table | None]:
    subjects = video_subjects(runner, *UPSCALERS) if scale <= 2 or not runner.selection.quick else []
    if not subjects:
        return lambda: None
    job = f"x{scale:g}"
    lanczos = Result(runner, LANCZOS, scale, strength=0)
    results = {subject: Result(runner, subject, scale) for subject in subjects}
    undelayed = {s: Result(runner, s, scale, lookahead=0) for s in subjects if s[0] == "mfsr" and scale == 2}

    def table() -> Table:
        scorer(runner).finish()
        rows = [Row("Lanczos", f"{job} {source}", lanczos.luma(source), "dB") for source in lanczos.sources]
        for subject, result in results.items():
            rows += gain_rows(subject, job, result, lanczos)
            if subject in undelayed:
                floor = -targets.UNDELAYED_MOST_LOSS
                rows += lead_rows(subject, f"{job} with lookahead=0", undelayed[subject], result, floor)
            if subject == ("mfsr", "fast") and scale == 2 and ("srcnn", "medium") in results:
                rows += lead_rows(subject, f"{job} over srcnn medium", result, results["srcnn", "medium"], 0)
        return Table(f"Real video, {job}", rows, f"Gains over Lanczos. `chroma` and `worst` are at {MAIN}.")

    return table


def plan_restore(runner: Runner) -> Callable[[], Table | None]:
    subjects = video_subjects(runner, "srcnn", "mfsr")
    if not subjects or not sources_at(runner, 1):
        return lambda: None
    untouched = Result(runner, LANCZOS, 1, strength=0)
    results = {subject: Result(runner, subject, 1, restore=1) for subject in subjects}

    def table() -> Table:
        scorer(runner).finish()
        rows = []
        for subject, result in results.items():
            for source in result.sources:
                value = result.luma(source) - (0 if source == "clean" else untouched.luma(source))
                note = f"worst clip {min(result.gains(untouched, source).values()):+.2f}"
                rows.append(target_row(subject, f"restore {source}", value, note=note * (source != "clean")))
        return Table(
            "Real video, restored", rows, "Gains over the input, but for `clean`, which is its PSNR."
        )

    return table


def plan_vmaf(runner: Runner) -> Callable[[], Table | None]:
    subjects = video_subjects(runner, *UPSCALERS)
    if not subjects or MAIN not in runner.sources:
        return lambda: None
    with_vmaf = vmaf.is_installed()
    lanczos = Result(runner, LANCZOS, 2, MAIN, strength=0)
    results = {(each, "x2"): Result(runner, each, 2, MAIN) for each in subjects if with_vmaf}
    for each in subjects:
        if each[1] == "medium" and b" sharpness " in ffmpeg("-h", f"filter={each[0]}").stdout:
            results[each, "sharpness=0.5"] = Result(runner, each, 2, MAIN, sharpness=0.5)

    def table() -> Table:
        scorer(runner).finish()
        bases = dict(zip(vmaf.NAMES, lanczos.vmaf(), strict=True)) if with_vmaf else {}
        rows = [Row("Lanczos", f"x2 {name}", value, "") for name, value in bases.items()]
        for (subject, job), result in results.items():
            for (name, base), value in zip(bases.items(), result.vmaf() if with_vmaf else [], strict=True):
                rows.append(target_row(subject, f"{job} {name}", value - base, unit=""))
            rows.append(target_row(subject, f"{job} PSNR", result.luma(MAIN) - lanczos.luma(MAIN)))
        missing = "" if with_vmaf else " VMAF is left out: it needs `pip install torch vmaf-torch`."
        return Table(f"Real video, x2 at {MAIN}", rows, f"Gains over Lanczos.{missing}")

    return table


SECTIONS: dict[str, Callable[[Runner], Callable[[], Table | None]]] = {
    **{f"real-x{scale:g}": functools.partial(plan_scale, scale) for scale in targets.REAL_SCALES},
    "restore": plan_restore,
    "vmaf": plan_vmaf,
}
