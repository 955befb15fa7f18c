"""The ffmpeg command lines: for the whole file, for one chunk, and for joining chunks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from .media import VIDEO, Media
from .options import KnownOptions, Options
from .programs import url
from .request import Request
from .streams import OtherStreams
from .timeline import BROADCAST_DEMUXERS, Chunk


@dataclass(frozen=True)
class Commands:
    request: Request
    media: Media
    known: KnownOptions
    # ffmpeg rounds timestamps to the nominal frame rate, which would damage a variable one.
    keep_time_base: bool = False
    # Whether NVDEC took the input. Then threads only cost surfaces; if it did not, they do the decoding.
    decodes_on_gpu: bool = False

    @property
    def others(self) -> OtherStreams:
        return OtherStreams(self.request, self.media)

    @property
    def origin_us(self) -> int:
        """The time on the input's clock that a single run moves to zero."""
        if self.media.demuxer not in BROADCAST_DEMUXERS:
            return self.media.start_us
        used = [self.media.video, *self.others.kept("audio", "subtitle", "data")]
        starts = [stream.start_us for stream in used if stream.start_us is not None]
        return max(self.media.start_us, min(starts, default=0))

    def whole(self, target: Path) -> list[str]:
        """The single run: the definition of the right result."""
        return [
            *self._decoder(),
            *("-i", url(self.request.input), "-map", f"0:{VIDEO}"),
            *self.others.copies(),
            *("-filter:v:0", self.request.chain.text),
            *self._timing(),
            *self._options().words(),
            *self.others.cover_tracks(),
            url(target),
        ]

    def chunk(self, chunk: Chunk, seek_us: int | None, target: Path) -> list[str]:
        # -ss only gets the reader near. The timestamps stay as they are, and trim picks the frames.
        seek = ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", f"{seek_us}us"]
        return [
            *self._decoder(),
            *(["-threads", "1"] if self.decodes_on_gpu else []),
            *([] if seek_us is None else seek),
            *self._source_at_origin(),
            *("-map", f"0:{VIDEO}", "-map_chapters", "-1"),
            *("-vf", self._trimmed_chain(chunk)),
            *self.chunk_options(),
            *(["-write_tmcd", "0"] if "write_tmcd" in self.known.muxer else []),
            url(target),
        ]

    def chunk_options(self) -> list[str]:
        return self._timing() + self.request.options.divide(self.known)[0]

    def join(self, playlist: str, first_us: int, target: Path) -> list[str]:
        """Copy the chunks, of which the first starts at `first_us`, beside the other streams."""
        return [
            *self._source_at_origin(),
            *("-itsoffset", f"{first_us}us", "-f", "concat", "-safe", "0", "-auto_convert", "0"),
            *("-i", playlist),
            *("-map", "1:v:0", "-c:v", "copy"),
            *("-disposition:v:0", "+".join(self.media.video.dispositions) or "0"),
            *self._timecode(),
            *self.others.copies(),
            *self._options().divide(self.known)[1],
            *self.others.cover_tracks(),
            url(target),
        ]

    def _options(self) -> Options:
        options = self.request.options
        return options.for_first_video() if self.others.cover_tracks() else options

    def _decoder(self) -> list[str]:
        # hwupload looks for its device before -hwaccel has made one. The decoder then shares this one.
        device = ["-init_hw_device", "cuda"] if self.request.chain.needs_device() else []
        nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"] if self.request.nvdec else []
        return device + nvdec

    def _source_at_origin(self) -> list[str]:
        return ["-copyts", "-itsoffset", f"{-self.origin_us}us", "-i", url(self.request.input)]

    def _timecode(self) -> list[str]:
        """The video's other tags come with the chunks, but those have no timecode track."""
        timecode = self.media.video.timecode
        if not timecode or self.request.options.value("map_metadata") == "-1":
            return []
        return ["-metadata:s:v:0", f"timecode={timecode}"]

    def _timing(self) -> list[str]:
        options = self.request.options
        if options.has("r", "fpsmax", "fps_mode", "vsync") and options != options.without_timing():
            return []
        time_base = ["-enc_time_base:v", "filter"] if self.keep_time_base else []
        return ["-fps_mode:v", "passthrough", *time_base]

    def _trimmed_chain(self, chunk: Chunk) -> str:
        bounds = {"start_pts": chunk.start_pts, "end_pts": chunk.end_pts}
        window = ":".join(f"{name}={pts}" for name, pts in bounds.items() if pts is not None)
        filters = [f"trim={window}"] if window else []
        filters.append(self.request.chain.text.rstrip(", \n"))
        if chunk.has_overlap:
            # By count, not by time: if an overlap frame is missing, the wrong frames come out,
            # and the check of their timestamps sees it.
            rate = self.request.chain.frames_per_input()
            first, end = chunk.lead_in * rate, (chunk.lead_in + len(chunk.pts)) * rate
            filters.append(f"trim=start_frame={first}:end_frame={end}")
        return ",".join(filters)


def playlist(names: Sequence[str], starts_us: Sequence[int]) -> str:
    """A script for the concat demuxer, which starts each file where the one before it ends."""
    durations = [f"duration {later - earlier}us\n" for earlier, later in pairwise(starts_us)]
    entries = zip(names, [*durations, ""], strict=True)
    return "ffconcat version 1.0\n" + "".join(f"file {name}\n{line}" for name, line in entries)
