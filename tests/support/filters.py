"""The filters that the tests run over: the twins, or with --gpu the _cuda filters."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

from support import descriptors
from support.ffmpeg import NVDEC, File, Job, version
from support.reference import shrink
from support.settings import ON_GPU
from support.video import Video, scene


@functools.cache
def cuda_formats() -> list[str]:
    """What a CUDA frame can hold, in the FFmpeg under test."""
    names = "nv12 yuv420p yuva420p yuv444p p010 p016 yuv444p16 bgr0 rgb0 bgra rgba"
    if version() >= (8, 0):
        names += " nv16 p210 p216 yuv422p yuv420p10 yuv422p10 yuv444p10 yuv444p10msb yuv444p12msb"
    if version() >= (9, 0):
        names += " p012 p212"
    return names.split()


def link(*filters: str) -> str:
    return ",".join(each for each in filters if each)


@dataclass(frozen=True)
class Filter:
    twin_name: str
    on_gpu: bool = ON_GPU

    def __repr__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.twin_name + ("_cuda" if self.on_gpu else "")

    def has(self, option: str) -> bool:
        return option in descriptors.options_of(self.twin_name)

    @property
    def presets(self) -> tuple[str, ...]:
        return descriptors.presets_of(self.twin_name)

    @property
    def upscales(self) -> bool:
        return descriptors.upscales(self.twin_name)

    @property
    def temporal(self) -> bool:
        return self.has("lookahead")

    @property
    def twin(self) -> "Filter":
        return replace(self, on_gpu=False)

    @property
    def factor(self) -> int:
        """The enlargement with no options."""
        return 2 if self.upscales else 1

    def __call__(self, **options) -> str:
        """The filter as it is written in a graph."""
        settings = ":".join(f"{name}='{value}'" for name, value in options.items())
        return f"{self.name}={settings}" if settings else self.name

    def around(self, chain: str, pix_fmt: str) -> str:
        """Gives a chain CUDA frames, if this filter is on the GPU. `pix_fmt` is what the chain makes."""
        return link("hwupload", chain, self.download(pix_fmt)) if self.on_gpu else chain

    def download(self, pix_fmt: str) -> str:
        return f"hwdownload,format={pix_fmt}" if self.on_gpu else ""

    def job(self, video: Video, *, before="", after="", software=False, **options) -> Job:
        """On the GPU, `before`, the filter and `after` get CUDA frames, unless `software` or they cannot."""
        pix_fmt = options.get("format", video.pix_fmt)
        chain = link(before, self(**options), after)
        if software or not {video.pix_fmt, pix_fmt} <= set(cuda_formats()):
            return Job(video, chain, pix_fmt)
        return Job(video, self.around(chain, pix_fmt), pix_fmt)

    def decoding(self, path: Path, *, reading=(), before="", depth=8, **options) -> Job:
        """A job on a 4:2:0 file, which on the GPU is decoded by NVDEC. `reading` has more input options."""
        formats = ("nv12", "p010") if self.on_gpu else ("yuv420p", "yuv420p10")
        pix_fmt = formats[depth > 8]
        source = File(path, [*(NVDEC if self.on_gpu else []), *reading])
        no_fallback = "format=cuda" if self.on_gpu else ""  # to a software decoder
        return Job(source, link(no_fallback, before, self(**options), self.download(pix_fmt)), pix_fmt)

    def footage(self, seed=0, size=(48, 32), **shape) -> Video:
        """Video that a temporal filter draws on its neighbours for: aliased to upscale, noisy to denoise."""
        if not self.upscales:
            return scene(seed, sigma=8, size=size, **shape)
        return shrink(scene(seed, speed=(1.3, 0.7), size=(2 * size[0], 2 * size[1]), **shape), 2)

    def sized(self, width: int, height: int) -> dict:
        """The options for an output size, if the filter has them."""
        return {"w": width, "h": height} if self.upscales else {}

    @property
    def undelayed(self) -> dict:
        return {"lookahead": 0} if self.temporal else {}


FILTERS = [Filter(name) for name in descriptors.FILTER_NAMES]

# For the tests of one filter.
LUTSR, SRCNN, MFSR, UWTDENOISE = map(Filter, ("lutsr", "srcnn", "mfsr", "uwtdenoise"))
