"""uwtdenoise on Vid4 and the real clips: its result, how it tunes itself, and the bitrate that it saves."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measure.media import Samples, write_raw
from measure.report import FAILED, Row, Table
from measure.tools import CUDA_DEVICE, ToolError, ffmpeg, warn

from quality import protocol
from quality.real_clips import originals
from quality.runner import Clip, Runner, mean
from quality.stills import mean_psnr
from quality.targets import target
from quality.videos import BySequence, filter_all, gains, listing, overall, sequences

DENOISED_FRAMES = 15
WHITE_SIGMAS = (3, 10, 30)
UNEVEN_SIGMA = 10
FIXED_SIGMAS = (8.5, 10, 11, 12.5, 14, 16, 19)
MOST_LOSS = 0.15  # dB below the best of them
LEAST_CLEAN_PSNR = 42
ENCODED_SIGMAS = (5, 10)
REAL_SIGMA = 15
X264 = ["-c:v", "libx264", "-threads", 1]  # its output depends on its number of threads

Rows = Callable[[], list[Row]]


def gaussian(like: Samples, seed: int = 0) -> protocol.Reals:
    return np.random.default_rng([seed, like.size]).standard_normal(like.shape)


def noisy_planes(planes: list[Samples], sigma: float) -> list[Samples]:
    firsts = [plane[:DENOISED_FRAMES] for plane in planes]
    return [protocol.rounded(plane + sigma * gaussian(plane, seed)) for seed, plane in enumerate(firsts)]


def with_luma_noise(runner: Runner, noise: Callable[[Samples], protocol.Reals]) -> dict[str, Clip]:
    def make(planes: list[Samples]) -> Clip:
        truth = planes[0][:DENOISED_FRAMES]
        return Clip(runner.grey_input(protocol.rounded(truth + noise(truth))), truth)

    return dict(zip(sequences(runner), runner.pool.map(make, sequences(runner).values()), strict=True))


def white(sigma: float) -> Callable[[Samples], protocol.Reals]:
    return lambda truth: sigma * gaussian(truth)


def coarse(truth: Samples) -> protocol.Reals:
    """White noise, blurred by 1 2 1 both ways."""
    noise = gaussian(truth)
    for axis in (1, 2):
        noise = (np.roll(noise, 1, axis) + 2 * noise + np.roll(noise, -1, axis)) / 6**0.5
    return UNEVEN_SIGMA * noise


def by_brightness(truth: Samples) -> protocol.Reals:
    """As from a sensor: a floor, and a variance that grows with the light."""
    sigma: protocol.Reals = UNEVEN_SIGMA * np.sqrt(0.1 + truth / 128)
    return sigma * gaussian(truth)


def through(runner: Runner, suffix: str, *encoder: object) -> dict[str, Clip]:
    def make(planes: list[Samples]) -> Clip:
        source = write_raw(runner.new_path(".raw"), noisy_planes(planes, UNEVEN_SIGMA), "yuv420p")
        path = runner.new_path(suffix)
        ffmpeg(*source, *encoder, path)
        return Clip(["-threads", 1, "-i", path], planes[0][:DENOISED_FRAMES], has_chroma=True)

    return dict(zip(sequences(runner), runner.pool.map(make, sequences(runner).values()), strict=True))


def near_repeats(runner: Runner) -> dict[str, Clip]:
    """Grainy film at 60 frames a second, with a capture's faint noise on top."""

    def make(planes: list[Samples]) -> Clip:
        film = planes[0][:DENOISED_FRAMES]
        shown = np.arange(len(film)) * 2 // 5
        grainy = (film + UNEVEN_SIGMA * gaussian(film))[shown]
        return Clip(runner.grey_input(protocol.rounded(grainy + gaussian(film, 1))), film[shown])

    return dict(zip(sequences(runner), runner.pool.map(make, sequences(runner).values()), strict=True))


def plan_estimate(runner: Runner, preset: str, sigma: float) -> Rows:
    paths = {}
    for name, clip in with_luma_noise(runner, white(sigma)).items():
        paths[name] = runner.new_path(".txt")
        chain = runner.chain("uwtdenoise", preset, stats=1)
        runner.filter(clip, f"{chain},metadata=print:file='{paths[name]}'")

    def estimate(path: Path) -> float:
        values = re.findall(r"sigma_y=(\S+)", path.read_text()) if path.exists() else []
        return mean([float(value) for value in values]) if values else FAILED

    def rows() -> list[Row]:
        estimates = {name: estimate(path) for name, path in paths.items()}
        error = float(np.max(np.abs(np.subtract(list(estimates.values()), sigma))))
        test, most = f"sigma {sigma}, worst sequence's error", max(0.1 * sigma, 0.5)
        return [Row(f"uwtdenoise {preset}", test, error, "codes", at_most=most, note=listing(estimates))]

    return rows


def plan_against_fixed(runner: Runner, preset: str, test: str, clips: dict[str, Clip]) -> Rows:
    def at(sigma: object) -> BySequence:
        return filter_all(runner, clips, runner.chain("uwtdenoise", preset, sigma=sigma))

    automatic, fixed = at("auto"), {sigma: at(sigma) for sigma in FIXED_SIGMAS}

    def rows() -> list[Row]:
        leads = {
            name: mean(scores.psnr) - max(mean(each[name].psnr) for each in fixed.values())
            for name, scores in automatic.items()
        }
        label, least = f"{test}, worst sequence over its best sigma", float(np.min(list(leads.values())))
        return [Row(f"uwtdenoise {preset}", label, least, "dB", -MOST_LOSS, note=listing(leads))]

    return rows


def plan_clean(runner: Runner, preset: str, clips: dict[str, Clip]) -> Rows:
    scores = filter_all(runner, clips, runner.chain("uwtdenoise", preset))

    def rows() -> list[Row]:
        note = listing({name: mean(each.psnr) for name, each in scores.items()})
        return [
            Row(f"uwtdenoise {preset}", "nothing added", overall(scores), "dB", LEAST_CLEAN_PSNR, note=note)
        ]

    return rows


def bitrate_rows(runner: Runner, preset: str) -> list[Row]:
    """One process encodes every sequence at each sigma, with and without the filter."""
    chains = ("null", runner.chain("uwtdenoise", preset))
    inputs: list[object] = [*CUDA_DEVICE] if runner.selection.card else []
    outputs: list[object] = []
    files: dict[tuple[int, str], list[Path]] = {key: [] for key in itertools.product(ENCODED_SIGMAS, chains)}
    for number, (sigma, planes) in enumerate(itertools.product(ENCODED_SIGMAS, sequences(runner).values())):
        inputs += write_raw(runner.new_path(".raw"), noisy_planes(planes, sigma), "yuv420p")
        for chain in chains:
            files[sigma, chain].append(runner.new_path(".h264"))
            outputs += ["-map", number, "-vf", chain, *X264, "-crf", 23, files[sigma, chain][-1]]
    try:
        ffmpeg(*inputs, *outputs)
        sizes = {key: float(sum(path.stat().st_size for path in paths)) for key, paths in files.items()}
    except ToolError as error:
        warn(error)
        sizes = dict.fromkeys(files, FAILED)
    saved = {sigma: 100 * (1 - sizes[sigma, chains[1]] / sizes[sigma, "null"]) for sigma in ENCODED_SIGMAS}
    return [
        Row(f"uwtdenoise {preset}", f"sigma {sigma}, bits saved at CRF 23", saved[sigma], "%")
        for sigma in saved
    ]


def plan_noise(runner: Runner) -> Callable[[], Table | None]:
    presets = [preset for _, preset in runner.selection.subjects("uwtdenoise")]
    if not presets or not sequences(runner):
        return lambda: None
    clean = with_luma_noise(runner, white(0))
    main = "medium" if "medium" in presets else presets[0]
    plans = [plan_clean(runner, preset, clean) for preset in presets]
    if not runner.selection.quick:
        plans += [plan_estimate(runner, main, sigma) for sigma in WHITE_SIGMAS]
        uneven = {
            "coarse grain": with_luma_noise(runner, coarse),
            "noise by brightness": with_luma_noise(runner, by_brightness),
            "near repeats": near_repeats(runner),
            "noise through x264": through(runner, ".h264", *X264, "-crf", 18),
            "noise through MPEG-2": through(runner, ".m2v", "-c:v", "mpeg2video", "-q:v", 9, "-bf", 2),
        }
        plans += [plan_against_fixed(runner, main, test, clips) for test, clips in uneven.items()]
        plans.append(lambda: bitrate_rows(runner, main))
    return lambda: Table("The denoiser with no options, on Vid4", [row for plan in plans for row in plan()])


def noisy_clips(runner: Runner, videos: dict[str, list[Samples]], sigma: int) -> dict[str, Clip]:
    """Luma alone, with Gaussian noise."""

    def noisy(number: int, planes: list[Samples]) -> Clip:
        truth = planes[0][:DENOISED_FRAMES]
        noise = np.random.default_rng([number, sigma]).normal(0, sigma, truth.shape)
        return Clip(runner.grey_input(protocol.rounded(truth + noise)), truth)

    return dict(zip(videos, runner.pool.map(noisy, itertools.count(), videos.values()), strict=True))


def plan_denoising(runner: Runner) -> Callable[[], Table | None]:
    subjects = runner.selection.subjects("uwtdenoise")
    if not subjects or not sequences(runner):
        return lambda: None

    results = {}
    for sigma in (20,) if runner.selection.quick else (10, 20, 40):
        clips = noisy_clips(runner, sequences(runner), sigma)
        for name, preset in subjects:
            results[f"{name} {preset}", f"sigma {sigma}"] = filter_all(
                runner, clips, runner.chain(name, preset)
            )

    def row(subject: str, test: str) -> Row:
        scores = results[subject, test]
        parts = listing({name: mean(each.psnr) for name, each in scores.items()})
        return Row(subject, test, mean_psnr(list(scores.values())), "dB", target(subject, test), note=parts)

    return lambda: Table("Vid4 with Gaussian noise, sigma=auto", [row(*key) for key in results])


def plan_real(runner: Runner) -> Callable[[], Table | None]:
    """`slow` runs even if it was not chosen, since the others are measured against it."""
    presets = [preset for _, preset in runner.selection.subjects("uwtdenoise")]
    if not presets or not originals(runner):
        return lambda: None
    clips = noisy_clips(runner, {path.stem: each for path, each in originals(runner).items()}, REAL_SIGMA)
    results = {
        each: filter_all(runner, clips, runner.chain("uwtdenoise", each)) for each in ("slow", *presets)
    }

    def rows(preset: str) -> Iterator[Row]:
        subject, test, scores = f"uwtdenoise {preset}", f"real video, sigma {REAL_SIGMA}", results[preset]
        yield Row(subject, test, overall(scores), "dB")
        if preset != "slow":
            leads, test = gains(scores, results["slow"]), f"sigma {REAL_SIGMA}, over slow"
            yield Row(
                subject, test, mean(list(leads.values())), "dB", target(subject, test), note=listing(leads)
            )

    return lambda: Table(
        "Real video with Gaussian noise, sigma=auto", [row for each in results for row in rows(each)]
    )


SECTIONS = {"denoising": plan_denoising, "real-denoising": plan_real, "noise": plan_noise}
