// One level of each wavelet transform, which each back end implements.
#pragma once

#include <string>

#include "core/upres_types.h"
#include "core/wavelet/plane.h"

namespace upres::wavelet {

constexpr int max_batch = 3; // pictures that are transformed at once

// The planes of one level of one picture. Undecimated, all have the same size. Decimated, they have half the
// size of `fine` each way, rounded up where they are low-pass and down where they are high-pass.
struct Level {
    Plane fine;               // the picture, or the low band of the level before
    Plane bands[1 + details]; // the low band, then the details
};

struct LevelArgs {
    Level pictures[max_batch]; // the first is the largest
    int count;
    int level; // from 0
};

// Made for one Kind.
class Stages {
public:
    Stages() = default;
    Stages(const Stages &) = delete;
    Stages &operator=(const Stages &) = delete;
    virtual ~Stages() = default;

    virtual void analyse(const LevelArgs &args) = 0;    // from `fine` to `bands`
    virtual void synthesise(const LevelArgs &args) = 0; // and back
};

// Which transform.
struct Kind {
    UpresTransform transform;
    UpresWavelet wavelet;
    UpresSample sample;
    int levels;

    int sample_bytes() const { return sample == UPRES_SAMPLE_FP16 || sample == UPRES_SAMPLE_INT16 ? 2 : 4; }
    // Such as "uwt_haar_fp16"; the names of its kernels end in this.
    std::string name() const;
};

// Fails unless each value is in range and they go together.
Kind checked_kind(int transform, int wavelet, int sample, int levels);

} // namespace upres::wavelet
