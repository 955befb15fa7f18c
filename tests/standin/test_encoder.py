"""The stand-in encoder has the habits of NVENC that the other tests count on."""

import fcntl

import pytest
from support.ffmpeg import NULL
from support.standin import DEVICE, built_with_cuda, traced

SOURCE = [*DEVICE, "-f", "lavfi", "-i", "testsrc2=size=64x48:duration=0.4"]


@pytest.fixture(autouse=True)
def _needs_nvenc():
    if not built_with_cuda():
        pytest.skip("this build has no CUDA")


def to(encoder, *options):
    return ["-map", 0, "-vf", "hwupload", "-c:v", encoder, *options]


def packets(*arguments):
    """Each one's timestamp and checksum, in the encoder's order."""
    index = traced(*SOURCE, *arguments, "-f", "framecrc", "-").stdout.decode()
    rows = [line.split(",") for line in index.splitlines() if line.startswith("0,")]
    return [(int(row[2]), row[5]) for row in rows]


@pytest.mark.parametrize(
    "encoder, order", [("hevc_nvenc", [0, 4, 1, 2, 3, 8, 5, 6, 7, 9]), ("av1_nvenc", list(range(10)))]
)
def test_b_frames_are_held_back_and_keep_their_pictures(encoder, order):
    plain = packets(*to(encoder))
    assert [time for time, _ in plain] == list(range(10))
    assert packets(*to(encoder, "-bf", 3)) == [plain[time] for time in order]


def test_av1_can_be_hidden():
    run = traced(*SOURCE, *to("av1_nvenc"), *NULL, settings={"ENCODER_AV1": 0}, check=False)
    assert run.status != 0 and run.lines("Codec not supported")


@pytest.mark.parametrize(
    "refusal, words", [({}, "incompatible client key"), ({"ENCODER_REFUSAL": 10}, "out of memory")]
)
def test_a_session_beyond_the_limit_is_refused(refusal, words):
    settings = {"ENCODER_SESSIONS": 2} | refusal
    assert len(traced(*SOURCE, *[*to("h264_nvenc"), *NULL] * 2, settings=settings).sessions) == 2
    run = traced(*SOURCE, *[*to("h264_nvenc"), *NULL] * 3, settings=settings, check=False)
    assert run.status != 0 and run.lines(f"OpenEncodeSessionEx failed: {words}")
    assert any(session["refused"] for session in run.sessions)


def test_processes_share_the_limit(tmp_path):
    settings = {"ENCODER_SESSIONS": 1, "ENCODER_SEATS": tmp_path}
    with (tmp_path / "seat-0").open("w") as seat:
        fcntl.flock(seat, fcntl.LOCK_EX)
        assert traced(*SOURCE, *to("h264_nvenc"), *NULL, settings=settings, check=False).lines("client key")
    (session,) = traced(*SOURCE, *to("h264_nvenc"), *NULL, settings=settings).sessions
    assert session["frames"] == 10 and session["registered"] == session["unregistered"] > 0
