"""Turns a PyTorch state dict into a model file for srcnn's `model` option."""

import argparse
import pickle
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from . import modelfile, reference
from .modelfile import SCALES, Model

_SRCNN915_SHAPES = [(64, 1, 9, 9), (32, 64, 1, 1), (1, 32, 5, 5)]
_CHANNELS = (16, 32)
_MAX_DEPTH = 16
_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "params_ema", "params", "model")
_MAX_FLAT_ERROR = 8  # in 8-bit code values; a trained network stays within about 1
_MAX_ERROR_RATIO = 1.1  # of its error on edges, to that of repeating pixels, which training lowers


@dataclass(frozen=True)
class Convention:
    """How the network was trained: on samples of 8-bit code value / divisor - mean."""

    divisor: float = 255
    mean: float = 0
    residual: bool = False  # 9-1-5 only: the output is added to the enlarged picture


def _by_number(name: str) -> str:
    """A sort key that puts body.2 before body.10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _read_state_dict(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":  # which does not keep the order of the layers
            tensors = safetensors.torch.load_file(path)
            return {name: tensors[name] for name in sorted(tensors, key=_by_number)}
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        KeyError,
        IndexError,
        safetensors.SafetensorError,
    ):
        state = None
    if isinstance(state, dict):
        state = next((state[key] for key in _CHECKPOINT_KEYS if key in state), state)
    if not isinstance(state, dict) or not all(isinstance(v, Tensor) for v in state.values()):
        raise ValueError(f"{path} is not a state dict; write it with torch.save(net.state_dict(), path)")
    return state


def _convolutions(state: dict[str, Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
    """Weight's name -> (weight, bias), in the order of `state`."""
    layers = {}
    rest = dict(state)
    for name, weight in state.items():
        if name.endswith("weight") and weight.ndim == 4:
            bias = rest.pop(name.removesuffix("weight") + "bias", torch.zeros(len(weight)))
            if bias.shape != weight.shape[:1]:
                raise ValueError(f"{name} has {len(weight)} filters and {bias.numel()} biases; use Conv2d")
            layers[name] = (rest.pop(name).double(), bias.double())
    for name, tensor in rest.items():
        raise ValueError(
            f"{name} {list(tensor.shape)} belongs to no convolution; this command takes only convolutions "
            "with ReLU, so fold batch norm into them and train without PReLU, "
            "or use `upres-model import`"
        )
    return layers


def _architecture(shapes: dict[str, tuple[int, ...]], scale: int) -> str:
    if not 3 <= len(shapes) <= _MAX_DEPTH + 2:
        raise ValueError(
            f"the network has {len(shapes)} convolutions; this command takes 3 to {_MAX_DEPTH + 2}"
        )
    channels, _, kernel, _ = next(iter(shapes.values()))
    if kernel == 9 and len(shapes) == len(_SRCNN915_SHAPES):
        architecture, expected = "srcnn915", _SRCNN915_SHAPES
    elif channels in _CHANNELS:
        inner = [(channels, channels, 3, 3)] * (len(shapes) - 2)
        architecture, expected = "shuffle", [(channels, 1, 3, 3), *inner, (scale**2, channels, 3, 3)]
    else:
        raise ValueError(
            f"the first layer has {channels} filters of {kernel}x{kernel}; "
            "this command takes 16 or 32 of 3x3, or the three layers of the 9-1-5 network; "
            "`upres-model import` takes other networks"
        )
    for (name, shape), wanted in zip(shapes.items(), expected, strict=True):
        if shape != wanted:
            raise ValueError(
                f"{name} is {list(shape)}, where the {architecture} architecture at x{scale} "
                f"has {list(wanted)}; `upres-model import` takes other networks"
            )
    return architecture


def convert(state: dict[str, Tensor], scale: int, convention: Convention) -> Model:
    """Raises ValueError, with the cause, for a network that srcnn does not run."""
    named = _convolutions(state)
    metadata = {"architecture": _architecture({n: tuple(w.shape) for n, (w, _) in named.items()}, scale)}
    if metadata["architecture"] == "srcnn915":
        metadata["residual"] = str(int(convention.residual))
    # The network's sample is gain * ours + offset, ours being code value / 256 - 0.5.
    gain, offset = 256 / convention.divisor, 128 / convention.divisor - convention.mean
    (first, first_bias), *inner, (last, last_bias) = named.values()
    if metadata.get("residual") == "0":
        last_bias = last_bias - offset
    layers = [(first * gain, first_bias + offset * first.sum((1, 2, 3))), *inner]
    layers.append((last / gain, last_bias / gain))
    for name, layer in zip(named, layers, strict=True):
        if not all(part.half().isfinite().all() for part in layer):
            raise ValueError(f"{name} or its bias is NaN or beyond fp16's 65504; use another checkpoint")
    tensors = {
        f"layers.{index}.{part}": values.float()
        for index, layer in enumerate(layers)
        for part, values in zip(("weight", "bias"), layer, strict=True)
    }
    return modelfile.new_model("srcnn", scale, tensors, **metadata)


def spoiled_picture(model: Model) -> str | None:
    """A state dict does not say how its network is wired or scaled, but a wrong guess shows on pictures."""
    for gray in (64, 128, 192):
        result = reference.forward(model, torch.full((2, 2), gray)).flatten()
        worst = float(result[(result - gray).abs().argmax()])
        if not abs(worst - gray) <= _MAX_FLAT_ERROR:
            return f"flat gray of {gray} comes out as {worst:.0f}"
    positions = torch.arange(32 * model.scale) / model.scale
    rings = 128 + 80 * (4 * (positions.hypot(positions[:, None]) / 2).sin()).tanh()
    small = functional.avg_pool2d(rings[None], model.scale)[0]
    repeated = small.repeat_interleave(model.scale, 0).repeat_interleave(model.scale, 1)
    ours, plain = (
        float((each - rings).square().mean().sqrt()) for each in (reference.forward(model, small), repeated)
    )
    if not ours <= _MAX_ERROR_RATIO * plain:
        return f"edges come out {ours:.0f} code values off, where repeating pixels is {plain:.0f} off"
    return None


def _remedies(model: Model) -> str:
    shuffles = model.metadata["architecture"] == "shuffle"
    wiring = "that it adds its pixel shuffle to the enlarged input" if shuffles else "--residual"
    return (
        f"Check --divisor, --mean and {wiring}. For other skips or activations, export the network to ONNX "
        "and use `upres-model import`. --force exports an untrained network"
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m luts.train.export", description=__doc__)
    add = parser.add_argument
    add("weights", type=Path, help="a file from torch.save(net.state_dict(), path)")
    add("output", type=Path, help="NAME.safetensors or NAME.safetensors.gz")
    add("--scale", type=int, choices=SCALES, required=True)
    add("--divisor", type=float, default=255, help="a sample is code value / DIVISOR - MEAN (default 255)")
    add("--mean", type=float, default=0, help="(default 0)")
    add("--residual", action="store_true", help="a 9-1-5 network's output is added to its input")
    add("--force", action="store_true", help="export even a network that spoils the test pictures")
    options = parser.parse_args(arguments)
    if not options.divisor > 0:
        parser.error(f"--divisor is {options.divisor}; use a positive number, such as 255")
    if not options.output.name.endswith((".safetensors", ".safetensors.gz")):
        parser.error(f"the output is {options.output}; end its name in .safetensors or .safetensors.gz")
    if options.output.resolve() == options.weights.resolve():
        parser.error(f"the output is the input, {options.output}; give it another name")
    try:
        convention = Convention(options.divisor, options.mean, options.residual)
        model = convert(_read_state_dict(options.weights), options.scale, convention)
        if (problem := spoiled_picture(model)) and not options.force:
            raise ValueError(f"{problem}. {_remedies(model)}")
        modelfile.save(model, options.output)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(f"{options.output}: {model.metadata['architecture']}, x{options.scale}")
    if problem:
        print(f"warning: {problem}", file=sys.stderr)


if __name__ == "__main__":
    main()
