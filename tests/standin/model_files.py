"""Models that no preset has, with weights of zero: networks in the shapes that `upres-model import` makes
and at the limits of format 2, and lutsr's largest."""

import numpy as np

from upres.model.files import COLOURS, Network, save, write_tensors
from upres.model.graph import MAX_CHANNELS, MAX_SIDE, Graph


class Builder:
    def __init__(self, colour, scale):
        self.graph, self.colour, self.scale = Graph(), colour, scale
        self.planes = len(COLOURS[colour])
        self.picture = self.add("input", planes=self.planes)

    def add(self, op, *inputs, **keys):
        return self.graph.append(f"n{len(self.graph.nodes)}", op, *inputs, **keys)

    def conv(self, source, channels, side=3, **keys):
        weight = np.zeros((channels, self.graph.shapes()[source].channels, side, side), np.float32)
        return self.add("conv", source, weight=weight, **keys)

    def shuffle(self, features, block):
        result = self.conv(features, self.planes * block**2)
        return self.add("depth_to_space", result, block=block) if block > 1 else result

    def finish(self, output):
        self.graph.outputs = [output]
        return Network(self.graph, self.scale, self.colour)


def compact(width, depth, scale):
    net = Builder("rgb", scale)
    features = net.picture
    for _ in range(depth):
        features = net.conv(features, width, activation="prelu", slopes=np.zeros(width, np.float32))
    base = net.add("enlarge", net.picture, up=scale, interpolation="nearest") if scale > 1 else net.picture
    return net.finish(net.add("pointwise", net.shuffle(features, scale), add=base))


def art_cnn(width):
    net = Builder("luma", 2)
    features = first = net.conv(net.picture, width)
    for _ in range(4):
        features = net.conv(features, width, activation="relu")
    return net.finish(net.shuffle(net.conv(features, width, add=first), 2))


def span(width):
    net = Builder("rgb", 2)
    stages = [net.conv(net.add("space_to_depth", net.picture, block=2), width)]
    for _ in range(3):
        inner = net.conv(stages[-1], width, activation="silu")
        change = net.conv(net.conv(inner, width, activation="silu"), width)
        total = net.add("pointwise", change, add=stages[-1])
        stages.append(net.conv(change, width, 1, activation="tanh", multiply=total))
    return net.finish(net.shuffle(net.conv(net.add("concat", *stages), width, 1), 4))


def every_side(width):
    """Each layer needs other shared memory than the one before, first more and then less."""
    net = Builder("luma", 4)
    features = net.picture
    for side in [*range(1, MAX_SIDE, 2), *range(MAX_SIDE, 0, -2)]:
        features = net.conv(features, width, side, padding="reflect", activation="relu")
    return net.finish(net.shuffle(features, 4))


def enlarging_midway(width):
    net = Builder("rgb", 2)
    features = net.add("depth_to_space", net.conv(net.picture, 4 * width, activation="relu"), block=2)
    smooth = net.add("enlarge", net.conv(net.picture, width), up=2, interpolation="cubic")
    return net.finish(net.shuffle(net.add("mean", features, smooth), 1))


def write_fusion(path, kind, scale):
    """In the shape that training gives."""
    upscales = kind == "mfsr"
    net = Builder("luma", scale)
    uv = net.add("input", planes=2, subsampling=2)
    noise = [] if upscales else [net.add("input", planes=4, subsampling=2)]
    pool = net.add("input", planes=22 if upscales else 10, subsampling=2)
    for padding in "edge", "zero":
        pool = net.conv(pool, 32, padding=padding, activation="centred_relu")
    own = net.add("concat", net.add("space_to_depth", net.picture, block=2), uv, *noise)
    features = net.add("concat", own, pool)
    for _ in range(9):
        features = net.conv(features, 64, activation="centred_relu")
    chroma = net.conv(features, 2 * scale**2)
    if scale > 1:
        chroma = net.add("depth_to_space", chroma, block=scale)
    net.graph.outputs = [net.shuffle(features, 2 * scale), chroma]
    save(Network(net.graph, scale, "yuv420", "centred", kind, {"pool": pool}), path)


def write_weighted_tables(path, scale):
    layers = {
        "conv1": (8, 1, 3, 3),
        "conv2": (8, 8, 3, 3),
        "conv3": (16, 8, 3, 3),
        "fc1": (16, 16),
        "fc2": (4, 16),
    }
    tensors = {"tables": np.zeros((3, 17, 17, 17, 17, scale, scale), np.int8)}
    for name, shape in layers.items():
        tensors[f"rot.{name}.weight"] = np.zeros(shape, np.float32)
        tensors[f"rot.{name}.bias"] = np.zeros(shape[0], np.float32)
    write_tensors(
        path, tensors, {"format": "upres", "version": "1", "kind": "lutsr", "scale": str(scale), "shift": "0"}
    )


def networks():
    return {
        "compact-x4": compact(64, 17, 4),
        "compact-x3": compact(48, 6, 3),
        "ultra-compact-x2": compact(24, 9, 2),
        "compact-x1": compact(64, 9, 1),
        "widest": compact(MAX_CHANNELS, 3, 2),
        "deepest": compact(8, 63, 2),
        "art-cnn-16": art_cnn(16),
        "art-cnn-32": art_cnn(32),
        "span": span(48),
        "enlarging-midway": enlarging_midway(16),
        "every-side": every_side(40),
    }


def write_models(folder):
    """Gives the filter, the scale and the name of each."""
    for name, network in networks().items():
        save(network, folder / name)
        yield from ("srcnn", network.scale, name)
    for scale in 2, 3, 4:
        write_weighted_tables(folder / f"weighted-x{scale}", scale)
        yield from ("lutsr", scale, f"weighted-x{scale}")
    for kind, scale in ("mfsr", 2), ("uwtdenoise", 1):
        write_fusion(folder / kind, kind, scale)
        yield from (kind, scale, kind)
