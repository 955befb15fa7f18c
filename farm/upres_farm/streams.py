"""The input's streams besides its video: which the output takes, and which it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .media import Media, Stream
from .programs import url
from .request import Target

_TEXT_SUBTITLES = frozenset({"subrip", "ass", "ssa", "webvtt", "mov_text", "text"})
_TEXT_CODEC = {"mp4": "mov_text", "mov": "mov_text", "webm": "webvtt"}  # the only one each takes
_TRANSPORT_DATA = frozenset({"klv", "timed_id3", "smpte_2038", "bin_data"})
_PICTURES = {"mjpeg": "jpeg", "png": "png", "bmp": "bmp"}  # each one's media subtype
# The tracks in which MOV and MP4 keep a timecode and chapters. Both travel as metadata.
_REBUILT_TRACKS = frozenset({"tmcd", "text"})
_SWITCH = {"audio": "an", "subtitle": "sn", "data": "dn"}


@dataclass(frozen=True)
class OtherStreams:
    target: Target
    media: Media

    def kept(self, *kinds: str) -> list[Stream]:
        return [stream for stream in self._wanted() if stream.kind in kinds and self._fits(stream)]

    def left_out(self) -> list[str]:
        """A message for each stream that the output will lack, though no option says so."""
        return [
            f"leaving out stream {stream.index} ({_describe(stream)}), because {self._why_not(stream)}"
            for stream in self._wanted()
            if not self._fits(stream) and stream.tag not in _REBUILT_TRACKS and not self.target.discards
        ]

    def copies(self) -> list[str]:
        """These stand before the user's options, so that those win."""
        words = ["-map", "0:a?", *([] if self.target.is_ladder else ["-map", "0:s?", "-c:s", "copy"])]
        if not self.target.options.encodes_audio():
            words += ["-c:a", "copy"]
        for stream in self.kept("data", "attachment"):
            words += ["-map", f"0:{stream.index}"]
        for number, stream in enumerate(self.media.of_kind("subtitle")):
            usual = "subrip" if stream.codec == "mov_text" else stream.codec
            codec = _TEXT_CODEC.get(self.target.muxer, usual)
            if stream.codec in _TEXT_SUBTITLES and stream.codec != codec:
                words += [f"-c:s:{number}", codec]
        return words

    def cover_tracks(self) -> list[str]:
        """MP4 takes cover art as video. These stand after the user's options, so that no codec wins."""
        covers = self.kept("cover art") if self.target.muxer == "mp4" else []
        words = []
        for number, stream in enumerate(covers, start=1):
            words += ["-map", f"0:{stream.index}", f"-c:v:{number}", "copy"]
        return words

    def covers_to_attach(self) -> list[Stream]:
        """Matroska takes cover art as attachments, which ffmpeg makes only from files."""
        return self.kept("cover art") if self.target.muxer == "matroska" else []

    def attachments(self, files: Sequence[Path]) -> list[str]:
        """`files` hold the pictures of covers_to_attach()."""
        words = []
        covers = zip(self.covers_to_attach(), files, strict=True)
        for number, (stream, file) in enumerate(covers, start=len(self.kept("attachment"))):
            subtype, metadata = _PICTURES[stream.codec], f"-metadata:s:t:{number}"
            name = stream.file_name or f"cover.{subtype.replace('jpeg', 'jpg')}"
            words += ["-attach", url(file), metadata, f"mimetype=image/{subtype}"]
            words += [metadata, f"filename={name}"]
        return words

    def _wanted(self) -> list[Stream]:
        options = self.target.options
        others = (stream for stream in self.media.streams if stream != self.media.video)
        return [stream for stream in others if not options.has(_SWITCH.get(stream.kind, ""))]

    def _fits(self, stream: Stream) -> bool:
        muxer = self.target.muxer
        if stream.kind == "cover art":
            as_track = muxer == "mp4" and not self._cuts_tracks()
            return stream.codec in _PICTURES and (as_track or muxer == "matroska")
        if stream.kind == "data":
            return muxer == self.media.demuxer == "mpegts" and stream.codec in _TRANSPORT_DATA
        if stream.kind == "attachment":
            return muxer == "matroska"
        if stream.kind == "subtitle":
            return not self.target.is_ladder
        return stream.kind == "audio"  # the rehearsal finds those that do not

    def _cuts_tracks(self) -> bool:
        """To ffmpeg, a cover is a track that ends at once."""
        return self.target.options.has("ss", "shortest")

    def _why_not(self, stream: Stream) -> str:
        if stream.kind == "video":
            return "only the first video stream is filtered"
        if stream.kind == "cover art" and self.target.muxer == "mp4" and self._cuts_tracks():
            return "it does not go with -ss or -shortest"
        return f"it cannot be copied into {self.target.muxer}"


def _describe(stream: Stream) -> str:
    return ", ".join(filter(None, [stream.kind, stream.file_name or stream.codec or stream.tag]))
