"""The model option, as a user meets it. The unit tests hold every kind of damage."""

import gzip

import numpy as np
import pytest
from standin.model_files import write_fusion
from support.ffmpeg import NULL, process, refusal
from support.filters import LUTSR, MFSR, SRCNN
from support.settings import ROOT
from support.video import Video, flat, same

VECTORS = ROOT / "tests" / "unit" / "vectors"
# Stored models of version 1: the name, the input, and its height and width.
STORED = {"lutsr": ("rotnet-x2", "tiles.u8", (37, 70)), "srcnn": ("srcnn915-x2", "input.u8", (11, 13))}


def stored_model(kind):
    return (VECTORS / f"{STORED[kind][0]}.safetensors.gz").read_bytes()


@pytest.mark.both
@pytest.mark.parametrize("subject", [LUTSR, SRCNN], ids=repr)
def test_a_stored_model_runs_packed_or_plain(subject, tmp_path):
    name, input_name, (height, width) = STORED[subject.twin_name]
    video = Video("gray", [np.fromfile(VECTORS / input_name, np.uint8).reshape(1, height, width)])
    expected = np.fromfile(VECTORS / f"{name}.u16", "<u2").reshape(1, 2 * height, 2 * width) / 256
    plain = tmp_path / "my model, café.safetensors"
    plain.write_bytes(gzip.decompress(stored_model(subject.twin_name)))
    results = process(
        *(subject.job(video, model=path) for path in (VECTORS / f"{name}.safetensors.gz", plain))
    )
    assert same(*results)
    assert np.abs(results[0].luma - np.minimum(expected, 255)).max() <= 1


@pytest.mark.both
def test_a_table_that_numpy_saved(tmp_path):
    """Each rotation gives a quarter of its first tap, so the sum repeats the input's pixels."""
    table = np.repeat(4 * np.arange(17, dtype=np.int8), 17**3 * 9).reshape(17**4, 1, 3, 3)
    np.save(tmp_path / "table.npy", table)
    video = flat(pix_fmt="gray", size=(16, 16))
    video.luma[0] = np.random.default_rng(0).permutation(256).reshape(16, 16)
    (result,) = process(LUTSR.job(video, scale=3, model=tmp_path / "table.npy"))
    assert (result.luma == video.luma.repeat(3, axis=1).repeat(3, axis=2)).all()


def sound_model(subject, folder):
    """Unpacked, and for x2 if the filter enlarges."""
    kind = subject.twin_name
    if kind in STORED:
        return gzip.decompress(stored_model(kind))
    write_fusion(folder / kind, kind, subject.factor)
    return (folder / kind).read_bytes()


def with_nan(content):
    """Bits that are a NaN in any float type, in place of the first tensor's first value."""
    start = 8 + int.from_bytes(content[:8], "little")
    return content[:start] + b"\xff" * 4 + content[start + 4 :]


@pytest.mark.host
def test_a_bad_model_is_refused_with_the_cause(model_filter, tmp_path):
    sound = sound_model(model_filter, tmp_path)
    cases = [
        (None, {}, "No such file"),
        (sound[:-9], {}, "truncated"),
        (stored_model("srcnn" if model_filter == LUTSR else "lutsr"), {}, "kind"),
        (with_nan(sound), {}, "NaN"),
        ((1 << 60).to_bytes(8, "little") + sound[8:], {}, "header"),
    ]
    if model_filter.twin_name in STORED:  # a network of format 2 is resampled to any size
        cases.append((sound, {"scale": 3}, "scale is 2"))
    for number, (content, options, cause) in enumerate(cases):
        path = tmp_path / f"{number}.safetensors"
        if content:
            path.write_bytes(content)
        chain = model_filter(model=path, **options)
        log = refusal("-f", "lavfi", "-i", "color=s=16x16:d=0.04", "-vf", chain, *NULL)
        assert cause in log and str(path) in log


@pytest.mark.host
def test_the_solvers_options_are_refused_where_no_solver_follows(tmp_path):
    write_fusion(tmp_path / "x1", "mfsr", 1)
    chain = MFSR(model=tmp_path / "x1", preset="slow", iterations=5)
    assert "x2, x3 or x4" in refusal("-f", "lavfi", "-i", "color=s=16x16:d=0.04", "-vf", chain, *NULL)
