"""Model files: safetensors, plain or gzip-compressed. Equal models give equal bytes."""

import gzip
import json
import struct
import zlib
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np
import safetensors.numpy

from . import fusion
from .graph import FP16_MAX, KEYS, SCALES, Array, Graph, ModelError, Node

# The subsampling of each plane.
COLOURS = {"luma": (1,), "rgb": (1, 1, 1), "yuv420": (1, 2, 2)}
SAMPLES = ("unit", "centred")
KINDS = ("srcnn", *fusion.PLANES)

_DTYPE_NAMES = {"int8": "I8", "float16": "F16", "float32": "F32"}
_HEADER_SIZE = struct.Struct("<Q")
_MAX_MEBIBYTES = 64  # unpacked


@dataclass
class Network:
    """A model of format 2."""

    graph: Graph
    scale: float
    colour: str
    samples: str = "unit"
    kind: str = "srcnn"
    metadata: dict[str, str] = field(default_factory=dict)  # beyond the fields above
    tensors: dict[str, Array] = field(default_factory=dict)  # those of no node

    @property
    def pool(self) -> str | None:
        """The node whose copies, one for each neighbouring frame, are summed."""
        return self.metadata.get("pool") if self.kind in fusion.PLANES else None

    def check(self) -> None:
        """Raises ModelError for a model that the library would refuse."""
        self.graph.check()
        fuses = self.kind in fusion.PLANES
        for key, choices in (
            ("kind", KINDS),
            ("scale", (1,) if self.kind == "uwtdenoise" else SCALES),
            ("colour", ("yuv420",) if fuses else COLOURS),
            ("samples", ("centred",) if fuses else SAMPLES),
        ):
            if getattr(self, key) not in choices:
                raise ModelError(f"{key} is {getattr(self, key)}; use one of {', '.join(map(str, choices))}")
        for name, values in self.tensors.items():
            if not np.all(np.abs(values) <= FP16_MAX):
                raise ModelError(f"{name} holds NaN or a value beyond fp16's 65504")
        picture = COLOURS[self.colour]
        inputs = [node.name for node in self.graph.nodes if node.op == "input"]
        self._check_planes("input", inputs, 1, sum(fusion.PLANES[self.kind], ()) if fuses else picture)
        self._check_planes("output", self.graph.outputs, self.scale, picture)
        if fuses:
            fusion.neighbour_nodes(self.graph, self.kind, self.pool)

    def _check_planes(self, side: str, names: list[str], scale: float, subsamplings: tuple[int, ...]) -> None:
        shapes = self.graph.shapes()
        found = [str(shapes[name].size) for name in names for _ in range(shapes[name].channels)]
        # A cell's one chroma sample cannot become 1.5 of them: it becomes 2, which the filter resamples.
        wanted = [str(Fraction(2 if (scale, s) == (1.5, 2) else scale) / s) for s in subsamplings]
        if found != wanted:
            raise ModelError(
                f"the {side} planes have {', '.join(found)} times the picture's size, "
                f"where {self.kind}'s {self.colour} at x{self.scale:g} has {', '.join(wanted)}"
            )


def write_tensors(path: Path, tensors: dict[str, Array], metadata: dict[str, str]) -> None:
    """Replaces `path` in one step; a name that ends in .gz is compressed."""
    # The safetensors package writes metadata in a random order, so the header is made here.
    header: dict[str, object] = {"__metadata__": metadata}
    data = bytearray()
    for name, values in sorted(tensors.items()):
        header[name] = {
            "dtype": _DTYPE_NAMES[values.dtype.name],
            "shape": list(values.shape),
            "data_offsets": [len(data), len(data) + values.nbytes],
        }
        data += values.tobytes()
    text = json.dumps(header, sort_keys=True, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    content = _HEADER_SIZE.pack(len(text)) + text + data
    if len(content) > _MAX_MEBIBYTES << 20:
        raise ModelError(
            f"{path} would hold {len(content) / 2**20:.1f} MiB, and the filters read at most "
            f"{_MAX_MEBIBYTES}; use a smaller network"
        )
    partial = path.with_name(path.name + ".part")
    try:
        partial.write_bytes(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_tensors(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    """The tensors and the metadata of a model of any kind and format."""
    content = path.read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        tensors = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
        raise ModelError(
            f"{path} is damaged, or no upres model ({error}); `upres-model import` converts other networks"
        ) from None
    (size,) = _HEADER_SIZE.unpack_from(content)
    metadata = json.loads(content[_HEADER_SIZE.size :][:size]).get("__metadata__") or {}
    if metadata.get("format") != "upres":
        raise ModelError(f"{path} is no upres model; `upres-model import` converts other networks")
    return tensors, metadata


def _described(node: Node) -> dict[str, object]:
    default = Node(node.name, node.op)
    keys = [key for key in KEYS[node.op] if getattr(node, key) != getattr(default, key)]
    return {key: getattr(node, key) for key in ("name", "op", *keys)}


def save(network: Network, path: Path, dtype: str = "float16") -> None:
    """Checks the network first. `dtype` is that of the convolutions' weights; the small tensors are F32."""
    network.check()
    graph = network.graph
    tensors = {name: values.astype(np.float32) for name, values in network.tensors.items()}
    for node in graph.nodes:
        tensors |= {name: v.astype(dtype if v.ndim == 4 else np.float32) for name, v in node.tensors.items()}
    description = {"nodes": list(map(_described, graph.nodes)), "outputs": graph.outputs, "fill": graph.fill}
    metadata = {
        "format": "upres",
        "version": "2",
        "kind": network.kind,
        "scale": f"{network.scale:g}",
        "colour": network.colour,
        "samples": network.samples,
        "graph": json.dumps(description, separators=(",", ":"), allow_nan=False),
    }
    write_tensors(path, tensors, network.metadata | metadata)


def _read_node(keys: dict[str, object], tensors: dict[str, Array]) -> Node:
    """Takes the node's tensors out of `tensors`."""
    node = Node(str(keys["name"]), str(keys["op"]))
    for key in keys.keys() - {"name", "op"}:
        if key not in KEYS.get(node.op, ()):
            raise ModelError(f"node {node.name} ({node.op}) has the unknown key {key}")
        setattr(node, key, keys[key])
    node.weight, node.bias, node.slopes = (
        tensors.pop(f"{node.name}.{part}", None) for part in ("weight", "bias", "slope")
    )
    return node


def _read_format_1(tensors: dict[str, Array], scale: int, metadata: dict[str, str]) -> Graph:
    """The two fixed architectures of docs/models.md. Takes the layers out of `tensors`."""
    graph = Graph()
    shuffles = metadata["architecture"] == "shuffle"
    picture = graph.append("picture", "input", planes=1)
    base = graph.append(
        "base", "enlarge", picture, up=scale, interpolation="nearest" if shuffles else "cubic"
    )
    last = picture if shuffles else base
    for name in [f"layers.{index}" for index in range(len(tensors) // 2)]:
        weight, bias = tensors.pop(f"{name}.weight"), tensors.pop(f"{name}.bias")
        last = graph.append(name, "conv", last, weight=weight, bias=bias, padding="none", activation="relu")
    graph.nodes[-1].activation = None
    if shuffles:
        last = graph.append("detail", "depth_to_space", last, block=scale)
    if shuffles or metadata["residual"] == "1":
        last = graph.append("result", "pointwise", last, add=base)
    graph.outputs = [last]
    return graph


def load(path: Path) -> Network:
    """A network of format 2, or an srcnn model of format 1 as the same graph. Tensors become float32."""
    stored, metadata = read_tensors(path)
    tensors = {name: values.astype(np.float32) for name, values in stored.items()}
    try:
        _, version, kind, scale = (metadata.pop(key) for key in ("format", "version", "kind", "scale"))
        if (version, kind) == ("1", "srcnn"):
            graph, colour, samples = _read_format_1(tensors, int(scale), metadata), "luma", "centred"
        elif version == "2":
            description = json.loads(metadata.pop("graph"))
            graph = Graph(**description | {"nodes": [_read_node(n, tensors) for n in description["nodes"]]})
            colour, samples = metadata.pop("colour"), metadata.pop("samples")
        else:
            raise ModelError(f"it is a {kind} model of format {version}, not a network of format 1 or 2")
        network = Network(graph, float(scale), colour, samples, kind, metadata, tensors)
        network.check()
    except KeyError as error:
        raise ModelError(f"{path} lacks {error}; see docs/networks.md") from None
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path}: {error}") from None
    return network
