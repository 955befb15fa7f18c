"""Arrays of any library: where their memory lies, how to make more, and which CUDA stream works on them.

Memory is reached through DLPack. DLPack cannot allocate and names no stream, so for those two things the
libraries that are known have a class each. None of them is imported here unless the caller's arrays are its.
"""

import contextlib
import ctypes
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import ArgumentError

# DLDeviceType and DLDataTypeCode
HOST_DEVICES = {1, 3}  # plain and page-locked
CUDA_DEVICES = {2, 13}  # plain and managed
TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
LEGACY_STREAM = 1  # DLPack's name for CUDA's default stream, whose handle is 0

Allocator = Callable[[tuple[int, ...], str], Any]


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),  # in elements; NULL if the array is compact
        ("byte_offset", ctypes.c_uint64),
    ]


_tensor_in = ctypes.PYFUNCTYPE(ctypes.POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class View:
    """An array's memory, which stays valid while this is held."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # bytes
    dtype: str
    owner: object


class Arrays:
    """Those of a library that is known only through DLPack."""

    def __init__(self, gpu: int | None) -> None:
        self.gpu = gpu  # None is the host

    def stream(self) -> int | None:
        """The handle of the CUDA stream that the library is queuing work on, if that can be known."""
        return None

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        if self.gpu is None:
            return np.empty(shape, dtype)
        raise ArgumentError(
            "results on the GPU can be made only for PyTorch and CuPy frames; for others, pass a function "
            "such as allocate=cupy.empty"
        )

    def compact(self, array: Any) -> Any:
        """A copy in C order, on the same device."""
        if self.gpu is None:
            return np.array(array if isinstance(array, np.ndarray) else np.from_dlpack(array), order="C")
        raise ArgumentError("the samples in a frame's rows are not next to each other; make it contiguous")

    def selected(self) -> contextlib.AbstractContextManager[object]:
        """Makes the arrays' GPU the library's current one, without which it exports from the wrong stream."""
        return contextlib.nullcontext()

    def view(self, array: Any, stream: int) -> View:
        """For a CUDA array, the library makes `stream` wait for the work that it has queued."""
        if isinstance(array, np.ndarray):  # which exports no read-only array through DLPack
            return View(array.ctypes.data, array.shape, array.strides, str(array.dtype), array)
        with self.selected():
            capsule = array.__dlpack__(stream=None if self.gpu is None else stream or LEGACY_STREAM)
        # The capsule is not marked as used, so it keeps the memory until it is dropped, and then releases it.
        tensor = _tensor_in(capsule, b"dltensor").contents
        shape = tuple(tensor.shape[: tensor.ndim])
        steps = tensor.strides[: tensor.ndim] if tensor.strides else compact_strides(shape, 1)
        strides = tuple(step * tensor.bits // 8 for step in steps)
        dtype = f"{TYPE_NAMES.get(tensor.code, 'unknown')}{tensor.bits}"
        return View((tensor.data or 0) + tensor.byte_offset, shape, strides, dtype, (array, capsule))


class TorchArrays(Arrays):
    def __init__(self, gpu: int | None) -> None:
        super().__init__(gpu)
        self.torch = importlib.import_module("torch")

    def stream(self) -> int | None:
        return None if self.gpu is None else int(self.torch.cuda.current_stream(self.gpu).cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        device = "cpu" if self.gpu is None else f"cuda:{self.gpu}"
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=device)

    def compact(self, array: Any) -> Any:
        return array.contiguous()

    def selected(self) -> contextlib.AbstractContextManager[object]:
        return super().selected() if self.gpu is None else self.torch.cuda.device(self.gpu)


class CupyArrays(Arrays):
    def __init__(self, gpu: int | None) -> None:
        super().__init__(gpu)
        self.cupy: Any = importlib.import_module("cupy")

    def stream(self) -> int | None:
        with self.selected():
            self.kept = self.cupy.cuda.get_current_stream()  # CuPy destroys a stream that nothing refers to
        return int(self.kept.ptr)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self.selected():
            return self.cupy.empty(shape, dtype)

    def compact(self, array: Any) -> Any:
        with self.selected():
            return self.cupy.ascontiguousarray(array)

    def selected(self) -> contextlib.AbstractContextManager[object]:
        return self.cupy.cuda.Device(self.gpu)  # type: ignore[no-any-return]


def arrays_like(array: Any) -> Arrays:
    if not hasattr(array, "__dlpack_device__"):
        raise ArgumentError(
            f"a frame is a {type(array).__name__}, but must be an array with DLPack, or a tuple of them"
        )
    device_type, index = array.__dlpack_device__()
    if device_type not in HOST_DEVICES | CUDA_DEVICES:
        raise ArgumentError(
            f"a frame is on DLPack's device type {device_type}; move it to the CPU or to CUDA"
        )
    packages = {kind.__module__.partition(".")[0] for kind in type(array).__mro__}
    kind = TorchArrays if "torch" in packages else CupyArrays if "cupy" in packages else Arrays
    return kind(int(index) if device_type in CUDA_DEVICES else None)


def compact_strides(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    return tuple(item_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
