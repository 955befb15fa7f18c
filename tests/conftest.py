"""What every test shares: the choice between the twins and the GPU, the filter fixtures and the summary.

Without --gpu, every test runs but those marked `gpu`. With it, those run that are marked `gpu` or `both`, or
that take one of the filter fixtures and are not marked `host`.
"""

import time
import zlib
from itertools import zip_longest

import numpy as np
import pytest

pytest.register_assert_rewrite("support")

from support import driver  # noqa: E402
from support.filters import FILTERS  # noqa: E402
from support.settings import ON_GPU, OUTPUT, ROOT  # noqa: E402

FILTER_FIXTURES = {
    "any_filter": lambda each: True,
    "upscaler": lambda each: each.upscales,
    "temporal": lambda each: each.temporal,
    "model_filter": lambda each: each.has("model"),
    "denoiser": lambda each: not each.upscales,
}
GPU_FOLDERS = ("cli", "compat", "model", "python", "standin", "support", "unit")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run each test of shared code with one filter only")


def pytest_configure(config):
    np.set_printoptions(threshold=30, edgeitems=1)  # pictures, in the report of a failure
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Journal(config))
    config.addinivalue_line("markers", "gpu: runs only with --gpu")
    config.addinivalue_line("markers", "host: runs only without --gpu")
    config.addinivalue_line("markers", "both: runs with and without --gpu")
    config.addinivalue_line(
        "markers", "every_filter: is about each filter's own code, so --quick keeps them all"
    )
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
    one_will_do = metafunc.config.option.quick and not metafunc.definition.get_closest_marker("every_filter")
    turn = zlib.crc32(metafunc.function.__name__.encode())
    for name, fits in FILTER_FIXTURES.items():
        if name in metafunc.fixturenames:
            filters = list(filter(fits, FILTERS))
            chosen = [filters[turn % len(filters)]] if one_will_do else filters
            metafunc.parametrize(name, chosen, ids=[each.name for each in chosen])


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


class Journal:
    """Prints each failure and logs each result as it comes, so that a run which is cut short loses none."""

    def __init__(self, config):
        self.config = config
        self.start = time.monotonic()
        self.path = OUTPUT / "results.log"
        OUTPUT.mkdir(parents=True, exist_ok=True)
        self.path.write_text("outcome ended_s took_s test\n")

    def pytest_runtest_logreport(self, report):
        if report.passed and report.when != "call":
            return
        details = "" if report.passed else f"{report.longreprtext[:3000]}\n\n"
        times = f"{time.monotonic() - self.start:7.1f} {report.duration:6.1f}"
        with self.path.open("a") as log:
            log.write(f"{report.outcome:7} {times} {report.nodeid}\n{details}")
        if report.failed:
            reporter = self.config.pluginmanager.get_plugin("terminalreporter")
            reporter.write(f"\n\n--- {report.nodeid}\n{details}", flush=True)

    def pytest_sessionfinish(self):
        self.config.option.tbstyle = "no"  # or the failures would all be printed again


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.stats or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    passed, failed, skipped = count("passed"), count("failed", "error"), count("skipped", "xfailed")
    reporter.write_line(f"{passed} passed, {failed} failed, {skipped} skipped")
