"""One file's access to the workers, the progress bar and its report."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from .cluster import Node, Result
from .dispatch import Dispatcher, Task
from .progress import Progress
from .report import FileReport

WHOLE = -1  # stands for a chunk's number in the progress of a whole run


@dataclass(frozen=True)
class Desk:
    dispatcher: Dispatcher
    progress: Progress
    report: FileReport
    rank: int  # earlier files go first, so that a folder's outputs appear one after another

    def submit(self, name: str, call: Callable[[Node], Result], number: int) -> Future[Result]:
        """`number` is that of the chunk whose frames it counts."""
        advance = partial(self.progress.advance, self.rank, number)
        return self.dispatcher.submit(Task(name, call, (self.rank, number), self.say, advance))

    def wait_for(self, name: str, call: Callable[[Node], Result], *, repeats: bool = True) -> Result:
        """Goes before the file's chunks, since the job stands still until it is done."""
        return self.dispatcher.submit(Task(name, call, (self.rank,), self.say, repeats=repeats)).result()

    def say(self, message: str) -> None:
        self.report.messages.append(message)
        self.progress.say(f"{self.report.input}: {message}")
