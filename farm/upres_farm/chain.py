"""What a filter chain allows: whether it can be split, and with how much overlap."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from .errors import CannotSplitError


def _with_cuda(*names: str) -> frozenset[str]:
    return frozenset(names) | {f"{name}_cuda" for name in names}


# Those that are known before any ffmpeg has run. A later filter of upres is known by the plan that it logs.
TEMPORAL = _with_cuda("uwtdenoise", "mfsr")  # these log their own overlap
UPRES = TEMPORAL | _with_cuda("lutsr", "srcnn")
DEINTERLACERS = _with_cuda("bwdif", "yadif")  # these read one frame to each side
TRANSFERS = _with_cuda("hwupload") | {"hwdownload"}
TAGGERS = frozenset({"null", "setsar", "setdar", "setparams", "setfield"})  # take any frame
# A filter joins this list together with a chain in tests/farm/test_farm_filters.py.
SPLITTABLE = (
    UPRES
    | DEINTERLACERS
    | TAGGERS
    | TRANSFERS
    | _with_cuda("scale")
    | {"format", "crop", "pad", "hflip", "vflip", "transpose", "zscale", "fillborders", "drawbox", "delogo"}
    | {"unsharp", "cas", "gblur", "deblock", "deband", "gradfun", "nlmeans", "median", "chromashift"}
    | {"tonemap", "colorspace", "eq", "hue", "negate", "limiter", "curves", "colorlevels", "colorbalance"}
    | {"colorchannelmixer", "vibrance", "lut", "lutyuv", "lutrgb", "lut1d", "lut3d", "sidedata"}
)
# For a stock CUDA filter when NVDEC cannot decode the input. NVENC takes each of these formats.
_UPLOAD = "format=nv12|p010le|yuv444p|yuv444p16le,hwupload_cuda"
_FILE_OPTIONS = ("model", "file", "psfile")  # files that a filter reads
_WRITTEN_FILES = ("plot",)
_PAST_DITHER = "17"  # the first position of uwtdenoise's options that name files

# Names in FFmpeg's expressions whose value depends on the frame's place in the run.
_HISTORY = frozenset({"n", "t", "pts", "pos", "time", "random", "randomi", "st", "ld"})
_CROP_HISTORY = _HISTORY | {"x", "y"}  # crop keeps these from the frame before
# swscale's error diffusion carries a frame's last errors into the next. These formats get it by default.
_DIFFUSED = r"\b(?:rgb8|bgr8|pal8|rgb4_byte|bgr4_byte|error_diffusion)\b"
_DIFFUSED_OUTPUT = re.compile(rf"Output #\d.*Video: [^,]*, {_DIFFUSED}", re.DOTALL)
_TRAILING = ", \n"
_PLAN_LINE = re.compile(
    r"\[(?:Parsed_)?(\w+)(?:_\d+|@\S+) @ \S+ .*-> \d+x\d+ by .* MiB of (?:GPU|working) memory"
)
_OVERLAP_LINE = re.compile(r"\[(\S+) @ \S+ .*chunk overlap: (\d+) frames before, (\d+) after")


@dataclass(frozen=True)
class Overlap:
    """Input frames to each side of a frame that can change its output."""

    before: int = 0
    after: int = 0


class _Labelled(NamedTuple):
    """A filter's text, between the labels of its links."""

    inputs: str
    body: str
    outputs: str

    @classmethod
    def parse(cls, text: str) -> "_Labelled":
        rest = re.sub(r"\A(\s*\[[^]]*])*\s*", "", text)
        body = _split(rest, "[")[0]
        return cls(text[: len(text) - len(rest)], body, rest[len(body) :])


@dataclass(frozen=True)
class Filter:
    name: str
    # By name; one given by position is under its index, from "0".
    options: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "Filter":
        head, _, arguments = _Labelled.parse(text).body.partition("=")
        options = {}
        for index, part in enumerate(_split(_unescape(arguments), ":")):
            named = re.fullmatch(r"\s*([\w/.-]+)\s*=(.*)", part, re.DOTALL)
            key, value = named.groups() if named else (str(index), part)
            options[key] = _unescape(value).strip()
        return cls(head.partition("@")[0].strip(), options)

    def check(self, splittable: frozenset[str]) -> None:
        if self.name in {"sendcmd", "zmq"}:
            raise CannotSplitError(f"{self.name} sends commands, which a later chunk would miss")
        if self.name not in splittable:
            raise CannotSplitError(f"the filter {self.name} is not known to allow splitting")
        history = _CROP_HISTORY if self.name == "crop" else _HISTORY
        for key, value in self.options.items():
            if key == "enable":
                raise CannotSplitError(f"enable= on {self.name} depends on the place in the run")
            if key.startswith("/"):
                raise CannotSplitError(f"{self.name} reads its option {key[1:]} from a file")
            if key in _WRITTEN_FILES:
                raise CannotSplitError(f"{self.name} writes one {key} for the whole run")
            if value not in self.files() and history.intersection(re.findall(r"\w+", value)):
                raise CannotSplitError(f"'{value}' in {self.name} changes from frame to frame")
        if self.diffuses_errors():
            raise CannotSplitError(
                f"{self.name} dithers by error diffusion, which goes on from frame to frame"
            )
        if self.name == "sidedata" and self.options.get("mode", self.options.get("0")) not in {"delete", "1"}:
            raise CannotSplitError("sidedata=select drops frames")

    def files(self) -> list[str]:
        keys = (*_FILE_OPTIONS, "0") if self.name in {"lut1d", "lut3d"} else _FILE_OPTIONS
        return [self.options[key] for key in keys if self.options.get(key)]

    def may_write_grain(self) -> bool:
        keys = {"grain_table", "/grain_table", _PAST_DITHER}
        return self.name.removesuffix("_cuda") == "uwtdenoise" and not keys.isdisjoint(self.options)

    def diffuses_errors(self) -> bool:
        is_named = self.options.get("sws_dither") in {"ed", "3"}
        is_implied = any(re.search(_DIFFUSED, value) for value in self.options.values())
        return self.name in {"scale", "format"} and (is_named or is_implied)

    def skips_progressive(self) -> bool:
        deint = self.options.get("deint", self.options.get("2", "all"))
        return self.name in DEINTERLACERS and deint not in {"all", "0"}

    def doubles_rate(self) -> bool:
        default = "send_field" if self.name == "bwdif" else "send_frame"
        mode = self.options.get("mode") or self.options.get("0") or default
        return self.name in DEINTERLACERS and (mode.startswith("send_field") or mode in {"1", "3"})


@dataclass(frozen=True)
class Chain:
    """The argument of -vf."""

    text: str = ""

    def __add__(self, other: "Chain") -> "Chain":
        if not self.text or not other.text:
            return self if self.text else other
        return Chain(f"{self.text.rstrip(_TRAILING)},{other.text}")

    @property
    def is_linear(self) -> bool:
        return len(_split(self.text, ";[")) == 1

    @property
    def filters(self) -> list[Filter]:
        return [Filter.parse(part) for part in _split(self.text, ",;") if part.strip()]

    def check(self, log: str = "") -> None:
        """Raise CannotSplitError unless each output frame depends on nearby input frames alone.

        That holds for every filter of upres, and those make themselves known in the log of a run.
        """
        if not self.is_linear:
            raise CannotSplitError("the filters are a graph with labels or branches, not a chain")
        for item in self.filters:
            item.check(SPLITTABLE.union(_PLAN_LINE.findall(log)))
        if _DIFFUSED_OUTPUT.search(log):
            raise CannotSplitError("the dither to the encoder's few colours goes on from frame to frame")
        if len(self.deinterlacers()) > 1 and any(item.skips_progressive() for item in self.filters):
            raise CannotSplitError("deint=interlaced is split only where there is one deinterlacer")

    def deinterlacers(self) -> list[Filter]:
        return [item for item in self.filters if item.name in DEINTERLACERS]

    def remembers_interlacing(self) -> bool:
        """bwdif treats the first frame that it works on apart, however many it has let pass before."""
        return any(item.name.startswith("bwdif") and item.skips_progressive() for item in self.filters)

    def overlap(self, log: str) -> Overlap:
        """The chain's overlap, from the log of a run.

        Overlaps add along a chain. Behind a filter that doubles the rate the sum is generous.
        """
        logged = {name: (int(b), int(a)) for name, b, a in _OVERLAP_LINE.findall(log)}
        if len(logged) < sum(item.name in TEMPORAL for item in self.filters):
            raise CannotSplitError("a temporal filter did not log its chunk overlap")
        stock = len(self.deinterlacers())
        return Overlap(
            stock + sum(before for before, _ in logged.values()),
            stock + sum(after for _, after in logged.values()),
        )

    def frames_per_input(self) -> range:
        """Several counts if a deinterlacer makes two frames of those alone that are interlaced."""
        doublers = [item for item in self.filters if item.doubles_rate()]
        return range(1 << sum(not item.skips_progressive() for item in doublers), (1 << len(doublers)) + 1)

    def uses_gpu(self) -> bool:
        return any(item.name.endswith("_cuda") for item in self.filters)

    def takes_cuda_frames(self) -> bool:
        return self._first().endswith("_cuda") and self._first() != "hwupload_cuda"

    def fed_from_memory(self) -> "Chain":
        """The same chain for software frames. upres's filters upload those themselves."""
        needs_upload = self._first() == "hwdownload" or (
            self.takes_cuda_frames() and self._first() not in UPRES
        )
        return Chain(_UPLOAD) + self if needs_upload and self.is_linear else self

    def needs_device(self) -> bool:
        return any(item.name == "hwupload" for item in self.filters)

    def files(self) -> list[str]:
        """The models and colour tables that it reads."""
        return [name for item in self.filters for name in item.files()]

    def with_twins(self) -> "Chain":
        """The same chain for a machine with no GPU, as far as its filters have CPU twins."""
        chains = [map(_Labelled.parse, _split(chain, ",")) for chain in _split(self.text, ";")]
        twins = [[each.inputs + _twin(each.body) + each.outputs for each in chain] for chain in chains]
        return Chain(";".join(map(",".join, twins)))

    def _first(self) -> str:
        return next((item.name for item in self.filters if item.name not in TAGGERS), "")


def _twin(text: str) -> str:
    item = Filter.parse(text)
    if item.name in TRANSFERS:
        return "null"
    if item.name not in UPRES | DEINTERLACERS or not item.name.endswith("_cuda"):
        return text
    twin = text.replace("_cuda", "", 1)
    if item.name == "bwdif_cuda" and not (item.options.get("mode") or item.options.get("0")):
        return f"{twin.rstrip()}{':' if '=' in twin else '='}mode=send_frame"  # bwdif's default differs
    return twin


def _split(text: str, separators: str) -> list[str]:
    """Split at the separators that FFmpeg's quotes and backslashes leave bare."""
    parts = [""]
    for token in re.findall(r"'[^']*'?|\\.|.", text, re.DOTALL):
        if len(token) == 1 and token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _unescape(text: str) -> str:
    """Take off one level of FFmpeg's quoting."""
    return re.sub(r"'([^']*)'?|\\(.)", lambda m: m[1] or m[2] or "", text, flags=re.DOTALL)
