"""Runs the binding on the stand-in driver, with arrays that imitate a library's: standin_arrays.py SCENARIO

SCENARIO is JSON. What the arrays are asked, and when they are freed, joins the driver's trace on stdout.
"""

import contextlib
import ctypes
import json
import math
import sys
from types import SimpleNamespace

import upres
from upres._arrays import DLTensor

scenario = SimpleNamespace(**json.loads(sys.argv[1]))
cuda = ctypes.CDLL("libcuda.so.1")
OFFSET = 256  # of the samples in an allocation
Destructor = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, Destructor)(
    ("PyCapsule_New", ctypes.pythonapi)
)
exported = {}  # by each capsule's address, what it keeps
release = Destructor(lambda capsule: exported.pop(capsule) and None)


def trace(event, **notes):
    ctypes.CDLL(None).fflush(None)
    print("python", event, *(f"{name}={value}" for name, value in notes.items()), sep="\t", flush=True)


def call(function, *arguments):
    """In the arrays' context, which is not current otherwise."""
    assert cuda.cuCtxPushCurrent_v2(context) == 0
    assert function(*arguments) == 0
    assert cuda.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p())) == 0


class Array:
    __module__ = scenario.library

    def __init__(self, shape, dtype="uint8", device=f"cuda:{scenario.gpu}", frame=-1):
        assert (dtype, device) == ("uint8", f"cuda:{scenario.gpu}")
        self.shape, self.frame, self.memory = shape, frame, ctypes.c_void_p()
        call(cuda.cuMemAlloc_v2, ctypes.byref(self.memory), ctypes.c_size_t(OFFSET + math.prod(shape)))

    def __del__(self):
        trace("freed", frame=self.frame)
        call(cuda.cuMemFree_v2, self.memory)

    def __dlpack_device__(self):
        return 2, scenario.gpu

    def __dlpack__(self, *, stream=None):
        assert selected or scenario.library == "other"
        trace("exported", frame=self.frame, ours=int(stream == streams[0].value), legacy=int(stream == 1))
        shape = (ctypes.c_int64 * len(self.shape))(*self.shape)
        tensor = DLTensor(self.memory.value, 2, scenario.gpu, len(shape), 1, 8, 1, shape, None, OFFSET)
        capsule = new_capsule(ctypes.addressof(tensor), b"dltensor", release)
        exported[id(capsule)] = self, tensor
        return capsule


@contextlib.contextmanager
def select(gpu):
    selected.append(gpu)
    assert gpu == scenario.gpu
    yield
    selected.pop()


def current_stream(_gpu=None):
    return SimpleNamespace(ptr=streams[current].value, cuda_stream=streams[current].value)


def frames():
    global current
    for number in range(4):
        current = int(scenario.switches and number > 0)
        trace("asked", frame=number)
        yield Array((48, 32), frame=number)


def main():
    allocate = Array if scenario.allocates else None
    results = upres.Filter(scenario.filter)(frames(), "nv12", allocate=allocate)
    for number, result in enumerate(results):
        trace("result", frame=number, rows=result.shape[0])
        if number + 1 == scenario.wanted:
            break


functions = SimpleNamespace(
    device=select, Device=select, current_stream=current_stream, get_current_stream=current_stream
)
sys.modules[scenario.library] = SimpleNamespace(cuda=functions, empty=Array, uint8="uint8")
context, streams, current, selected = ctypes.c_void_p(), [ctypes.c_void_p(), ctypes.c_void_p()], 0, []
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), scenario.gpu) == 0
for each in streams:
    call(cuda.cuStreamCreate, ctypes.byref(each), 1)
try:
    main()
except upres.Error as error:
    print(f"{type(error).__name__}: {error}", file=sys.stderr)
for each in streams:
    call(cuda.cuStreamDestroy_v2, each)
cuda.cuDevicePrimaryCtxRelease(scenario.gpu)
