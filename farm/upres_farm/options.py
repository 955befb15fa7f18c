"""The user's options for ffmpeg, and which of the ffmpeg runs each belongs to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .errors import CannotSplitError, FarmError


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SWITCHES = _names(
    "an sn dn vn y n shortest bitexact autoscale noautoscale hide_banner nostdin xerror "
    "copy_unknown ignore_unknown copyinkf benchmark vstats autorotate noautorotate accurate_seek "
    "noaccurate_seek display_hflip display_vflip re find_stream_info nofind_stream_info fix_sub_duration"
)
_REFUSED = {
    **dict.fromkeys(_names("vf filter_complex lavfi"), "give the filters with --vf"),
    **dict.fromkeys(_names("y n"), "an output is replaced only with --overwrite"),
    **dict.fromkeys(_names("pass passlogfile"), "use one pass (NVENC has -multipass)"),
    **dict.fromkeys(
        _names("i map vn attach"),
        "the output has the input's first video stream, and its audio, subtitles and attachments",
    ),
    **dict.fromkeys(_names("hwaccel hwaccel_output_format hwaccel_device"), "see --decoder and --streams"),
    **dict.fromkeys(
        _names("v loglevel progress stats nostats stats_enc_pre stats_enc_post stats_mux_pre"),
        "upres-farm reads ffmpeg's log and statistics itself; see --report",
    ),
    **dict.fromkeys(_names("copyts start_at_zero"), "time starts at zero; -output_ts_offset moves it"),
}
# These count frames or time from the start of a run; -xerror would trip over a seek.
_WHOLE_ONLY = _names(
    "ss t to fs frames vframes aframes dframes shortest r fpsmax fps_mode vsync target rc_override "
    "output_ts_offset xerror"
)
# The same for the input. A chunk may need -bsf for itself.
_INPUT_WHOLE_ONLY = _names(
    "ss sseof t to r itsoffset itsscale stream_loop skip_frame discard bsf lowres reinit_filter drop_changed"
)
# Options of the encoder that count frames, or name a file that every chunk would read or write anew.
_UNSHARED = _names(
    "gop_timecode drop_frame_timecode vstats vstats_file x265-stats fpre pre vpre frame_drop_threshold"
)
# The same among the parameters that an encoder's library takes in one string, and among bitstream filters.
_PARAMETER_LISTS = re.compile(r".*[-_]params|x264opts")
_UNSHARED_PARAMETER = re.compile(
    r"zone|(?<!pro)file|stats|^pass(es)?$|^csv$|^recon$|dump|^analysis-(save|load)|dhdr10-info|rpu|-table$"
    r"|^chunk-|^(total-)?frames$|^seek$|^skip$|events|posi|force-key|vbv-end|pulldown|startup"
)
_UNSHARED_SWITCH = {"flags": re.compile(r"pass[12]"), "bsf": re.compile(r"\b(noise|setts|dts2pts)\b")}
_AUDIO_ENCODING = _names("acodec ab aq ar ac af ch_layout channel_layout sample_fmt apre")
_CONTAINER = _names(
    "an sn dn scodec atag metadata disposition map_metadata map_chapters timecode timestamp "
    "avoid_negative_ts muxdelay muxpreload max_delay max_interleave_delta max_muxing_queue_size "
    "muxing_queue_data_threshold streamid program stream_group apad stag spre dcodec"
)
_EVERY_RUN = _names("f strict bitexact fflags tag vtag video_track_timescale")
# With no stream named, ffmpeg gives a codec's option to every encoder that has it, with these exceptions.
_VIDEO_BY_DEFAULT = _names("b profile qscale")
_QUALITY = _names("q")  # the CLI's own, for every encoder


@dataclass(frozen=True)
class KnownOptions:
    """The names that an ffmpeg lists for the output's muxer, and for its encoders, and for reading."""

    muxer: frozenset[str] = frozenset()
    audio: frozenset[str] = frozenset()
    video: frozenset[str] = frozenset()
    reading: frozenset[str] = frozenset()  # of demuxers and decoders, which ffprobe takes too

    @classmethod
    def parse(cls, muxer_help: str, full_help: str) -> "KnownOptions":
        def names(text: str, flags: str) -> frozenset[str]:
            return frozenset(re.findall(rf"^  -(\S+) +<\S+> +{flags}", text, re.MULTILINE))

        return cls(names(muxer_help, ""), *(names(full_help, flags) for flags in ("E...A", "E..V", ".D")))


@dataclass(frozen=True)
class Option:
    words: tuple[str, ...]  # the flag, then its value unless it is a switch

    @property
    def name(self) -> str:
        return self.words[0].partition(":")[0].lstrip("-/")

    @property
    def stream(self) -> str:
        """The type or the number after the first colon, or "" if there is none."""
        return self.words[0].partition(":")[2].partition(":")[0]

    def is_for_video(self) -> bool:
        return self.stream in {"", "v", "V", "0"}

    def names_one_video(self) -> bool:
        return bool(re.search(r"^[^:]*:([vV]:|\d)", self.words[0]))

    def is_for_container(self) -> bool:
        return self.name in _CONTAINER | _AUDIO_ENCODING | {"f"} or self.name.startswith(("hls_", "seg_"))

    def check_stream(self) -> None:
        """A chunk holds the video alone, so other ways to name a stream would mean something else there."""
        if not re.fullmatch(r"[vVastd]?|\d+", self.stream) and self.name not in _CONTAINER:
            raise FarmError(f"the option {self.words[0]} must name its stream by type or number, as in :a:0")

    def needs_whole_run(self) -> bool:
        return self.name in _WHOLE_ONLY and self.words[1:] != ("passthrough",)

    def unshared_part(self) -> str | None:
        """What in it the chunks' encoders cannot each be given."""
        flag, value = self.words[0], self.words[-1]
        if not self.is_for_video() or self.name in _AUDIO_ENCODING | _CONTAINER:
            return None
        if self.name in _UNSHARED or flag.startswith("-/"):
            return flag
        if self.name in _UNSHARED_SWITCH and (found := _UNSHARED_SWITCH[self.name].search(value)):
            return f"{found[0]} in {flag}"
        for parameter in value.split(":") if _PARAMETER_LISTS.fullmatch(self.name) else ():
            key, _, setting = parameter.strip().replace("_", "-").partition("=")
            is_off = setting == "0" or key.startswith("no-")
            is_path = re.search(r"/[a-z.]|\.[a-z]\w*$", setting, re.IGNORECASE)
            alternates = (key, setting) == ("frame-packing", "5")  # left and right views, by turns
            if is_path or alternates or (_UNSHARED_PARAMETER.search(key) and not is_off):
                return f"{key} in {flag}"
        return None


@dataclass(frozen=True)
class Options:
    items: tuple[Option, ...] = ()

    @classmethod
    def parse(cls, words: Sequence[str]) -> "Options":
        items = []
        remaining = iter(words)
        for word in remaining:
            if not word.startswith("-"):
                raise FarmError(f"'{word}' after -- is not an option; OUTPUT stands before the --")
            # A bare -c would name the codec of the audio too.
            flag = Option(("-c:v" if word in {"-c", "-codec"} else word,))
            name = "vf" if flag.name == "filter" and flag.is_for_video() else flag.name
            if name in _REFUSED:
                raise FarmError(f"the option {word} cannot be used here: {_REFUSED[name]}")
            flag.check_stream()
            if name in _SWITCHES:
                items.append(flag)
            elif (value := next(remaining, None)) is None:
                raise FarmError(f"the option {word} lacks its value")
            else:
                items.append(Option((*flag.words, value)))
        return cls(tuple(items))

    @classmethod
    def parse_for_input(cls, words: Sequence[str]) -> "Options":
        options = cls.parse(words)
        if switches := [item.words[0] for item in options.items if item.name in {"an", "sn", "dn"}]:
            raise FarmError(f"give {switches[0]} after the --, not in --input-options")
        return options

    def __add__(self, other: "Options") -> "Options":
        return Options(self.items + other.items)

    def has(self, *names: str) -> bool:
        return any(item.name in names for item in self.items)

    def value(self, name: str) -> str | None:
        return next((item.words[-1] for item in reversed(self.items) if item.name == name), None)

    def video_encoder(self) -> str | None:
        names = [item for item in self.items if item.name in {"c", "codec", "vcodec"} and item.is_for_video()]
        return names[-1].words[-1] if names else None

    def encodes_audio(self) -> bool:
        """Whether some option asks for more than a copy of the audio, and names no stream."""
        return any(
            item.name in _AUDIO_ENCODING or item.words[0] in {"-b:a", "-q:a", "-filter:a"}
            for item in self.items
        )

    def check(self) -> None:
        for item in self.items:
            if item.needs_whole_run():
                raise CannotSplitError(f"the option {item.words[0]} needs one unbroken run")
            if part := item.unshared_part():
                raise CannotSplitError(f"{part} counts frames or uses a file, which chunks cannot share")

    def check_for_input(self) -> None:
        for item in self.items:
            if item.name in _INPUT_WHOLE_ONLY:
                raise CannotSplitError(f"the input option {item.words[0]} needs one unbroken run")

    def words(self) -> list[str]:
        return _flatten(self.items)

    def without_timing(self) -> "Options":
        return Options(tuple(item for item in self.items if not item.needs_whole_run()))

    def without(self, *names: str) -> "Options":
        return Options(tuple(item for item in self.items if item.name not in names))

    def only(self, *names: str) -> "Options":
        return Options(tuple(item for item in self.items if item.name in names))

    def for_ffprobe(self, known: KnownOptions) -> list[str]:
        return self.only("f", *known.reading).words()

    def for_rung(self, number: int) -> "Options":
        """Each of them, for one video stream alone."""
        narrowed = []
        for item in self.items:
            flag = item.words[0].partition(":")[0]
            flag = {"-vcodec": "-c", "-vtag": "-tag"}.get(flag, flag)
            narrowed.append(Option((f"{flag}:v:{number}", *item.words[1:])))
        return Options(tuple(narrowed))

    def for_first_video(self) -> "Options":
        """With those for every video stream narrowed to the first, which leaves cover art alone."""
        narrowed = []
        for item in self.items:
            flag = "-tag:v" if item.name == "vtag" else item.words[0]
            narrowed.append(Option((re.sub(r":v$", ":v:0", flag), *item.words[1:])))
        return Options(tuple(narrowed))

    def divide(self, known: KnownOptions) -> tuple[list[str], list[str]]:
        """The words for each chunk's run, and those for the run that joins the chunks."""
        container = _CONTAINER | _AUDIO_ENCODING | known.muxer
        chunk, join = [], []
        for item in self.items:
            if item.name in _EVERY_RUN:
                chunk.append(item)
                join.append(item)
            elif item.name in container or not item.is_for_video():
                join.append(item)
            elif not item.stream and item.name in (known.audio | _QUALITY) - _VIDEO_BY_DEFAULT:
                join.append(Option((f"{item.words[0]}:a", *item.words[1:])))
                if item.name in known.video | _QUALITY:
                    chunk.append(item)
            else:
                chunk.append(item)
        return _flatten(chunk), _flatten(join)


def _flatten(items: Iterable[Option]) -> list[str]:
    return [word for item in items for word in item.words]
