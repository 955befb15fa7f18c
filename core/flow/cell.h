// Cells of 4x4 samples, which move as one: reading them from a frame, at any position.
#pragma once

#include "core/flow/volume.h"
#include "core/half.h"

namespace upres::flow {

constexpr int cell_side = 4;
constexpr int cell_area = cell_side * cell_side;

// A cell's samples, row by row, in 8-bit code values.
using Patch = float[cell_area];

// Lanczos weights for each fraction of a sample, from 0 to 1 inclusive.
struct Interpolator {
    static constexpr int taps = 6;
    static constexpr int phases = 64;
    static constexpr int frequencies = 8; // from 0, in steps of 1/16 of a cycle a sample
    struct alignas(16) Phase {
        float weights[taps];
    } table[phases + 1];
    float kept[phases + 1][frequencies]; // the share of the variance that passes

    UPRES_INLINE static int phase(float place)
    {
        return static_cast<int>((place - floorf(place)) * phases + 0.5f);
    }
};

Interpolator make_interpolator();

// The square at the middle of a window of samples, each of which is sample(column, row).
template <int Side, typename Sample>
UPRES_INLINE void interpolate(float (&patch)[Side * Side], const Interpolator::Phase &across,
                              const Interpolator::Phase &down, float scale, const Sample &sample)
{
    constexpr int taps = Interpolator::taps;
    constexpr int window_side = Side + taps - 1;
    UPRES_UNROLL
    for (float &value : patch)
        value = -0.0f;
    UPRES_UNROLL
    for (int j = 0; j < window_side; j++) {
        float samples[window_side];
        UPRES_UNROLL
        for (int i = 0; i < window_side; i++)
            samples[i] = sample(i, j);
        float filtered[Side] = {};
        UPRES_UNROLL
        for (int k = 0; k < taps; k++) {
            UPRES_UNROLL
            for (int i = 0; i < Side; i++)
                filtered[i] += across.weights[k] * samples[i + k];
        }
        UPRES_UNROLL
        for (int line = greater(j + 1 - taps, 0); line <= lesser(j, Side - 1); line++) {
            UPRES_UNROLL
            for (int i = 0; i < Side; i++)
                patch[line * Side + i] += scale * down.weights[j - line] * filtered[i];
        }
    }
}

// A byte times 2^-24. To a GPU that is a subnormal fp16 number, which it converts far faster than an integer.
UPRES_INLINE float tiny_float(uint8_t value)
{
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(value));
#else
    return static_cast<float>(value) * 0x1p-24f;
#endif
}

// For choosing between ways to the same result: a warp is quicker if all its threads take the general one
// than if it splits.
UPRES_INLINE bool all_agree(bool condition)
{
#ifdef __CUDA_ARCH__
    return __all_sync(__activemask(), condition);
#else
    return condition;
#endif
}

// Reads the square whose corner is at (x, y). Beyond its edges, the frame's are repeated.
template <int Side>
UPRES_INLINE void interpolate(float (&patch)[Side * Side], const Source &frame,
                              const Interpolator &interpolator, float x, float y)
{
    const Interpolator::Phase across = interpolator.table[Interpolator::phase(x)];
    const Interpolator::Phase down = interpolator.table[Interpolator::phase(y)];
    const int left = static_cast<int>(floorf(x)) + 1 - Interpolator::taps / 2;
    const int top = static_cast<int>(floorf(y)) + 1 - Interpolator::taps / 2;
    const auto row = [&](int j) { return frame.row(clamp(top + j, 0, frame.height - 1)); };
    const auto offset = [&](int i) {
        return static_cast<unsigned>(clamp(left + i, 0, frame.width - 1) * frame.step);
    };

    // Planes of bytes, and NV12's chroma, are worth constant offsets away from the edges.
    const bool inside = left >= 0 && left + Side + Interpolator::taps - 1 <= frame.width;
    if (frame.bytes == 2)
        interpolate<Side>(patch, across, down, codes_per_level, [&](int i, int j) {
            return static_cast<float>(frame.level(*reinterpret_cast<const uint16_t *>(row(j) + offset(i))));
        });
    else if (all_agree(inside && frame.step == 1))
        interpolate<Side>(patch, across, down, 0x1p24f,
                          [&](int i, int j) { return tiny_float((row(j) + left)[i]); });
    else if (all_agree(inside && frame.step == 2))
        interpolate<Side>(patch, across, down, 0x1p24f,
                          [&](int i, int j) { return tiny_float((row(j) + 2 * left)[2 * i]); });
    else
        interpolate<Side>(patch, across, down, 0x1p24f,
                          [&](int i, int j) { return tiny_float(row(j)[offset(i)]); });
}

// Where a cell lies in its component.
struct Place {
    int left, top;

    // A cell beyond the edge is the nearest one within it.
    UPRES_INLINE static Place of(const Stack &stack, int column, int row)
    {
        return {clamp(column, 0, (stack.centre.width - 1) / cell_side) * cell_side,
                clamp(row, 0, (stack.centre.height - 1) / cell_side) * cell_side};
    }

    // In the picture's pixels.
    UPRES_INLINE Vector middle(const Stack &stack) const
    {
        constexpr float half = (cell_side - 1) / 2.0f;
        return stack.to_picture(static_cast<float>(left) + half, static_cast<float>(top) + half);
    }

    UPRES_INLINE float brightness(const Stack &stack) const { return stack.brightness(left + 1, top + 1, 1); }

    UPRES_INLINE void load(Patch &patch, const Source &frame) const
    {
        UPRES_UNROLL
        for (int i = 0; i < cell_area; i++)
            patch[i] = static_cast<float>(frame.clamped(left + i % cell_side, top + i / cell_side)) *
                       codes_per_level;
    }

    // `motion` is in the frame's samples. False if it leads out of the frame, whose edge is then repeated.
    UPRES_INLINE bool load(Patch &patch, const Source &frame, const Interpolator &interpolator,
                           Vector motion) const
    {
        const float x = static_cast<float>(left) + motion.x;
        const float y = static_cast<float>(top) + motion.y;
        interpolate<cell_side>(patch, frame, interpolator, x, y);
        return x > -cell_side / 2.0f && x < static_cast<float>(frame.width) - 0.5f && y > -cell_side / 2.0f &&
               y < static_cast<float>(frame.height) - 0.5f;
    }
};

} // namespace upres::flow
