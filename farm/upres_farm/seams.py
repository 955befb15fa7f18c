"""Hashing the frames that two chunks share, as they leave the decoder.

The first chunk decodes as a single run does. If the next one has the same frames where the two overlap, it
has reached the same state, and so on to the end. The hashes come from extra outputs of the chunk's own
ffmpeg, here called taps.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path

from . import deinterlacer
from .chain import Chain
from .commands import Commands
from .files import digest
from .media import VIDEO
from .programs import url
from .timeline import Chunk

_CAPTIONED_CODECS = frozenset({"mpeg2video", "h264", "hevc", "av1"})
_SHOW = "showinfo@seam=checksum=0"
_RATE = re.compile(r"config in time_base: \S+ frame_rate: (\d+)/(\d+)")
_FRAME = re.compile(r"n: *\d+ pts: *(-?\d+) pts_time:.*? (sar:\S+ s:\S+ i:(.)) iskey:\d type:. ")
_SIDE_DATA = re.compile(r"(?:side data - |User Data=).*")
_CAPTIONS_NAME = "A53 Part 4 Closed Captions"
_PICTURE_START, _CAPTIONS_START = b"\0\0\1\0", b"\0\0\1\xb2GA94\x03"


@dataclass(frozen=True)
class Seam:
    """Hashes of what a chunk saw around one of its cuts."""

    pictures: str
    captions: str
    side_data: str  # from ffmpeg's log, where other threads' lines can garble it
    filter_state: str

    def differences(self, other: "Seam") -> list[str]:
        theirs = asdict(other)
        return [name.replace("_", " ") for name, value in asdict(self).items() if value != theirs[name]]


@dataclass(frozen=True)
class _Shown:
    properties: str
    is_interlaced: bool
    side_data: list[str]


@dataclass(frozen=True)
class Taps:
    commands: Commands
    chunk: Chunk
    folder: Path  # for their files

    def outputs(self) -> list[str]:
        """To follow a command's other outputs."""
        pictures = [*self._shown(), *self._download("w=iw:h=ih:format=yuv420p10le")]
        words = [*self._output("pictures", pictures), "-enc_time_base:v", "filter", "-c:v", "rawvideo"]
        words += ["-f", "framehash", "-hash", "murmur3", url(self.folder / "pictures")]
        if self.commands.media.video.codec not in _CAPTIONED_CODECS:
            return words
        # No filter prints captions, but FFmpeg's own MPEG-2 encoder writes them beside a tiny picture.
        captions = [*self._watched(), "sidedata=select:A53_CC", *self._download("w=64:h=64:format=yuv420p")]
        captions += [
            "scale=16:16:flags=neighbor",
            "format=yuv420p",
            "setfield=prog",
            "settb=1/25",
            "setpts=N",
        ]
        words += [*self._output("captions", captions), "-c:v", "mpeg2video", "-g", "1", "-strict", "-2"]
        words += ["-stats_enc_pre:v", url(self.folder / "caption-times"), "-stats_enc_pre_fmt:v", "{ptsi}"]
        return [*words, "-f", "mpeg2video", url(self.folder / "captions")]

    def log_only(self) -> list[str]:
        """As a command's only output. No frame reaches it, so nothing else is logged in between."""
        return [*self._output("log", [*self._shown(), "select=0"]), "-f", "null", "-"]

    def read(self, log: str) -> tuple[Seam | None, Seam | None]:
        """The chunk's head and tail."""
        chunk, shown, pictures, captions = self.chunk, _read_log(log), self._pictures(), self._captions()

        def seam(times: Sequence[int], cut: int | None) -> Seam | None:
            if not times or cut is None:
                return None
            return Seam(
                digest([pictures.get(time) for time in times]),
                digest([captions.get(time, b"").hex() for time in times]),
                digest([asdict(shown[time]) if time in shown else None for time in times]),
                digest(self._filter_state(log, shown, captions, times[0], cut)),
            )

        return seam(chunk.head, chunk.pts[0]), seam(chunk.tail, chunk.next_pts)

    @property
    def _chain(self) -> Chain:
        return self.commands.request.all_filters

    def _filter_state(
        self, log: str, shown: dict[int, _Shown], captions: dict[int, bytes], first_read: int, cut: int
    ) -> object:
        found = _RATE.search(log)
        if not found or not self._chain.deinterlacers():
            return None
        frames = []
        for time, frame in shown.items():
            has_captions = any(_CAPTIONS_NAME in line for line in frame.side_data)
            data = captions.get(time, b"" if has_captions else None)
            frames.append(deinterlacer.Frame(time, frame.is_interlaced, data))
        return deinterlacer.state(
            self._chain, frames, Fraction(int(found[1]), int(found[2]) or 1), first_read, cut
        )

    def _output(self, label: str, filters: Sequence[str]) -> list[str]:
        """Not with -vf, which ffmpeg connects to the decoder before any -filter_complex.

        While a tap has no frame to write, ffmpeg keeps only the decoder's first graph running. A deinterlacer
        in a later one would wait with its second field, and the decoder for it, for ever.
        """
        chunk = self.chunk
        end = (chunk.tail or chunk.head)[-1] + 1
        chain = self.commands.gate(chunk, end) + Chain(",".join(filters))
        graph = ["-filter_complex", f"[0:{VIDEO}]{chain.text}[{label}]", "-map", f"[{label}]"]
        return [*graph, "-fps_mode:v", "passthrough", "-threads:v", "1"]

    def _shared(self) -> str:
        spans = (
            f"between(pts,{times[0]},{times[-1]})" for times in (self.chunk.head, self.chunk.tail) if times
        )
        return f"select='{'+'.join(spans)}'"

    def _watched(self) -> list[str]:
        """A deinterlacer's state follows from all the frames before a cut, and not only the shared ones."""
        return [] if self._chain.deinterlacers() else [self._shared()]

    def _shown(self) -> list[str]:
        return [*self._watched(), _SHOW, self._shared()]

    def _download(self, options: str) -> list[str]:
        """Unlike hwdownload, upres's filters need not be told what CUDA frames hold."""
        if not self.commands.decodes_on_gpu:
            return []
        return [f"lutsr_cuda@seam={options}", f"format={options.rpartition('=')[2]}"]

    def _pictures(self) -> dict[int, str]:
        lines = (self.folder / "pictures").read_text().splitlines()
        rows = [line.split(",") for line in lines if not line.startswith("#")]
        return {int(row[2]): row[5].strip() for row in rows}

    def _captions(self) -> dict[int, bytes]:
        if self.commands.media.video.codec not in _CAPTIONED_CODECS:
            return {}
        times = map(int, (self.folder / "caption-times").read_text().split())
        pictures = (self.folder / "captions").read_bytes().split(_PICTURE_START)[1:]
        blocks = (picture.partition(_CAPTIONS_START)[2] or b"\0" for picture in pictures)
        return {time: block[2 : 2 + 3 * (block[0] & 31)] for time, block in zip(times, blocks, strict=False)}


def _read_log(log: str) -> dict[int, _Shown]:
    """showinfo's frames, by timestamp."""
    _, *parts = _FRAME.split(log)
    rows = zip(*[iter(parts)] * 4, strict=True)
    return {int(pts): _Shown(text, scan != "P", _SIDE_DATA.findall(rest)) for pts, text, scan, rest in rows}
