"""Loading libupres, asking what it offers, and turning its messages into log records and exceptions.

ctypes releases the GIL for the length of every call.
"""

import ctypes
import functools
import itertools
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from . import _header
from ._errors import ArgumentError, DeviceError, Error, FileError, ModelError, OutOfMemoryError

SONAME = "libupres.so.1"
LOG_LEVELS = {"error": logging.DEBUG, "warning": logging.WARNING, "info": logging.INFO}  # errors are raised
EXCEPTIONS: dict[int, type[Error]] = {
    _header.ERROR["argument"]: ArgumentError,
    _header.ERROR["model"]: ModelError,
    _header.ERROR["memory"]: OutOfMemoryError,
    _header.ERROR["device"]: DeviceError,
    _header.ERROR["file"]: FileError,
}

Struct = TypeVar("Struct", bound=ctypes.Structure)


@dataclass(frozen=True)
class Descriptor:
    """What a filter offers."""

    name: str
    kind: int  # its UpresKind
    presets: Mapping[str, int]
    views: Mapping[str, int]
    traits: frozenset[str]  # of "upscales", "temporal", "model", "sharpness", "restore" and "grain"


@functools.cache
def library() -> ctypes.CDLL:
    """The wheel's own copy. In a checkout, the file that UPRES_LIBRARY names, or else an installed one."""
    own = Path(__file__).with_name(SONAME)
    path = str(own) if own.exists() else os.environ.get("UPRES_LIBRARY") or SONAME
    try:
        loaded = ctypes.CDLL(path)
    except OSError as error:
        raise Error(
            f"cannot load libupres: {error}; install the package with pip, or set UPRES_LIBRARY to the path "
            f"of a {SONAME}"
        ) from None
    for name, (result, *parameters) in _header.FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def version() -> str:
    """The library's version, such as "1.1.0"."""
    return str(library().upres_version().decode())


def filters() -> dict[str, Descriptor]:
    """Every filter of the library, by name."""

    def named(bits: int, name_of: Callable[[int], bytes]) -> dict[str, int]:
        return {name_of(value).decode(): value for value in range(bits.bit_length()) if bits >> value & 1}

    pointers = itertools.takewhile(bool, map(library().upres_descriptor, itertools.count()))
    return {
        each.name.decode(): Descriptor(
            each.name.decode(),
            each.kind,
            named(each.presets, library().upres_preset_name),
            named(each.views, library().upres_view_name),
            frozenset(name for name, bit in _header.TRAIT.items() if each.traits & bit),
        )
        for each in (pointer.contents for pointer in pointers)
    }


def new(kind: type[Struct], /, **fields: Any) -> Struct:
    """A struct with the library's defaults, and with those of these fields that are not None."""
    struct = kind()
    initialise = getattr(library(), f"upres_{kind.__name__.removeprefix('Upres').lower()}_init")
    initialise(struct, ctypes.sizeof(kind))
    for name, value in fields.items():
        if value is None:
            continue
        try:
            setattr(struct, name, value)
        except TypeError:
            raise ArgumentError(f"{name} cannot be {value!r}, which is a {type(value).__name__}") from None
        if isinstance(getattr(struct, name), int) and getattr(struct, name) != value:  # ctypes wraps round
            raise ArgumentError(f"{name} is {value}, which is far out of range")
    return struct


class Log:
    """Receives the messages of one filter. It must outlive that filter."""

    def __init__(self) -> None:
        errors: list[str] = []

        def receive(_opaque: int | None, level: int, line: bytes) -> None:
            name, message = list(_header.LOG)[level], line.decode(errors="replace")
            logging.getLogger("upres").log(LOG_LEVELS.get(name, logging.DEBUG), "%s", message)
            if name == "error":
                errors.append(message)

        self._errors = errors
        self.callback = _header.LogCallback(receive)

    def check(self, status: int) -> None:
        """Raises the library's explanation of a status that is an error."""
        if status < 0:
            raise EXCEPTIONS.get(status, Error)(self._errors.pop() if self._errors else f"status {status}")
