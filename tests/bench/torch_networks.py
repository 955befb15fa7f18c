"""Times one of srcnn's networks in PyTorch, on 1080p luma at x2. pytorch.py runs it as a process.

It prints a line when it has compiled the network, waits for a line on stdin, and prints its figures as JSON.
"""

import functools
import json
import statistics
import sys
import traceback
from collections.abc import Callable

import torch
from torch import Tensor, nn

WIDTH, HEIGHT, SCALE = 1920, 1080, 2
SHUFFLE_NETWORKS = {"fast": (16, 4), "medium": (32, 6)}  # channels, inner layers
PEAK_SIDE = 8192

Network = Callable[[Tensor], Tensor]


def build(preset: str, device: str, width: int, height: int) -> tuple[Network, Tensor, float]:
    """The network, with random weights, its input, and its floating-point operations for a frame."""
    if preset == "paper":
        # It gets the cubic enlargement for nothing, which favours PyTorch.
        shapes, width, height = [(1, 64, 9), (64, 32, 1), (32, 1, 5)], width * SCALE, height * SCALE
    else:
        channels, depth = SHUFFLE_NETWORKS[preset]
        shapes = [(1, channels, 3), *[(channels, channels, 3)] * depth, (channels, SCALE * SCALE, 3)]
    convolutions = [nn.Conv2d(inputs, outputs, side, padding=side // 2) for inputs, outputs, side in shapes]
    layers = nn.Sequential(*[layer for each in convolutions for layer in (each, nn.ReLU(inplace=True))][:-1])
    layers.to(device, torch.float16, memory_format=torch.channels_last)

    def network(picture: Tensor) -> Tensor:
        result = layers(picture) + picture
        return result if preset == "paper" else nn.functional.pixel_shuffle(result, SCALE)

    picture = torch.rand(1, 1, height, width).to(device, torch.float16, memory_format=torch.channels_last)
    return network, picture, 2.0 * width * height * sum(a * b * side * side for a, b, side in shapes)


def microseconds(step: Callable[[], object], steps: int = 8) -> float:
    """The median of five repeats, after one to warm up."""
    times: list[float] = []
    for _ in range(6):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(steps):
            step()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end) / steps)
    return statistics.median(times[1:])


def peak_operations_a_second() -> float:
    matrix = torch.randn(PEAK_SIDE, PEAK_SIDE, device="cuda", dtype=torch.float16)
    return 2e6 * PEAK_SIDE**3 / microseconds(lambda: matrix @ matrix, steps=3)


def main(preset: str) -> None:
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    eager, picture, operations = build(preset, "cuda", WIDTH, HEIGHT)
    networks = {"eager": eager}
    eager(picture)
    try:
        compiled = torch.compile(eager)
        compiled(picture)
        networks["compiled"] = compiled
    except Exception:  # the compiler needs Triton and a C compiler; the eager figure is still of use
        traceback.print_exc(limit=0)
    torch.cuda.synchronize()
    print(torch.__version__, flush=True)

    sys.stdin.readline()
    figures = {name: microseconds(functools.partial(network, picture)) for name, network in networks.items()}
    print(json.dumps(figures | {"operations": operations, "peak": peak_operations_a_second()}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
