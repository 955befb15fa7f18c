"""Converts networks for srcnn's `model` option, and describes model files."""

import argparse
import math
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from . import files, fusion
from .evaluate import Evaluator
from .graph import ModelError

_PLANES = {"luma": "luma", "rgb": "R, G and B", "yuv420": "Y, U and V (4:2:0)"}
_FULL_HD = 1920 * 1080
_MAX_FLAT_ERROR = 16  # in 8-bit code values; a trained network stays within a few


def _cost(multiply_adds: float) -> str:
    return (
        f"{multiply_adds:,.0f} multiply-adds an input pixel; "
        f"{2 * multiply_adds * _FULL_HD / 1e9:,.1f} GFLOP for a frame of 1920x1080"
    )


def describe(path: Path) -> dict[str, str]:
    tensors, metadata = files.read_tensors(path)
    facts = {"format": metadata.get("version", "?"), "filter": metadata.get("kind", "?")}
    facts["scale"] = f"x{metadata.get('scale', '?')}"
    parameters = f"{sum(values.size for values in tensors.values()):,}"
    if facts["filter"] == "lutsr" and "tables" in tensors:
        look_ups = len(tensors["tables"]) * (1 if facts["scale"] == "x1.5" else 4)  # by cells of 2x2
        cost = f"{look_ups} table look-ups an input pixel"
        return facts | {"planes": "luma", "parameters": parameters, "cost": cost}
    network = files.load(path)
    graph, shapes = network.graph, network.graph.shapes()
    counts = Counter(node.op for node in graph.nodes if node.op != "input")
    neighbour = fusion.neighbour_nodes(graph, network.kind, network.pool) if network.pool else set()
    each = graph.multiply_adds(neighbour)
    costs = {"cost": _cost(graph.multiply_adds() - each)}
    if neighbour:
        costs["neighbour"] = f"each adds {_cost(each)}"
    return facts | {
        "planes": _PLANES[network.colour],
        "nodes": ", ".join(f"{count} {op}" for op, count in counts.most_common()),
        "width": f"{max(shapes[node.name].channels for node in graph.nodes if node.op != 'concat')} channels",
        "parameters": parameters,
        **costs,
    }


def _print(facts: dict[str, str]) -> None:
    for name, value in facts.items():
        print(f"{name + ':':12}{value}")


def _flat_warning(network: files.Network) -> str | None:
    """A model does not say what range its samples have, but a wrong guess often shows on flat gray."""
    for gray in (64, 192):
        picture = np.full((1, len(files.COLOURS[network.colour]), 24, 24), gray / 255, np.float32)
        result = 255 * float(np.median(Evaluator(network.graph)(picture)[0]))
        if not abs(result - gray) <= _MAX_FLAT_ERROR:
            return f"flat gray of {gray} comes out as {result:.0f}; the model may need another --range"
    return None


def _import(source: Path, output: Path, black: float, white: float) -> None:
    from .importer import convert  # `show` has no need of ONNX Runtime

    if not (math.isfinite(white - black) and black < white):
        raise ModelError(f"--range is {black:g} {white:g}; give black and then white, such as 0 255")
    if output.is_dir() or not output.parent.is_dir():
        raise ModelError(f"the output is {output}; name a file in a folder that exists")
    if output.exists() and output.samefile(source):
        raise ModelError(f"the output is the input, {output}; give it another name")
    try:
        imported = convert(source, black, white)
    except ModelError as error:
        raise ModelError(f"{source}: {error}. Nothing was written.") from None
    files.save(imported.network, output)
    sizes = ", ".join(f"{width}x{height}" for height, width in imported.sizes)
    _print(describe(output) | {"checked": f"equals ONNX Runtime at {sizes}; {imported.psnr:.1f} dB in fp16"})
    if warning := _flat_warning(imported.network):
        print(f"warning: {warning}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="upres-model", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("import", help="convert a network, and check the result").add_argument
    add("input", type=Path, metavar="IN", help="an ONNX file, or a PyTorch checkpoint that spandrel knows")
    add("output", type=Path, metavar="OUT", help="NAME.safetensors, or NAME.safetensors.gz to compress it")
    add(
        "--range",
        type=float,
        nargs=2,
        default=(0, 1),
        metavar=("BLACK", "WHITE"),
        help="the samples that the model takes and gives (default: 0 1)",
    )
    add = commands.add_parser("show", help="print a model file's scale, planes and cost").add_argument
    add("file", type=Path, metavar="FILE")
    options = parser.parse_args(arguments)
    try:
        if options.command == "import":
            _import(options.input, options.output, *options.range)
        else:
            _print(describe(options.file))
    except (ModelError, OSError) as error:
        sys.exit(f"error: {error}")
