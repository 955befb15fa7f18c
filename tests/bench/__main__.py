"""Prints the speed tables: the _cuda filters beside their peers, or with no GPU the twins."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure.report import Table, publish
from measure.tools import ToolError, common_parser, select, warn

from bench import cards, imported, pipelines, pytorch, targets, through_ffmpeg, through_library, wavelets
from bench.cases import Bench
from bench.source import find_source

# They run one at a time, with the GPU to themselves.
SECTIONS: dict[str, Callable[[Bench], Iterator[Table]]] = {
    "ffmpeg": through_ffmpeg.against_peers,
    "library": through_library.measure,
    "targets": targets.measure,
    "imported": imported.against_cudnn,
    "wavelets": wavelets.measure,
    "streams": through_ffmpeg.many_streams,
    "pipelines": pipelines.measure,
    "twins": through_ffmpeg.twins,
    "onnxruntime": imported.against_onnxruntime,
    "pytorch": pytorch.measure,
    "cards": cards.measure,
}
WITHOUT_GPU = {"twins", "onnxruntime"}


def tables(bench: Bench, sections: list[str]) -> Iterator[Table]:
    for name in sections:
        if bench.selection.card or name in WITHOUT_GPU:
            start = time.monotonic()
            yield from (table for table in SECTIONS[name](bench) if table.rows or table.remark)
            warn(f"The {name} section took {time.monotonic() - start:.1f} s.\n")


def main() -> int:
    parser = common_parser("bench", __doc__, SECTIONS)
    default = os.environ.get("INPUT") or None
    parser.add_argument("--input", type=Path, default=default, help="a video or a picture; default: $INPUT")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="upres-bench-") as scratch:
        bench = Bench(select(options, scratch), find_source(options.input, options.data))
        if not bench.selection.card and WITHOUT_GPU.isdisjoint(options.sections):
            raise ToolError("These sections need an NVIDIA GPU; twins and onnxruntime run without one.")
        heading = f"# Speed of {bench.selection.machine}\n\nThe pictures are {bench.source.description}."
        return publish(heading, tables(bench, options.sections), options.json)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ToolError as error:
        sys.exit(str(error))
