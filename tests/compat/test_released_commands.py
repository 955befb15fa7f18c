"""Command lines that were written for release 1.0 mean what they meant."""

import numpy as np
import pytest
import released
from released import RELEASE
from support.descriptors import options_of, parse_options
from support.video import psnr

NAMES = sorted(path.stem.removeprefix("options-") for path in RELEASE.glob("options-*.txt"))


def covers(now, then):
    if now == then:
        return True
    (low, high), (old_low, old_high) = (map(float, each.split(" to ")) for each in (now, then))
    return low <= old_low and high >= old_high


@pytest.mark.parametrize("name", NAMES)
def test_options_keep_their_places_defaults_and_values(name):
    promised, present = parse_options((RELEASE / f"options-{name}.txt").read_text()), options_of(name)
    assert len(promised) > 10
    assert list(present)[: len(promised)] == list(promised), "options can be given by position"
    for option, then in promised.items():
        now = present[option]
        assert (now.type, now.default) == (then.type, then.default), option
        assert now.is_command >= then.is_command and covers(now.range, then.range), option
        assert now.constants.items() >= then.constants.items(), option


@pytest.mark.both
def test_integer_paths_give_the_same_bytes():
    lines = (RELEASE / "hashes.txt").read_text().splitlines()
    assert released.hashes() == {case: digest for digest, case in (line.split(" ", 1) for line in lines)}


@pytest.mark.both
def test_floating_point_paths_give_the_same_pictures():
    """To within what the GPU and the twins may differ by."""
    promised, present = np.load(RELEASE / "frames.npz"), released.frames()
    assert set(promised) == set(present)
    for case, luma in present.items():
        now, then = luma.astype(int), promised[case].astype(int)
        assert np.abs(now - then).max() <= 1 if "srcnn" in case else psnr(now, then) > 45, case
