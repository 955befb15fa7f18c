"""What tests/run was told."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / (os.environ.get("BUILD") or "build")
FFMPEG = BUILD / "bin" / "ffmpeg"
FFPROBE = BUILD / "bin" / "ffprobe"
DATA = ROOT / os.environ["DATA"] if os.environ.get("DATA") else None
# Where pictures are left for a person to look at.
OUTPUT = ROOT / (os.environ.get("TEST_OUTPUT") or BUILD / "test-output")
ON_GPU = os.environ.get("UPRES_TEST_GPU") == "1"
