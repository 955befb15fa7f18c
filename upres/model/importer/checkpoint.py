"""Turns a PyTorch checkpoint into ONNX. Only its tensors are read; the architecture's code is spandrel's."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import spandrel
import torch

from ..graph import ModelError
from .checking import trial_picture
from .source import PROBE, Source


def _read(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError:
        raise
    except Exception:  # unpickling raises almost any type
        raise ModelError(
            "it is damaged, or holds code as well as tensors, and code is never run; "
            "save the network's state_dict() alone, or export it to ONNX"
        ) from None
    try:
        return spandrel.ModelLoader().load_from_state_dict(spandrel.canonicalize_state_dict(state))
    except Exception as error:  # likewise, where the tensors only resemble an architecture
        detail = "" if isinstance(error, spandrel.UnsupportedModelError) else f" ({str(error)[:200]})"
        raise ModelError(
            f"spandrel {spandrel.__version__} does not know its architecture{detail}; export it to ONNX"
        ) from None


def read(path: Path) -> Source:
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer's are about what the comparisons check
        known = _read(path)
        name = known.architecture.name
        if not isinstance(known, spandrel.ImageModelDescriptor):
            raise ModelError(f"it is a {name} model, which takes a mask as well as a picture")
        network, content = known.model.float().eval(), io.BytesIO()
        picture = trial_picture(known.input_channels, PROBE)
        try:
            expected = known(torch.from_numpy(picture.copy())).numpy()
            torch.onnx.export(
                network,
                (torch.from_numpy(picture.copy()),),
                content,
                input_names=["picture"],
                dynamic_axes={"picture": {2: "height", 3: "width"}},
                opset_version=17,
                # What ONNX lacks stays in the graph, to be refused by name.
                operator_export_type=torch.onnx.OperatorExportTypes.ONNX_FALLTHROUGH,
                dynamo=False,  # which takes a tenth of the time, and no further package
            )
        except Exception as error:
            raise ModelError(f"PyTorch cannot trace this {name} model: {str(error)[:200]}") from None
    source = Source(onnx.load_from_string(content.getvalue()))
    found = source.run(picture).clip(0, 1)
    if found.shape != expected.shape or not np.allclose(found, expected, atol=1e-3):
        raise ModelError(f"PyTorch's trace of this {name} model differs from the model; export it to ONNX")
    return source
