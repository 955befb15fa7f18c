"""Trains lutsr's and srcnn's models for source=clean. luts.train.video trains all the others."""

import argparse
import os
import sys
import time
from pathlib import Path

import torch

from .loop import Length
from .patches import TrainingData
from .plan import NAMES, Plan, Settings

PRECISIONS = {"fp16": torch.float16, "bf16": torch.bfloat16, "fp32": torch.float32}


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m luts.train", description=__doc__)
    add = parser.add_argument
    add("models", nargs="+", choices=["all", *NAMES], metavar="MODEL", help="all, or as lutsr-fast-x4")
    add("--data", type=Path, required=True, help="folder of training pictures")
    add("--output", type=Path, required=True, help="folder for the model files")
    add("--compressed", type=Path, help="the file that luts.train.compress wrote")
    add("--compressed-share", type=float, default=0.08, help="of the patches (default 0.08)")
    add("--init", type=Path, help="folder of model files to continue from")
    add("--rate-factor", type=float, default=1, help="scales the learning rates; try 0.3 with --init")
    add("--seed", type=int, default=0)
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu", choices=["cuda", "cpu"])
    add("--precision", choices=PRECISIONS, help="of the features (default: fp16 on a GPU, else fp32)")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=float, default=360, help="in all (default 360)")
    length.add_argument("--steps", type=int, help="of each run; repeats exactly, but is slower")
    options = parser.parse_args()
    if not (options.seconds > 0 and options.rate_factor > 0) or (
        options.steps is not None and options.steps < 1
    ):
        parser.error("--seconds, --steps and --rate-factor must be positive")
    if not 0 <= options.compressed_share <= 0.9:
        parser.error(f"--compressed-share is {options.compressed_share}; use 0 to 0.9")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device; use --device cpu")
    return options


def _configure_torch(device: torch.device, repeatable: bool) -> None:
    if device.type == "cuda":
        torch.set_num_threads(2)  # each run has a thread of its own for its eigenvectors
    torch.backends.cudnn.benchmark = not repeatable
    if repeatable:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)


def main() -> None:
    start = time.monotonic()
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # a hardware queue for each stream
    options = _parse_options()
    device = torch.device(options.device)
    _configure_torch(device, repeatable=options.steps is not None)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        data = TrainingData(options.data, options.compressed, device)
        length = Length(options.seconds - (time.monotonic() - start), options.steps)
        settings = Settings(
            options.output,
            options.init,
            length,
            options.seed,
            options.compressed_share,
            options.rate_factor,
            PRECISIONS[options.precision or ("fp16" if device.type == "cuda" else "fp32")],
        )
        plan = Plan(list(NAMES) if "all" in options.models else options.models, data, settings)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if failed := plan.train():
        sys.exit(f"error: not finished: {', '.join(failed)}; the causes are above")
    print(f"saved in {options.output} after {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
