"""The floors, in dB, by filter and test. The published tests are of `source=clean`."""

TARGETS = {
    "lutsr fast": {"Set5 x4": 29.75, "Set14 x4": 26.97},
    "lutsr paper": {"Set5 x4, RGB way": 29.89},
    "lutsr medium": {
        "Set5 x4": 30.20,
        "Set14 x4": 27.25,
        "Set5 x2": 36.20,
        "Set14 x2": 32.15,
        "CRF 23, over Lanczos": 0.6,
    },
    "srcnn paper": {"Set5 x2": 36.60, "Set14 x2": 32.40, "Set5 x4": 30.25},
    "srcnn fast": {"Set5 x2": 37.05, "Set14 x2": 32.72},
    "srcnn medium": {
        "Set5 x2": 37.40,
        "Set14 x2": 33.00,
        "Set5 x4": 31.15,
        "Set14 x4": 27.95,
        "CRF 23, over Lanczos": 1.1,
    },
    "mfsr fast": {"Vid4 x4": 25.4},
    "mfsr medium": {"Vid4 x4": 25.9},
    "mfsr slow": {"Vid4 x4": 26.2},
    "uwtdenoise fast": {"sigma 20": 30.3},
    "uwtdenoise medium": {"sigma 20": 31.7},
    "uwtdenoise slow": {"sigma 10": 35.5, "sigma 20": 32.2, "sigma 40": 28.7},
    "uwtdenoise veryslow": {"sigma 10": 35.9, "sigma 20": 32.8, "sigma 40": 29.5, "sigma 15, over slow": 0.5},
}

REAL_SCALES = (2, 1.5, 3, 4)
_MFSR_X2 = (1.20, 0.80, 0.68, 1.40, 0.95, 0.30)
# Of the real-video protocol: for each job its columns, and each filter's floors for them.
_REAL_TABLES: dict[str, tuple[str, dict[str, tuple[float, ...]]]] = {
    "x2": (
        "clean avc23 avc30 hevc30 mpeg2 chroma worst",
        {
            "lutsr fast": (0.60, 0.25, 0.14, 0.20, 0.38, 0, -0.08),
            "lutsr medium": (1.10, 0.48, 0.26, 0.30, 0.55, 0, -0.05),
            "srcnn fast": (1.90, 0.72, 0.40, 0.34, 0.66, 0.40, 0),
            "srcnn medium": (2.50, 1.00, 0.62, 0.52, 1.00, 0.95, 0.10),
            "srcnn slow": (2.80, 1.10, 0.70, 0.58, 1.15, 1.05, 0.15),
            "mfsr medium": (3.20, *_MFSR_X2),
            "mfsr slow": (4.00, *_MFSR_X2),
        },
    ),
    "x1.5": ("clean avc23 avc30", {"lutsr medium": (1.00, 0.45, 0.26), "srcnn fast": (2.50, 1.00, 0.60)}),
    "restore": ("clean avc23 avc30 mpeg2", {"srcnn medium": (45, 0.20, 0.45, 0.80)}),
    "sharpness=0.5": (
        "VMAF VMAF-NEG PSNR",
        {"srcnn medium": (10.0, 7.8, 0.40), "mfsr medium": (11.5, 9.0, 0.55)},
    ),
}
REAL = {
    (subject, f"{job} {column}"): floor
    for job, (columns, rows) in _REAL_TABLES.items()
    for subject, floors in rows.items()
    for column, floor in zip(columns.split(), floors, strict=True)
} | {
    (f"{name} {preset}", f"x{scale:g} worst of any source"): -0.05
    for name in ("srcnn", "mfsr")
    for preset in ("fast", "medium", "slow")
    for scale in REAL_SCALES
}

# How much mfsr may lose on an encoded source with lookahead=0.
UNDELAYED_MOST_LOSS = 0.2

# How far mfsr may fall below the single-frame picture that it starts from.
MFSR_MOST_LOSS = 0.05

# The largest mean endpoint error on Middlebury, in pixels, by preset of mfsr.
FLOW_MOST_ERROR = {"medium": 0.50, "slow": 0.35}

PUBLISHED_BICUBIC = {
    "Set5 x2": 33.65,
    "Set5 x4": 28.42,
    "Set14 x2": 30.23,
    "Set14 x4": 26.00,
    "Vid4 x4": 23.78,
}


def target(subject: str, test: str) -> float | None:
    return TARGETS.get(subject, {}).get(test)
