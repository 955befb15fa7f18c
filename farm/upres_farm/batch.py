"""Running the jobs of a file or a folder side by side."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from .desk import Desk
from .dispatch import Dispatcher
from .errors import InterruptError
from .job import Job
from .progress import Progress
from .report import FileReport
from .request import Request

FILES_AT_ONCE = 128  # each has a thread here that waits for its tasks, and an open lock


def run_all(
    dispatcher: Dispatcher, requests: Sequence[Request], progress: Progress, *, dry: bool
) -> list[FileReport]:
    """Ctrl-C ends the jobs in good order: each reports that it was interrupted."""
    if not dispatcher.streams():
        progress.say("waiting for the cluster's first worker")
    desks = [
        Desk(dispatcher, progress, FileReport.of(request), rank) for rank, request in enumerate(requests)
    ]
    jobs = [Job(request, desk, len(requests)) for request, desk in zip(requests, desks, strict=True)]
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        try:
            wait([pool.submit(job.run, dry=dry) for job in jobs])
        except KeyboardInterrupt:
            dispatcher.abort(InterruptError("interrupted; run the same command again to resume"))
    return [desk.report for desk in desks]
