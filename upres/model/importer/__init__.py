"""Converts ONNX models and PyTorch checkpoints to format 2.

source.py runs the model in ONNX Runtime, lowering.py rewrites it step by step, folding.py joins the steps,
and checking.py compares the outcome with the original.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..files import Network, read_tensors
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


def _is_imported(path: Path) -> bool:
    try:
        return bool(read_tensors(path))
    except ModelError:
        return False


def _read(path: Path) -> source.Source:
    if ".safetensors" in path.suffixes and _is_imported(path):
        raise ModelError("it is an upres model, and needs no import; give it to the filter's `model` option")
    if path.suffix.lower() not in CHECKPOINT_SUFFIXES:
        return source.Source(source.read(path))
    try:
        from . import checkpoint
    except ModuleNotFoundError as error:
        raise ModelError(f"a checkpoint needs the package {error.name}: pip install torch spandrel") from None
    return checkpoint.read(path)


def _match_cells(graph: Graph, lowering: Lowering) -> None:
    """A model may pad to a multiple that its layers do not need. Unread nodes then set the cell."""
    model, filler = lowering.source, lowering.filler
    if filler is None or model.only_size:
        return
    side = source.PROBE[1]
    try:
        (padded,) = model.values(np.zeros((1, model.planes, side + 1, side + 1)), [filler.output[0]]).values()
    except source.RunError:  # so it pads to no multiple
        return
    multiple = padded.shape[2] - side
    if graph.cell() % multiple == 0:
        return
    if multiple > MAX_CELL:
        raise ModelError(
            f"{source.label(filler)}: it pads the picture to a multiple of more than {MAX_CELL}; "
            "export the model without that step"
        )
    plane = graph.append("cell.plane", "conv", graph.nodes[0].name, weight=np.zeros((1, model.planes, 1, 1)))
    graph.append("cell", "space_to_depth", plane, block=multiple)


def convert(path: Path, black: float = 0, white: float = 1) -> Imported:
    """`black` and `white` are the model's samples. Raises ModelError for whatever srcnn would get wrong."""
    model = _read(path)
    convolutions = [node for node in model.nodes if node.op_type == "Conv"]
    if len(convolutions) > 4 * MAX_CONVOLUTIONS:  # no folding would save it, and trying takes long
        raise ModelError(
            f"it has {len(convolutions)} convolutions, and the limit is {MAX_CONVOLUTIONS}; "
            "use a smaller network"
        )
    lowering = Lowering(model, black, white)
    graph = fold(lowering.builder.graph)
    _match_cells(graph, lowering)
    scale = float(graph.shapes()[graph.outputs[0]].size)
    network = Network(graph, scale, "luma" if model.planes == 1 else "rgb")
    network.check()
    check = Check(lowering)
    if mismatch := check.mismatch(graph):
        raise check.explain(mismatch)
    sizes = [sample.picture.shape[2:] for sample in check.samples]
    return Imported(network, sizes, check.half_precision_psnr(graph))
