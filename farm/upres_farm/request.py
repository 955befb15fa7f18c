"""What the user asked for, for one file."""

from dataclasses import dataclass
from pathlib import Path

from .chain import Chain
from .options import Options

# The containers whose chunks join exactly. A chunk is stored in the output's own container, so
# that the two keep the same tags and round timestamps alike.
MUXERS = {
    ".mkv": "matroska",
    ".webm": "webm",
    ".mp4": "mp4",
    ".mov": "mov",
    ".ts": "mpegts",
    ".mts": "mpegts",
    ".m2ts": "mpegts",
    ".mxf": "mxf",
    ".flv": "flv",
    ".nut": "nut",
}


@dataclass(frozen=True)
class Request:
    input: Path  # absolute, like every path that a worker sees
    output: Path
    chain: Chain
    options: Options
    ffmpeg: str
    directory: Path  # the user's working directory
    nvdec: bool
    chunk_frames: int | None
    overwrite: bool

    @property
    def muxer(self) -> str:
        """FFmpeg's name for the output's container, or the extension if it is not in MUXERS."""
        extension = self.output.suffix.lower()
        return self.options.value("f") or MUXERS.get(extension, extension)

    @property
    def discards(self) -> bool:
        """With -f null everything runs and is checked, but nothing is stored."""
        return self.muxer == "null"

    @property
    def readable(self) -> bool:
        """Whether ffprobe is known to read back the output's frames and timestamps."""
        return self.muxer in MUXERS.values()
