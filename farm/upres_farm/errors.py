"""The two ways in which a job leaves its plan."""


class FarmError(Exception):
    """The file cannot be processed. The message is for the user."""


class CannotSplitError(Exception):
    """Chunks would not equal a single run, so the file runs whole. The message says why."""
