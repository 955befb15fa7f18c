"""What the library's own code measures in a clip: its motion and its noise."""

import math
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..footage.clips import Clips

MFSR, DENOISER = "mfsr", "uwtdenoise"
MAX_RADIUS = 4
SPACING = 4  # pixels between the nodes of a field
STEPS = 16  # of a vector, in a pixel
BINS = 8  # of brightness


@dataclass(frozen=True)
class Measures:
    """Each is [clips, frames, ...]. A side is the past or the future."""

    reach: Tensor  # int32 [side]: the neighbours before the clip's end or a cut
    noise: (
        Tensor  # [component, 11]: the variance by brightness, then its share in means of 1, 4 and 16 samples
    )
    vectors: Tensor  # int16 [side, distance - 1, rows, columns, 2]: x and y


def measure(program: Path, kind: str, preset: str, clips: Clips) -> Measures:
    """Runs measure-clips on every frame of clips that are on the CPU."""
    count, frames, rows, columns = clips.luma.shape
    field = (2, MAX_RADIUS, math.ceil(rows / SPACING), math.ceil(columns / SPACING), 2)
    record = np.dtype([("reach", "<i4", 2), ("noise", "<f4", (3, BINS + 3)), ("vectors", "<i2", field)])
    codes = torch.cat([clips.luma.flatten(2), clips.chroma.flatten(2)], 2)
    if codes.is_floating_point():
        codes = codes.float().round().clamp(0, 255)
    command = [str(word) for word in (program.absolute(), kind, preset, columns, rows, frames, 0, frames - 1)]
    # Files, since the threads that feed pipes would queue for the interpreter.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as result:
        codes.byte().numpy().tofile(source)
        source.seek(0)
        run = subprocess.run(command, stdin=source, stdout=result, stderr=subprocess.PIPE, check=False)
        result.seek(0)
        records = np.fromfile(result, record)
    if run.returncode or len(records) != count * frames or not np.isfinite(records["noise"]).all():
        raise ValueError(
            f"{' '.join(command)} ended with status {run.returncode} and {len(records)} records of "
            f"{count * frames}, which must all be finite; build it again with `make train-tools`. "
            f"{run.stderr.decode(errors='replace')[-600:]}"
        )
    records = records.reshape(count, frames)
    return Measures(*(torch.from_numpy(records[name].copy()) for name in ("reach", "noise", "vectors")))
