"""Every file of DATA's clips/ and awkward/, with and without -hwaccel, against FFmpeg's own scaler.

Each folder leaves a contact sheet in TEST_OUTPUT: a row for each file, in the order of their names, with the
scaler's picture first and then each filter's.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.ffmpeg import NVDEC, File, Job, encode, process
from support.filters import FILTERS, link
from support.settings import DATA, ON_GPU, OUTPUT
from support.video import Video, flat, psnr

THUMBNAIL = (240, 136)
SHRINK = "scale={}:{}:flags=area+accurate_rnd+full_chroma_int,format=gbrp".format(*THUMBNAIL)
# The GPU runs four seconds of a file and keeps the first frames; the twins, which are slower, run only those.
FIRST_FRAMES = "select='lt(n,2)'" if ON_GPU else "trim=end_frame=2"
LEAST_PSNR = 25
ROUTES = [NVDEC, []] if ON_GPU else [[]]


def thumbnails(path, decoder=()):
    def chain(each):
        size = {"w": "2*min(iw,1920)", "h": "2*min(ih,1080)"} if each.upscales else {}
        if ON_GPU:
            return link(each(**size), FIRST_FRAMES, SHRINK)
        return link(FIRST_FRAMES, each(preset="fast", **size), SHRINK)

    # ffmpeg turns only software frames, and cuts only those to a container's clean aperture.
    reading = ["-noautorotate", "-apply_cropping", "codec", "-t", "4", *decoder]
    sources = [File(path, [*route, *reading]) for route in ROUTES]
    jobs = [Job(source, chain(each), "gbrp") for source in sources for each in FILTERS]
    return [
        result[:1]
        for result in process(Job(sources[-1], link(FIRST_FRAMES, SHRINK), "gbrp"), *jobs, timeout=300)
    ]


def thumbnails_on_any_card(path):
    """With -hwaccel, ffmpeg has no software path for AV1 unless the decoder is named; see docs/formats.md."""
    try:
        return thumbnails(path)
    except pytest.fail.Exception as error:
        if "hardware accelerated AV1" not in str(error):
            raise
    return thumbnails(path, ["-c:v", "libdav1d"])


def try_file(path):
    """A row of the sheet, and what is wrong with it."""
    try:
        row = thumbnails_on_any_card(path)
    except (pytest.fail.Exception, AssertionError, ValueError) as error:
        blank = flat((255, 0, 255), size=THUMBNAIL, pix_fmt="gbrp")
        return [blank] * (1 + len(ROUTES) * len(FILTERS)), f"{path.name}: {str(error)[-500:]}"
    scores = [round(psnr(np.stack(each.planes), np.stack(row[0].planes)), 1) for each in row[1:]]
    return row, f"{path.name}: {scores} dB from the scaler" if min(scores) < LEAST_PSNR else ""


@pytest.mark.both
@pytest.mark.slow
@pytest.mark.parametrize("folder", ["clips", "awkward"])
def test_real_files(folder, tmp_path):
    if DATA is None:
        pytest.skip("DATA=dir is not given")
    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 4)) as pool:
        rows, problems = zip(*pool.map(try_file, sorted((DATA / folder).iterdir())), strict=True)
    planes = [np.block([[each.planes[component] for each in row] for row in rows]) for component in range(3)]
    sheet = encode(Video("gbrp", planes), tmp_path / "sheet.png", "-update", 1)
    OUTPUT.mkdir(parents=True, exist_ok=True)
    (OUTPUT / f"{folder}.png").write_bytes(sheet.read_bytes())
    assert not any(problems), "\n".join(filter(None, problems))
