// One layer of a network, in fp32.
#pragma once

#include "core/srcnn/network.h"

namespace upres::cpu {

// Planes of features. Rows are made in whole groups of columns, so each has room for a group beyond its
// width.
struct Features {
    static constexpr int group = 16;

    float *values;
    Size size;
    ptrdiff_t pitch, plane; // in floats

    float *row(int channel, int y) const { return values + channel * plane + y * pitch; }
};

// Convolves without padding, so the result is side - 1 smaller each way. `into` gives its memory and pitches.
Features convolve(const srcnn::Layer &layer, bool relu, const Features &in, Features into);

} // namespace upres::cpu
