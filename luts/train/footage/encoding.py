"""What happens to video before it reaches an upscaler: a shrink, perhaps noise, and real encoders."""

import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .clips import FRAMES, SIDE, Clips
from .resize import resize

_ENCODER_SHARES = {
    "libx264": 58,
    "libx265": 16,
    "mpeg2video": 11,
    "mpeg4": 6,
    "libvpx-vp9": 6,
    "libaom-av1": 3,
}
_REQUIRED_ENCODERS = ("libx264", "libx265")
_BLOCKY = ("mpeg2video", "mpeg4")  # they have no loop filter
_SOFTNESS = {"lanczos": -0.8, "bicubic": -0.4, "catmull-rom": -0.2, "area": 0.0, "bilinear": 0.8}
_CLEAN_SHARE = 0.24


@dataclass(frozen=True)
class Pass:
    """One trip through an encoder."""

    encoder: str
    crf: float  # x264's; the others get a setting of about the same coarseness
    preset: str = "medium"  # x264's
    shift: int = 0  # of the block grid, in pixels, as when the picture was cropped afterwards

    def options(self) -> list[str]:
        crf = self.crf
        av1_crf = round(min((crf - 8) * 2.1, 63))
        return ["-c:v", self.encoder, "-g", str(FRAMES), "-threads", "1"] + {
            "libx264": f"-crf {crf:.1f} -preset {self.preset} -sc_threshold 0",
            "libx265": f"-crf {crf:.1f} -preset fast -x265-params "
            "pools=none:frame-threads=1:log-level=none:open-gop=0:scenecut=0",
            "libvpx-vp9": f"-crf {av1_crf} -b:v 0 -cpu-used 4",
            "libaom-av1": f"-crf {av1_crf} -b:v 0 -cpu-used 6",
        }.get(self.encoder, f"-q:v {round(2 ** ((crf - 10) / 7))} -bf 2").split()


@dataclass(frozen=True)
class Recipe:
    kernel: str
    passes: tuple[Pass, ...] = ()
    noise: float = 0  # its deviation in code values; added before the encoder
    bits: int = 8
    deinterlacer: str | None = None  # the first pass is then interlaced

    def label(self, scale: float) -> Tensor:
        """From -1 to 1: encoded or not, how coarsely, with no loop filter or one, and the kernel's blur."""
        softness = _SOFTNESS[self.kernel] if scale > 1 else _SOFTNESS["lanczos"]
        if not self.passes:
            return torch.tensor([-0.9, -0.9, -0.4, softness])
        worst = max(self.passes, key=lambda each: each.crf)
        return torch.tensor([0.9, (worst.crf - 26) / 15, 0.8 if worst.encoder in _BLOCKY else -0.4, softness])


HELD_OUT_RECIPES = {
    "clean": Recipe("bicubic"),
    "avc23": Recipe("lanczos", (Pass("libx264", 23),)),
    "avc30": Recipe("bicubic", (Pass("libx264", 30),)),
    "hevc30": Recipe("area", (Pass("libx265", 30),)),
    "mpeg2": Recipe("bilinear", (Pass("mpeg2video", 28),)),
}


def random_encoder(chance: random.Random, encoders: list[str]) -> str:
    return chance.choices(encoders, [_ENCODER_SHARES[name] for name in encoders])[0]


def random_recipe(chance: random.Random, encoders: list[str]) -> Recipe:
    def kernel(*shares: float) -> str:
        return chance.choices(list(_SOFTNESS), shares)[0]

    def one_pass(shifted: float) -> Pass:
        encoder = random_encoder(chance, encoders)
        preset = chance.choice(["veryfast", "fast", "medium", "medium"])
        shift = chance.choice([2, 4, 6]) if chance.random() < shifted else 0
        return Pass(encoder, chance.triangular(15, 39, 28), preset, shift)

    bits = 10 if chance.random() < 0.15 else 8
    if chance.random() < _CLEAN_SHARE:
        return Recipe(kernel(2, 5, 2, 0.3, 0), bits=bits)
    passes = (one_pass(0.7), one_pass(0)) if chance.random() < 0.08 else (one_pass(0.06),)
    deinterlacer = None
    # Each field must have whole rows of chroma.
    if passes[0].encoder in ("mpeg2video", "libx264") and passes[0].shift % 4 == 0 and chance.random() < 0.05:
        deinterlacer = chance.choice(["yadif", "bwdif"])
    if any(each.encoder not in _REQUIRED_ENCODERS for each in passes):
        bits = 8
    noise = chance.uniform(0.5, 3) if chance.random() < 0.12 else 0
    return Recipe(kernel(3.3, 4, 1.5, 1.3, 1.1), passes, noise, bits, deinterlacer)


def shrink(truth: Clips, scale: float, recipe: Recipe, seed: int) -> Clips:
    """The encoder's input, on the CPU: int16 code values of the recipe's depth."""
    side = round(SIDE / scale)
    generator = torch.Generator(truth.luma.device).manual_seed(seed)

    def shrunk(planes: Tensor, side: int, left: bool, noise: float) -> Tensor:
        planes = resize(planes, side, side, recipe.kernel, left)
        if noise:
            planes += torch.empty_like(planes).normal_(0, noise, generator=generator)
        return (planes * 2 ** (recipe.bits - 8)).round().clamp(0, 2**recipe.bits - 1).short().cpu()

    return Clips(
        shrunk(truth.luma, side, False, recipe.noise), shrunk(truth.chroma, side // 2, True, recipe.noise / 2)
    )


class Ffmpeg:
    def __init__(self, program: str) -> None:
        self.program = program
        listed = self._run("-encoders").decode().split()
        self.encoders = [name for name in _ENCODER_SHARES if name in listed]
        if missing := [name for name in _REQUIRED_ENCODERS if name not in listed]:
            raise ValueError(f"{program} lacks {' and '.join(missing)}; name a fuller build with --ffmpeg")

    def _run(self, *words: str | Path) -> bytes:
        command = [self.program, "-nostdin", "-v", "error", "-filter_threads", "1", *map(str, words)]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode:
            raise ValueError(f"{' '.join(command)} failed: {result.stderr.decode(errors='replace')[-600:]}")
        return result.stdout

    def read(self, path: Path) -> Tensor:
        """uint8 [frames, 3, rows, columns] Y, U and V."""
        with tempfile.TemporaryDirectory() as folder:
            decoded = Path(folder, "decoded.y4m")
            self._run("-i", path, "-pix_fmt", "yuv444p", "-fps_mode", "passthrough", decoded)
            header, _, body = decoded.read_bytes().partition(b"\n")
        columns, rows = (int(word[1:]) for word in header.split()[1:3])
        frames = np.frombuffer(body, np.uint8).reshape(-1, len(b"FRAME\n") + 3 * rows * columns)
        return torch.tensor(frames[:, len(b"FRAME\n") :]).view(-1, 3, rows, columns)

    def transmit(self, clips: Clips, recipe: Recipe) -> Clips:
        """What `shrink` gave -> 8-bit code values after the recipe's passes: uint8, or float16 if finer."""
        for index, each in enumerate(recipe.passes):
            clips = self._round_trip(clips, each, recipe.bits, None if index else recipe.deinterlacer)
        if recipe.bits == 8:
            return Clips(clips.luma.byte(), clips.chroma.byte())
        return Clips(*(planes.half() / 2 ** (recipe.bits - 8) for planes in (clips.luma, clips.chroma)))

    def _round_trip(self, clips: Clips, encoding: Pass, bits: int, deinterlacer: str | None) -> Clips:
        dtype, pixel_format = (np.uint8, "yuv420p") if bits == 8 else (np.uint16, "yuv420p10le")
        shift, side = encoding.shift, clips.luma.shape[-1] + encoding.shift
        parts = []
        for planes, margin in ((clips.luma, shift), (clips.chroma, shift // 2)):
            frames = planes.flatten(0, 1).numpy().astype(dtype)
            frames = np.pad(frames, [(0, 0)] * (frames.ndim - 2) + [(margin, 0)] * 2, "edge")
            if deinterlacer:  # each frame becomes a field, the top one first
                frames[::2, ..., 1::2, :] = frames[1::2, ..., 1::2, :]
                frames = frames[::2]
            parts.append(frames.reshape(len(frames), -1))
        fields = ["-vf", "setfield=tff", "-flags", "+ilme+ildct"] if deinterlacer else []
        unweave = ["-vf", f"{deinterlacer}=mode=send_field:parity=tff"] if deinterlacer else []
        raw = ["-f", "rawvideo", "-pix_fmt", pixel_format]
        # Files, since Python feeds a pipe 4 kB at a time, and the threads would queue for the interpreter.
        with tempfile.TemporaryDirectory() as folder:
            source, stream, decoded = (Path(folder, name) for name in ("in.yuv", "stream.mkv", "out.yuv"))
            np.concatenate(parts, 1).tofile(source)
            size = f"{side}x{side}"
            self._run(*raw, "-s", size, "-r", "30", "-i", source, *fields, *encoding.options(), stream)
            self._run("-threads", "1", "-i", stream, *unweave, "-fps_mode", "passthrough", *raw, decoded)
            samples = torch.from_numpy(np.fromfile(decoded, dtype).astype(np.int16))
        samples = samples.view(-1, FRAMES, side * side * 3 // 2)
        if len(samples) != len(clips.luma):
            raise ValueError(f"{encoding.encoder} gave {len(samples)} clips for {len(clips.luma)}")
        luma = samples[..., : side * side].unflatten(2, (side, side))
        chroma = samples[..., side * side :].unflatten(2, (2, side // 2, side // 2))
        return Clips(luma[..., shift:, shift:], chroma[..., shift // 2 :, shift // 2 :])
