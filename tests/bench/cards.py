"""What a frame asks of a GPU, by Nsight Compute's counters, and from that an estimate for other cards."""

import csv
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure.report import Row, Table
from measure.tools import PROGRAMS, ToolError, execute

from bench.cases import P1080, Bench, Case, usual
from bench.through_library import older_paths

# The profiler empties the caches before each launch, so every read counts. A write may never leave this
# card's large L2, so writes are counted on their way into it.
BYTES = ("dram__bytes_read.sum", "l1tex__m_l1tex2xbar_write_bytes.sum")
PRODUCTS = "sm__inst_executed_pipe_tensor_op_hmma.sum"
INSTRUCTIONS = "smsp__inst_executed.sum"  # of whole warps
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts.sum"  # accesses to L1 and shared memory
FLOP_A_PRODUCT = 2 * 16 * 8 * 16  # srcnn's `paper` also has smaller ones, so that preset is left out

# The shares of each peak that our larger kernels reach on Hopper.
DRAM_SHARE, TENSOR_SHARE, ISSUE_SHARE, L1_SHARE = 0.75, 0.6, 0.6, 0.7
LAUNCH_SECONDS = 3e-6

Counters = dict[str, float]  # of one launch


@dataclass(frozen=True)
class Peaks:
    """From a card's data sheet, at its boost clock."""

    name: str
    path: int
    bytes_a_second: float
    flop_a_second: float
    multiprocessors: int
    hertz: float

    def seconds(self, launch: Counters) -> float:
        """A launch takes as long as its busiest unit."""
        cycles_a_second = self.multiprocessors * self.hertz
        return LAUNCH_SECONDS + max(
            sum(launch[name] for name in BYTES) / (DRAM_SHARE * self.bytes_a_second),
            launch[PRODUCTS] * FLOP_A_PRODUCT / (TENSOR_SHARE * self.flop_a_second),
            launch[INSTRUCTIONS] / (ISSUE_SHARE * 4 * cycles_a_second),
            launch[WAVEFRONTS] / (L1_SHARE * cycles_a_second),
        )


CARDS = (
    Peaks("T4", 75, 320e9, 65e12, 40, 1590e6),
    Peaks("A10", 80, 600e9, 125e12, 72, 1695e6),
    Peaks("L4", 80, 300e9, 121e12, 58, 2040e6),
)


def read_launches(report: str) -> list[Counters]:
    """From ncu's CSV, which has a line for each counter of each launch, among the program's own output."""
    launches: dict[str, Counters] = defaultdict(dict)
    for row in csv.DictReader(line for line in report.splitlines() if line.startswith('"')):
        launches[row["ID"]][row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    if not launches:
        raise ToolError(f"ncu counted no launch:\n{report[-600:]}")
    return list(launches.values())


def rows_of(case: Case, path: int, launches: list[Counters]) -> Iterator[Row]:
    def total(*names: str) -> float:
        return sum(launch[name] for launch in launches for name in names)

    test = f"{case.work}, sm_{path} path"
    yield Row(case.subject, f"{test}, DRAM", total(*BYTES) / 1e6, "MB", note=f"{len(launches)} launches")
    yield Row(case.subject, f"{test}, tensor cores", total(PRODUCTS) * FLOP_A_PRODUCT / 1e9, "GFLOP")
    yield Row(case.subject, f"{test}, warp instructions", total(INSTRUCTIONS) / 1e6, "million")
    for card in CARDS:
        if card.path == path:
            estimate = sum(map(card.seconds, launches))
            yield Row(case.subject, f"{case.work}, estimate for {card.name}", estimate * 1e3, "ms")


def profile(ncu: Path, bench: Bench, case: Case, path: int) -> list[Counters]:
    metrics = ",".join((*BYTES, PRODUCTS, INSTRUCTIONS, WAVEFRONTS))
    options = ["--csv", "--print-units", "base", "--clock-control", "none", "--profile-from-start", "off"]
    frames = ["--frames", 1, bench.input(P1080)[-1], "{}x{}".format(*P1080)]
    job = [PROGRAMS / "time_filters", *frames, f"{case.name}:{case.options}:path={path}"]
    return read_launches(execute(ncu, *options, "--metrics", metrics, *job).stdout.decode())


def measure(bench: Bench) -> Iterator[Table]:
    title = "Work for a frame, and estimates for other cards"
    if not (ncu := shutil.which("ncu")):
        yield Table(title, remark="Not measured: Nsight Compute's ncu is not on the PATH.")
        return
    rows = [
        row
        for case in (usual(subject, P1080) for subject in bench.subjects() if not subject.endswith("paper"))
        for path in older_paths(bench)
        for row in rows_of(case, path, profile(Path(ncu), bench, case, path))
    ]
    yield Table(title, rows, "The work is counted on this card. The estimates are not measurements.")
