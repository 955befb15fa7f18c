"""Prints the quality tables, from the public test sets in DATA."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from measure.report import Table, publish
from measure.tools import ToolError, among, common_parser, select

from quality import flow, noise, real, stills, videos
from quality.real_clips import SOURCES
from quality.runner import Runner

# A section gives the runner its jobs, and returns what makes its table once they have run.
SECTIONS: dict[str, Callable[[Runner], Callable[[], Table | None]]] = {
    **real.SECTIONS,
    **stills.SECTIONS,
    **videos.SECTIONS,
    **noise.SECTIONS,
    **flow.SECTIONS,
}


def main() -> int:
    parser = common_parser("quality", __doc__, SECTIONS)
    parser.add_argument("--frames", type=int, help="use only this many frames of each video, with no targets")
    parser.add_argument("--sources", type=among(SOURCES), default=list(SOURCES), help=",".join(SOURCES))
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the encoded clips here between runs")
    options = parser.parse_args()
    if not options.data or not options.data.is_dir():
        parser.error(f"DATA is {options.data or 'not set'}; it must name the folder of test sets")

    with tempfile.TemporaryDirectory(prefix="upres-quality-") as scratch:
        cache = (options.cache or Path(scratch)).absolute()
        runner = Runner(select(options, scratch), options.frames, options.sources, cache)
        plans = {name: SECTIONS[name](runner) for name in options.sections}
        runner.finish()
        tables = {name: table for name, plan in plans.items() if (table := plan())}
    if not tables:
        raise ToolError("There is nothing to measure with these filters, sections and data.")
    for name, table in tables.items():
        if options.frames and name in {*real.SECTIONS, *videos.SECTIONS, *noise.SECTIONS}:
            table.remark = f"Only {options.frames} frames of each sequence, so the targets do not apply."
            table.rows = [replace(row, at_least=None) for row in table.rows]
    return publish(f"# Quality with {runner.selection.machine}", tables.values(), options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ToolError, OSError) as error:
        sys.exit(str(error))
