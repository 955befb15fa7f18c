"""Resuming, redoing, and the manifest's format."""

import json
import os
import shutil
from pathlib import Path

import pytest
from farm_support import (
    H264,
    LOSSLESS_H264,
    captions,
    farm,
    frames,
    make_clip,
    single_run,
    workspace,
    wrap_ffmpeg,
)
from support.settings import FFMPEG, FFPROBE
from upres_farm.errors import FarmError
from upres_farm.manifest import Identity, Manifest

VERSION_1 = Path(__file__).with_name("version-1")
STORED = VERSION_1 / "sound/manifest.json"
MANIFEST = workspace("out.mkv") / "manifest.json"
FAIL_TO_JOIN = 'case "$*" in *concat*) [ -e "${0%/*}/broken" ] && exit 1; esac'


@pytest.fixture
def run():
    """Runs a job whose first attempt encoded both its chunks and failed to join them."""
    make_clip("in.mp4", frames=24)
    wrapper = wrap_ffmpeg(FAIL_TO_JOIN)

    def again(vf="hflip", status=0):
        return farm("in.mp4", "out.mkv", vf, "--ffmpeg", wrapper, status=status)

    Path("bin/broken").touch()
    again(status=1)
    assert not Path("out.mkv").exists()
    Path("bin/broken").unlink()
    return again


def resumed(report):
    return [chunk["resumed"] for chunk in report["chunks"]]


def restore_version_1(name):
    """A job as release 1.0.0 left it, with nothing edited. Its ffmpeg is a script that starts ours."""
    shutil.copytree(VERSION_1 / name, workspace("out.mkv"))
    [source] = workspace("out.mkv").glob("in.*")
    changed = int(json.loads(MANIFEST.read_text())["identity"]["input"].split("-")[1])
    os.utime(source.rename(source.name), ns=(changed, changed))
    Path("ffmpeg").write_text('#!/bin/sh\nexec "$REAL_FFMPEG" "$@"\n')
    Path("ffmpeg").chmod(0o755)
    Path("ffprobe").symlink_to(FFPROBE)
    return source.name


@pytest.fixture
def version_1(monkeypatch):
    monkeypatch.setenv("REAL_FFMPEG", str(FFMPEG))

    def finish(source, encoder=("-c:v", "ffv1", "-level", "3")):
        report = farm(source, "out.mkv", "hflip", "--ffmpeg", "./ffmpeg", encoder=encoder)
        single_run(source, "single.mkv", "hflip", *encoder)
        assert frames("out.mkv") == frames("single.mkv")
        return report

    return finish


def test_version_1_job_resumes_with_all_its_chunks(version_1):
    report = version_1(restore_version_1("sound"))
    assert resumed(report) == [True, True, False]
    assert report["messages"] == ["resuming with 2 of 3 chunks done"]


def test_version_1_chunk_that_is_damaged_or_misplaced_is_redone(version_1):
    source = restore_version_1("sound")
    overwrite_some_bytes(workspace("out.mkv") / "000000.chunk")
    MANIFEST.write_text(json.dumps(json.loads(MANIFEST.read_text()) | {"cuts": [0, 12, 36]}))
    assert resumed(version_1(source)) == [False, False]


def test_version_1_chunks_that_changed_places_are_redone(version_1):
    source, manifest = restore_version_1("sound"), json.loads(STORED.read_text())
    paths = sorted(workspace("out.mkv").glob("*.chunk"))
    for number, content in enumerate([path.read_bytes() for path in reversed(paths)]):
        manifest["chunks"][str(number)]["size"] = paths[number].write_bytes(content)
    MANIFEST.write_text(json.dumps(manifest))
    assert resumed(version_1(source)) == [False, False, False]


def test_version_1_chunk_whose_cut_was_wrong_is_redone(version_1):
    report = version_1(restore_version_1("captions"), LOSSLESS_H264)
    assert resumed(report) == [True, False]
    assert captions("out.mkv") == captions("single.mkv")


def overwrite_some_bytes(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(64))


def test_damaged_chunks_are_redone(run):
    os.truncate(workspace("out.mkv") / "000000.chunk", 1000)
    overwrite_some_bytes(workspace("out.mkv") / "000001.chunk")
    report = run()
    assert resumed(report) == [False, False]
    assert report["messages"][::2] == [
        f"redoing chunk {n}, because its file is missing or damaged" for n in (0, 1)
    ]
    single_run("in.mp4", "single.mkv", "hflip")
    assert frames("out.mkv") == frames("single.mkv")


def test_edited_manifest_loses_only_the_chunks_that_it_misstates(run):
    MANIFEST.write_text(json.dumps(json.loads(MANIFEST.read_text()) | {"cuts": [0, 12, 18, 24]}))
    report = run()
    assert (resumed(report), report["frames"]) == ([True, False, False], 24)
    assert report["messages"][0] == "redoing chunk 1, because its record in the manifest is damaged"


def test_changes_redo_every_chunk_and_say_why(run):
    make_clip("in.mp4", frames=24, vf="negate")
    wrap_ffmpeg("# another build")
    report = run("vflip")
    assert resumed(report) == [False, False]
    why = "the input changed and the settings changed (filters) and the ffmpeg build changed"
    assert report["messages"] == [f"redoing all chunks, because {why}"]
    single_run("in.mp4", "single.mkv", "vflip")
    assert frames("out.mkv") == frames("single.mkv")


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        (Identity("a", {"encoder": "x"}, "1", "p"), []),
        (Identity("b", {"encoder": "x"}, "1", "p"), ["the input changed"]),
        (Identity("a", {"encoder": "x"}, "1", "q"), ["the input changed"]),
        (
            Identity("a", {"encoder": "y", "models": "m"}, "1", "p"),
            ["the settings changed (encoder, models)"],
        ),
        (Identity("a", {"encoder": "x"}, "2", "p"), ["the ffmpeg build changed"]),
    ],
)
def test_each_change_is_named_alone(new, changes):
    assert new.changes_from(Identity("a", {"encoder": "x"}, "1", "p")) == changes


@pytest.mark.parametrize("damage", [{"cuts": [0, 9, 5]}, {"cuts": [0, 9]}, {"chunks": []}, {"identity": {}}])
def test_damaged_manifest_is_noticed(damage):
    Path("manifest.json").write_text(json.dumps(json.loads(STORED.read_text()) | damage))
    with pytest.raises(ValueError):
        Manifest.load(Path("manifest.json"))


def test_later_manifest_is_left_alone():
    Path("manifest.json").write_text('{"version": 3}')
    with pytest.raises(FarmError, match="version 3"):
        Manifest.load(Path("manifest.json"))


def test_crashed_ffmpeg_is_run_again():
    wrapper = wrap_ffmpeg('case "$*" in *stats_enc_post*) mkdir crashed 2>/dev/null && kill -9 $$; esac')
    report = farm(make_clip("in.mp4", frames=24), "out.mkv", "null", "--ffmpeg", wrapper)
    assert Path("crashed").exists()
    assert (report["frames"], report["why_whole"]) == (24, None)


def test_seek_that_lands_late_is_caught():
    """Only the overlap is lost, so every frame that the chunk keeps is still decoded."""
    late = 'for word; do shift; [ "$word" = 760000us ] && word=800000us; set -- "$@" "$word"; done'
    clip = make_clip("in.mp4", *H264, "-g", "1", frames=40)
    report = farm(
        clip, "out.mkv", "bwdif=0", "--ffmpeg", wrap_ffmpeg(f"{late}\necho $* >>runs"), chunk_frames=20
    )
    assert Path("runs").read_text().count("stats_enc_post:") == 3
    assert report["why_whole"] is None
    single_run(clip, "single.mkv", "bwdif=0")
    assert frames("out.mkv") == frames("single.mkv")
