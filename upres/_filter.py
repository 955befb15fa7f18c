"""A filter's options, and running it over a stream of frames."""

import contextlib
import ctypes
import dataclasses
import itertools
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeVar

from . import _header, _picture
from ._arrays import Allocator, arrays_like
from ._engine import Engine, primary_context
from ._errors import ArgumentError, choose
from ._format import Format, Size, layout_of
from ._grain import grain_table
from ._library import Descriptor, Log, filters, library, new

MAX_SCALE = 8
# The options that only some filters have: those with a trait, or the one of that name.
OWNERS = {
    "upscales": "scale size source",
    "model": "model",
    "sharpness": "sharpness",
    "restore": "restore",
    "grain": "grain_table frame_rate",
    "temporal": "radius lookahead",
    "mfsr": "iterations lambda_ blur",
    "uwtdenoise": "sigma chroma_sigma wavelet levels transform precision stats",
}

Frame = TypeVar("Frame")


@dataclass(slots=True)
class Filter:
    """A filter, with the options that it has in FFmpeg. None is "auto". Call it on frames.

    NumPy arrays are filtered on the CPU, and CUDA arrays on their GPU. With a name such as "srcnn_cuda",
    NumPy arrays go to the GPU and back.

    `strength`, `sharpness`, `sigma`, `chroma_sigma` and `enable` may be changed while a stream runs. They
    apply from the next frame that is taken from it.
    """

    name: str
    _: KW_ONLY
    preset: Literal["fast", "medium", "slow", "veryslow", "paper"] = "medium"
    strength: float = 1
    view: Literal["result", "split", "flow", "noise"] = "result"
    format: Format | str | None = None  # of the results; by default that of the input
    dither: Literal["auto", "none"] = "auto"
    enable: bool = True  # False only resizes and converts
    threads: int = 0  # on the CPU; 0 is one for each core

    # Upscalers
    scale: float | None = None  # by default 2
    size: tuple[int, int] | None = None  # width and height, in place of scale
    source: Literal["auto", "clean"] = "auto"
    model: str | os.PathLike[str] | None = None
    sharpness: float = 0
    restore: bool = False

    # Temporal filters
    radius: int | None = None
    lookahead: int | None = None

    # mfsr's solver. Without a model, each implies source="clean".
    iterations: int | None = None
    lambda_: float | None = None
    blur: float | None = None

    # uwtdenoise
    sigma: float | None = None
    chroma_sigma: float | None = None
    wavelet: Literal["haar", "db2", "db4", "sym4", "cdf53", "cdf97"] | None = None
    levels: int | None = None
    transform: Literal["uwt", "dwt"] | None = None
    precision: Literal["fp16", "fp32"] | None = None
    stats: Callable[[tuple[float, ...]], object] | None = None  # gets each frame's noise, before the frame
    grain_table: str | os.PathLike[str] | None = None  # written when the last result has been taken
    frame_rate: float | None = None  # for that table; without it, one entry serves the whole stream

    def __post_init__(self) -> None:
        self._checked_config()

    def __call__(
        self, frames: Iterable[Frame], format: Format | str = "rgb24", *, allocate: Allocator | None = None
    ) -> Generator[Frame, None, None]:
        """Yields a new frame for each of `frames`, in order. Each call is a stream of its own.

        A frame is an array, or a tuple of planes, in `format`; its result has the same form and library.
        It is never written, and may be reused once the next frame is asked for. `allocate(shape, dtype)`
        makes the results' arrays, in place of the frames' own library.
        """
        source = _as_format(format)
        return self._run(iter(frames), source, _as_format(self.format or source), allocate)

    def _run(
        self, frames: Iterator[Any], source: Format, target: Format, allocate: Allocator | None
    ) -> Generator[Any, None, None]:
        config = self._checked_config()
        try:
            first = next(frames)
        except StopIteration:
            return
        arrays = arrays_like(_picture.parts_of(first)[0])
        gpu, stream = arrays.gpu, arrays.stream() or 0
        as_tuple = isinstance(first, tuple | list)
        frames = itertools.chain(iter([first]), frames)
        del first  # or a decoder's surface would be held for the whole stream

        in_layout, out_layout = layout_of(source.pix_fmt), layout_of(target.pix_fmt)

        def results(engine: Engine, size: Size) -> Iterator[Any]:
            while engine.ready:
                frame, picture = _picture.make(
                    out_layout, size, as_tuple, allocate or arrays.empty, gpu, stream
                )
                noise = engine.pull(picture)
                if self.stats:
                    self.stats(noise[: 1 if in_layout.family == "gray" else 3])
                yield frame

        times = (float(number / self.frame_rate) if self.frame_rate else 0 for number in itertools.count())
        with grain_table(self.grain_table) as config.grain_table, primary_context(gpu or 0) as context:
            device = self._device(on_gpu=gpu is not None or self.name.endswith("_cuda"))
            device.cuda_context, device.cuda_stream = context, stream
            pictures = (_picture.read(frame, in_layout, gpu, stream) for frame in frames)
            # A change of size ends one engine's stream, with no frame lost, and starts another.
            for in_size, run in itertools.groupby(pictures, lambda picture: picture.size):
                out_size = self._output_size(in_size)
                config.input = ctypes.pointer(source.describe(in_size, gpu is not None))
                config.output = ctypes.pointer(
                    target.describe(out_size, gpu is not None, config.input.contents)
                )
                with contextlib.closing(Engine(device, config)) as engine:
                    for picture in run:
                        engine.push(picture, self._frame_settings() | {"time": next(times)})
                        yield from results(engine, out_size)
                    engine.flush()
                    yield from results(engine, out_size)
                    engine.wait()

    @property
    def _descriptor(self) -> Descriptor:
        named = {name + suffix: each for suffix in ("", "_cuda") for name, each in filters().items()}
        return choose("the filter", self.name, named)

    def _output_size(self, size: Size) -> Size:
        """A whole scale is exact. A fractional one gives the nearest even size, as in FFmpeg."""
        if self.size is not None:
            return Size(*self.size)
        scale = self.scale or (2 if "upscales" in self._descriptor.traits else 1)
        return Size(
            *(side * int(scale) if scale % 1 == 0 else 2 * int(side * scale / 2 + 0.5) for side in size)
        )

    def _device(self, on_gpu: bool) -> _header.UpresDevice:
        return new(
            _header.UpresDevice, backend=_header.BACKEND["cuda" if on_gpu else "cpu"], threads=self.threads
        )

    def _frame_settings(self) -> dict[str, float | None]:
        settings = {name: getattr(self, name) for name in ("strength", "sharpness", "sigma", "chroma_sigma")}
        return settings | {"bypass": not self.enable}

    def _check_options(self, descriptor: Descriptor) -> None:
        """Those that the library does not see, or would ignore."""
        defaults = {field.name: field.default for field in dataclasses.fields(self)}
        for owner in OWNERS.keys() - descriptor.traits - {descriptor.name}:
            for option in OWNERS[owner].split():
                if getattr(self, option) != defaults[option]:
                    raise ArgumentError(f"{descriptor.name} has no option {option}; leave it out")
        if self.scale is not None and self.size is not None:
            raise ArgumentError("scale and size contradict each other; give one of them")
        if self.scale is not None and not 1 <= self.scale <= MAX_SCALE:
            raise ArgumentError(f"scale is {self.scale}, but must be from 1 to {MAX_SCALE}")
        if self.frame_rate is not None and not 0 < self.frame_rate < math.inf:
            raise ArgumentError(f"frame_rate is {self.frame_rate}, but must be a number above 0")
        if self.size is not None and len(self.size) != 2:
            raise ArgumentError(f"size is {self.size!r}, but must be a width and a height")

    def _checked_config(self) -> _header.UpresConfig:
        descriptor = self._descriptor
        self._check_options(descriptor)
        named = {
            "preset": descriptor.presets,
            "view": descriptor.views,
            "source": _header.SOURCE,
            "dither": _header.DITHER,
            "wavelet": _header.WAVELET,
            "transform": _header.TRANSFORM,
            "precision": _header.PRECISION,
        }
        chosen = {name: getattr(self, name) for name in named if getattr(self, name) is not None}
        config = new(
            _header.UpresConfig,
            kind=descriptor.kind,
            model_path=None if self.model is None else os.fsencode(self.model),
            stats=self.stats is not None,
            **{
                name: choose(f"{descriptor.name}'s {name}", value, named[name])
                for name, value in chosen.items()
            },
            **{
                name: getattr(self, name)
                for name in ("restore", "radius", "lookahead", "iterations", "levels")
            },
            **{"lambda": self.lambda_, "blur": self.blur},
        )
        log = Log()
        device = self._device(on_gpu=False)
        device.log = log.callback
        log.check(library().upres_check(device, config))
        return config


def _as_format(format: Format | str) -> Format:
    return Format(format) if isinstance(format, str) else format
