"""Videos as the binding takes them, and running upres-compare."""

import json
import re
import sys

import numpy as np
from support.ffmpeg import execute
from support.settings import ROOT


def planes_of(video):
    """Each frame as a tuple of planes."""
    layout = video.layout
    planes = [np.stack([video.planes[component] for component in plane], -1) for plane in layout.planes]
    planes = [(plane[..., 0] if plane.shape[-1] == 1 else plane) << layout.shift for plane in planes]
    return list(zip(*(plane.astype(layout.dtype) for plane in planes), strict=True))


def raw(frames):
    """As FFmpeg's rawvideo holds them."""
    parts = (part for frame in frames for part in (frame if isinstance(frame, tuple) else [frame]))
    return b"".join(np.asarray(part).tobytes() for part in parts)


def noise(*shape, frames=3, seed=0):
    return list(np.random.default_rng(seed).integers(40, 200, (frames, *shape), dtype=np.uint8))


def compare(*arguments, cwd, env=None, **how):
    env = {"PYTHONPATH": ":".join([str(ROOT), *sys.path[1:]])} | (env or {})
    return execute([sys.executable, "-m", "upres.compare", *arguments], cwd=cwd, env=env, **how)


def figures_of(page):
    return json.loads(re.search(r'id="figures">(.*?)</script>', page.read_text())[1])
