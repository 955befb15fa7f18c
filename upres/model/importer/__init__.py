"""Converts ONNX models and PyTorch checkpoints to format 2.

source.py runs the model in ONNX Runtime, lowering.py rewrites it step by step, folding.py joins the steps,
and checking.py compares the outcome with the original.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..files import Network
from ..graph import MAX_CELL, MAX_CONVOLUTIONS, Graph, ModelError
from . import source
from .checking import Check
from .folding import fold
from .lowering import Lowering

CHECKPOINT_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors", ".bin")


@dataclass
class Imported:
    network: Network
    sizes: list[source.Size]  # at which it equals the source model
    psnr: float  # dB, of its result in fp16 against ONNX Runtime's


def _read(path: Path) -> source.Source:
    if path.suffix.lower() not in CHECKPOINT_SUFFIXES:
        return source.Source(source.read(path))
    try:
        from . import checkpoint
    except ModuleNotFoundError as error:
        raise ModelError(f"a checkpoint needs the package {error.name}: pip install torch spandrel") from None
    return checkpoint.read(path)


def _with_larger_cells(graph: Graph) -> Iterator[Graph]:
    """For a model that pads to a multiple which its layers do not need. Nothing reads the added nodes."""
    picture = graph.nodes[0]
    for side in range(2 * graph.cell(), MAX_CELL + 1, graph.cell()):
        larger = replace(graph, nodes=list(graph.nodes))
        plane = larger.append(
            "cell.plane", "conv", picture.name, weight=np.zeros((1, picture.planes or 1, 1, 1))
        )
        larger.append("cell", "space_to_depth", plane, block=side)
        yield larger


def convert(path: Path, black: float = 0, white: float = 1) -> Imported:
    """`black` and `white` are the model's samples. Raises ModelError for whatever srcnn would get wrong."""
    model = _read(path)
    convolutions = [node for node in model.nodes if node.op_type == "Conv"]
    if len(convolutions) > 4 * MAX_CONVOLUTIONS:  # no folding would save it, and trying takes long
        raise ModelError(
            f"it has {len(convolutions)} convolutions, and the limit is {MAX_CONVOLUTIONS}; use a smaller network"
        )
    lowering = Lowering(model, black, white)
    graph = fold(lowering.builder.graph)
    scale = float(graph.shapes()[graph.outputs[0]].size)
    network = Network(graph, scale, "luma" if model.planes == 1 else "rgb")
    network.check()
    check = Check(lowering)
    if mismatch := check.mismatch(graph):
        others = _with_larger_cells(graph) if lowering.fills else iter(())
        if not (matching := next((other for other in others if not check.mismatch(other)), None)):
            raise check.explain(mismatch)
        network.graph = matching
    sizes = [sample.picture.shape[2:] for sample in check.samples]
    return Imported(network, sizes, check.half_precision_psnr(network.graph))
