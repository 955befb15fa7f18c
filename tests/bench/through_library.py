"""Times between CUDA events, memory and start-up, from time_filters.cpp."""

import json
from collections import defaultdict
from collections.abc import Iterator

from measure.report import FAILED, Row, Table
from measure.tools import PROGRAMS, execute, warn

from bench import cases
from bench.cases import P540, P1080, P2160, Bench, Case, usual

BEST_PATH = 0
Figures = dict[str, float]


def time_cases(bench: Bench, wanted: list[tuple[Case, int]]) -> dict[tuple[Case, int], Figures]:
    """Each case on a cuda_path, all in one process."""
    words = {
        (case, path): "{}:{}:in={}x{}:out={}x{}:path={}".format(
            case.name, case.options, *case.size, *case.output, path
        )
        for case, path in wanted
    }
    arguments = ["--seconds", 0.05, bench.input(P1080)[-1], "{}x{}".format(*P1080), *words.values()]
    done = execute(PROGRAMS / "time_filters", *arguments, check=False)
    if done.returncode:
        warn(f"time_filters ended with status {done.returncode}:\n{done.stderr.decode(errors='replace')}")
    found = {figures["case"]: figures for figures in map(json.loads, done.stdout.splitlines())}
    return {key: found.get(word, defaultdict(lambda: FAILED)) for key, word in words.items()}


def older_paths(bench: Bench) -> list[int]:
    card = bench.selection.card
    assert card
    return [path for path in (80, 75) if not bench.selection.quick and path < card.capability // 10 * 10]


def memory_mib(figures: Figures) -> float:
    """The driver may serve a small buffer from a block that it already had."""
    return max(figures["total_mib"], figures["working_mib"])


def measure(bench: Bench) -> Iterator[Table]:
    subjects, full = bench.subjects(), not bench.selection.quick
    if not subjects:
        return
    main = [usual(subject, P1080) for subject in subjects]
    paper = [case for case in [cases.PAPER_CASE] if case.subject in subjects]
    growing = [subject for subject in subjects if full and subject.endswith("medium")]
    timed = main + paper + [target.case for target in cases.TARGETS if target.case.subject in subjects]
    timed += [Case(subject, P540, 4) for subject in bench.subjects("lutsr", "srcnn", "mfsr") if full]
    timed += [usual(subject, size) for subject in growing for size in (P540, P2160)]
    timed = sorted(dict.fromkeys(timed), key=lambda case: subjects.index(case.subject))
    on_older = [(case, path) for case in main if case.preset != "slow" for path in older_paths(bench)]
    results = time_cases(bench, [(case, BEST_PATH) for case in timed] + on_older)
    best = {case: results[case, BEST_PATH] for case in timed}

    def time_row(case: Case) -> Row:
        bench.times.setdefault(case, best[case]["us"])
        notes = [f"host {best[case]['host_us']:,.0f} us"]
        notes += [
            f"sm_{path} path {results[each, path]['us']:,.0f} us" for each, path in on_older if each == case
        ]
        return Row(case.subject, case.work, best[case]["us"], "us", note="; ".join(notes))

    def growth_row(subject: str, small: cases.Size, large: cases.Size) -> Row:
        ratio = best[usual(subject, large)]["us"] / best[usual(subject, small)]["us"]
        return Row(
            subject, f"{large[1]}p against {small[1]}p", ratio, "x", at_most=(large[1] / small[1]) ** 2
        )

    def memory_row(case: Case, most: float | None = None) -> Row:
        figures = best[case]
        note = f"buffers {figures['working_mib']:.1f} MiB"
        return Row(
            case.subject, f"{case.work}, GPU memory", memory_mib(figures), "MiB", at_most=most, note=note
        )

    def footprint_rows(case: Case) -> Iterator[Row]:
        yield memory_row(case, cases.PAPER_MOST_MIB if case in paper else cases.MOST_MIB.get(case.name))
        start_up = best[case]["start_ms"]
        yield Row(case.subject, f"{case.work}, start-up", start_up, "ms", at_most=cases.MOST_START_MS)

    rows = [time_row(case) for case in timed]
    rows += [
        Row(case.subject, f"{case.work}, sm_{path} path", FAILED, "us")
        for case, path in on_older
        if "case" not in results[case, path]
    ]
    rows += [growth_row(subject, P540, P2160) for subject in growing]
    yield Table(
        "Through the library", rows, "GPU time for one frame; host is the time spent queueing its work."
    )
    remark = "Memory is beyond the context and the frames. Start-up lasts until the first result is complete."
    rows = [row for case in main + paper for row in footprint_rows(case)]
    rows += [memory_row(usual(subject, size)) for subject in growing for size in (P540, P2160)]
    yield Table("Memory and start-up", rows, remark)
