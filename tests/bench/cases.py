"""What is timed, and against what."""

from dataclasses import dataclass, field
from pathlib import Path

from measure.tools import Selection
from support.descriptors import upscales

from bench.source import Source

Size = tuple[int, int]
P540, P720, P1080, P2160 = (960, 540), (1280, 720), (1920, 1080), (3840, 2160)

PEERS = {
    "scale_cuda bicubic": "scale_cuda={}:{}:interp_algo=bicubic",
    "scale_cuda lanczos": "scale_cuda={}:{}:interp_algo=lanczos",
    "bilateral_cuda window_size=9": "bilateral_cuda=window_size=9",
}
BICUBIC, LANCZOS, BILATERAL = PEERS

# Roughly the microseconds for a million input pixels. They only decide how many frames are timed.
ROUGH_COST = {
    "lutsr": 70,
    "srcnn": 250,
    "mfsr": 2000,
    "uwtdenoise": 800,
    "scale_cuda": 100,
    "bilateral_cuda": 300,
}


@dataclass(frozen=True)
class Case:
    subject: str  # a filter and its preset, or one of PEERS
    size: Size
    scale: float = 1
    source: str = ""  # by default, the filter's
    model: Path | None = None

    @property
    def name(self) -> str:
        return self.subject.split()[0]

    @property
    def preset(self) -> str:
        return self.subject.split()[1]

    @property
    def output(self) -> Size:
        return round(self.size[0] * self.scale), round(self.size[1] * self.scale)

    @property
    def work(self) -> str:
        width, height = self.size
        size = f"{height}p" if width * 9 == height * 16 else f"{width}x{height}"
        work = size if self.scale == 1 else f"{size} x{self.scale:g}"
        return f"{work}, {self.source}" if self.source else work

    @property
    def options(self) -> str:
        """As ffmpeg and time_filters both take them."""
        if self.model:
            return f"model={self.model}"
        return f"preset={self.preset}" + (f":source={self.source}" if self.source else "")

    def frames_in(self, seconds: float) -> int:
        microseconds = ROUGH_COST.get(self.name, 1000) * self.size[0] * self.size[1] / 1e6
        return max(round(seconds * 1e6 / microseconds), 16)

    def chain(self, suffix: str = "_cuda") -> str:
        if self.subject in PEERS:
            return PEERS[self.subject].format(*self.output)
        scale = "" if self.scale == 1 else f":scale={self.scale:g}"
        return f"{self.name}{suffix}={self.options}{scale}"


def usual(subject: str, size: Size) -> Case:
    """At the filter's default scale."""
    return Case(subject, size, 2 if upscales(subject.split()[0]) else 1)


@dataclass(frozen=True)
class Target:
    case: Case
    at_most: float | None  # microseconds, or with a peer, a share of its time on the same work
    peer: str | None = None
    on_sm_80: float | None = None  # at most, with that path forced


TARGETS = [
    Target(Case("lutsr fast", P1080, 2), 0.24, BICUBIC, on_sm_80=0.29),
    Target(Case("lutsr medium", P1080, 2), 0.62, BICUBIC, on_sm_80=0.66),
    Target(Case("lutsr medium", P540, 4), 0.6, BICUBIC),
    Target(Case("lutsr medium", P720, 1.5), 0.7, BICUBIC, on_sm_80=0.8),
    Target(Case("lutsr medium", P540, 2), None, BICUBIC),
    Target(Case("lutsr paper", P1080, 2), None),
    Target(Case("srcnn fast", P1080, 2), 0.8, BICUBIC, on_sm_80=1.1),
    Target(Case("srcnn fast", P720, 1.5), 1.4, BICUBIC, on_sm_80=1.8),
    Target(Case("srcnn medium", P1080, 2), 600, on_sm_80=850),
    Target(Case("srcnn slow", P1080, 2), 1500, on_sm_80=2100),
    Target(Case("srcnn paper", P1080, 2), None),
    Target(Case("mfsr fast", P1080, 2), 1500, on_sm_80=1900),
    Target(Case("mfsr medium", P1080, 2), 2800, on_sm_80=3500),
    Target(Case("mfsr medium", P540, 2), None),
    Target(Case("mfsr slow", P540, 2), 16000),
    Target(Case("uwtdenoise fast", P1080), 1.0, BILATERAL),
    Target(Case("uwtdenoise medium", P1080), 700, on_sm_80=750),
    Target(Case("uwtdenoise slow", P1080), 8000),
    Target(Case("uwtdenoise veryslow", P1080), 2500, on_sm_80=3200),
]
# The clean models have no x1.5 of their own, and srcnn's `slow` is its `medium`.
CLEAN_TARGETS = [
    Target(Case("lutsr fast", P1080, 2, "clean"), 0.24, BICUBIC),
    Target(Case("lutsr medium", P1080, 2, "clean"), 0.62, BICUBIC),
    Target(Case("lutsr medium", P720, 1.5, "clean"), 1.6, BICUBIC),
    Target(Case("srcnn fast", P1080, 2, "clean"), 1.1, BICUBIC),
    Target(Case("srcnn fast", P720, 1.5, "clean"), 2.1, BICUBIC),
    Target(Case("srcnn medium", P1080, 2, "clean"), 600, on_sm_80=850),
    Target(Case("mfsr fast", P540, 2, "clean"), 1500),
    Target(Case("mfsr medium", P540, 2, "clean"), 4000),
    Target(Case("mfsr medium", P1080, 2, "clean"), 14000),
    Target(Case("mfsr slow", P540, 2, "clean"), 16000),
]

# The published measurement of lutsr's method.
PAPER_CASE, PAPER_LEAST_FPS, PAPER_MOST_MIB = Case("lutsr paper", (540, 540), 4), 10000, 32
LEAST_TIMES_PYTORCH = {"paper": 7, "medium": 2}
MOST_START_MS = 50
MOST_MIB = {"lutsr": 512, "srcnn": 512, "mfsr": 1024, "uwtdenoise": 512}
TWIN_CASE, TWIN_THREADS, TWIN_LEAST_FPS = Case("lutsr medium", P540, 2), 2, 20


@dataclass
class Bench:
    """What the sections share."""

    selection: Selection
    source: Source
    # Microseconds a frame on the GPU. A time through ffmpeg is preferred to one through the library.
    times: dict[Case, float] = field(default_factory=dict)
    _inputs: dict[Size, list[object]] = field(default_factory=dict)

    def subjects(self, *filters: str) -> list[str]:
        return [" ".join(each) for each in self.selection.subjects(*filters)]

    def input(self, size: Size) -> list[object]:
        """ffmpeg's arguments for the frames; the last is the raw NV12 file."""
        if size not in self._inputs:
            self._inputs[size] = self.source.write(self.selection.scratch / "{}x{}.nv12".format(*size), *size)
        return self._inputs[size]
