"""The binding on PyTorch's and CuPy's arrays, on a real GPU."""

import runpy

import numpy as np
import pytest
from python_support import noise, planes_of, raw
from support.settings import ROOT
from support.video import scene

import upres

pytestmark = pytest.mark.gpu


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.stream = lambda: self.module.cuda.stream(self.module.cuda.Stream())
        self.upload = lambda array: self.module.from_numpy(np.ascontiguousarray(array)).cuda()
        self.download = lambda array: array.cpu().numpy()
        self.copy = self.module.clone
        self.stall = lambda: self.module.cuda._sleep(20_000_000)  # cycles
        self.wait = self.module.cuda.synchronize


class Cupy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.stream = lambda: self.module.cuda.Stream(non_blocking=True)
        self.upload, self.download, self.copy = self.module.asarray, self.module.asnumpy, self.module.copy
        spin = 'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 20000000;); }'
        kernel = self.module.RawKernel(spin, "spin")
        self.stall = lambda: kernel((1,), (1,), ())
        self.wait = self.module.cuda.runtime.deviceSynchronize


class Foreign:
    """An array that offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.fixture(params=[Torch, Cupy])
def arrays(request):
    return request.param()


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "p010", "rgb24"])
def test_cuda_arrays_give_what_uploaded_ones_do(arrays, any_filter, pix_fmt):
    frames = planes_of(scene(frames=4, sigma=5, size=(51, 33), pix_fmt=pix_fmt))
    on_gpu = [tuple(map(arrays.upload, frame)) for frame in frames]
    results = list(upres.Filter(any_filter.twin_name)(on_gpu, pix_fmt))
    assert type(results[0][0]) is type(on_gpu[0][0])
    assert results[0][0].__dlpack_device__() == on_gpu[0][0].__dlpack_device__()
    downloaded = [tuple(map(arrays.download, frame)) for frame in results]
    assert raw(downloaded) == raw(upres.Filter(any_filter.name)(frames, pix_fmt))


def test_slices_and_transposes_equal_the_twin(arrays):
    frames, upscale = noise(40, 50, 3), upres.Filter("lutsr")
    for part, pix_fmt in [
        (lambda frame: frame[3:34, 5:46], "rgb24"),
        (lambda frame: frame.swapaxes(0, 2), "rgbp"),
        (lambda frame: frame[:36, :48, 1], "nv12"),
    ]:
        results = upscale([part(arrays.upload(frame)) for frame in frames], pix_fmt)
        assert raw(map(arrays.download, results)) == raw(upscale(map(part, frames), pix_fmt))


@pytest.mark.parametrize("name", ["lutsr", "uwtdenoise"])
@pytest.mark.parametrize("streams", ["one", "one for each frame", "unknown"])
def test_work_keeps_its_order_on_busy_streams(arrays, name, streams):
    """Each frame is written late and freed at once, and each result is read at once."""
    frames = noise(270, 480, frames=8)
    originals = list(map(arrays.upload, frames))
    arrays.wait()

    def produce():
        for original in originals:
            arrays.stall()
            yield Foreign(arrays.copy(original)) if streams == "unknown" else arrays.copy(original)

    def allocate(shape, dtype):
        return arrays.module.empty(shape, dtype=getattr(arrays.module, dtype), device=originals[0].device)

    allocate = arrays.module.empty if isinstance(arrays, Cupy) else allocate
    results = upres.Filter(name)(produce(), "gray", allocate=allocate if streams == "unknown" else None)
    copies, scopes = [], [arrays.stream() for _ in frames]
    for scope in scopes if streams == "one for each frame" else scopes[:1] * len(frames):
        with scope:
            copies.append(arrays.copy(next(results)))
    assert list(results) == []
    arrays.wait()
    assert raw(map(arrays.download, copies)) == raw(upres.Filter(f"{name}_cuda")(frames, "gray"))


def test_frames_are_only_queued():
    """A copy to the host, or a wait, would outlast the stall."""
    torch = pytest.importorskip("torch")
    frames = torch.zeros((8, 90, 160, 3), dtype=torch.uint8, device="cuda")
    results = upres.Filter("srcnn")(frames)
    for _ in range(3):
        next(results)
    torch.cuda._sleep(1_000_000_000)
    for _ in range(3):
        next(results)
    assert not torch.cuda.current_stream().query()
    assert len(list(results)) == 2


def test_the_torch_example():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    noisy = 0.5 + 0.03 * torch.randn((5, 3, 90, 160), device="cuda")
    result = runpy.run_path(str(ROOT / "examples/torch_upscale.py"))["enhance"](noisy)
    assert (result.shape, result.device) == ((5, 3, 180, 320), noisy.device)
    assert (result - 0.5).square().mean().sqrt() < 0.015
