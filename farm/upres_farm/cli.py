"""The upres-farm command."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from . import ladder
from .arguments import Section, parse, parse_outputs
from .batch import run_all
from .chain import Chain
from .cluster import Cluster
from .dispatch import Dispatcher
from .errors import FarmError, InterruptError
from .files import write_json
from .folders import Place, check_outputs, find_inputs
from .job import check_paths
from .local import Gpu, LocalCluster, find_gpus
from .options import Options
from .progress import Progress
from .report import FileReport, summarize
from .request import Request, Target


def main(words: Sequence[str] | None = None) -> int:
    """Returns 0 if every file is done or skipped, 1 if some file is not, 2 if nothing began."""
    arguments, output_words = parse(sys.argv[1:] if words is None else words)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as batch systems end a job
    try:
        return _run(arguments, parse_outputs(arguments, output_words))
    except (FarmError, OSError) as error:
        print(f"upres-farm: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("upres-farm: interrupted", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: argparse.Namespace, outputs: Sequence[Section]) -> int:
    started = time.monotonic()
    chain = Chain(arguments.vf)
    gpus = [] if arguments.scheduler else find_gpus()
    if not arguments.scheduler and not gpus:
        chain = _without_gpu(chain)
        for section in [*outputs, *(rung for output in outputs for rung in output.rungs)]:
            section.chain = _without_gpu(section.chain)
    requests = _requests(arguments, chain, outputs)

    progress = Progress(
        sys.stderr, [request.input for request in requests], show_bar=not arguments.no_progress
    )
    with closing(Dispatcher(_cluster(arguments, gpus))) as dispatcher:
        files = run_all(dispatcher, requests, progress, dry=arguments.dry_run)
        progress.close()
        if error := dispatcher.error:
            progress.say(f"upres-farm: {'' if isinstance(error, InterruptError) else 'error: '}{error}")
    _conclude(arguments, files, summarize(files, time.monotonic() - started, dispatcher.set_aside))
    return int(any(file.status in {"failed", "interrupted"} for file in files))


def _cluster(arguments: argparse.Namespace, gpus: Sequence[Gpu]) -> Cluster:
    if not arguments.scheduler:
        return LocalCluster(gpus, arguments.streams)
    from .remote import DaskCluster  # importing Dask takes a second

    return DaskCluster(arguments.scheduler, arguments.tls_ca_file, arguments.tls_cert, arguments.tls_key)


def _conclude(arguments: argparse.Namespace, files: Sequence[FileReport], report: dict[str, object]) -> None:
    for file in files:
        if file.status == "planned":
            print(file.plan(), file=sys.stderr if arguments.report == "-" else sys.stdout)
    if len(files) > 1:
        counts = Counter({"done": 0, "skipped": 0, "failed": 0})
        counts.update(file.status for file in files)
        print(", ".join(f"{count} {status}" for status, count in counts.items()), file=sys.stderr)
    if arguments.report == "-":
        print(json.dumps(report, indent=2))
    elif arguments.report:
        write_json(Path(arguments.report), report)


def _without_gpu(chain: Chain) -> Chain:
    if not chain.uses_gpu():
        return chain
    twins = chain.with_twins()
    if rest := [item.name for item in twins.filters if item.name.endswith("_cuda")]:
        raise FarmError(f"nvidia-smi shows no GPU here, and {rest[0]} has no CPU twin; use a CPU filter")
    print(f"no GPU here, so the CPU twins run: {twins.text}", file=sys.stderr)
    return twins


def _requests(arguments: argparse.Namespace, chain: Chain, outputs: Sequence[Section]) -> list[Request]:
    source = Path(arguments.input).absolute()
    if not os.path.exists(source):
        raise FarmError(f"the input {source} does not exist")
    places = [_place(output, source) for output in outputs]
    videos, others = find_inputs(source, places)
    if kinds := {"links to folders" if os.path.isdir(path) else path.suffix or path.name for path in others}:
        print(f"passing over what is not named like a video: {', '.join(sorted(kinds))}", file=sys.stderr)

    ffmpeg = str(Path(arguments.ffmpeg).absolute()) if "/" in arguments.ffmpeg else arguments.ffmpeg
    nvdec = {"auto": chain.takes_cuda_frames(), "nvdec": True, "software": False}[arguments.decoder]
    reading = Options.parse_for_input(arguments.input_options)
    shared = (chain, reading, ffmpeg, Path.cwd(), nvdec, arguments.chunk_frames, arguments.overwrite)
    requests = []
    for video in videos:
        pairs = zip(places, outputs, strict=True)
        targets = tuple(_target(place.output_for(video, source), output, chain) for place, output in pairs)
        requests.append(Request(video, targets, *shared))
    if len(requests[0].videos) > 1 and any(target.discards for target in requests[0].targets):
        raise FarmError("-f null cannot be one of several outputs")
    if any(item.may_write_grain() for item in requests[0].all_filters.filters):
        raise FarmError(
            "uwtdenoise's grain_table is written by one run over one whole file, so run that step with "
            "ffmpeg; if no table was meant, give the options after dither by name"
        )
    check_outputs(requests)
    if arguments.report not in {None, "-"}:
        _check_report(Path(arguments.report), requests)
    if not source.is_dir():
        check_paths(requests[0])
    return requests


def _place(output: Section, source: Path) -> Place:
    if output.name not in {"-", os.devnull}:
        return Place.parse(output.name, output.extension, source)
    if output.options().value("f") != "null":
        raise FarmError(f"the output {output.name} needs -f null; otherwise name a file")
    return Place(Path("null").absolute(), source.is_dir(), None)  # the manifest needs a name


def _target(path: Path, output: Section, chain: Chain) -> Target:
    target = Target(path, output.options(), output.videos())
    if target.is_ladder:
        return ladder.prepared(target, chain)
    if output.rungs:
        raise FarmError(f"--rung needs an output that ends in .m3u8 or .mpd, not {path.name}; see --also")
    return target


def _check_report(report: Path, requests: Sequence[Request]) -> None:
    videos = [path for each in requests for path in (each.input, *(target.path for target in each.targets))]
    if os.path.realpath(report) in map(os.path.realpath, videos):
        raise FarmError(f"the report {report} would replace a video; give it another name")
    if not report.parent.is_dir() or (report.exists() and not report.is_file()):
        raise FarmError(f"the report {report} must be a file in a folder that exists, or -")
    try:
        tempfile.TemporaryFile(dir=report.parent).close()
    except OSError as error:
        raise FarmError(f"the report {report} cannot be written: {error.strerror}") from error
