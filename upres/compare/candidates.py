"""The filter chains that are compared: which, how each is run, and the command for each."""

import re
import shlex
from dataclasses import dataclass

from .clip import Clip, Size, Video
from .ffmpeg import CompareError, FFmpeg, chain
from .trial import Trial

# What the commands encode with: the first that the machine can run.
DELIVERY = {
    "hevc_nvenc": "-preset p5 -cq 20 -b:v 0",
    "libx264": "-crf 18",
    "libsvtav1": "-crf 25",
    "libvpx-vp9": "-crf 25 -b:v 0",
    "ffv1": "",
}
NVDEC = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"]


@dataclass(frozen=True)
class Step:
    """One filter of a chain."""

    name: str
    options: str = ""
    ours: bool = False  # ours move frames to and from the GPU by themselves
    sets_size: bool = False  # whether we add the options for the output's size

    @property
    def on_gpu(self) -> bool:
        return self.name.endswith("_cuda")

    def text(self, before: Size, after: Size) -> str:
        size = f"w={after.width}:h={after.height}" * self.sets_size
        factor = after.width // before.width
        if size and self.ours and after == (factor * before.width, factor * before.height) and factor <= 8:
            size = f"scale={factor}"
        return "=".join(filter(None, [self.name, ":".join(filter(None, [self.options, size]))]))


@dataclass(frozen=True)
class Candidate:
    label: str
    steps: tuple[Step, ...]

    @property
    def device(self) -> str:
        return "GPU" if any(step.on_gpu for step in self.steps) else "CPU"

    def upload(self, video: Video) -> str:
        """What gives the chain CUDA frames, as NVDEC would, if it starts on the GPU."""
        return f"format={_cuda_format(video)},hwupload_cuda" * self.steps[0].on_gpu

    def filters(self, video: Video, size: Size) -> str:
        return ",".join(step.text(video.size, size) for step in self.steps)

    def software_filters(self, video: Video, size: Size) -> str:
        """The chain from software frames to software frames."""
        first, last = self.steps[0], self.steps[-1]
        upload = self.upload(video) * (not first.ours)
        download = f"hwdownload,format={_cuda_format(video)}" * (last.on_gpu and not last.ours)
        return chain(upload, self.filters(video, size), download)

    def command(self, ffmpeg: FFmpeg, clip: Clip, size: Size, encoder: str) -> str:
        """The command line for the whole file."""
        # ffmpeg neither turns nor deinterlaces CUDA frames unasked, and some NVDECs lack AV1.
        stays_on_gpu = (
            encoder == "hevc_nvenc"
            and all(step.on_gpu and step.ours for step in self.steps)
            and not (clip.rotated or clip.interlaced or clip.codec == "av1")
        )
        filters = chain(*clip.preparation, self.software_filters(clip.video, size))
        words = [ffmpeg.name, *NVDEC * stays_on_gpu, "-i", _argument(str(clip.path)), "-vf", filters]
        output = _argument(f"{clip.path.stem}-{size.height}p.mkv")
        return shlex.join([*words, "-c:v", encoder, *DELIVERY[encoder].split(), "-c:a", "copy", output])


def choose(ffmpeg: FFmpeg, texts: list[str], trial: Trial, device: str) -> list[Candidate]:
    """The baseline, then the chains that the user named, or else the usual ones."""
    resizes = trial.size != trial.source.video.size
    if device == "GPU":
        lanczos = Step("scale_cuda", "interp_algo=lanczos", sets_size=True)
    else:
        lanczos = Step("scale", "flags=lanczos", sets_size=True)
    baseline = Candidate("Lanczos", (lanczos,)) if resizes else Candidate("Unfiltered", (Step("null"),))
    texts = texts or _usual(ffmpeg, resizes, "_cuda" if device == "GPU" else "")
    return [baseline, *(_parse(ffmpeg, text, trial, lanczos) for text in dict.fromkeys(texts))]


def delivery_encoder(ffmpeg: FFmpeg, device: str) -> str:
    usable = ffmpeg.encoders - {"hevc_nvenc"}
    if device == "GPU" and "hevc_nvenc" in ffmpeg.encoders:  # which says nothing of the card
        usable = usable if ffmpeg.failure("-vf", "hwupload_cuda", "-c:v", "hevc_nvenc") else ffmpeg.encoders
    return next((name for name in DELIVERY if name in usable), "ffv1")


def _usual(ffmpeg: FFmpeg, resizes: bool, suffix: str) -> list[str]:
    if "lutsr" not in ffmpeg.filters:
        raise CompareError(f"{ffmpeg.path} lacks upres's filters; name upres's ffmpeg with --ffmpeg")
    if resizes:
        deep = ["srcnn{0}=preset=slow"] * bool(suffix)  # too long a wait on a CPU
        networks = ["srcnn{0}=preset=fast", "srcnn{0}", *deep, "srcnn{0}=sharpness=0.5"]
        names = ["lutsr{0}", *networks, "mfsr{0}", "uwtdenoise{0},srcnn{0}"]
    else:
        names = [
            "uwtdenoise{0}=preset=fast",
            "uwtdenoise{0}",
            "uwtdenoise{0}=preset=slow",
            *["uwtdenoise{0}=preset=veryslow"] * bool(suffix),
            "srcnn{0}=restore=1",
            *["mfsr{0}=restore=1"] * bool(suffix),
        ]
    return [name.format(suffix) for name in names]


def _parse(ffmpeg: FFmpeg, text: str, trial: Trial, lanczos: Step) -> Candidate:
    """The last scaler is given the size, unless it has one. Lanczos follows a chain with no scaler."""
    steps: list[Step] = []
    has_scaler = False
    for part in reversed(re.findall(r"(?:'[^']*'|\\.|[^,])+", text)):
        name, _, options = part.strip().partition("=")
        if name not in ffmpeg.filters:
            raise CompareError(f"{ffmpeg.name} has no filter '{name}'; write --filter as for -vf")
        words = ffmpeg.option_words(name)
        ours, scales = {"preset", "strength", "view"} <= words, "scale" in name or {"scale", "w"} <= words
        has_size = re.search(r"^\d|(^|:)(scale|s|size|w|h|width|height)=", options)
        steps.insert(0, Step(name, options, ours, sets_size=scales and not (has_scaler or has_size)))
        has_scaler |= scales
    if not steps:
        raise CompareError("a --filter is empty; name a filter, such as srcnn=preset=fast")
    if not has_scaler and trial.size != trial.source.video.size:
        last = lanczos if steps[-1].on_gpu else Step("scale", "flags=lanczos", sets_size=True)
        return Candidate(f"{text}, then Lanczos", (*steps, last))
    return Candidate(text, tuple(steps))


def _cuda_format(video: Video) -> str:
    """One that CUDA frames can hold in every supported FFmpeg."""
    shallow, deep = ("nv12", "p010le") if video.subsampling == "420" else ("yuv444p", "yuv444p16le")
    return deep if video.depth > 8 else shallow


def _argument(name: str) -> str:
    return f"file:{name}" if name.startswith("-") or ":" in name else name
