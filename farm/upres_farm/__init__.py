"""Spread one long FFmpeg job over many GPUs and machines, on Dask.

The command line is the public interface. `cli`, `batch` and `job` run where the user is and touch
only files; everything that starts ffmpeg is in `tasks` and runs on a worker.
"""

__version__ = "1.0.0"
