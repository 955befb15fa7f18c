"""upres-compare: runs filters on a few seconds of a clip, and writes a page that shows them side by side.

The command line is the public interface. Everything is done by ffmpeg, so the page shows what its commands
give.
"""
