// What the noise survey asks of a block of samples.
#pragma once

#include "core/uwtdenoise/noise.h"

namespace upres::uwtdenoise {

UPRES_INLINE void load_block(Block &block, const Source &source, int left, int top)
{
    const uint8_t *corner = source.row(top) + left * source.step;
    fill_block(block, [&](int x, int y) {
        return static_cast<float>(source.load(corner + y * source.pitch + x * source.step)) * codes_per_level;
    });
}

// Whether the block touches a bar, a graphic or a clipped area, whose noise is gone.
UPRES_INLINE bool is_noiseless(const Block &block)
{
    constexpr int clipped_samples = 10; // so many share an extreme only by clipping ...
    constexpr float clipped_range = 6;  // ... unless the block spans just a few codes
    constexpr int last_row = block_area - block_side;
    bool top = true, bottom = true, left = true, right = true;
    UPRES_UNROLL
    for (int i = 1; i < block_side; i++) {
        top &= block[i] == block[0];
        bottom &= block[last_row + i] == block[last_row];
        left &= block[block_side * i] == block[0];
        right &= block[block_side * i + block_side - 1] == block[block_side - 1];
    }
    float lowest = block[0], highest = block[0];
    UPRES_UNROLL
    for (const float value : block) {
        lowest = lesser(lowest, value);
        highest = greater(highest, value);
    }
    int at_lowest = 0, at_highest = 0;
    UPRES_UNROLL
    for (const float value : block) {
        at_lowest += value == lowest;
        at_highest += value == highest;
    }
    return top || bottom || left || right ||
           (highest - lowest > clipped_range && greater(at_lowest, at_highest) >= clipped_samples);
}

UPRES_INLINE float variance_of(const Block &block)
{
    float sum = 0, squares = 0;
    UPRES_UNROLL
    for (const float value : block) {
        sum += value - block[0];
        squares += (value - block[0]) * (value - block[0]);
    }
    return (squares - sum * sum * (1.0f / block_area)) * (1.0f / (block_area - 1));
}

// Takes from a difference what a small error in the motion explains: its part along the sum's slope,
// across (Stride 1) or down (Stride 8). Returns the variance of that part.
template <int Stride>
UPRES_INLINE float remove_shift(Block &difference, const Block &sum)
{
    const auto slope = [&](int i) {
        const int place = i / Stride % block_side;
        return sum[place < block_side - 1 ? i + Stride : i] - sum[place > 0 ? i - Stride : i];
    };
    float along = 0, size = least_variance;
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++) {
        along += slope(i) * difference[i];
        size += slope(i) * slope(i);
    }
    const float shift = along / size;
    UPRES_UNROLL
    for (int i = 0; i < block_area; i++)
        difference[i] -= shift * slope(i);
    return shift * along * (1.0f / (block_area - 1));
}

} // namespace upres::uwtdenoise
