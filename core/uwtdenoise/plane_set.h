// The planes of levels on either side of the denoiser's network.
#pragma once

#include "core/format.h"

namespace upres::uwtdenoise {

constexpr int zero_level = 32768; // a network reads it as 0

// Of a value from -0.5 to 0.5.
UPRES_INLINE uint16_t level_of(float value)
{
    return static_cast<uint16_t>(
        clamp(static_cast<int>(rintf(value * (max_level + 1))) + zero_level, 0, max_level));
}

// One after another. Each covers whole cells.
struct PlaneSet {
    uint16_t *data;
    int pitch; // in samples, and even
    int rows;  // of one plane

    UPRES_INLINE uint16_t *at(int plane, int x, int y) const
    {
        return data + (static_cast<ptrdiff_t>(plane * rows + y) * pitch + x);
    }

    // Writes 2x2 samples of the first plane, a row at a time.
    UPRES_INLINE void store_cell(int column, int row, const float (&values)[4]) const
    {
        struct alignas(4) Pair {
            uint16_t left, right;
        };
        UPRES_UNROLL
        for (int line = 0; line < 2; line++)
            *reinterpret_cast<Pair *>(at(0, 2 * column, 2 * row + line)) = {level_of(values[2 * line]),
                                                                            level_of(values[2 * line + 1])};
    }
};

} // namespace upres::uwtdenoise
