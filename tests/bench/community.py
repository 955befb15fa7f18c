"""The community's networks, with random weights: as model files, and timed in PyTorch and ONNX Runtime."""

import statistics
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from support.community import ArtCnn, Compact, Shuffle, Span, to_onnx
from torch import nn

from bench.cases import Size
from bench.torch_networks import microseconds
from upres.model import files
from upres.model.importer.folding import fold
from upres.model.importer.lowering import Lowering
from upres.model.importer.source import Source

# How to make each, and its planes.
SHAPES: dict[str, tuple[Callable[[], nn.Module], int]] = {
    "Compact 16x64": (Compact, 3),
    "ArtCNN C4F32": (lambda: ArtCnn(32), 1),
    "ArtCNN C4F16": (lambda: ArtCnn(16), 1),
    "SPAN 5x48": (Span, 3),
    "srcnn medium": (Shuffle, 1),
}
PYTORCH, ORT = f"PyTorch {torch.__version__}", f"ONNX Runtime {onnxruntime.__version__}"


class Peer:
    def __init__(self, name: str) -> None:
        torch.manual_seed(0)
        make, self.planes = SHAPES[name]
        self.network = make().requires_grad_(False)
        self.exported = to_onnx(self.network, (1, self.planes, 8, 8)).SerializeToString()

    def write(self, path: Path) -> float:
        """As `upres-model import` does, less its slow checks. Returns the multiply-adds for a pixel."""
        graph = fold(Lowering(Source(onnx.load_from_string(self.exported)), 0, 1).builder.graph)
        files.save(files.Network(graph, self.network.scale, "luma" if self.planes == 1 else "rgb"), path)
        return graph.multiply_adds()

    def cudnn_microseconds(self, size: Size) -> float:
        torch.backends.cudnn.benchmark = True
        layout = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
        network, picture = self.network.to(**layout), torch.rand(1, self.planes, *size[::-1]).to(**layout)
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):  # cuDNN must choose its kernels before the capture
            for _ in range(3):
                network(picture)
        with torch.cuda.graph(graph, stream=stream):
            network(picture)
        return microseconds(graph.replay, steps=4)

    def onnxruntime_seconds(self, size: Size, threads: int) -> float:
        """The median of three runs, after one to warm up."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(self.exported, options, ["CPUExecutionProvider"])
        feed = {"input": np.random.default_rng(0).random((1, self.planes, *size[::-1]), np.float32)}
        return statistics.median(timeit.repeat(lambda: session.run(None, feed), number=1, repeat=4)[1:])
