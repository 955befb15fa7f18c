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
    constexpr float contrast = 7; // with a line so much calmer than its block, as in print, it is no noise
    float lowest = block[0], highest = block[0];
    float calmest = 256; // the least range of a row or a column
    bool has_flat_side = false;
    UPRES_UNROLL
    for (int line = 0; line < 2 * block_side; line++) {
        const int place = line % block_side;
        const auto sample = [&](int i) {
            return block[line < block_side ? block_side * place + i : block_side * i + place];
        };
        float low = sample(0), high = low;
        UPRES_UNROLL
        for (int i = 1; i < block_side; i++) {
            low = lesser(low, sample(i));
            high = greater(high, sample(i));
        }
        has_flat_side |= (place == 0 || place == block_side - 1) && low == high;
        calmest = lesser(calmest, high - low);
        lowest = lesser(lowest, low);
        highest = greater(highest, high);
    }
    int at_lowest = 0, at_highest = 0;
    UPRES_UNROLL
    for (const float value : block) {
        at_lowest += value == lowest;
        at_highest += value == highest;
    }
    const float range = highest - lowest;
    return has_flat_side || range > contrast * greater(calmest, 1.0f) ||
           (range > clipped_range && greater(at_lowest, at_highest) >= clipped_samples);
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
