"""The floors, in dB, by filter and test."""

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
}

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
