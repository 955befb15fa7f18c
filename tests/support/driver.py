"""Questions for the NVIDIA driver."""

import ctypes


def count_gpus() -> int:
    """The driver stays open afterwards, which makes it quicker for other processes to start."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    if cuda.cuInit(0) != 0 or cuda.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return 0
    return count.value
