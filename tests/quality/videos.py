"""Vid4: enlarged when clean, compressed and cut."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
from measure.media import Samples, read_clip, videos_in, write_raw
from measure.report import Row, Table
from measure.tools import ffmpeg, warn

from quality import protocol
from quality.runner import Clip, Runner, Scores, mean
from quality.stills import lanczos_chain, psnr_row, sources_of
from quality.targets import MFSR_MOST_LOSS, target

UPSCALERS = ("lutsr", "srcnn", "mfsr")
FRAMES_BETWEEN_CUTS = 6

BySequence = dict[str, Scores]


@functools.cache
def sequences(runner: Runner) -> dict[str, list[Samples]]:
    paths = videos_in(runner.selection.data)
    if not paths:
        warn(f"Vid4 is left out: there are no video/*.mkv files in {runner.selection.data}")
    clips = runner.pool.map(lambda path: read_clip(path, runner.frames), paths)
    return {path.stem: planes for path, planes in zip(paths, clips, strict=True)}


def starting_chain(runner: Runner, preset: str, scale: int) -> str:
    """The single-frame picture that a preset of mfsr starts from."""
    return runner.chain("srcnn", "fast" if preset == "fast" else "medium", scale=scale, source="clean")


def filter_all(runner: Runner, clips: dict[str, Clip], chain: str, with_ssim: bool = False) -> BySequence:
    return {name: runner.filter(clip, chain, with_ssim) for name, clip in clips.items()}


def overall(scores: BySequence) -> float:
    """The mean over sequences of the mean over frames, as published figures for Vid4 are."""
    return mean([mean(each.psnr) for each in scores.values()])


def gains(scores: BySequence, baseline: BySequence) -> dict[str, float]:
    return {name: mean(scores[name].psnr) - mean(baseline[name].psnr) for name in scores}


def worst_row(subject: str, test: str, values: dict[str, float], at_least: float | None) -> Row:
    names = list(values)
    worst = names[int(np.argmin(list(values.values())))]  # a failure comes before any number
    return Row(subject, test, values[worst], "dB", at_least, note=worst)


def listing(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in values.items())


def shrunk(runner: Runner, frames: Samples, scale: int) -> tuple[Clip, Samples]:
    truth = protocol.cropped(frames, scale)
    small = protocol.cubic(truth, 1 / scale)
    return Clip(runner.grey_input(small), truth, border=scale), small


def plan_clean(runner: Runner) -> Callable[[], Table | None]:
    subjects = runner.selection.subjects(*(["mfsr"] if runner.selection.quick else UPSCALERS))
    if not subjects or not sequences(runner):
        return lambda: None
    made = runner.pool.map(lambda planes: shrunk(runner, planes[0], 4), sequences(runner).values())
    inputs = dict(zip(sequences(runner), made, strict=True))
    clips = {name: clip for name, (clip, _) in inputs.items()}
    results = {("bicubic", ""): {name: runner.bicubic(*each, 4) for name, each in inputs.items()}}
    starts = {}
    for name, preset in subjects:
        for ending, source in sources_of(name, preset, both=True).items():
            chain = runner.chain(name, preset, scale=4, source=source)
            results[f"{name} {preset}", ending] = filter_all(runner, clips, chain, True)
        if name == "mfsr":
            starts[f"{name} {preset}"] = filter_all(runner, clips, starting_chain(runner, preset, 4))

    def table() -> Table:
        rows = []
        for (subject, ending), scores in results.items():
            ssim = mean([mean(each.ssim) for each in scores.values()])
            parts = listing({name: mean(each.psnr) for name, each in scores.items()})
            rows.append(psnr_row(subject, f"Vid4 x4{ending}", overall(scores), ssim, parts))
            if subject in starts and not ending:
                test = "worst sequence, over its start"
                rows.append(worst_row(subject, test, gains(scores, starts[subject]), -MFSR_MOST_LOSS))
        return Table("Vid4", rows)

    return table


def compressed_clips(runner: Runner, crfs: tuple[int, ...]) -> dict[int, dict[str, Clip]]:
    def shrink(planes: list[Samples]) -> list[object]:
        return write_raw(runner.new_path(".raw"), [protocol.cubic(each, 1 / 2) for each in planes], "yuv420p")

    def compress(task: tuple[int, str]) -> Clip:
        crf, name = task
        path = runner.new_path(".h264")
        # x264's output depends on its number of threads.
        ffmpeg(*sources[name], "-c:v", "libx264", "-crf", crf, "-threads", 1, path)
        return Clip(["-threads", 1, "-i", path], sequences(runner)[name][0], border=2, has_chroma=True)

    sources = dict(zip(sequences(runner), runner.pool.map(shrink, sequences(runner).values()), strict=True))
    clips = runner.pool.map(compress, itertools.product(crfs, sources))
    return {crf: {name: next(clips) for name in sources} for crf in crfs}


def plan_compressed(runner: Runner) -> Callable[[], Table | None]:
    subjects = [each for each in runner.selection.subjects(*UPSCALERS) if sources_of(*each, both=False)]
    if not subjects or not sequences(runner):
        return lambda: None
    by_crf = compressed_clips(runner, (23,) if runner.selection.quick else (18, 23, 28, 33))

    def at_every_crf(chain: str) -> dict[int, BySequence]:
        return {crf: filter_all(runner, clips, chain) for crf, clips in by_crf.items()}

    lanczos = at_every_crf(lanczos_chain(2))
    results = {subject: at_every_crf(runner.chain(*subject, scale=2, source="clean")) for subject in subjects}
    starts = {
        each: at_every_crf(starting_chain(runner, each[1], 2)) for each in subjects if each[0] == "mfsr"
    }

    def every_gain(scores: dict[int, BySequence], baseline: dict[int, BySequence]) -> dict[str, float]:
        pairs = ((crf, gains(scores[crf], baseline[crf])) for crf in scores)
        return {f"{name}, CRF {crf}": gain for crf, each in pairs for name, gain in each.items()}

    def table() -> Table:
        others = listing({f"CRF {crf}": overall(scores) for crf, scores in lanczos.items()})
        rows = [Row("Lanczos", "CRF 23", overall(lanczos[23]), "dB", note=others)]
        for each, scores in results.items():
            subject, test = " ".join(each), "CRF 23, over Lanczos"
            means = {f"CRF {crf}": overall(scores[crf]) - overall(lanczos[crf]) for crf in scores}
            rows.append(Row(subject, test, means["CRF 23"], "dB", target(subject, test), note=listing(means)))
            rows.append(worst_row(subject, "worst clip, over Lanczos", every_gain(scores, lanczos), 0))
            if each in starts:
                over_start = every_gain(scores, starts[each])
                rows.append(worst_row(subject, "worst clip, over its start", over_start, -MFSR_MOST_LOSS))
        return Table("Vid4 x2, compressed with x264, with source=clean", rows)

    return table


def plan_cuts(runner: Runner) -> Callable[[], Table | None]:
    subjects = runner.selection.subjects("mfsr")
    if not subjects or len(sequences(runner)) < 2:
        return lambda: None
    shots = [planes[0][:FRAMES_BETWEEN_CUTS] for planes in sequences(runner).values()]
    frames, rows, columns = np.min([shot.shape for shot in shots], axis=0)
    joined = np.concatenate([shot[:frames, :rows, :columns] for shot in shots])
    beside_cuts = [cut + side for cut in range(frames, len(joined), frames) for side in (-1, 0)]
    pairs = {}
    for scale in (2, 4):
        clip, _ = shrunk(runner, joined, scale)
        for name, preset in subjects:
            own = runner.chain(name, preset, scale=scale, source="clean")
            chains = own, starting_chain(runner, preset, scale)
            pairs[f"{name} {preset}", scale] = [runner.filter(clip, chain) for chain in chains]

    def row(subject: str, scale: int) -> Row:
        scores, start = pairs[subject, scale]
        gain = {f"frame {frame}": scores.psnr[frame] - start.psnr[frame] for frame in beside_cuts}
        return worst_row(subject, f"x{scale}, worst frame, over its start", gain, -MFSR_MOST_LOSS)

    return lambda: Table("Frames next to a cut", [row(*key) for key in pairs])


SECTIONS = {"Vid4": plan_clean, "compressed": plan_compressed, "cuts": plan_cuts}
