"""Runs each case of the Check program in a process of its own, also under the sanitizers."""

import os
import shutil

import pytest
from support.ffmpeg import execute
from support.settings import BUILD, ON_GPU, OUTPUT, ROOT

PROGRAM = BUILD / "tests" / "unit-tests"
SANITIZED_PROGRAM = BUILD / "sanitized" / "tests" / "unit-tests"
MODE = ["--gpu"] if ON_GPU else []
CASES = execute([PROGRAM, *MODE, "--list"]).stdout.decode().split() if PROGRAM.exists() else []
# Cases so named are small, and between them launch every kernel.
COMPACT_CASES = [case for case in CASES if ".compact" in case]
# The other suites' own kernels are the same on every path, so compute-sanitizer sees them once.
SUITES_WITH_KERNELS_BY_PATH = ["net", "srcnn"]
COMPUTE_SANITIZER = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")


def run_case(*command, **environment):
    environment |= {"TEST_OUTPUT": str(OUTPUT), "UBSAN_OPTIONS": "print_stacktrace=1"}
    run = execute(list(command), check=False, cwd=ROOT, env=environment, timeout=300)
    return run.status, run.stdout.decode(errors="replace") + run.log


def expect_pass(status, report):
    if status != 0 or "100%: Checks: 1," not in report:
        pytest.fail("\n".join(report.splitlines()[:25])[:2500], pytrace=False)


@pytest.mark.both
def test_program_has_cases():
    assert CASES, f"{PROGRAM} is missing: run `make test-programs`"


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck"])
@pytest.mark.parametrize("case", COMPACT_CASES)
def test_compute_sanitizer(case, tool):
    if not COMPUTE_SANITIZER:
        pytest.skip("compute-sanitizer is not installed")
    options = ["--tool", tool, "--error-exitcode", 1, "--print-limit", 3, "--show-backtrace", "device"]
    paths = {} if case.split(".")[0] in SUITES_WITH_KERNELS_BY_PATH else {"UPRES_TEST_BEST_PATH_ONLY": "1"}
    status, report = run_case(COMPUTE_SANITIZER, *options, PROGRAM, "--gpu", case, **paths)
    if "Device not supported" in report:
        pytest.skip("compute-sanitizer does not support this device")
    expect_pass(status, report)


@pytest.mark.both
@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_unit(case):
    expect_pass(*run_case(PROGRAM, *MODE, case))


@pytest.mark.parametrize("case", CASES)
def test_sanitized(case):
    if not SANITIZED_PROGRAM.exists():
        pytest.skip("the program with ASan and UBSan is not built; `make check` builds it")
    expect_pass(*run_case(SANITIZED_PROGRAM, case))
