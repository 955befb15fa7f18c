"""Every launch of the library is one that each kind of card would take. launch_all.cpp makes them."""

import importlib.util
import sys

import pytest
from support.ffmpeg import execute
from support.settings import ROOT
from support.standin import STANDINS, built_with_cuda, read_notes

CARDS = [75, 86, 89, 90, 120]


def model_arguments(folder):
    if not importlib.util.find_spec("safetensors"):
        return []
    sys.path.insert(0, str(ROOT))
    from model_files import write_models

    return list(write_models(folder))


def launch_all(card, models, folder):
    """The stand-in driver's census, by kernel."""
    settings = {"CAPABILITY": card, "COPIES": 0, "MEMORY": 1 << 40, "CENSUS": "census"}
    variables = {f"STANDIN_{name}": str(value) for name, value in settings.items()}
    variables["LD_LIBRARY_PATH"] = str(STANDINS / "driver")
    run = execute([STANDINS / "launch-all", *models], check=False, env=variables, cwd=folder)
    if run.status != 0:
        causes, jobs = list(dict.fromkeys(run.log.splitlines())), run.stdout.decode().splitlines()
        pytest.fail("\n".join([f"on sm_{card}:", *causes[:10], *jobs[-10:]]), pytrace=False)
    rows = [line.split("\t") for line in (folder / "census").read_text().splitlines()]
    return {name: read_notes(notes) for name, *notes in rows}


@pytest.mark.slow
def test_every_launch_fits_every_card(tmp_path):
    """It checks all that it can, and then counts as skipped if that was not everything."""
    if not built_with_cuda():
        pytest.skip("this build has no kernels")
    models = model_arguments(tmp_path)
    gaps = [] if models else ["model files, which need the package safetensors"]
    loaded, launched, unbuilt = set(), set(), []
    for card in CARDS:
        census = launch_all(card, models, tmp_path)
        loaded |= census.keys()
        launched |= {name for name, notes in census.items() if notes["launches"]}
        if not all(notes["native"] for notes in census.values()):
            unbuilt.append(f"sm_{card}")
    assert launched
    if unbuilt:
        gaps.append(f"the machine code for {', '.join(unbuilt)}, which this build lacks")
    if idle := loaded - launched:
        gaps.append(f"kernels that no job launched: {' '.join(sorted(idle))}")
    if gaps:
        pytest.skip(f"{len(launched)} kernels passed. NOT covered: {'; '.join(gaps)}")
