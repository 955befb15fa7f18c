// Conversion between RGB and the YUV matrices, in integers, on three planes of one size.
#pragma once

#include "core/samples.h"
#include "core/upres_types.h"

namespace upres {

// An affine map from the levels of one format's colour components to those of another's.
struct ColourMatrix {
    static constexpr int bits = 24;
    int32_t gain[3][3]; // [output][input]
    int64_t offset[3];  // includes the half that rounds
};

struct ColourArgs {
    Source from[3];
    Target to[3]; // may be the same memory
    ColourMatrix matrix;

    UPRES_INLINE void convert(int x, int y) const
    {
        const int64_t in[3] = {from[0].at(x, y), from[1].at(x, y), from[2].at(x, y)};
        for (int out = 0; out < 3; out++) {
            const int32_t *gain = matrix.gain[out];
            const int64_t sum = gain[0] * in[0] + gain[1] * in[1] + gain[2] * in[2] + matrix.offset[out];
            to[out].store(x, y, static_cast<int>(sum >> ColourMatrix::bits));
        }
    }
};

// The pixels of one GPU block, a thread each.
constexpr int colour_tile_width = 64;
constexpr int colour_tile_height = 4;

// Whether components must be mixed. A change of range or depth alone is left to an Encoding.
bool needs_colour_matrix(const UpresFormat &from, const UpresFormat &to);

// Components that either format lacks have zero gain. Fails for a matrix that is not linear.
ColourMatrix colour_matrix(const UpresFormat &from, const UpresFormat &to);

} // namespace upres
