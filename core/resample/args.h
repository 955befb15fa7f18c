// Separable resampling in integers: along rows to levels, then down columns. Both back ends agree bit for
// bit.
#pragma once

#include "core/samples.h"

namespace upres {

constexpr int tap_bits = 14;   // the weights of one output sample sum to 1 << tap_bits
constexpr int blend_bits = 12; // of ResampleArgs::keep

// Output sample i is the sum over k < taps of weights[i * taps + k] * input[first[i] + k]. Every index lies
// in the input, and `first` never falls.
struct Taps {
    const int32_t *first;
    const int16_t *weights;
    int taps;
};

struct ResampleArgs {
    // Two lanes are two components of one size, depth and step, such as U and V.
    Source from[2];
    Target to[2];
    int lanes;
    Taps across, down;
    // From column keep_from on, this share of what the target already holds stays in it.
    int keep = 0;
    int keep_from = 0;
    // Whether it may run beside the calls before it, back to and including the last that was not independent.
    // None of them may touch what another writes.
    bool independent = false;

    // The code value for sample (x, y) of a lane, given the weighted sum of its column.
    UPRES_INLINE int code(int lane, int x, int y, int sum) const
    {
        const int resampled = to[lane].code(x, y, shift_rounded(sum, tap_bits));
        if (!keep || x < keep_from)
            return resampled;
        return resampled + shift_rounded((to[lane].load_code(x, y) - resampled) * keep, blend_bits);
    }
};

} // namespace upres
