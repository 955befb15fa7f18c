"""The farm's tests import the package from the checkout, and so do the processes that they start."""

import os
import sys

import pytest
from support.settings import ON_GPU, ROOT

sys.path.insert(0, str(ROOT / "farm"))
pytest.register_assert_rewrite("farm_support")


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "farm"), prepend=os.pathsep)
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    if not ON_GPU:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)
