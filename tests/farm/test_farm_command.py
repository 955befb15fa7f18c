"""The command line: folders, names, refusals, the bar and the report."""

import io
import json
import random
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pytest
from farm_support import arguments, describe, farm, frames, make_clip, reports, workspace, wrap_ffmpeg
from support.ffmpeg import execute
from upres_farm.chain import Overlap
from upres_farm.cli import main
from upres_farm.progress import Progress, bar
from upres_farm.timeline import Timeline, chunk_count

AWKWARD = '-it\'s a "b":c %d?#[1]\n'


def test_awkward_names():
    make_clip(f"{AWKWARD}.mp4", frames=24)
    output = f"{AWKWARD}/{AWKWARD}.mkv"
    report = farm(f"{AWKWARD}.mp4", output, "hflip")
    assert report["why_whole"] is None
    assert [str(path) for path in Path(AWKWARD).iterdir()] == [output]

    Path(output).rename("farm.mkv")
    execute(report["single_run"])
    assert frames("farm.mkv") == frames(Path(output).absolute())


def test_folder_goes_on_past_a_bad_file(capsys):
    Path("in/deep").mkdir(parents=True)
    Path("in/out").mkdir()
    make_clip("in/deep/long.mp4", frames=24)
    make_clip("in/short.MOV", frames=3)
    for name in ("bad.mp4", "old.mp4", "notes.txt", "out/old.mkv"):
        Path("in", name).write_text("not a video")

    Path("in/linked").symlink_to("deep")

    farm("in", "in/out", "hflip", "--extension", "mkv", status=1)
    assert "not named like a video: .txt, links to folders\n" in capsys.readouterr().err
    found = {Path(each["input"]).stem: (each["status"], each["frames"]) for each in reports()}
    assert found == {"bad": ("failed", 0), "old": ("skipped", 0), "short": ("done", 3), "long": ("done", 24)}
    assert "Invalid data" in reports()[0]["error"]
    outputs = {str(path.relative_to("in/out")) for path in Path("in/out").rglob("*")}
    assert outputs == {"old.mkv", "short.mkv", "deep", "deep/long.mkv"}
    assert Path("in/out/old.mkv").read_text() == "not a video"


def test_output_is_replaced_only_on_request_and_only_by_a_finished_file(capsys):
    clip, output = make_clip("in.mp4", frames=3), Path("out.mkv")
    output.write_text("precious")
    assert main(arguments(clip, output, "null")) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert "nosuchfilter" in farm(clip, output, "nosuchfilter", "--overwrite", status=1)["error"]
    assert output.read_text() == "precious"
    assert not workspace("out.mkv").exists()
    farm(clip, output, "null", "--overwrite")
    assert describe(output)["streams"][0]["codec_name"] == "ffv1"


def test_null_output_checks_every_chunk_and_stores_nothing(capsys):
    report = farm(make_clip("in.mp4"), "-", "hflip", encoder=["-f", "null"])
    assert [chunk["frames"] for chunk in report["chunks"]] == [12, 12, 12]
    assert json.loads(Path("report.json").read_text())["frames"] == 36
    assert not list(Path().glob("*null*"))
    assert "100%  36/36 frames" in capsys.readouterr().err


def test_another_ffmpeg_is_named_as_the_cause():
    stock = wrap_ffmpeg('case "$*" in *-filters) exit 0;; *lutsr*) exit 1; esac')
    report = farm(make_clip("in.mp4", frames=1), "out.mkv", "lutsr", "--ffmpeg", stock, status=1)
    assert "is not upres's ffmpeg" in report["error"]


def test_no_option_is_ignored_in_silence():
    clip = make_clip("in.mp4", frames=24, inputs=["-f", "lavfi", "-i", "sine=d=1"])
    report = farm(clip, "out.mkv", "null", encoder=["-c:0", "ffv1", "-c:1", "flac", "-crf", "20"])
    assert [each["codec_name"] for each in describe("out.mkv")["streams"]] == ["ffv1", "flac"]
    assert report["messages"] == ["the option -crf has no effect: no encoder in this job takes it"]


def test_format_of_several_files_is_refused():
    assert "several files" in farm(make_clip("in.mp4"), "out.m3u8", "null", encoder=[], status=1)["error"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.mp4 out.mkv", "does not exist"),
        ("in/a.mp4 in/a.mp4 --overwrite", "is the input"),
        ("in/a.mp4 in --overwrite", "is an input"),
        ("in out --extension mkv", "would both become"),
        ("in/a.mp4 /dev/null --overwrite", "needs -f null"),
        ("in/a.mp4 out.mkv --report in/a.mp4", "would replace a video"),
        ("in/a.mp4 out.mkv -- -filter:v hflip", "--vf"),
        ("in/a.mp4 out.mkv -- -y", "--overwrite"),
        ("in/a.mp4 out.mkv -- -crf", "lacks its value"),
        ("in/a.mp4 out.mkv -- -an other.mkv", "not an option"),
        ("in/a.mp4 out.mkv -- -c:m:language:eng aac", "by type or number"),
        ("in/a.mp4 out.mkv --vf scale_cuda=64:48", "scale_cuda has no CPU twin"),
    ],
)
def test_refusal(words, message, capsys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    Path("in").mkdir()
    Path("in/a.mp4").touch()
    Path("in/a.mov").touch()
    assert main(["run", "--vf", "null", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_bar_shows_rate_and_time_left():
    assert bar(250, 1000, 10) == "[#####...............]  25%  250/1000 frames  10.0 fps  0:01:15 left"


def test_resumed_frames_do_not_count_in_the_rate():
    stream = io.StringIO()
    progress = Progress(stream, 1, show_bar=True)
    progress.begin(Path("out"), 100, {0: 50})
    progress.close()
    assert "50/100 frames  0.0 fps" in stream.getvalue()


def test_failed_job_does_not_end_on_a_full_bar():
    stream = io.StringIO()
    progress = Progress(stream, 1, show_bar=True)
    progress.begin(Path("out"), 100, {0: 4})
    progress.end(Path("out"), failed=True)
    progress.close()
    assert not stream.getvalue()


def test_chunks_cover_every_frame_once_and_seek_before_their_overlap():
    generator = random.Random(1)
    for _ in range(300):
        total = generator.randint(1, 60)
        pts = sorted(generator.sample(range(1000), total))
        keys = sorted({0, *generator.choices(range(total), k=5)})
        timeline = Timeline(Fraction(1, 10**6), pts, keys, [pts[key] for key in keys])
        overlap = Overlap(generator.randint(0, 9), generator.randint(0, 9))
        cuts = timeline.cut(generator.randint(1, total), overlap)
        chunks = [timeline.chunk(number, cuts, overlap) for number in range(len(cuts) - 1)]
        assert [time for chunk in chunks for time in chunk.pts] == pts
        for chunk, (first, end) in zip(chunks, pairwise(cuts), strict=True):
            read = [time for time in pts if (chunk.start_pts or 0) <= time < (chunk.end_pts or 1000)]
            assert read == pts[max(first - overlap.before, 0) : end + overlap.after]
            assert read[chunk.lead_in] == pts[first]
            assert all(seek is None or seek <= read[0] for seek in chunk.seeks_us)


@pytest.mark.parametrize(("frames", "count"), [(50, 1), (350, 3), (40_000, 7), (80_000, 14)])
def test_chunk_count_fills_the_streams(frames, count):
    assert chunk_count(frames, 7, on_gpu=True) == count
