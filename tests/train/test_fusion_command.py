"""A few steps of `python -m luts.train.video` for mfsr and the denoiser, on footage of small pictures."""

import pytest
from fusion_support import MEASURE_CLIPS, clips_of

# isort: split
import sys
import threading

import torch
from support.settings import FFMPEG
from support.video import scene

from luts.train.footage import clips, make
from luts.train.footage.encoding import Ffmpeg
from luts.train.footage.resize import resize
from luts.train.fusion import plan, survey
from luts.train.video import __main__ as command
from luts.train.video import score
from upres.model import files


def write_footage(folder, side, scales, takes=1):
    truth = clips_of(*[scene(size=(side, side), frames=clips.FRAMES)] * clips.CLIPS_A_TAKE)
    for split, source, count in ((clips.HELD_OUT, "clean", 1), (clips.TRAINING, clips.MIXED, takes)):
        (folder / split).mkdir(parents=True)
        for take in range(count):
            clips.write(clips.truth_path(folder / split, take), truth)
            for scale in scales:
                low = [
                    resize(p, *[round(p.shape[-1] / scale)] * 2).round().byte() for p in vars(truth).values()
                ]
                labels = torch.zeros(clips.CLIPS_A_TAKE, 4)
                clips.write(
                    clips.low_path(folder / split, take, scale, source), clips.Clips(*low), labels=labels
                )


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    """Runs the command with one held-out source and small batches, and returns what it printed."""
    monkeypatch.setattr(make, "_missing", lambda *_: {})
    monkeypatch.setattr(survey, "HELD_OUT_SOURCES", ("clean",))
    monkeypatch.setattr(
        survey, "HELD_OUT_NOISE", {k: survey.HELD_OUT_NOISE[k] for k in plan.RESPONSE_SOURCES}
    )
    monkeypatch.setattr(score, "FRAMES", slice(3, 4))
    set_up = plan.Plan.set_up
    monkeypatch.setattr(plan.Plan, "set_up", lambda *given: (set_up(*given), setattr(given[2], "batch", 2)))

    def run(*words):
        usual = [
            "--data",
            tmp_path,
            "--footage",
            tmp_path / "footage",
            "--output",
            tmp_path,
            "--device",
            "cpu",
        ]
        usual += ["--ffmpeg", FFMPEG, "--measure-clips", MEASURE_CLIPS, "--steps", 2]
        monkeypatch.setattr(sys, "argv", ["video", *map(str, usual), *map(str, words)])
        command.main()
        return capsys.readouterr().out

    return run


def test_a_failure_loses_no_other_model_and_a_second_run_continues(train, tmp_path, capsys):
    write_footage(tmp_path / "footage", 192, (2, 3))  # so x4 fails
    with pytest.raises(SystemExit, match="not finished: mfsr-video-x4;"):
        train("mfsr-video-x[234]", "--shares", 3, 29, 30, 14, 11, 13)
    log = capsys.readouterr().out
    assert "srcnn-video-medium-x2.safetensors.gz" in log
    assert f"{'mfsr-video-x3':24} starts from mfsr-video-x2" in log
    assert (log.count("now, held out"), log.count("srcnn, held out"), log.count("failed")) == (2, 2, 1)

    measured = {path: path.stat().st_mtime_ns for path in tmp_path.glob("footage/measured-*/*/*")}
    assert "starts from mfsr-video-x3" in train("mfsr-video-x3", "--init", tmp_path)
    assert len(measured) == 4
    assert all(path.stat().st_mtime_ns == time for path, time in measured.items())
    model = files.load(tmp_path / "mfsr-video-x3.safetensors.gz")
    start = files.load(plan.SHIPPED / "srcnn-video-medium-x2.safetensors.gz")
    assert (model.kind, model.metadata["steps"]) == ("mfsr", "4")
    assert all(
        (model.tensors[name] == start.tensors[name]).all() for name in start.tensors if "readings" in name
    )


def test_a_seed_repeats_the_denoiser(train, tmp_path):
    try:
        Ffmpeg(str(FFMPEG))
    except ValueError as lack:
        pytest.skip(str(lack))
    write_footage(tmp_path / "footage", 64, ())
    path, contents = tmp_path / "uwtdenoise-video-x1.safetensors.gz", []
    for _ in range(2):
        assert "times the estimated sigma" in train("uwtdenoise-*")
        contents.append(path.read_bytes())
    assert contents[0] == contents[1]


def test_training_does_not_wait_for_every_take_when_time_is_short(tmp_path, monkeypatch):
    write_footage(tmp_path, 16, (2,), takes=3)
    monkeypatch.setattr(survey, "HELD_OUT_SOURCES", ())
    monkeypatch.setattr(survey.os, "sched_getaffinity", lambda _: {0})
    measurer = survey.Survey(clips.Footage(tmp_path, torch.device("cpu")), MEASURE_CLIPS, "ffmpeg", 0)
    measurer.threads.submit(threading.Event().wait, 0.3)
    measurer.order("mfsr", 2)
    assert len(measurer.training("mfsr", 2, deadline=0).measures.reach) == clips.CLIPS_A_TAKE
    measurer.close()


def test_without_measure_clips_only_the_other_models_can_be_named(train, tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        train("mfsr-*", "--measure-clips", tmp_path / "none")
    assert "make train-tools" in capsys.readouterr().err
    names = []
    monkeypatch.setattr(command, "_train", lambda options, _: names.extend(options.names))
    assert "all leaves out mfsr-video-x2" in train("all", "--measure-clips", tmp_path / "none")
    assert "srcnn-video-fast-x2" in names and not set(names) & set(plan.NAMES)
