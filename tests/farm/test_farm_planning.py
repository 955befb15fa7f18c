"""What is decided without ffmpeg: the cuts, the options that keep a run whole, and the progress bar."""

import io
import math
import random
import re
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
from upres_farm.chain import Overlap
from upres_farm.errors import CannotSplitError
from upres_farm.keyframes import forced_keys
from upres_farm.options import Options
from upres_farm.progress import Progress, bar
from upres_farm.timeline import FEWEST_FRAMES, Start, Timeline, chunk_count

TWENTY = Timeline(Fraction(1, 10), range(20), [0], [0])


def test_chunks_cover_every_frame_once_and_share_frames_with_their_neighbours():
    generator = random.Random(1)
    for _ in range(300):
        total = generator.randint(FEWEST_FRAMES, 60)
        pts = sorted(generator.sample(range(1000), total))
        keys = sorted({0, *generator.choices(range(total), k=5)})
        timeline = Timeline(Fraction(1, 10**6), pts, keys, [pts[key] for key in keys])
        overlap = Overlap(generator.randint(0, 9), generator.randint(0, 9))
        cuts = timeline.cut(generator.randint(1, total), overlap)
        start, settles = generator.choice(list(Start)), generator.random() < 0.5
        chunks = [timeline.chunk(number, cuts, overlap, start, settles) for number in range(len(cuts) - 1)]
        assert [time for chunk in chunks for time in chunk.pts] == pts
        assert all(
            earlier.tail == later.head and later.pts[0] in later.head for earlier, later in pairwise(chunks)
        )
        for chunk, (first, end) in zip(chunks, pairwise(cuts), strict=True):
            read = [time for time in pts if (chunk.start_pts or 0) <= time < (chunk.end_pts or 1000)]
            needed = pts[max(first - overlap.before, 0) : end + overlap.after]
            assert read[-len(needed) :] == needed
            assert read == needed or (settles and start > Start.NEAREST)
            assert max(chunk.seek_us or 0, chunk.skip_until or 0) <= read[0]
            assert end - first >= FEWEST_FRAMES


@pytest.mark.parametrize(("frames", "count"), [(50, 1), (350, 3), (40_000, 7), (80_000, 14)])
def test_chunk_count_fills_the_streams(frames, count):
    assert chunk_count(frames, 7, on_gpu=True) == count


def test_cuts_move_to_forced_key_frames():
    assert TWENTY.cut(4, Overlap(), [0, 4]) == [0, 4, 10, 15, 20]
    assert TWENTY.cut(4, Overlap(), [0, 4], math.inf) == [0, 4, 20]


@pytest.mark.parametrize(
    ("rule", "frames"),
    [
        ("expr:gte(t,n_forced*0.75)", [0, 8, 15]),
        ("expr:not(mod(n,7))", [0, 7, 14]),
        ("expr:if(isnan(prev_forced_n),1,eq(n,prev_forced_n+9))", [0, 9, 18]),
        ("00:01.25,0.3,300ms,9", [3, 4, 13]),
    ],
)
def test_forced_key_frames(rule, frames):
    assert [key.frame for key in forced_keys(rule, TWENTY, range(1, 2), TWENTY.time_base)] == frames


@pytest.mark.parametrize(
    ("rule", "rates"),
    [
        ("chapters", range(1, 2)),
        ("expr:gt(random(0),0.5)", range(1, 2)),
        ("expr:t.real", range(1, 2)),
        ("expr:eq(mod(n,8),0)", range(1, 3)),
    ],
)
def test_key_frames_that_cannot_be_foreseen_keep_the_run_whole(rule, rates):
    with pytest.raises(CannotSplitError, match="-force_key_frames"):
        forced_keys(rule, TWENTY, rates, TWENTY.time_base)


@pytest.mark.parametrize(
    "words",
    [
        "-x264-params keyint=40:zones=0,9,q=51",
        "-x264opts qpfile=frames",
        "-x264-params pass=1",
        "-x264-params frame-packing=5",
        "-x264-params dump_yuv=all",
        "-x265-params:v csv=log",
        "-x265-params dhdr10-info=scenes",
        "-x265-params unheard-of=some/where.bin",
        "-svtav1-params force-key-frames=12f",
        "-aom-params film-grain-table=grain",
        "-flags +cgop+pass1",
        "-bsf:v setts=ts=N",
        "-gop_timecode 10:00:00:00",
        "-vstats_file log",
        "-/x264-params parameters",
    ],
)
def test_option_that_counts_frames_or_shares_a_file_keeps_the_run_whole(words):
    with pytest.raises(CannotSplitError, match="chunks cannot share"):
        Options.parse(words.split()).check()


def test_ordinary_parameters_allow_chunks():
    x265 = "profile=main10:bframes=4:psy-rd=1.5:fps=30000/1001:master-display=G(13250,34500)L(1,1):pass=0"
    words = f"-x265-params {x265} -svtav1-params film-grain=8:tune=0 -flags +cgop -/af filters"
    Options.parse(words.split()).check()


def test_bar_shows_rate_and_time_left():
    assert (
        bar(0.25, "250/1000 frames", 10, 75) == "[##........]  25%  250/1000 frames  10.0 fps  0:01:15 left"
    )


def test_bar_names_the_file_and_never_goes_back(monkeypatch):
    """The second file is the longer one, and is indexed only when the first is half done."""
    monkeypatch.setattr("upres_farm.progress.LOG_INTERVAL_SECONDS", 0)
    stream, inputs = io.StringIO(), [Path("a.mp4"), Path("b.mp4")]
    for path, size in zip(inputs, (99, 299), strict=True):
        path.write_bytes(bytes(size))
    progress = Progress(stream, inputs, show_bar=True)
    progress.begin(0, 100, {})
    progress.advance(0, 0, 50)
    progress.begin(1, 9000, {})
    progress.advance(0, 0, 100)
    progress.end(0, failed=False)
    progress.advance(1, 0, 3000)
    assert re.findall(r"(\d+)%  (\S+) .* left  (.*)", stream.getvalue()) == [
        ("12", "50/100", "1/2 a.mp4"),
        ("25", "100/100", "1/2 a.mp4"),
        ("50", "3000/9000", "2/2 b.mp4"),
    ]


def test_resumed_frames_do_not_count_in_the_rate():
    stream = io.StringIO()
    progress = Progress(stream, [Path("in")], show_bar=True)
    progress.begin(0, 100, {0: 50})
    progress.close()
    assert "50/100 frames  0.0 fps" in stream.getvalue()


def test_failed_job_does_not_end_on_a_full_bar():
    stream = io.StringIO()
    progress = Progress(stream, [Path("in")], show_bar=True)
    progress.begin(0, 100, {0: 4})
    progress.end(0, failed=True)
    progress.close()
    assert not stream.getvalue()
