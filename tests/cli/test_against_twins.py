"""The _cuda filters against their twins, through ffmpeg. The unit tests hold the wide matrix of cases."""

import pytest
from support.ffmpeg import encode, process
from support.video import largest_difference, psnr

pytestmark = pytest.mark.gpu


def check_pairs(any_filter, make_job, cases):
    results = process(*(make_job(each, **case) for case in cases for each in (any_filter, any_filter.twin)))
    for case, result, expected in zip(cases, results[::2], results[1::2], strict=True):
        depth = result.layout.depth
        if any_filter.temporal:
            assert (
                min(psnr(*pair, depth) for pair in zip(result.planes, expected.planes, strict=True)) >= 45
            ), case
        else:
            tolerance = 0 if any_filter.twin_name == "lutsr" else 1 if depth == 8 else 2
            assert largest_difference(result, expected) <= tolerance, case


@pytest.mark.every_filter
def test_uploaded_and_software_frames(any_filter):
    videos = [any_filter.footage(size=(70, 46), frames=4, pix_fmt=name) for name in ("yuv420p", "p010")]
    cases = [{"video": video, "preset": preset} for video in videos for preset in any_filter.presets]
    cases += [{"video": video, "software": True, **any_filter.sized(191, 101)} for video in videos]
    cases += [{"video": videos[0], "source": "clean"}] * (any_filter.temporal and any_filter.upscales)
    cases += [{"video": videos[0], "view": "split", "strength": 0.6}]
    check_pairs(any_filter, lambda each, **case: each.job(**case), cases)


@pytest.mark.parametrize(("codec", "depth"), [("libx264", 8), ("libx265", 10)])
def test_frames_from_nvdec(any_filter, codec, depth, tmp_path):
    video = any_filter.footage(size=(200, 150), frames=5, pix_fmt="yuv420p" if depth == 8 else "yuv420p10")
    clip = encode(video, tmp_path / "clip.mp4", "-c:v", codec, "-preset", "veryfast", "-crf", 18)
    check_pairs(
        any_filter, lambda each, **case: each.decoding(clip, depth=depth, **case), [{}, {"preset": "fast"}]
    )
