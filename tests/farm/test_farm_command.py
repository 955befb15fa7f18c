"""The command line: folders, names, refusals, dry runs and the report."""

import functools
import json
import os
import re
from pathlib import Path

import pytest
from farm_support import arguments, describe, farm, frames, make_clip, reports, workspace, wrap_ffmpeg
from support.ffmpeg import execute
from support.settings import ROOT
from upres_farm.cli import main

AWKWARD = '-it\'s a "b":c %d?#[1]\n'


def test_version_is_the_librarys(capsys):
    numbers = re.findall(r"#define UPRES_VERSION_[A-Z]+ (\d+)", (ROOT / "engine/upres.h").read_text())
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"upres-farm {'.'.join(numbers)}\n"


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
    Path("in/loop.mp4").symlink_to("loop.mp4")
    os.mkfifo("in/pipe.ts")

    farm("in", "in/out", "hflip", "--extension", "mkv", status=1)
    assert "not named like a video: .txt, links to folders\n" in capsys.readouterr().err
    found = {Path(each["input"]).stem: (each["status"], each["frames"]) for each in reports()}
    failed = dict.fromkeys(["bad", "loop", "pipe"], ("failed", 0))
    assert found == failed | {"old": ("skipped", 0), "short": ("done", 3), "long": ("done", 24)}
    assert "Invalid data" in reports()[0]["error"]
    outputs = {str(path.relative_to("in/out")) for path in Path("in/out").rglob("*")}
    assert outputs == {"old.mkv", "short.mkv", "deep", "deep/long.mkv"}
    assert Path("in/out/old.mkv").read_text() == "not a video"


def test_output_is_replaced_only_on_request_and_only_by_a_finished_file(capsys):
    clip, output = make_clip("in.mp4", frames=3), Path("out.mkv")
    output.write_text("precious")
    assert main(arguments(clip, output, "null")) == 2
    assert "--overwrite" in capsys.readouterr().err
    workspace("out.mkv").mkdir()  # as a job leaves it that is killed just after publishing
    assert main(arguments(clip, output, "null")) == 2
    assert f"left chunks in {workspace('out.mkv').absolute()}" in capsys.readouterr().err
    assert "nosuchfilter" in farm(clip, output, "nosuchfilter", "--overwrite", status=1)["error"]
    assert output.read_text() == "precious"
    assert not workspace("out.mkv").exists()
    farm(clip, output, "null", "--overwrite")
    assert describe(output)["streams"][0]["codec_name"] == "ffv1"


def test_null_output_checks_every_chunk_and_stores_nothing(capsys):
    Path("in/deep").mkdir(parents=True)
    make_clip("in/deep/a.mp4")
    report = farm("in", "-", "hflip", encoder=["-f", "null"])
    assert [chunk["frames"] for chunk in report["chunks"]] == [12, 12, 12]
    assert json.loads(Path("report.json").read_text())["frames"] == 36
    assert sorted(os.listdir()) == ["in", "report.json"]
    assert "100%  36/36 frames" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("vf", "encoder", "message"),
    [("lutsr", "ffv1", "is not upres's ffmpeg"), ("null", "h266_nvenc", "has no encoder h266_nvenc")],
)
def test_what_ffmpeg_lacks_is_said_once(vf, encoder, message, capsys):
    stock = wrap_ffmpeg('case "$*" in *-filters) echo null; exit 0;; *lutsr*) exit 1; esac')
    Path("in").mkdir()
    os.link(make_clip("in/a.mp4", frames=1), "in/b.mp4")
    farm("in", "out", vf, "--ffmpeg", stock, encoder=["-c:v", encoder], status=1)
    assert [message in each["error"] for each in reports()] == [True, True]
    assert capsys.readouterr().err.count(message) == 1


def test_dry_run_shows_the_plan_and_writes_nothing(capsys):
    clip = make_clip("in.mp4")
    plan = functools.partial(farm, clip, "new/", encoder=["-c:v", "mpeg4"])
    assert plan("bwdif=0", "--dry-run")["status"] == "planned"
    assert capsys.readouterr().out.splitlines()[:4] == [
        f"{clip} -> {Path('new/in.mp4').absolute()}",
        "  36 frames in 3 chunks, of which 0 are done",
        "  cuts at input frames 11 24",
        "  overlap: 1 frames before, 1 after",
    ]
    plan("tmix", "--dry-run")
    assert "run whole because the filter tmix" in capsys.readouterr().out
    assert sorted(os.listdir()) == ["in.mp4", "report.json"]


def test_error_names_the_output_and_not_a_scratch_file():
    error = farm(make_clip("in.mp4", frames=1), "out.xyz", "null", status=1)["error"]
    assert str(Path("out.xyz").absolute()) in error
    assert "rehearsal" not in error


def test_no_option_is_ignored_in_silence():
    clip = make_clip("in.mp4", frames=24, inputs=["-f", "lavfi", "-i", "sine=d=1"])
    report = farm(clip, "out.mkv", "null", encoder=["-c:0", "ffv1", "-c:1", "flac", "-crf", "20"])
    assert [each["codec_name"] for each in describe("out.mkv")["streams"]] == ["ffv1", "flac"]
    assert report["messages"] == ["the option -crf has no effect: no encoder in this job takes it"]


def test_format_of_several_files_is_refused():
    planes = ["-c:v", "rawvideo", "-f", "image2", "-update", "1"]  # to out.y, out.U and out.V
    assert (
        "several files"
        in farm(make_clip("in.mp4", frames=1), "out.y", "null", encoder=planes, status=1)["error"]
    )


def test_image_sequence_is_refused():
    report = farm(make_clip("in.mp4", frames=3), "out%03d.png", "null", encoder=["-c:v", "png"], status=1)
    assert "several files" in report["error"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.mp4 out.mkv", "does not exist"),
        ("in/a.mp4 in/a.mp4 --overwrite", "is the input"),
        ("in/a.mp4 in --overwrite", "is an input"),
        ("in out --extension mkv", "would both become"),
        ("in/a.mp4 /dev/null --overwrite", "needs -f null"),
        ("in/a.mp4 out.mkv --report in/a.mp4", "would replace a video"),
        ("in/a.mp4 out.mkv --report /proc/report.json", "cannot be written"),
        ("in/a.mp4 out.mkv --extension .", "is not an extension"),
        ("in/a.mp4 out.mkv -- --also out.mkv", "named twice"),
        ("in/a.mp4 out.mkv -- --also - -f null", "one of several"),
        ("in/a.mp4 out.mkv -- --rung -b:v 1M", "ends in .m3u8 or .mpd"),
        ("in/a.mp4 out.m3u8 -- -b:v:1 1M --rung --rung", "behind a --rung"),
        ("in/a.mp4 out.m3u8 -- --rung -c:a aac", "for the whole ladder"),
        ("in/a.mp4 out.m3u8 -- -hls_segment_filename x", "read back"),
        ("in/a.mp4 out.mkv --input-options -an", "after the --"),
        ("in/a.mp4 out.mkv -- -filter:v hflip", "--vf"),
        ("in/a.mp4 out.mkv -- -y", "--overwrite"),
        ("in/a.mp4 out.mkv -- -crf", "lacks its value"),
        ("in/a.mp4 out.mkv -- -an other.mkv", "not an option"),
        ("in/a.mp4 out.mkv -- -c:m:language:eng aac", "by type or number"),
        ("in/a.mp4 out.mkv --vf scale_cuda=64:48", "scale_cuda has no CPU twin"),
        ("in/a.mp4 out.mkv --vf uwtdenoise_cuda@a=5:grain_table=t", "run that step with ffmpeg"),
        ("in/a.mp4 out.mkv --vf split[a][b];[a]uwtdenoise=/grain_table=t[c];[b][c]hstack", "grain_table"),
        ("in/a.mp4 out.m3u8 -- --rung -vf uwtdenoise=grain_table=t", "grain_table"),
        (f"in/a.mp4 out.mkv --vf uwtdenoise={'0:' * 18}t", "after dither by name"),
    ],
)
def test_refusal(words, message, capsys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    Path("in").mkdir()
    Path("in/a.mp4").touch()
    Path("in/a.mov").touch()
    assert main(["run", "--vf", "null", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_plan_shows_a_name_that_is_not_utf8(capsys):
    clip = make_clip("in.mp4", frames=3).rename(os.fsdecode(b"caf\xe9.mp4"))
    assert farm(clip, "out.mkv", "null", "--dry-run")["status"] == "planned"
    assert "caf\\udce9.mp4 -> " in capsys.readouterr().out


def test_program_that_is_no_ffmpeg_is_named():
    report = farm(make_clip("in.mp4", frames=3), "out.mkv", "null", "--ffmpeg", "true", status=1)
    assert "lacks 'ffmpeg'" in report["error"]
