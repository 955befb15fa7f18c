"""Makes footage, and trains the models of source=auto on it."""

import argparse
import fnmatch
import math
import os
import shutil
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import torch

from .. import lutsr_video
from ..footage.clips import Footage
from ..footage.make import DEFAULT_TAKES, make_footage
from ..fusion import plan as fusion
from ..fusion.survey import Survey
from ..loop import Length, say
from . import plan
from .stages import Settings

_FOOTAGE = "footage"
_NAMES = (_FOOTAGE, plan.GAUGE, *plan.NAMES, *lutsr_video.NAMES, *fusion.NAMES)
_SHARES = (3, 29, 30, 14, 11, 13)
_FUSION_SHARES = (62, 38)
_MEASURE_CLIPS = fusion.SHIPPED.parent / "build/train/measure-clips"
_MOST_FOR_FOOTAGE = 0.3  # of the time


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m luts.train.video", description=__doc__)
    add = parser.add_argument
    add(
        "models",
        nargs="+",
        metavar="MODEL",
        help="all, footage, a name as srcnn-video-fast-x2, or 'srcnn*-x2'",
    )
    add("--data", type=Path, required=True, help="folder that holds photo, drawn, screen and video")
    add("--footage", type=Path, required=True, help="folder for the footage; what it holds is used again")
    add("--output", type=Path, required=True, help="folder for the model files")
    add("--init", type=Path, help="folder of model files to continue from")
    add(
        "--rate-factor",
        type=float,
        default=0.5,
        help="scales the rate of a model that continues (default 0.5)",
    )
    add("--takes", type=int, default=DEFAULT_TAKES, help=f"of 5 clips each (default {DEFAULT_TAKES})")
    add(
        "--shares",
        type=float,
        nargs=len(_SHARES),
        default=_SHARES,
        metavar="N",
        help=f"of the time: the gauge, srcnn's four stages, and the tables (default {_SHARES})",
    )
    add(
        "--fusion-shares",
        type=float,
        nargs=len(_FUSION_SHARES),
        default=_FUSION_SHARES,
        metavar="N",
        help=f"in the same unit: the two stages of mfsr and the denoiser (default {_FUSION_SHARES})",
    )
    add(
        "--measure-clips",
        type=Path,
        default=_MEASURE_CLIPS,
        help="the program of `make train-tools`, for mfsr and the denoiser (default: the one in build)",
    )
    add("--ffmpeg", default="ffmpeg", help="one with libx264 and libx265")
    add("--compile", action="store_true", help="use torch.compile, which pays in a long run on a GPU")
    add("--seed", type=int, default=0)
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu", choices=["cuda", "cpu"])
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=float, default=600, help="in all (default 600)")
    length.add_argument("--steps", type=int, help="of each run, instead")
    options = parser.parse_args()
    shares = *options.shares, *options.fusion_shares
    numbers = options.seconds, options.steps, options.rate_factor, options.takes, *shares
    if not all(number is None or 0 < number < math.inf for number in numbers):
        parser.error(
            "--seconds, --steps, --rate-factor, --takes, --shares and --fusion-shares must be positive"
        )
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device; use --device cpu")
    if options.init and not any(options.init.glob("*-video-*.safetensors.gz")):
        parser.error(f"{options.init} holds no models of source=auto; name their folder with --init")
    options.names = []
    for pattern in options.models:
        if not (names := fnmatch.filter(_NAMES, "*" if pattern == "all" else pattern)):
            parser.error(f"no model is named {pattern}; use all, or any of {', '.join(_NAMES)}")
        fused = [name for name in names if name in fusion.NAMES]
        if fused and not shutil.which(options.measure_clips.absolute()):
            cause = f"{options.measure_clips} is no program; run `make train-tools`, or give --measure-clips"
            if fused == names:
                parser.error(f"{pattern} needs measure-clips, but {cause}")
            say("warning", f"{pattern} leaves out {', '.join(fused)}, since {cause}")
            names = [name for name in names if name not in fused]
        options.names += names
    if plan.GAUGE in options.names and not set(options.names) & set(plan.NAMES):
        parser.error("the gauge is saved in the srcnn models that are trained after it; name some too")
    return options


def _train(options: argparse.Namespace, device: torch.device) -> list[str]:
    """Returns the names of the models that are not finished."""
    deadline = time.monotonic() + options.seconds
    networks = [name for name in options.names if name in (plan.GAUGE, *plan.NAMES)]
    tables = [name for name in lutsr_video.NAMES if name in options.names]
    fused = [name for name in fusion.NAMES if name in options.names]
    hurried = (networks or tables or fused) and not options.steps
    seconds = options.seconds * _MOST_FOR_FOOTAGE if hurried else math.inf
    make_footage(options.data, options.footage, options.ffmpeg, options.takes, options.seed, device, seconds)
    if hurried and time.monotonic() > deadline:
        raise ValueError(f"the footage took all {options.seconds:g} s; it is kept, so give more --seconds")

    footage, failed = Footage(options.footage, device), []
    *shares, tables_share = options.shares
    weights = [
        sum(shares) * bool(networks),
        tables_share * bool(tables),
        sum(options.fusion_shares) * bool(fused),
    ]

    def settings(first: int, shares: list[float]) -> Settings:
        """Of the part that has that weight; it shares the time that is left with the parts after it."""
        length = Length((deadline - time.monotonic()) * weights[first] / sum(weights[first:]), options.steps)
        return Settings(
            options.output, options.init, length, options.seed, options.rate_factor, shares, options.compile
        )

    with ExitStack() as stack:
        if fused:
            survey = Survey(footage, options.measure_clips, options.ffmpeg, options.seed)
            fusion.order_survey(stack.enter_context(closing(survey)), fused)
        if networks:
            failed += plan.Plan(networks, footage, settings(0, shares)).train()
        if tables:
            length = settings(1, []).length
            failed += lutsr_video.train(tables, footage, options.output, options.init, length, options.seed)
        if fused:
            made = [name for name in networks if name not in failed]
            failed += fusion.Plan(fused + made, survey, settings(2, options.fusion_shares)).train()
    return failed


def main() -> None:
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # a hardware queue for each stream
    start, options = time.monotonic(), _parse_options()
    device = torch.device(options.device)
    if device.type == "cuda":
        torch.set_num_threads(1)  # the encoders and the optimiser's eigenvectors have threads of their own
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        failed = _train(options, device)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if failed:
        sys.exit(f"error: not finished: {', '.join(failed)}; the causes are above")
    print(f"finished in {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()
