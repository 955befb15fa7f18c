"""Makes pywavelets.f32, against which the undecimated transform is tested. Needs PyWavelets.

The file holds float32 planes of WIDTH x HEIGHT: a picture, and then each wavelet's bands in the order and
at the scale of upres.h.
"""

from pathlib import Path

import numpy as np
import pywt

WIDTH, HEIGHT, LEVELS = 16, 8, 3
WAVELETS = ("haar", "db2", "db4", "sym4", "bior2.2", "bior4.4")  # in the order of UpresWavelet


def main() -> None:
    picture = np.random.default_rng(0).uniform(0, 255, (HEIGHT, WIDTH)).astype(np.float32)
    planes = [picture]
    for wavelet in WAVELETS:
        finest_first = pywt.swt2(picture.astype(np.float64), wavelet, LEVELS)[::-1]
        for level, (_, details) in enumerate(finest_first, 1):
            planes += [band / 2**level for band in details]
        planes.append(finest_first[-1][0] / 2**LEVELS)
    np.array(planes, "<f4").tofile(Path(__file__).with_name("pywavelets.f32"))


if __name__ == "__main__":
    main()
