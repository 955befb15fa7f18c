"""The ways in which a job leaves its plan."""


class FarmError(Exception):
    """The file cannot be processed. The message is for the user."""


class SetupError(FarmError):
    """No file can be processed, so the message is said once."""


class InterruptError(FarmError):
    """The user, or a batch system, ended the run."""


class SessionRefusedError(FarmError):
    """NVENC has no session to spare on this machine."""


class NoDecoderError(FarmError):
    """The card cannot decode the input, and ffmpeg does not turn to software by itself."""


class WorkerLostError(FarmError):
    """The worker left the cluster while it ran the task."""


class CannotSplitError(Exception):
    """Chunks would not equal a single run, so the file runs whole. The message says why."""
