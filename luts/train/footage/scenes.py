"""Makes the truth: layers cut from stills, each with a motion of its own, and crops of real clips."""

import cmath
import math
import random

import torch
from torch import Tensor
from torch.nn import functional

from .clips import CLIPS_A_TAKE, FRAMES, SIDE, Clips
from .events import add_events
from .library import Library
from .resize import resize, subsample

# Networks gain most on the artificial kinds, and would spend themselves on them if there were more.
_SHARES = {
    "photo": 47,
    "video": 33,
    "drawn": 9,
    "screen": 5.5,
    "lettering": 2,
    "line art": 1.5,
    "gradient": 1,
    "pattern": 1,
}
_ANIMATED = ("drawn", "line art")
_UPRIGHT = ("screen", "lettering")


class _Take:
    """Its clips share a kind, a softness and a grading, as the parts of one large frame do."""

    def __init__(self, library: Library, chance: random.Random) -> None:
        self.library = library
        self.chance = chance
        self.device = library.videos[0].device
        self.generator = torch.Generator(self.device).manual_seed(chance.getrandbits(63))
        self.kind = chance.choices(list(_SHARES), list(_SHARES.values()))[0]
        # The source's pixels to one of the truth. Below 1 the truth is soft, as much real video is.
        self.density = chance.uniform(*chance.choices([(0.9, 1.3), (0.6, 0.9), (0.35, 0.6)], [50, 36, 14])[0])
        self.full_range = chance.random() < 0.1
        self.dark = chance.random() < 0.08
        self.times = torch.arange(FRAMES, device=self.device)[:, None, None] - FRAMES / 2
        if self.kind in _ANIMATED and chance.random() < 0.5:
            self.times = (self.times / 2).floor() * 2  # on twos
        ramp = torch.arange(SIDE, device=self.device) - SIDE / 2
        self.plane = torch.complex(*torch.meshgrid(ramp, ramp, indexing="xy"))  # positions are x + iy

    def clip(self) -> Tensor:
        """[frames, 3, side, side] Y, U and V."""
        return self._graded(self._crop() if self.kind == "video" else self._layers())

    def _noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device)

    def _smooth_noise(self, channels: int) -> Tensor:
        knots = self.chance.randint(3, 11)
        return functional.interpolate(self._noise(1, channels, knots, knots), SIDE, mode="bicubic")[0]

    def _vector(self, deviation: float) -> complex:
        return complex(self.chance.gauss(0, deviation), self.chance.gauss(0, deviation))

    def _motion(self, speed: float) -> Tensor:
        """[frames, side, side] positions in a layer. `speed` is in pixels a frame."""
        # A product with a complex number zooms and turns.
        velocity = self._vector(speed) + self.plane * self._vector(0.0014 * speed)
        if self.chance.random() < 0.5:
            velocity = velocity + torch.complex(*self._smooth_noise(2)) * self.chance.uniform(0, 0.3 * speed)
        positions = self.plane + self.times * (velocity + self.times * self._vector(0.04 * speed))
        if self.chance.random() < 0.4 and self.kind not in _ANIMATED:
            positions = positions + torch.complex(*self._noise(2, FRAMES, 1, 1)) * min(speed, 1) / 2  # shake
        return positions

    @staticmethod
    def _sample(planes: Tensor, positions: Tensor) -> Tensor:
        """`positions` count pixels from the centre of `planes`, which is mirrored beyond its edges."""
        rows, columns = planes.shape[1:]
        grid = torch.stack([positions.real * (2 / columns), positions.imag * (2 / rows)], 3).flatten(0, 1)
        samples = functional.grid_sample(planes[None].float(), grid[None], "bicubic", "reflection", False)
        return samples.view(-1, FRAMES, SIDE, SIDE).transpose(0, 1)

    def _layer(self, positions: Tensor) -> Tensor:
        chance, stills = self.chance, self.library.stills[self.kind]
        planes = chance.choices(stills, [still.weight for still in stills])[0].planes
        step = 2 * self.density * chance.uniform(0.93, 1.07)
        angle = 0.0
        if self.kind not in _UPRIGHT:
            angle = chance.choice([0, 0, 0, 1, 2, 3]) * math.pi / 2
            angle += chance.uniform(-0.8, 0.8) if chance.random() < 0.3 else 0
            positions = torch.complex(positions.real * chance.choice([-1, 1]), positions.imag)
        y, x = (max(length - SIDE * step * 0.9, 0) * chance.uniform(-0.5, 0.5) for length in planes.shape[1:])
        return self._sample(planes, positions * cmath.rect(step, angle) + complex(x, y))

    def _layers(self) -> Tensor:
        chance = self.chance
        speeds = [math.exp(chance.uniform(-1.5, 1.9)) for _ in range(chance.choice([1, 1, 2, 2, 3]))]
        still = chance.random() < (0.4 if self.kind in _UPRIGHT else 0.15)
        picture = self._layer(self._motion(0 if still else speeds[0]))
        for speed in speeds[1:]:
            positions = self._motion(speed)
            blobs = self._sample(self._smooth_noise(1), positions * 0.7) - chance.uniform(0.2, 0.9)
            picture = picture.lerp(self._layer(positions), (blobs * chance.uniform(15, 60)).clamp(0, 1))
        return picture

    def _crop(self) -> Tensor:
        chance = self.chance
        video = chance.choice(self.library.videos)
        first = chance.randint(0, max(len(video) - FRAMES, 0))
        there_and_back = [*range(len(video)), *range(len(video) - 2, 0, -1)] * FRAMES
        frames = video[there_and_back[first : first + FRAMES]]
        zoom = max(min(1 / self.density, 1.6), SIDE / min(frames.shape[2:]))
        if zoom > 1.1 or min(frames.shape[2:]) < SIDE:
            frames = resize(frames, *(math.ceil(length * zoom / 16) * 16 for length in frames.shape[2:]))
        top, left = (chance.randint(0, length - SIDE) for length in frames.shape[2:])
        frames = frames[..., top : top + SIDE, left : left + SIDE].float()
        frames = frames.flip([axis for axis in (0, 2, 3) if chance.random() < 0.5])
        return frames.mT if chance.random() < 0.3 else frames

    def _graded(self, picture: Tensor) -> Tensor:
        chance = self.chance
        luma, chroma = picture[:, :1], picture[:, 1:] - 128
        luma = torch.lerp(luma.mean(), luma, chance.uniform(0.75, 1.3)) + chance.uniform(-15, 15)
        gain = chance.uniform(0.2, 0.5) if self.dark else 1.0
        fade = (
            (1 + chance.gauss(0, 0.02) * self.times[:, None]).clamp(0.3, 1.1) if chance.random() < 0.1 else 1
        )
        luma = (luma.clamp(12, 240) - 16) * (gain * fade)
        luma = luma * (255 / 219) if self.full_range else luma + 16
        chroma = chroma * gain * chance.uniform(0.7, 1.4) * chance.choice([1, 1, 1, -1])
        chroma = chroma.flip(1) if chance.random() < 0.25 else chroma
        picture = torch.cat([luma, chroma.clamp(-112, 112) + 128], 1)
        if chance.random() < 0.03:  # a black bar
            bar = picture[:, :, : chance.randint(20, 100)]
            bar[:, 0], bar[:, 1:] = 0 if self.full_range else 16, 128
        return picture


def shoot(library: Library, chance: random.Random) -> Clips:
    """The truth of one take."""
    take = _Take(library, chance)
    pictures = torch.stack([take.clip() for _ in range(CLIPS_A_TAKE)])
    add_events(pictures, chance)
    luma, chroma = pictures[:, :, 0], subsample(pictures[:, :, 1:])
    return Clips(luma.round().clamp(0, 255).byte(), chroma.round().clamp(0, 255).byte())
