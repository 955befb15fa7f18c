"""The ffmpeg command lines: for the whole file, for one chunk, and for joining chunks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import ladder
from .chain import Chain
from .errors import CannotSplitError
from .keyframes import FROM_SOURCE
from .media import MICROSECOND, VIDEO, Media
from .options import KnownOptions, Options
from .programs import url
from .request import Request, Target
from .streams import OtherStreams
from .timecode import at_rate, of_frame
from .timeline import BROADCAST_DEMUXERS, Chunk, Start

MOST_FORCED_KEYS = 5000  # in one chunk; Linux limits the length of an argument
WARM_UP_FRAMES = 3  # interlaced ones, of which bwdif is sure to work on the middle one
HEAPED_FRAMES = 8  # after a seek in MPEG-2, one of these has the captions of the frames that were skipped


@dataclass(frozen=True)
class Destination:
    """Where a run writes one output, and options of the caller's own for it."""

    path: Path  # a folder, for a ladder
    options: Sequence[str] = ()


@dataclass(frozen=True)
class Commands:
    request: Request
    media: Media
    known: Sequence[KnownOptions]  # for each output
    # The rest is learnt from the rehearsal.
    # ffmpeg rounds timestamps to the nominal frame rate, which would damage a variable one.
    keep_time_base: bool = False
    # Whether NVDEC took the input. Then threads only cost surfaces; if it did not, they do the decoding.
    decodes_on_gpu: bool = False
    # Of an x264 whose faults the decoder must copy. Only the stream's first packet names it.
    x264_build: int | None = None
    rates: Sequence[tuple[float, float]] = ()  # frames a second into the filters and out, for each video

    def others(self, target: Target) -> OtherStreams:
        return OtherStreams(target, self.media)

    def decoded_in_software(self) -> "Commands":
        return replace(self, request=self.request.decoded_in_software())

    @property
    def origin_us(self) -> int:
        """The time on the input's clock that a single run moves to zero."""
        if self.media.demuxer not in BROADCAST_DEMUXERS:
            return self.media.start_us
        used = [self.media.video]
        for target in self.request.targets:
            used += self.others(target).kept("audio", "subtitle", "data")
        starts = [stream.start_us for stream in used if stream.start_us is not None]
        return max(self.media.start_us, min(starts, default=0))

    def whole(self, destinations: Sequence[Destination]) -> list[str]:
        """The single run: the definition of the right result."""
        request = self.request
        graph, maps = self._graph(Chain(), Chain())
        words = [*self._decoder(request.nvdec), *self._source(), *graph]
        for target, destination in zip(request.targets, destinations, strict=True):
            numbers = request.numbers(target)
            words += [word for number in numbers for word in maps[number]]
            words += self._beside_video(target, has_tags=not graph)
            words += self._timing(request.options_of(numbers[0]))
            words += self._options(target).words()
            for rung, video in enumerate(target.videos):
                words += video.options.for_rung(rung).words()
            words += self._ending(target, destination)
        return words

    def reader(self, chunk: Chunk) -> list[str]:
        """The input of a chunk's run. Timestamps stay as they are, so that gate() can pick the frames."""
        on_gpu = self.decodes_on_gpu and self.request.nvdec
        # Whether frames are lost is seen from their timestamps.
        words = ["-max_error_rate", "1", *self._decoder(on_gpu), *(["-threads", "1"] if on_gpu else [])]
        if self.x264_build is not None and chunk.start > Start.NEAREST and not chunk.decodes_everything:
            words += ["-x264_build", str(self.x264_build)]
        if chunk.seek_us is not None:
            words += ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", f"{chunk.seek_us}us"]
        if chunk.skip_until is not None:
            is_needless = "gt(n,0)" if chunk.skips_keyframes else "gt(n,0)*not(key)"
            words += ["-bsf:V:0", f"noise=drop='{is_needless}*gt(pts,nopts)*lt(pts,{chunk.skip_until})'"]
        return [*words, *self._source_at_origin()]

    def gate(self, chunk: Chunk, end_pts: int | None) -> Chain:
        """Lets through the frames that a chunk filters."""
        end = Chain("" if end_pts is None else f"trim=end_pts={end_pts}")
        if chunk.start_pts is None:
            return end
        if chunk.start > Start.NEAREST and self.request.all_filters.remembers_interlacing():
            warm_up = f"not(eq(interlace_type,PROGRESSIVE))*lt(selected_n,{WARM_UP_FRAMES})"
            if self.media.video.codec == "mpeg2video" and chunk.seek_us is not None:
                warm_up += f"*gte(n,{HEAPED_FRAMES})"
            return end + Chain(f"select='gte(pts,{chunk.start_pts})+{warm_up}'")
        return Chain(f"trim=start_pts={chunk.start_pts}") + end

    def chunk(
        self, chunk: Chunk, keys_us: Sequence[Sequence[int]], destinations: Sequence[Destination]
    ) -> list[str]:
        """`keys_us` and `destinations` have an entry for each video."""
        bounds = {"start": chunk.pts[0] if chunk.head else None, "end": chunk.next_pts}
        times = {
            name: pts * chunk.time_base // MICROSECOND for name, pts in bounds.items() if pts is not None
        }
        overlap_off = Chain("trim=" + ":".join(f"{name}={time}us" for name, time in times.items()))
        graph, maps = self._graph(self.gate(chunk, chunk.end_pts), overlap_off)
        words = [*self.reader(chunk), *graph]
        for number, ((target, _), destination) in enumerate(
            zip(self.request.videos, destinations, strict=True)
        ):
            words += [*maps[number], "-map_chapters", "-1", *self.chunk_options(number)]
            words += _forcing(keys_us[number]) + self._gop_timecode(chunk, number)
            if target.is_ladder or "write_tmcd" in self._known(target).muxer:
                words += ["-write_tmcd", "0"]
            words += [*destination.options, url(destination.path)]
        return words

    def chunk_options(self, number: int) -> list[str]:
        target, _ = self.request.videos[number]
        options = self.request.options_of(number)
        if options.value("force_key_frames") != FROM_SOURCE:
            options = options.without("force_key_frames")
        if target.is_ladder:
            options = options.without("f")
        return self._timing(options) + options.divide(self._known(target))[0]

    def join(
        self, target: Target, scripts: Sequence[tuple[Path, int]], destination: Destination
    ) -> list[str]:
        """Copy each video's chunks beside the other streams. A script comes with its first frame's time."""
        words = self._source_at_origin()
        for script, first_us in scripts:
            words += ["-itsoffset", f"{first_us}us", "-f", "concat", "-safe", "0", "-auto_convert", "0"]
            words += ["-i", url(script)]
        for rung, video in enumerate(target.videos):
            words += ["-map", f"{rung + 1}:v:0", *video.options.only("tag", "vtag").for_rung(rung).words()]
            if target.is_ladder:
                words += ladder.copy_options(target, video).for_rung(rung).words()
        words += ["-c:v", "copy", *self._beside_video(target, has_tags=False)]
        words += self._options(target).divide(self._known(target))[1]
        return [*words, *self._ending(target, destination)]

    def _graph(self, before: Chain, after: Chain) -> tuple[list[str], list[list[str]]]:
        """The words that stand before all outputs, and those that give each video to its output."""
        request = self.request
        if len(request.videos) == 1:
            return [], [["-map", f"0:{VIDEO}", "-filter:v:0", (before + request.chain_of(0) + after).text]]
        numbers = range(len(request.videos))
        trunk = before + request.chain + Chain(f"split={len(numbers)}")
        parts = [f"[0:{VIDEO}]{trunk.text}{''.join(f'[branch{n}]' for n in numbers)}"]
        for number, (_, video) in enumerate(request.videos):
            parts.append(f"[branch{number}]{(video.chain + after).text or 'null'}[video{number}]")
        return ["-filter_complex", ";".join(parts)], [["-map", f"[video{n}]"] for n in numbers]

    def _beside_video(self, target: Target, *, has_tags: bool) -> list[str]:
        """These stand before the user's options. A video `has_tags` if ffmpeg copies them from the input."""
        others, words = self.others(target), []
        for rung, number in enumerate(self.request.numbers(target)):
            if not has_tags:
                words += [f"-disposition:v:{rung}", "+".join(self.media.video.dispositions) or "0"]
            if target.options.value("map_metadata") != "-1":
                words += self._tags(number, rung, has_tags=has_tags)
        words += others.copies()
        return words + ladder.muxer_options(target, others.kept("audio")) if target.is_ladder else words

    def _tags(self, number: int, rung: int, *, has_tags: bool) -> list[str]:
        video = self.media.video
        rates = self.rates[number] if self.rates else (0, 0)
        old = {"language": video.language, "title": video.title, "timecode": video.timecode}
        new = old | {"timecode": at_rate(video.timecode, *rates)}
        needed = [name for name in new if new[name] and (new[name] != old[name] or not has_tags)]
        words = [word for name in needed for word in (f"-metadata:s:v:{rung}", f"{name}={new[name]}")]
        timecode = at_rate(self.media.timecode, *rates)
        return words if timecode == self.media.timecode else [*words, "-metadata", f"timecode={timecode}"]

    def _gop_timecode(self, chunk: Chunk, number: int) -> list[str]:
        """MPEG-2's encoder writes a count of its frames into each GOP."""
        if not self.request.encodes_mpeg2(number):
            return []
        rates = self.request.chain_of(number).frames_per_input()
        if len(rates) > 1:
            raise CannotSplitError("MPEG-2's GOP timecodes need a count of the frames that are interlaced")
        start = self.request.options_of(number).value("timecode") or "00:00:00:00"
        return ["-gop_timecode", of_frame(chunk.first_frame * rates[0], self.rates[number][1], start)]

    def _ending(self, target: Target, destination: Destination) -> list[str]:
        name = ladder.destination(target, destination.path) if target.is_ladder else url(destination.path)
        return [*self.others(target).cover_tracks(), *destination.options, name]

    def _known(self, target: Target) -> KnownOptions:
        return self.known[[each.path for each in self.request.targets].index(target.path)]

    def _options(self, target: Target) -> Options:
        return target.options.for_first_video() if self.others(target).cover_tracks() else target.options

    def _decoder(self, nvdec: bool) -> list[str]:
        # hwupload looks for its device before -hwaccel has made one. The decoder then shares this one.
        device = ["-init_hw_device", "cuda"] if self.request.all_filters.needs_device() else []
        return device + (["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"] if nvdec else [])

    def _source(self) -> list[str]:
        return [*self.request.input_options.words(), "-i", url(self.request.input)]

    def _source_at_origin(self) -> list[str]:
        return ["-copyts", "-itsoffset", f"{-self.origin_us}us", *self._source()]

    def _timing(self, options: Options) -> list[str]:
        if options.has("r", "fpsmax", "fps_mode", "vsync") and options != options.without_timing():
            return []
        time_base = ["-enc_time_base:v", "filter"] if self.keep_time_base else []
        return ["-fps_mode:v", "passthrough", *time_base]


def _forcing(keys_us: Sequence[int]) -> list[str]:
    if len(keys_us) > MOST_FORCED_KEYS:
        raise CannotSplitError("-force_key_frames picks too many frames for a chunk; use -g")
    return ["-force_key_frames:v", ",".join(f"{time}us" for time in keys_us)] if keys_us else []
