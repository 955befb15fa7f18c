"""Tests of luts/train. They need its requirements, and are reported as skipped without PyTorch."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
