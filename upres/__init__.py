"""Learned upscaling and denoising of video, on a CUDA GPU or on the CPU.

    for frame in upres.Filter("srcnn", scale=2)(frames, "yuv420p"):
        ...

The library is loaded when a filter first needs it. Its log goes to the logger "upres".
"""

from ._errors import ArgumentError, DeviceError, Error, FileError, ModelError, OutOfMemoryError
from ._filter import Filter
from ._format import Format
from ._library import Descriptor, filters, version

__all__ = [
    "ArgumentError",
    "Descriptor",
    "DeviceError",
    "Error",
    "FileError",
    "Filter",
    "Format",
    "ModelError",
    "OutOfMemoryError",
    "filters",
    "version",
]
