"""Colour matrices and ranges, and the warnings about colour."""

from support.ffmpeg import process
from support.properties import inspect
from support.reference import yuv_of
from support.video import flat, largest_difference, same

ORANGE = (220, 110, 40)


def orange(matrix, full_range=False, **shape):
    return flat(yuv_of(ORANGE, matrix, full_range), **shape)


def test_conversions(any_filter):
    tall = {"size": (8, 578)}
    cases = [
        (orange("bt601"), {"out_color_matrix": "bt709"}, ("bt709", False)),
        (orange("bt601", size=(8, 576)), {"out_color_matrix": "bt709"}, ("bt709", False)),
        (orange("bt709", **tall), {"out_color_matrix": "bt601"}, ("bt601", False)),
        (orange("bt709", **tall), {"out_color_matrix": "bt709"}, ("bt709", False)),
        (orange("bt709").tagged(colorspace="bt709"), {"out_color_matrix": "bt2020"}, ("bt2020", False)),
        (
            orange("bt2020").tagged(colorspace="bt470bg"),
            {"in_color_matrix": "bt2020", "out_color_matrix": "bt709"},
            ("bt709", False),
        ),
        (orange("bt601"), {"out_range": "full"}, ("bt601", True)),
        (orange("bt601", True).tagged(color_range="pc"), {"out_range": "tv"}, ("bt601", False)),
        (
            orange("bt601", True, pix_fmt="p010").tagged(color_range="pc"),
            {"out_range": "limited", "out_color_matrix": "bt709", "format": "nv12"},
            ("bt709", False),
        ),
        (
            flat(ORANGE, pix_fmt="bgr24"),
            {"format": "yuv444p", "out_color_matrix": "bt709", "out_range": "tv"},
            ("bt709", False),
        ),
    ]
    results = process(*(any_filter.job(video, preset="fast", **options) for video, options, _ in cases))
    for (_, options, colour), result in zip(cases, results, strict=True):
        assert largest_difference(result, orange(*colour, size=result.size, pix_fmt=result.pix_fmt)) <= 1, (
            options
        )


def test_yuv_becomes_rgb(any_filter):
    video = orange("bt709").tagged(colorspace="bt709")
    for result in process(*(any_filter.job(video, format=name) for name in ("gbrp", "bgra"))):
        assert largest_difference(result, flat((*ORANGE, 255), size=result.size, pix_fmt=result.pix_fmt)) <= 2


def test_a_conversion_is_tagged(any_filter):
    result = inspect(any_filter.job(orange("bt601"), out_color_matrix="bt709", out_range="pc"))
    assert (result.only("color_space"), result.only("color_range")) == ("bt709", "pc")


def test_untagged_sd_that_becomes_hd_gets_one_warning(upscaler):
    video = orange("bt601", size=(16, 12), frames=2)
    hd = {"w": 1280, "h": 720, "preset": "fast"}
    results = process(
        upscaler.job(video, **hd),
        upscaler.job(video, out_color_matrix="bt709", **hd),
        upscaler.job(video.tagged(colorspace="bt470bg"), **hd),
        upscaler.job(video),
    )
    (warning,) = results.run.warnings
    assert "out_color_matrix=bt709" in warning
    assert same(results[0], orange("bt601", size=(1280, 720), frames=2))


def test_hdr_that_is_cut_to_eight_bits_gets_one_warning(any_filter):
    video = flat(pix_fmt="p010", frames=3)
    jobs = [any_filter.job(video, format="nv12")]
    for transfer in "smpte2084", "arib-std-b67":
        hdr = video.tagged(color_trc=transfer, colorspace="bt2020nc")
        jobs += [any_filter.job(hdr, format="nv12"), any_filter.job(hdr)]
    run = process(*jobs).run
    assert len(run.warnings) == 2
    assert len(run.lines("PQ.*8 bits")) == len(run.lines("HLG.*8 bits")) == 1
