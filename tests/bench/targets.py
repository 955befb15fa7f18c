"""The targets through the library: for both sources, on the best path and on sm_80's."""

from collections.abc import Iterator

from measure.report import Row, Table

from bench.cases import CLEAN_TARGETS, TARGETS, Bench, Case, Target
from bench.through_ffmpeg import frame_microseconds
from bench.through_library import BEST_PATH, older_paths, time_cases


def _row(bench: Bench, target: Target, path: int, ours: float) -> Row:
    case = target.case
    test = case.work + (f", sm_{path} path" if path else "")
    at_most = target.on_sm_80 if path else target.at_most
    if target.peer is None:
        return Row(case.subject, test, ours, "us", at_most=at_most)
    peer = Case(target.peer, case.size, case.scale)
    if peer not in bench.times:
        bench.times[peer] = frame_microseconds(bench, peer)
    theirs = bench.times[peer]
    note = f"ours {ours:,.1f} us; the peer {theirs:,.1f} us"
    return Row(case.subject, f"{test}, of {target.peer}", ours / theirs, "x", at_most=at_most, note=note)


def measure(bench: Bench) -> Iterator[Table]:
    paths = [BEST_PATH, *(path for path in older_paths(bench) if path == 80)]
    subjects = bench.subjects()
    targets = [each for each in TARGETS + CLEAN_TARGETS if each.at_most and each.case.subject in subjects]
    if not targets:
        return
    results = time_cases(bench, [(target.case, path) for target in targets for path in paths])
    rows = [_row(bench, each, path, results[each.case, path]["us"]) for each in targets for path in paths]
    yield Table("Sources and paths", rows, "GPU time for one frame. The targets are for an H100 or H200.")
