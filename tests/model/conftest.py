"""Tests of upres/model. They are reported as skipped without PyTorch, onnx, onnxruntime and safetensors."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
