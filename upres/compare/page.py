"""The page: one HTML file with its style, script, figures and pictures inside."""

import base64
import json
import math
import string
from dataclasses import dataclass
from importlib import resources
from typing import Any

from .candidates import Candidate
from .clip import HDR_TRANSFERS
from .measure import Outcome, Stills
from .trial import Trial

SIGNATURE = b'<meta name="generator" content="upres-compare">'
SUSPECT_PSNR = 20  # dB; a plain resize of the same frames is hardly ever this far from them


@dataclass(frozen=True)
class Result:
    candidate: Candidate
    outcome: Outcome
    seconds: float  # for each frame
    command: str


def notes(trial: Trial, stills: Stills, baseline: Outcome) -> list[str]:
    """What a reader must know to judge the pictures."""
    clip, video = trial.clip, trial.source.video
    lines = [trial.method] if trial.method else []
    if baseline.scores.get("PSNR", math.inf) < SUSPECT_PSNR:
        lines.append("Even the baseline scores very low: check that the two start at the same frame.")
    if clip.interlaced:
        lines.append("The clip is interlaced, so bwdif comes first. Its time is not counted.")
    if video.pix_fmt != clip.pix_fmt.replace("yuvj", "yuv"):
        lines.append(f"The clip's {clip.pix_fmt} was converted to {video.pix_fmt} for this page.")
    if video.hdr_transfer:
        shown = "tone-mapped" if stills.tone_mapped else "not tone-mapped, since this ffmpeg lacks zscale"
        lines.append(f"The clip is HDR ({HDR_TRANSFERS[video.hdr_transfer]}). The pictures are {shown}.")
    if stills.region.size != trial.size:
        size, x, y = stills.region
        lines.append(f"The pictures show {size} pixels from ({x}, {y}); --region chooses others.")
    return lines


def page(trial: Trial, stills: Stills, truth: list[bytes], results: list[Result], version: str) -> str:
    video = trial.source.video
    figures = {
        "name": trial.clip.path.name,
        "facts": [
            f"{video.size} → {trial.size}",
            f"{trial.clip.codec}, {trial.clip.pix_fmt}",
            f"{float(video.rate):.5g} fps",
            f"{len(trial.source)} frame{'s' * (len(trial.source) > 1)} from {trial.start:g} s",
        ],
        "notes": notes(trial, stills, results[0].outcome),
        "version": version,
        "width": stills.region.size.width,
        "height": stills.region.size.height,
        "pixelAspect": float(video.shape * trial.size.height / trial.size.width),
        "start": trial.start,
        "rate": float(video.rate),
        "frames": stills.frames,
        "reference": list(map(_address, truth)),
        "results": list(map(_row, results)),
    }
    files = resources.files(__package__)
    parts = {name: (files / name).read_text("utf-8") for name in ("viewer.js", "charts.js", "page.js")}
    return string.Template((files / "page.html").read_text("utf-8")).substitute(
        style=(files / "page.css").read_text("utf-8"),
        script="\n".join(parts.values()),
        # The user's text reaches the page only through here, where nothing can close the element.
        figures=json.dumps(figures, allow_nan=False).replace("<", "\\u003c"),
    )


def _row(result: Result) -> dict[str, Any]:
    outcome = result.outcome
    return {
        "label": result.candidate.label,
        "device": result.candidate.device,
        "milliseconds": 1000 * result.seconds,
        "command": result.command,
        "scores": {name: _number(score) for name, score in outcome.scores.items()},
        "frameScores": {name: list(map(_number, scores)) for name, scores in outcome.frame_scores.items()},
        "pictures": list(map(_address, outcome.pictures)),
    }


def _number(value: float) -> float | str:
    """JSON has no infinity, which is the PSNR of equal pictures. JavaScript's Number() reads these back."""
    return value if math.isfinite(value) else json.dumps(value)


def _address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
