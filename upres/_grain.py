"""One UpresGrainTable, from its creation to its file."""

import contextlib
import ctypes
import os
from collections.abc import Iterator

from . import _header
from ._library import Log, library, new


@contextlib.contextmanager
def grain_table(path: str | os.PathLike[str] | None) -> Iterator[int | None]:
    """The table for a stream's engines. It is written only if the block runs to its end."""
    if path is None:
        yield None
        return
    log, handle = Log(), ctypes.c_void_p()
    device = new(_header.UpresDevice, log=log.callback)
    log.check(library().upres_grain_table_create(device, os.fsencode(path), ctypes.byref(handle)))
    try:
        yield handle.value
        log.check(library().upres_grain_table_write(device, handle))
    finally:
        library().upres_grain_table_destroy(handle)
