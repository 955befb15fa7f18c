"""Each check of the stand-in driver passes at its limit and fails beyond it, on the kernels of sample.cu."""

import ctypes
import shutil
from ctypes import byref, c_size_t, c_uint, c_void_p

import pytest
from support.settings import BUILD
from support.standin import STANDINS

SAMPLE = BUILD / "obj" / "tests" / "standin" / "sample.fatbin"
STATIC_BYTES, PARAMETER_BYTES, BOUNDS = 4096, 48, 128
DYNAMIC_SHARED_BYTES = 8  # the attribute
KIB = 1024


class Card:
    """A driver of its own, with the sample loaded."""

    def __init__(self, library, capfd):
        self.cuda, self.capfd = ctypes.CDLL(str(library)), capfd
        self.context, self.module = c_void_p(), c_void_p()
        assert self.cuda.cuCtxCreate_v2(byref(self.context), 0, 0) == 0
        assert self.cuda.cuModuleLoadData(byref(self.module), SAMPLE.read_bytes()) == 0

    def complaint(self, result):
        """Empty for a call that was accepted."""
        text = self.capfd.readouterr().err
        assert (result != 0) == bool(text)
        return text

    def find(self, name):
        self.kernel = c_void_p()
        return self.complaint(self.cuda.cuModuleGetFunction(byref(self.kernel), self.module, name.encode()))

    def allow(self, name, shared):
        assert not self.find(name)
        return self.complaint(self.cuda.cuFuncSetAttribute(self.kernel, DYNAMIC_SHARED_BYTES, shared))

    def launch(self, name, grid=(1, 1, 1), block=(1, 1, 1), shared=0, parameters=PARAMETER_BYTES):
        """By both of the driver's functions, which must agree."""
        assert not self.find(name)
        buffer, size = ctypes.create_string_buffer(parameters), c_size_t(parameters)
        extra = (c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(size), None)
        config = (c_uint * 14)(*grid, *block, shared)
        shape = map(c_uint, config[:7])
        text = self.complaint(self.cuda.cuLaunchKernel(self.kernel, *shape, None, None, extra))
        assert text == self.complaint(self.cuda.cuLaunchKernelEx(config, self.kernel, None, extra))
        return text

    def attribute(self, which):
        value = ctypes.c_int()
        assert self.cuda.cuDeviceGetAttribute(byref(value), which, 0) == 0
        return value.value


@pytest.fixture
def card(request, tmp_path, monkeypatch, capfd):
    if not SAMPLE.exists():
        pytest.skip("this build has no kernels")
    monkeypatch.setenv("STANDIN_CAPABILITY", str(getattr(request, "param", 90)))
    return Card(shutil.copy(STANDINS / "driver" / "libcuda.so.1", tmp_path), capfd)


every_card = pytest.mark.parametrize("card", [75, 86, 89, 90, 120], indirect=True)


@every_card
def test_a_name_must_be_in_the_fatbin(card):
    assert not card.find("bounded")
    assert "no kernel bound" in card.find("bound")


@pytest.mark.parametrize(
    "what, largest, beyond",
    [
        ("grid", (2**31 - 1, 1, 1), (2**31, 1, 1)),
        ("grid", (1, 65535, 1), (1, 65536, 1)),
        ("grid", (1, 1, 65535), (1, 1, 65536)),
        ("grid", (1, 1, 1), (1, 0, 1)),
        ("block", (1024, 1, 1), (1025, 1, 1)),
        ("block", (1, 1, 64), (1, 1, 65)),
        ("block", (32, 32, 1), (32, 33, 1)),
        ("block", (1, 1, 1), (0, 1, 1)),
    ],
)
def test_grids_and_blocks_must_fit_the_card(card, what, largest, beyond):
    assert not card.launch("unbounded", **{what: largest})
    assert what in card.launch("unbounded", **{what: beyond})


@every_card
def test_a_block_must_fit_the_launch_bounds(card):
    assert not card.launch("bounded", block=(BOUNDS // 2, 2, 1))
    assert f"bounds allow {BOUNDS}" in card.launch("bounded", block=(BOUNDS + 1, 1, 1))


@every_card
def test_parameters_must_have_the_kernels_size(card):
    for size in PARAMETER_BYTES - 4, PARAMETER_BYTES + 4:
        assert f"takes {PARAMETER_BYTES}" in card.launch("bounded", parameters=size)


@every_card
def test_shared_memory_above_48_kib_must_be_asked_for(card):
    for name, static in ("bounded", STATIC_BYTES), ("unbounded", 0):
        assert not card.launch(name, shared=48 * KIB - static)
        assert "shared memory" in card.launch(name, shared=48 * KIB - static + 1)


@pytest.mark.parametrize(
    "card, block, multiprocessor",
    [(75, 64, 64), (80, 163, 164), (86, 99, 100), (89, 99, 100), (90, 227, 228), (120, 99, 100)],
    indirect=["card"],
)
def test_static_and_dynamic_shared_memory_must_fit_the_card(card, block, multiprocessor):
    assert (card.attribute(97), card.attribute(81)) == (block * KIB, multiprocessor * KIB)
    most = block * KIB - STATIC_BYTES
    assert f"has {block * KIB}" in card.allow("bounded", most + 1)
    assert not card.allow("bounded", most)
    assert not card.launch("bounded", shared=most)
    assert "shared memory" in card.launch("bounded", shared=most + 1)


def test_the_attribute_can_be_lowered_again(card):
    assert not card.allow("unbounded", 60 * KIB) and not card.allow("unbounded", 50 * KIB)
    assert "shared memory" in card.launch("unbounded", shared=60 * KIB)


def test_a_freed_address_comes_back_as_another_allocation(card):
    def allocate():
        address, serial = c_void_p(), ctypes.c_uint64()
        assert card.cuda.cuMemAlloc_v2(byref(address), c_size_t(5000)) == 0
        assert card.cuda.cuPointerGetAttribute(byref(serial), 7, address) == 0
        return address.value, serial.value

    first, second = allocate(), allocate()
    assert card.cuda.cuMemFree_v2(c_void_p(first[0])) == 0
    third = allocate()
    assert second[0] != first[0] == third[0] and third[1] not in (first[1], second[1])
