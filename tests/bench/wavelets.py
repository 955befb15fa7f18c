"""Times of the bare wavelet transforms, from time_wavelets.cpp."""

import json
from collections.abc import Iterator

from measure.report import FAILED, Row, Table
from measure.tools import PROGRAMS, ToolError, execute, warn

from bench.cases import Bench

MOST_LIFTING_US = 12  # for one level of the 5/3 transform


def rows() -> Iterator[Row]:
    lines = execute(PROGRAMS / "time_wavelets").stdout.splitlines()
    times = {(each["kind"], each["levels"]): each for each in map(json.loads, lines)}
    for (kind, levels), figures in times.items():
        most = MOST_LIFTING_US if kind.startswith("dwt_cdf53") and levels == 1 else None
        wider = times[kind.replace("fp16", "fp32"), levels]
        for direction in ("forward", "inverse"):
            time = figures[f"{direction}_us"]
            note = "" if wider is figures else f"{1 - time / wider[f'{direction}_us']:.0%} less than fp32"
            test = f"{direction}, {levels} level{'s' * (levels > 1)}"
            yield Row(kind.replace("_", " "), test, time, "us", at_most=most, note=note)


def measure(bench: Bench) -> Iterator[Table]:
    if not bench.subjects("uwtdenoise"):
        return
    try:
        measured = list(rows())
    except ToolError as error:
        warn(error)
        measured = [Row("wavelets", "1080p", FAILED, "us")]
    yield Table("Wavelet transforms", measured, "One 1080p plane, through the library.")
