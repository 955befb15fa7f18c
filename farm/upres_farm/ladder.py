"""HLS and DASH ladders: where their files go, and the options that keep their rungs in step."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .chain import Chain
from .errors import FarmError
from .media import Stream
from .options import Option, Options
from .request import Target, Video

_INDEX = {"hls": "master.m3u8", "dash": "manifest.mpd"}
_SEGMENT_SECONDS = {"hls": ("hls_time", "2"), "dash": ("seg_duration", "5")}  # with FFmpeg's defaults
# These would move files from where we look for them, or keep us from reading them back.
_REFUSED = (
    *("hls_segment_filename", "hls_fmp4_init_filename", "master_pl_name", "var_stream_map", "hls_base_url"),
    *("hls_enc", "hls_key_info_file", "hls_playlist", "dash_segment_type"),
    *("init_seg_name", "media_seg_name", "single_file_name", "strftime"),
)
# What precedes the name of another file. In a playlist, that is also any line without a tag.
_BEFORE_NAME = {
    "hls": re.compile(r'URI="|^(?=[^#\s])', re.MULTILINE),
    "dash": re.compile(r' (?:initialization|media)="|<BaseURL>'),
}
# A forced key frame must be an IDR frame, and no rung may add its own at a change of scene.
_IN_STEP = {
    "libx264": {"forced-idr": "1", "sc_threshold": "0"},
    "libx265": {"forced-idr": "1"},
    "nvenc": {"forced-idr": "1", "no-scenecut": "1"},
}
_X265_IN_STEP = "scenecut=0:open-gop=0"
_MP4_TAGS = {"aac": "mp4a", "mp2": "mp4a", "mp3": "mp4a", "ac3": "ac-3", "eac3": "ec-3", "opus": "Opus"}
_ROUNDING = "0.000001"  # seconds: in floating point, 30 * 0.04 is less than 3 * 0.4
LONGEST_STEM = 100


def folder(target: Target) -> Path:
    """Holds every file but the one that players open. Its name needs no escaping in a URL or in XML."""
    stem = target.path.stem
    plain = re.sub(r"[^\w.-]", "_", stem, flags=re.ASCII)[:LONGEST_STEM]
    mark = "" if plain == stem else f"-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:6]}"
    return target.path.with_name(f"{plain}{mark}-{target.muxer}")


def prepared(target: Target, shared: Chain) -> Target:
    """With key frames at the same times in every rung, wherever the user has not said otherwise."""
    for item in target.options.items:
        if item.name in _REFUSED:
            raise FarmError(f"the option {item.words[0]} cannot be used: a ladder's files are read back")
        if item.names_one_video():
            raise FarmError(f"in a ladder, give -{item.name}:v behind a --rung in place of {item.words[0]}")
    for item in (item for video in target.videos for item in video.options.items):
        is_timing = item.name == "force_key_frames" or item.needs_whole_run()
        if is_timing or item.stream not in {"", "v"} or item.is_for_container():
            raise FarmError(f"the option {item.words[0]} is for the whole ladder; give it before any --rung")
    options = target.options
    if not options.has("force_key_frames"):
        name, default = _SEGMENT_SECONDS[target.muxer]
        seconds = options.value(name) or default
        if not re.fullmatch(r"\d*\.?\d+", seconds):
            raise FarmError(f"give -{name} as a number of seconds, not '{seconds}'")
        # The DASH muxer passes over a key frame that comes a frame early, so there each counts from the last.
        is_steady = all(len((shared + video.chain).frames_per_input()) == 1 for video in target.videos)
        since = "if(n_forced,prev_forced_t+{0},0)" if target.muxer == "dash" and is_steady else "n_forced*{0}"
        options += Options.parse(["-force_key_frames:v", f"expr:gte(t+{_ROUNDING},{since.format(seconds)})"])
    return replace(target, options=options, videos=tuple(_in_step(options, each) for each in target.videos))


def muxer_options(target: Target, audio: Sequence[Stream]) -> list[str]:
    """These stand before the user's options, so that those win."""
    rungs = len(target.videos)
    if target.muxer == "dash":
        sets = ["v", *range(rungs, rungs + len(audio))]
        return [
            *_audio_tags(target.options, audio),
            *("-f", "dash", "-dash_segment_type", "mp4", "-hls_playlist", "1"),
            *("-adaptation_sets", " ".join(f"id={n},streams={each}" for n, each in enumerate(sets))),
        ]
    group = ",agroup:audio" if audio else ""
    variants = [f"v:{number}{group}" for number in range(rungs)]
    for number, stream in enumerate(audio):
        language = f",language:{stream.language}" if stream.language.isalpha() else ""
        variants.append(f"a:{number}{group}{language}{'' if number else ',default:yes'}")
    return [
        *("-f", "hls", "-hls_playlist_type", "vod", "-hls_flags", "independent_segments"),
        *("-master_pl_name", _INDEX["hls"], "-var_stream_map", " ".join(variants)),
    ]


def copy_options(target: Target, rung: Video) -> Options:
    """FFmpeg names an HEVC profile in the index only if the codec header is as encoders write it."""
    return Options.parse(["-bsf", "hevc_mp4toannexb"] if _is_hevc(target.options + rung.options) else [])


def destination(target: Target, into: Path) -> str:
    """What ffmpeg is given as the output, so that it fills the folder `into`."""
    return str(into / ("%v/index.m3u8" if target.muxer == "hls" else _INDEX["dash"]))


def playlist(target: Target, written: Path, rung: int) -> Path:
    """Through which a rung is read back. DASH has these too, since FFmpeg reads an MPD only with libxml2."""
    return written / (f"{rung}/index.m3u8" if target.muxer == "hls" else f"media_{rung}.m3u8")


def lift_index(target: Target, written: Path, index: Path) -> None:
    """Move the file that players open out of the folder that ffmpeg has filled, to stand beside it."""
    inner = written / _INDEX[target.muxer]
    text = inner.read_text(errors="surrogateescape")
    if target.muxer == "hls":
        text += "".join(_missing_variant(target, written, rung, text) for rung in range(len(target.videos)))
    moved = _BEFORE_NAME[target.muxer].sub(rf"\g<0>{folder(target).name}/", text)
    index.write_text(moved, errors="surrogateescape")
    inner.unlink()


def _audio_tags(options: Options, audio: Sequence[Stream]) -> list[str]:
    """The DASH muxer would keep a copied stream's tag from MPEG-TS, which MP4 then refuses."""
    codecs = [item.words[-1] for item in options.only("c", "codec").items if item.stream == "a"]
    if options.encodes_audio() or set(codecs) - {"copy"}:
        return []
    tagged = ((number, _MP4_TAGS.get(stream.codec)) for number, stream in enumerate(audio))
    return [word for number, tag in tagged if tag for word in (f"-tag:a:{number}", tag)]


def _missing_variant(target: Target, written: Path, rung: int, master: str) -> str:
    """FFmpeg leaves a rung out of the master playlist if no segment is longer than half a second."""
    path = playlist(target, written, rung)
    name = str(path.relative_to(written))
    if name in master.splitlines():
        return ""
    seconds = sum(map(float, re.findall(r"#EXTINF:([\d.]+)", path.read_text())))
    bits = 8 * sum(file.stat().st_size for file in path.parent.iterdir())
    group = re.search(r'TYPE=AUDIO,GROUP-ID=("[^"]*")', master)
    audio = f",AUDIO={group[1]}" if group else ""
    return f"#EXT-X-STREAM-INF:BANDWIDTH={round(bits / (seconds or 1))}{audio}\n{name}\n"


def _in_step(shared: Options, video: Video) -> Video:
    options = shared + video.options
    encoder = options.video_encoder() or "libx264"
    wanted = _IN_STEP.get(encoder.rpartition("_")[2], {})
    added = [Option((f"-{name}:v", value)) for name, value in wanted.items() if not options.has(name)]
    if encoder == "libx265":
        parameters = filter(None, [_X265_IN_STEP, options.value("x265-params")])
        added.append(Option(("-x265-params", ":".join(parameters))))
    if _is_hevc(options) and not options.has("tag", "vtag"):
        added.append(Option(("-tag:v", "hvc1")))  # under any other, the index does not name the codec
    return replace(video, options=video.options + Options(tuple(added)))


def _is_hevc(options: Options) -> bool:
    return bool(re.search("hevc|265", options.video_encoder() or ""))
