"""Measured figures beside their targets, as Markdown and as JSON."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

FAILED = math.nan  # the value of a measurement that could not be made, and of all that follows from it


@dataclass(frozen=True)
class Row:
    subject: str  # such as "lutsr medium"
    test: str  # such as "Set5 x4"
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def verdict(self) -> str:
        if math.isnan(self.value):
            return "FAILED"
        if self.at_least is not None:
            return "met" if self.value >= self.at_least else "MISSED"
        if self.at_most is not None:
            return "met" if self.value <= self.at_most else "MISSED"
        return ""

    def cells(self) -> list[str]:
        places = 0 if abs(self.value) >= 1000 else 1 if abs(self.value) >= 100 else 2
        if (self.unit == "dB" and abs(self.value) < 2) or self.unit == "px":
            places = 3
        bounds = [("≥", self.at_least), ("≤", self.at_most)]
        target = "".join(f"{sign} {bound:,g}" for sign, bound in bounds if bound is not None)
        measured = "" if math.isnan(self.value) else f"{self.value:,.{places}f} {self.unit}"
        return [self.subject, self.test, measured, target, self.verdict, self.note]


@dataclass
class Table:
    title: str
    rows: list[Row] = field(default_factory=list)
    remark: str = ""  # the conditions, or why there are no rows

    def markdown(self) -> str:
        lines = [["Filter", "Test", "Measured", "Target", "", "Notes"], ["---"] * 6]
        lines += [row.cells() for row in self.rows]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if self.rows else ""
        return "\n\n".join(filter(None, [f"## {self.title}", self.remark, table])) + "\n"


def publish(heading: str, tables: Iterable[Table], json_path: Path | None) -> int:
    """Prints and saves each table as it comes, so that a run that is cut short loses little.

    Returns the exit status: a missed target is a result, but a failed measurement is an error.
    """
    print(heading + "\n", flush=True)
    saved: list[dict[str, object]] = []
    verdicts = []
    for table in tables:
        print(table.markdown(), flush=True)
        verdicts += [row.verdict for row in table.rows]
        for row in table.rows:
            value = row.value if math.isfinite(row.value) else None
            saved.append({"table": table.title, **asdict(row), "value": value, "verdict": row.verdict})
        if json_path:
            json_path.write_text(json.dumps({"heading": heading, "rows": saved}, indent=1) + "\n")
    met, missed, failed = map(verdicts.count, ("met", "MISSED", "FAILED"))
    print(f"{met} targets met, {missed} missed; {failed} measurements failed.")
    return 1 if failed else 0
