"""One UpresFilter, from its creation to its end, and the CUDA context that it runs in."""

import contextlib
import ctypes
from collections.abc import Iterator

from . import _header
from ._errors import DeviceError
from ._library import Log, library, new
from ._picture import Picture


class Engine:
    """Filters frames of one size. It keeps each array until the GPU cannot be overtaken on it.

    Work is queued on one stream. If an array's library is queuing on that stream too, whatever it does with
    the array next, freeing included, comes after that work. Otherwise the engine waits for the stream.
    """

    def __init__(self, device: _header.UpresDevice, config: _header.UpresConfig) -> None:
        self._log = Log()
        self._stream = device.cuda_stream or 0
        self._on_gpu = device.backend == _header.BACKEND["cuda"]
        self._handle = ctypes.c_void_p()
        self._held: list[Picture] = []
        device.log = self._log.callback
        self._log.check(library().upres_create(device, config, ctypes.byref(self._handle)))

    @property
    def ready(self) -> bool:
        return bool(library().upres_ready(self._handle))

    def push(self, picture: Picture, settings: dict[str, float | None]) -> None:
        self._held.append(picture)
        self._log.check(library().upres_push(self._handle, _frame(picture, settings)))
        if not self.ready:  # otherwise the library reads it in the pull
            self._release()

    def pull(self, picture: Picture) -> tuple[float, ...]:
        """Returns the noise of each component, if statistics were asked for."""
        self._held.append(picture)
        frame = _frame(picture, {})
        self._log.check(library().upres_pull(self._handle, frame))
        self._release()
        return tuple(frame.noise)

    def flush(self) -> None:
        self._log.check(library().upres_flush(self._handle))

    def wait(self) -> None:
        self._log.check(library().upres_wait(self._handle))

    def close(self) -> None:
        """Frees the filter once its queued work is done, whether or not that has failed."""
        library().upres_wait(self._handle)
        library().upres_destroy(self._handle)
        self._handle = ctypes.c_void_p()
        self._held.clear()

    def _release(self) -> None:
        if self._on_gpu and any(each.stream() != self._stream for held in self._held for each in held.arrays):
            self.wait()
        self._held.clear()


@contextlib.contextmanager
def primary_context(gpu: int) -> Iterator[int | None]:
    """The context that CUDA's runtime uses on that GPU, and so every array library."""
    if gpu == 0:
        yield None  # which is the library's own choice
        return
    driver = ctypes.CDLL("libcuda.so.1")
    device, context = ctypes.c_int(), ctypes.c_void_p()
    if error := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), gpu)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    ):
        raise DeviceError(f"could not open GPU {gpu}: the driver gave error {error}")
    try:
        yield context.value
    finally:
        driver.cuDevicePrimaryCtxRelease(device)


def _frame(picture: Picture, settings: dict[str, float | None]) -> _header.UpresFrame:
    return new(_header.UpresFrame, data=tuple(picture.addresses), pitch=tuple(picture.pitches), **settings)
