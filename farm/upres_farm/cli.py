"""The upres-farm command."""

import argparse
import json
import os
import re
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from distributed import Client

from . import __version__
from .batch import pair_files, passed_over, run_all
from .chain import Chain
from .cluster import find_gpus, local_client, remote_client
from .errors import FarmError
from .files import write_json
from .job import is_in_the_way
from .options import Options
from .progress import Progress
from .report import summarize
from .request import Request


def main(words: Sequence[str] | None = None) -> int:
    """Returns 0 if every file is done or skipped, 1 if some file failed, 2 if nothing began."""
    arguments, encoder_words = _parse(list(sys.argv[1:] if words is None else words))
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as batch systems end a job
    try:
        return _run(arguments, Options.parse(encoder_words))
    except (FarmError, OSError) as error:
        print(f"upres-farm: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: argparse.Namespace, options: Options) -> int:
    started = time.monotonic()
    chain = Chain(arguments.vf)
    cluster: AbstractContextManager[Client]
    gpus = [] if arguments.scheduler else find_gpus()
    if not arguments.scheduler and not gpus and chain.uses_gpu():
        chain = _without_gpu(chain)
    requests = _requests(arguments, chain, options)

    if arguments.scheduler:
        tls = (arguments.tls_ca_file, arguments.tls_cert, arguments.tls_key)
        cluster = remote_client(arguments.scheduler, *tls)
    else:
        cluster = local_client(gpus, arguments.streams)
    progress = Progress(sys.stderr, len(requests), show_bar=not arguments.no_progress)
    with cluster as client:
        files = run_all(client, requests, progress)
    progress.close()

    statuses = [file.status for file in files]
    if len(files) > 1:
        progress.say(", ".join(f"{statuses.count(s)} {s}" for s in ("done", "skipped", "failed")))
    report = summarize(files, time.monotonic() - started)
    if arguments.report == "-":
        print(json.dumps(report, indent=2))
    elif arguments.report:
        write_json(Path(arguments.report), report)
    return int("failed" in statuses)


def _without_gpu(chain: Chain) -> Chain:
    twins = chain.with_twins()
    if rest := [item.name for item in twins.filters if item.name.endswith("_cuda")]:
        raise FarmError(f"nvidia-smi shows no GPU here, and {rest[0]} has no CPU twin; use a CPU filter")
    print(f"no GPU here, so the CPU twins run: {twins.text}", file=sys.stderr)
    return twins


def _requests(arguments: argparse.Namespace, chain: Chain, options: Options) -> list[Request]:
    source, target = Path(arguments.input).absolute(), Path(arguments.output).absolute()
    if arguments.output in {"-", os.devnull}:
        if options.value("f") != "null":
            raise FarmError(f"the output {arguments.output} needs -f null; otherwise name a file")
        target = Path("null").absolute()  # nothing is written, but the manifest needs a place
    pairs = pair_files(source, target, arguments.extension)
    if arguments.report not in {None, "-"}:
        _check_report(Path(arguments.report), pairs)

    if others := passed_over(source, target):
        kinds = sorted({"links to folders" if path.is_dir() else path.suffix or path.name for path in others})
        print(f"passing over what is not named like a video: {', '.join(kinds)}", file=sys.stderr)

    ffmpeg = str(Path(arguments.ffmpeg).absolute()) if "/" in arguments.ffmpeg else arguments.ffmpeg
    nvdec = {"auto": chain.takes_cuda_frames(), "nvdec": True, "software": False}[arguments.decoder]
    shared = (chain, options, ffmpeg, Path.cwd(), nvdec, arguments.chunk_frames, arguments.overwrite)
    requests = [Request(path, output, *shared) for path, output in pairs]
    if source.is_file() and is_in_the_way(requests[0]):
        raise FarmError(f"the output {requests[0].output} exists; add --overwrite to replace it")
    return requests


def _check_report(report: Path, pairs: Sequence[tuple[Path, Path]]) -> None:
    if report.resolve() in {path.resolve() for pair in pairs for path in pair}:
        raise FarmError(f"the report {report} would replace a video; give it another name")
    if not report.parent.is_dir() or (report.exists() and not report.is_file()):
        raise FarmError(f"the report {report} must be a file in a folder that exists, or -")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="upres-farm", description="Spread an FFmpeg job over many GPUs and machines."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    run = parser.add_subparsers(dest="command", required=True).add_parser(
        "run",
        help="filter and encode a file or a folder",
        usage="upres-farm run INPUT OUTPUT --vf FILTERS [OPTIONS] [-- ENCODER OPTIONS]",
        epilog="example: upres-farm run in.mp4 out.mp4 --vf lutsr_cuda=2 -- -c:v hevc_nvenc -cq 22",
        allow_abbrev=False,
    )
    add = run.add_argument
    add("input", metavar="INPUT", help="a video, or a folder of videos")
    add("output", metavar="OUTPUT", help="a file, or a folder")
    add("--vf", "-vf", required=True, metavar="FILTERS", help="the filters, as for ffmpeg's -vf")
    add("--overwrite", action="store_true", help="replace outputs that exist")
    add("--extension", metavar="EXT", help="of a folder's outputs (default: as each input)")
    add("--report", metavar="FILE", help="write a JSON report; - is standard output")
    add("--no-progress", action="store_true", help="print only messages")
    add(
        "--ffmpeg",
        default=os.environ.get("UPRES_FFMPEG", "ffmpeg"),
        metavar="PATH",
        help="upres's ffmpeg on the workers (default: $UPRES_FFMPEG, else ffmpeg)",
    )
    add(
        "--decoder",
        choices=["auto", "nvdec", "software"],
        default="auto",
        help="auto is NVDEC if the first filter is a CUDA one",
    )
    add("--chunk-frames", type=_positive, metavar="N", help="about this many frames to a chunk")
    where = run.add_mutually_exclusive_group().add_argument
    where("--streams", type=_positive, metavar="N", help="to each local GPU, or to the CPU")
    where("--scheduler", metavar="ADDRESS", help="a Dask cluster (default: start a local one)")
    add("--tls-ca-file", metavar="FILE", help="the authority that signed the scheduler's certificate")
    add("--tls-cert", metavar="FILE", help="this client's certificate")
    add("--tls-key", metavar="FILE", help="this client's private key")
    return parser


def _parse(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Our own arguments, and the words after -- for ffmpeg."""
    end = words.index("--") if "--" in words else len(words)
    own = [f"./{word}" if _is_dashed_name(word) else word for word in words[:end]]
    return _parser().parse_args(own), words[end + 1 :]


def _is_dashed_name(word: str) -> bool:
    """Such as -clip.mp4, which argparse would take for an option."""
    is_option = re.fullmatch(r"-|-h|-vf|-\d+|--[a-z-]+(=.*)?", word, re.DOTALL)
    return word.startswith("-") and not is_option
