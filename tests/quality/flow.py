"""Middlebury: the endpoint error of the optical flow that mfsr uses."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure.media import read_pictures
from measure.report import Row, Table
from measure.tools import PROGRAMS, ToolError, execute, warn

from quality import protocol
from quality.runner import Runner, mean
from quality.targets import FLOW_MOST_ERROR
from quality.videos import listing

FLO_HEADER_BYTES = 12
UNKNOWN = 1e9  # a true motion above this is not known


def endpoint_errors(runner: Runner, folder: Path, presets: list[str]) -> dict[str, float]:
    """For each preset, the mean distance in pixels from the true motion."""
    pair = np.stack([protocol.luma(each) for each in read_pictures(sorted(folder.glob("frame1[01].png")))])
    truth = np.fromfile(folder / "flow10.flo", "<f4", offset=FLO_HEADER_BYTES)
    if len(pair) != 2 or truth.size != pair.size:
        raise ToolError(f"{folder} must hold frame10.png, frame11.png and flow10.flo, all of one size")
    truth = truth.reshape(-1, 2)
    known = (np.abs(truth) < UNKNOWN).all(axis=1)
    path = runner.new_path(".raw")
    path.write_bytes(pair.tobytes())
    backend = "cuda" if runner.selection.card else "cpu"

    def error(preset: str) -> float:
        output = execute(
            PROGRAMS / "estimate_flow", backend, preset, pair.shape[2], pair.shape[1], path
        ).stdout
        motion = np.frombuffer(output, np.float32).reshape(-1, 2)
        return float(np.linalg.norm(motion[known] - truth[known], axis=1).mean())

    return {preset: error(preset) for preset in presets}


def plan_flow(runner: Runner) -> Callable[[], Table | None]:
    presets = [preset for _, preset in runner.selection.subjects("mfsr")]
    data = runner.selection.data
    folders = sorted(path.parent for path in data.glob("flow/*/flow10.flo")) if data else []
    if presets and not folders:
        warn(f"Middlebury is left out: there are no flow/*/flow10.flo files in {data}")
    if not presets or not folders:
        return lambda: None
    errors = list(runner.pool.map(lambda folder: endpoint_errors(runner, folder, presets), folders))

    def row(preset: str) -> Row:
        by_pair = {folder.name: each[preset] for folder, each in zip(folders, errors, strict=True)}
        value, most = mean(list(by_pair.values())), FLOW_MOST_ERROR.get(preset)
        return Row(f"flow {preset}", "mean endpoint error", value, "px", at_most=most, note=listing(by_pair))

    return lambda: Table("Middlebury", [row(preset) for preset in presets])


SECTIONS = {"flow": plan_flow}
