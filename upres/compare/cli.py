"""The command line, and the order of the work."""

import argparse
import os
import re
import signal
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from . import candidates, measure, page
from .clip import Size
from .ffmpeg import CompareError, FFmpeg
from .measure import Region, Stills
from .progress import Progress
from .trial import COMPRESSIONS, Trial, prepare

LARGEST_PICTURE = Size(1920, 1080)  # by default; lossless pictures of 4K would make a page of 200 MB
EXAMPLES = """examples:
  upres-compare clip.mp4
  upres-compare clip.mp4 --scale 3 -f lutsr -f srcnn=preset=fast -f uwtdenoise,srcnn
  upres-compare master.mov --shrink            adds scores, with the clip as its own reference
  upres-compare 540p.mp4 --reference 1080p.mov
  upres-compare grainy.mkv --scale 1           compares ways to clean up at the same size"""


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    progress = Progress()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the raw frames are removed
    try:
        output = options.output or Path(f"{options.input.stem}-compare.html")
        _check_output(output)
        with tempfile.TemporaryDirectory(prefix="upres-compare-") as folder:
            text = _compare(options, Path(folder), progress)
        _write(output, text)
    except (CompareError, OSError) as error:
        progress.say(f"upres-compare: error: {error}")
        return 1
    except KeyboardInterrupt:
        progress.say("upres-compare: interrupted")
        return 128 + signal.SIGINT
    progress.say(f"Wrote {output} ({len(text) / 1e6:.1f} MB)")
    return 0


def _compare(options: argparse.Namespace, folder: Path, progress: Progress) -> str:
    ffmpeg = FFmpeg(options.ffmpeg)
    device = _choose_device(ffmpeg, options, progress)
    trial = prepare(ffmpeg, options, device, folder, progress)
    stills = _choose_stills(ffmpeg, trial, options)
    chosen = candidates.choose(ffmpeg, options.filter, trial, device)
    progress.step("Checking the filters")
    for candidate in chosen:
        measure.check(ffmpeg, trial, candidate)

    frames = len(trial.source)
    progress.say(f"{trial.source.video.size} to {trial.size}, {frames} frames from {trial.start:g} s")
    encoder = candidates.delivery_encoder(ffmpeg, device)
    width = max(len(candidate.label) for candidate in chosen)
    results = []
    for number, candidate in enumerate(chosen, 1):
        title = f"{number}/{len(chosen)} {candidate.label}"
        outcome = measure.render(ffmpeg, trial, candidate, stills, progress.step(title, frames))
        progress.step(f"{title}: timing")
        seconds = measure.seconds_per_frame(ffmpeg, trial, candidate)
        command = candidate.command(ffmpeg, trial.clip, trial.command_size, encoder)
        results.append(page.Result(candidate, outcome, seconds, command))
        scores = "".join(f"  {name} {score:#.4g}" for name, score in outcome.scores.items())
        progress.say(f"  {candidate.label:{width}} {1 / seconds:9.1f} fps{scores}")
    truth = measure.render_truth(ffmpeg, trial.truth, stills) if trial.truth else []
    return page.page(trial, stills, truth, results, ffmpeg.version)


def _choose_device(ffmpeg: FFmpeg, options: argparse.Namespace, progress: Progress) -> str:
    """Chains that the user names run as they are written, and the baseline goes where they do."""
    if options.filter:
        return "GPU" if any("_cuda" in text for text in options.filter) else "CPU"
    if options.cpu:
        return "CPU"
    reason = "this ffmpeg has no CUDA filters"
    if "lutsr_cuda" in ffmpeg.filters and not (reason := ffmpeg.failure("-vf", "lutsr_cuda")):
        return "GPU"
    progress.say(f"Using the CPU twins, which are much slower: {reason.splitlines()[0]}")
    return "CPU"


def _choose_stills(ffmpeg: FFmpeg, trial: Trial, options: argparse.Namespace) -> Stills:
    """Frames from the middles of equal parts, so that a temporal filter has its neighbours."""
    frames = sorted({(2 * n + 1) * len(trial.source) // (2 * options.stills) for n in range(options.stills)})
    whole = trial.size
    largest = LARGEST_PICTURE if whole.width >= whole.height else LARGEST_PICTURE[::-1]
    wanted, corner = options.region or (largest, None)
    size = Size(*map(min, wanted, whole))
    x, y = corner or ((whole.width - size.width) // 2, (whole.height - size.height) // 2)
    if x + size.width > whole.width or y + size.height > whole.height:
        raise CompareError(f"the region {size}+{x}+{y} reaches beyond the result's {whole}; move it")
    tone_mapped = bool(trial.source.video.hdr_transfer) and {"zscale", "tonemap"} <= ffmpeg.filters
    return Stills(frames, Region(size, x, y), tone_mapped)


def _check_output(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if page.SIGNATURE not in file.read(1000) and file.tell():
                raise CompareError(f"{path} exists and is not a page of ours; choose another with --output")
    elif path.exists():
        raise CompareError(f"{path} is not a file; name the page with --output")
    if not os.access(path.parent, os.W_OK):
        raise CompareError(f"cannot write in the folder {path.parent}; choose another with --output")


def _write(path: Path, text: str) -> None:
    """An earlier page stays until the new one is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "page")
        partial.write_text(text, "utf-8")
        partial.replace(path)


def _within(low: float, high: float, kind: Callable[[str], float] = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low:g} to {high:g}")
        return kind(text)

    return number


def _size(text: str) -> Size:
    if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 1920x1080")
    return Size(*map(int, text.split("x")))


def _region(text: str) -> tuple[Size, tuple[int, int] | None]:
    placed = re.fullmatch(r"(.*)\+(\d+)\+(\d+)", text)
    return (_size(placed[1]), (int(placed[2]), int(placed[3]))) if placed else (_size(text), None)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="upres-compare",
        description="Compare filters on a few seconds of your own clip, in one HTML page.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("input", type=Path, help="a video, or a picture")
    add("-o", "--output", type=Path, metavar="FILE", help="the page (default: NAME-compare.html)")
    add("-f", "--filter", action="append", default=[], metavar="CHAIN", help="as for -vf; may be repeated")
    add("--scale", type=_within(1, 8), help="the enlargement (default: 2)")
    add("--size", type=_size, metavar="WxH", help="the results' size, in place of --scale")
    add("--start", type=_within(0, 1e6), metavar="SECONDS", help="where to begin (default: a third in)")
    add("--seconds", type=_within(0.001, 600), help="how much to filter (default: 3, or less if large)")
    add("--reference", type=Path, metavar="FILE", help="score against this original, at its size")
    add("--shrink", action="store_true", help="score against the clip, by shrinking and encoding it first")
    add("--compression", choices=["none", *COMPRESSIONS], help="of that encoding (default: medium)")
    add("--stills", type=_within(1, 20, int), default=3, metavar="N", help="frames shown (default: 3)")
    add("--region", type=_region, metavar="WxH[+X+Y]", help="the part shown (default: the middle 1920x1080)")
    add("--cpu", action="store_true", help="run the usual filters' CPU twins, even with a GPU")
    program = os.environ.get("UPRES_FFMPEG", "ffmpeg")
    add("--ffmpeg", default=program, metavar="PATH", help="(default: $UPRES_FFMPEG, else ffmpeg)")
    options = parser.parse_args(arguments)

    exclusive = ["reference scale", "reference size", "reference shrink", "size scale", "size shrink"]
    for one, other in map(str.split, [*exclusive, "cpu filter"]):
        if getattr(options, one) and getattr(options, other):
            parser.error(f"--{one} and --{other} cannot be combined; drop one of them")
    if options.compression and not options.shrink:
        parser.error("--compression is for --shrink; add that, or drop this")
    options.scale = options.scale or 2
    options.compression = options.compression or "medium"
    return options
