"""The package comes from the checkout, and runs the build's library and ffmpeg."""

import os

import pytest
from support.settings import BUILD, FFMPEG

os.environ["UPRES_LIBRARY"] = str(BUILD / "lib/libupres.so.1")
os.environ["UPRES_FFMPEG"] = str(FFMPEG)
pytest.register_assert_rewrite("python_support")
