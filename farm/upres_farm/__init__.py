"""Spread one long FFmpeg job over many GPUs and machines.

The command line is the public interface. `cli`, `batch`, `job` and `chunk_run` run where the user is and
touch only files. Everything that starts ffmpeg is reached through `tasks`, and `dispatch` picks its worker.
"""

__version__ = "1.1.0"  # as in engine/upres.h
