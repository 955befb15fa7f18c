"""What every test shares: the choice between the twins and the GPU, the filter fixtures and the summary.

Without --gpu, every test runs but those marked `gpu`. With it, those run that are marked `gpu` or `both`, or
that take one of the filter fixtures and are not marked `host`.
"""

from itertools import zip_longest

import numpy as np
import pytest

pytest.register_assert_rewrite("support")

from support import driver  # noqa: E402
from support.filters import FILTERS  # noqa: E402
from support.settings import ON_GPU, ROOT  # noqa: E402

FILTER_FIXTURES = {
    "any_filter": FILTERS,
    "upscaler": [each for each in FILTERS if each.upscales],
    "temporal": [each for each in FILTERS if each.temporal],
    "model_filter": [each for each in FILTERS if each.takes_model],
    "denoiser": [each for each in FILTERS if not each.upscales],
}
GPU_FOLDERS = ("cli", "standin", "support", "unit")


def pytest_configure(config):
    np.set_printoptions(threshold=30, edgeitems=1)  # pictures, in the report of a failure
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(FailuresAtOnce(config))
    config.addinivalue_line("markers", "gpu: runs only with --gpu")
    config.addinivalue_line("markers", "host: runs only without --gpu")
    config.addinivalue_line("markers", "both: runs with and without --gpu")
    config.addinivalue_line("markers", "slow: takes long, so it starts first")


def pytest_sessionstart(session):
    if ON_GPU and not hasattr(session.config, "workerinput") and driver.count_gpus() == 0:
        raise pytest.UsageError("no NVIDIA GPU was found. `make check` runs the tests that need none.")


def pytest_ignore_collect(collection_path):
    """The other folders may import packages that a GPU machine lacks."""
    if ON_GPU and collection_path.is_dir() and collection_path.parent == ROOT / "tests":
        return collection_path.name not in GPU_FOLDERS or None
    return None


def pytest_generate_tests(metafunc):
    for name, filters in FILTER_FIXTURES.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, filters, ids=[each.name for each in filters])


def belongs_to_this_run(item):
    marks = {mark.name for mark in item.iter_markers()}
    if not ON_GPU:
        return "gpu" not in marks
    takes_filter = FILTER_FIXTURES.keys() & set(getattr(item, "fixturenames", ()))
    return "host" not in marks and bool(takes_filter or marks & {"gpu", "both"})


def pytest_collection_modifyitems(items):
    """xdist deals tests out in pairs at first, so slow ones take turns with quick ones."""
    chosen = list(filter(belongs_to_this_run, items))
    slow = [item for item in chosen if item.get_closest_marker("slow")]
    quick = [item for item in chosen if not item.get_closest_marker("slow")]
    items[:] = [item for pair in zip_longest(slow, quick) for item in pair if item]


class FailuresAtOnce:
    """Prints each failure as it comes, so that a run which is cut short has still shown them."""

    def __init__(self, config):
        self.config = config

    def pytest_runtest_logreport(self, report):
        if report.failed:
            reporter = self.config.pluginmanager.get_plugin("terminalreporter")
            reporter.write(f"\n\n--- {report.nodeid}\n{report.longreprtext[:3000]}\n\n", flush=True)

    def pytest_sessionfinish(self):
        self.config.option.tbstyle = "no"  # or they would all be printed again


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.stats or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    passed, failed, skipped = count("passed"), count("failed", "error"), count("skipped", "xfailed")
    reporter.write_line(f"{passed} passed, {failed} failed, {skipped} skipped")
