"""The exceptions, one for each error of UpresStatus."""

from collections.abc import Mapping
from typing import TypeVar

Value = TypeVar("Value")


class Error(Exception):
    """The base of the package's exceptions. The message names the value, the cause and the remedy."""


class ArgumentError(Error, ValueError):
    """An option, a format or a frame that is not allowed."""


class ModelError(Error):
    """The model file cannot be read or used."""


class OutOfMemoryError(Error, MemoryError):
    """Host or GPU memory ran out."""


class DeviceError(Error):
    """There is no driver, no GPU or no kernel for it, or a call to the driver failed."""


class FileError(Error, OSError):
    """The grain table cannot be written."""


def choose(option: str, name: str, choices: Mapping[str, Value]) -> Value:
    if name not in choices:
        raise ArgumentError(f"{option} is {name!r}, but must be one of: {', '.join(choices)}")
    return choices[name]
