"""Resuming, redoing, and the manifest's format."""

import json
import os
from pathlib import Path

import pytest
from farm_support import H264, farm, frames, make_clip, single_run, workspace, wrap_ffmpeg
from upres_farm.errors import FarmError
from upres_farm.manifest import Identity, Manifest

STORED = Path(__file__).with_name("manifest-v1.json")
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


def test_stored_manifest_resumes(run):
    """Only the fingerprints of this machine's files are put into the stored one."""
    stored, fresh = json.loads(STORED.read_text()), json.loads(MANIFEST.read_text())
    stored["identity"] |= {key: fresh["identity"][key] for key in ("input", "build")}
    stored["chunks"]["1"] |= {key: fresh["chunks"]["1"][key] for key in ("size", "header")}
    MANIFEST.write_text(json.dumps(stored))
    assert resumed(run()) == [False, True]
    single_run("in.mp4", "single.mkv", "hflip")
    assert frames("out.mkv") == frames("single.mkv")


def test_damaged_chunk_is_redone(run):
    os.truncate(workspace("out.mkv") / "000001.chunk", 1000)
    report = run()
    assert resumed(report) == [True, False]
    assert "redoing chunk 1, because its file is missing or damaged" in report["messages"]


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
        (Identity("a", {"encoder": "x"}, "1"), []),
        (Identity("b", {"encoder": "x"}, "1"), ["the input changed"]),
        (Identity("a", {"encoder": "y", "models": "m"}, "1"), ["the settings changed (encoder, models)"]),
        (Identity("a", {"encoder": "x"}, "2"), ["the ffmpeg build changed"]),
    ],
)
def test_each_change_is_named_alone(new, changes):
    assert new.changes_from(Identity("a", {"encoder": "x"}, "1")) == changes


@pytest.mark.parametrize("damage", [{"cuts": [0, 9, 5]}, {"cuts": [0, 9]}, {"chunks": []}, {"identity": {}}])
def test_damaged_manifest_is_noticed(damage):
    Path("manifest.json").write_text(json.dumps(json.loads(STORED.read_text()) | damage))
    with pytest.raises(ValueError):
        Manifest.load(Path("manifest.json"))


def test_later_manifest_is_left_alone():
    Path("manifest.json").write_text('{"version": 2}')
    with pytest.raises(FarmError, match="version 2"):
        Manifest.load(Path("manifest.json"))


def test_crashed_ffmpeg_is_run_again():
    wrapper = wrap_ffmpeg('case "$*" in *trim=*) mkdir crashed 2>/dev/null && kill -9 $$; esac')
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
    assert Path("runs").read_text().count("trim=start_pts") == 2
    assert report["why_whole"] is None
    single_run(clip, "single.mkv", "bwdif=0")
    assert frames("out.mkv") == frames("single.mkv")
