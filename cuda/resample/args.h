// What the resampling kernels and their host code share.
#pragma once

#include "core/resample/args.h"

namespace upres {

constexpr int resample_threads = 256;
constexpr int resample_tile_width = 128; // samples of all lanes
constexpr int resample_pass_rows = 32;   // output rows that a block makes at once
constexpr int resample_batch_rows = 56;  // input rows that it holds: one pass at 8 taps, or two from 4:3 up

struct TiledResampleArgs : ResampleArgs {
    int tile_height; // one pass, or two in a kernel with a fixed number of taps
};

} // namespace upres

// The kernels, as (bits of a sample, bytes between samples, taps each way), where 0 is any. Every enlargement
// has 6 taps, and a reduction down to 3:4 has 8. The first that fits is used.
// clang-format off
#define UPRES_RESAMPLE_VARIANTS(variant) \
    variant(8, 1, 6) variant(8, 2, 6) variant(16, 2, 6) variant(16, 4, 6) variant(16, 2, 8) \
    variant(8, 0, 0) variant(16, 0, 0)
// clang-format on
