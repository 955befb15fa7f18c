"""The binding's grain_table."""

import re
from fractions import Fraction

import pytest
from python_support import planes_of
from support.ffmpeg import Job, process
from support.grain import grainy

import upres

WEAK, STRONG = (grainy(sigma, size=(64, 48), frames=8)[0] for sigma in (3, 9))


def starts(table):
    return [int(start) for start, end in re.findall(r"E (\d+) (\d+)", table.read_text()) if end != "0"]


def test_table_is_ffmpegs(tmp_path):
    video, ours, theirs = WEAK + STRONG, tmp_path / "ours", tmp_path / "theirs"
    process(Job(video, f"uwtdenoise=preset=fast:grain_table='{theirs}'", "yuv420p"))
    denoise = upres.Filter("uwtdenoise", preset="fast", grain_table=ours, frame_rate=25)
    list(denoise(planes_of(video), "yuv420p"))
    assert len(starts(ours)) > 1 and ours.read_text() == theirs.read_text()


@pytest.mark.parametrize(("frame_rate", "expected"), [(Fraction(50), [0, 1500000]), (None, [0])])
def test_one_table_spans_a_change_of_size(frame_rate, expected, tmp_path):
    frames = planes_of(WEAK) + planes_of(grainy(9, size=(80, 64), frames=8)[0])
    denoise = upres.Filter("uwtdenoise", preset="fast", grain_table=tmp_path / "t", frame_rate=frame_rate)
    list(denoise(frames, "yuv420p"))
    assert starts(tmp_path / "t") == expected


def test_stream_that_is_dropped_or_fails_writes_nothing(tmp_path):
    denoise = upres.Filter("uwtdenoise", preset="fast", grain_table=tmp_path / "t")
    results = denoise(planes_of(WEAK), "yuv420p")
    next(results)
    results.close()
    with pytest.raises(upres.ArgumentError):
        list(denoise([*planes_of(WEAK), planes_of(WEAK)[0][:2]], "yuv420p"))
    assert not list(tmp_path.iterdir())


def test_refusals(tmp_path):
    with pytest.raises(upres.FileError, match=r"missing/t.*No such file"):
        next(upres.Filter("uwtdenoise", grain_table=tmp_path / "missing/t")(planes_of(WEAK), "yuv420p"))
    with pytest.raises(upres.ArgumentError, match="frame_rate is 0"):
        upres.Filter("uwtdenoise", frame_rate=0)
    with pytest.raises(upres.ArgumentError, match="no option grain_table"):
        upres.Filter("lutsr", grain_table="t")
