"""What the user asked for, for one input."""

from dataclasses import dataclass, field, replace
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
LADDERS = {".m3u8": "hls", ".mpd": "dash"}  # their chunks are stored as MP4


@dataclass(frozen=True)
class Video:
    """One encoded stream: that of a file, or a rung of a ladder."""

    chain: Chain = field(default_factory=Chain)  # behind the filters that all share
    options: Options = field(default_factory=Options)  # behind those of its output


@dataclass(frozen=True)
class Target:
    """One output."""

    path: Path
    options: Options
    videos: tuple[Video, ...] = (Video(),)

    @property
    def muxer(self) -> str:
        """FFmpeg's name for the container, or the extension if it is not one of the above."""
        extension = self.path.suffix.lower()
        return self.options.value("f") or (MUXERS | LADDERS).get(extension, extension)

    @property
    def discards(self) -> bool:
        """With -f null everything runs and is checked, but nothing is stored."""
        return self.muxer == "null"

    @property
    def readable(self) -> bool:
        """Whether ffprobe is known to read back the frames and timestamps."""
        return self.muxer in MUXERS.values()

    @property
    def is_ladder(self) -> bool:
        return self.muxer in LADDERS.values()

    @property
    def chunk_suffix(self) -> str:
        return ".mp4" if self.is_ladder else self.path.suffix


@dataclass(frozen=True)
class Request:
    input: Path  # absolute, like every path that a worker sees
    targets: tuple[Target, ...]
    chain: Chain  # the filters that all outputs share
    input_options: Options
    ffmpeg: str
    directory: Path  # the user's working directory
    nvdec: bool
    chunk_frames: int | None
    overwrite: bool

    @property
    def output(self) -> Path:
        """The first one, which names the job."""
        return self.targets[0].path

    @property
    def discards(self) -> bool:
        return self.targets[0].discards

    @property
    def videos(self) -> list[tuple[Target, Video]]:
        """A video's place in this list is its number."""
        return [(target, video) for target in self.targets for video in target.videos]

    def numbers(self, target: Target) -> list[int]:
        return [number for number, (each, _) in enumerate(self.videos) if each.path == target.path]

    def chain_of(self, number: int) -> Chain:
        """From the decoder to one video's encoder."""
        return self.chain + self.videos[number][1].chain

    def options_of(self, number: int) -> Options:
        target, video = self.videos[number]
        return target.options + video.options

    def encodes_mpeg2(self, number: int) -> bool:
        usual = "mpeg2video" if self.videos[number][0].muxer in {"mxf", "mpegts"} else None
        return (self.options_of(number).video_encoder() or usual) == "mpeg2video"

    @property
    def all_filters(self) -> Chain:
        """Every filter of every branch, once."""
        return sum((video.chain for _, video in self.videos), self.chain)

    def decoded_in_software(self) -> "Request":
        return replace(self, nvdec=False, chain=self.chain.fed_from_memory())
