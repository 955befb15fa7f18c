"""Deciding whether the chunks that an earlier run left still belong to this job."""

import shlex
from collections.abc import Callable

from .files import fingerprint
from .manifest import Identity, Manifest
from .request import Request
from .survey import Survey
from .workspace import Workspace


def identify(request: Request, found: Survey, source: str) -> Identity:
    """A setting that version 1 lacked is there only if it is used, so that its jobs keep their identity."""
    commands = found.brief.commands
    files = [request.directory / name for name in request.all_filters.files()]
    others = [
        [target.muxer, video.chain.text, *commands.chunk_options(number)]
        for number, (target, video) in enumerate(request.videos)
        if number
    ]
    numbers = range(len(request.videos))
    rules = [request.options_of(n).value("force_key_frames") or "" for n in numbers]
    timecodes = [request.options_of(n).value("timecode") for n in numbers if request.encodes_mpeg2(n)]
    settings = {
        "filters": request.chain_of(0).text,
        "models": " ".join(fingerprint(file) for file in files if file.is_file()),
        "encoder": shlex.join(commands.chunk_options(0)),
        "decoder": "nvdec" if request.nvdec else "software",
        "chunk_frames": str(request.chunk_frames or "auto"),
        "origin_us": str(commands.origin_us),
    }
    newer = {
        "input_options": shlex.join(request.input_options.words()),
        "key_frames": shlex.join(rules) if any(rules) else "",
        "timecode": " ".join(filter(None, timecodes)),
        "other_videos": "; ".join([request.chain.text, *map(shlex.join, others)]) if others else "",
    }
    settings |= {name: value for name, value in newer.items() if value}
    return Identity(source, settings, found.brief.build, found.packets)


def resume(
    workspace: Workspace, identity: Identity, frames: int, say: Callable[[str], None]
) -> Manifest | None:
    """The stored manifest, without the chunks that are plainly lost. The join checks their contents."""
    try:
        manifest = Manifest.load(workspace.manifest)
    except FileNotFoundError:
        return None
    except ValueError as error:
        say(f"redoing all chunks, because the manifest is damaged: {error}")
        return None
    changes = identity.changes_from(manifest.identity)
    if changes or manifest.cuts[-1] != frames:
        say(f"redoing all chunks, because {' and '.join(changes) or 'its cuts do not fit the input'}")
        return None
    manifest.identity = identity
    for number in manifest.refused:
        say(f"redoing chunk {number}, because its record in the manifest is damaged")
    for number, stored in list(manifest.chunks.items()):
        paths = [workspace.chunk(number, video) for video in range(len(stored.videos))]
        sizes = [path.stat().st_size if path.exists() else 0 for path in paths]
        if sizes != [video.size for video in stored.videos]:
            say(lost_chunk(number))
            del manifest.chunks[number]
    say(f"resuming with {len(manifest.chunks)} of {manifest.chunk_count} chunks done")
    return manifest


def lost_chunk(number: int) -> str:
    return f"redoing chunk {number}, because its file is missing or damaged"
