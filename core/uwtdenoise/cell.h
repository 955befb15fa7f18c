// Cells of 4x4 samples, which move as one: reading them from a frame, at any position.
#pragma once

#include "core/uwtdenoise/volume.h"
#include "core/wavelet/plane.h"

namespace upres::uwtdenoise {

constexpr int cell_side = 4;
constexpr int cell_area = cell_side * cell_side;

// A cell's samples, row by row, in 8-bit code values.
using Patch = float[cell_area];

// Lanczos weights for each fraction of a sample, from 0 to 1 inclusive.
struct Interpolator {
    static constexpr int taps = 6;
    static constexpr int phases = 64;
    struct alignas(16) Phase {
        float weights[taps];
    } table[phases + 1];
};

// For 0 to 2^23. GPUs convert at an eighth of the rate at which they add.
UPRES_INLINE float exact_float(int value)
{
#ifdef __CUDA_ARCH__
    return wavelet::same_bits<float>(value | 0x4b000000) - 0x1p23f;
#else
    return static_cast<float>(value);
#endif
}

template <typename Sample>
UPRES_INLINE void interpolate_as(Patch &patch, const Source &frame, const Interpolator &interpolator, float x,
                                 float y)
{
    constexpr int taps = Interpolator::taps;
    constexpr int reach = cell_side + taps - 1;
    const auto phase = [&](float at) {
        return interpolator.table[static_cast<int>((at - floorf(at)) * Interpolator::phases + 0.5f)];
    };
    const Interpolator::Phase across = phase(x);
    const Interpolator::Phase down = phase(y);
    const int left = static_cast<int>(floorf(x)) + 1 - taps / 2;
    const int top = static_cast<int>(floorf(y)) + 1 - taps / 2;
    unsigned offsets[reach];
    UPRES_UNROLL
    for (int i = 0; i < reach; i++)
        offsets[i] = clamp(left + i, 0, frame.width - 1) * frame.step;
    // Samples stay unshifted until the end.
    const int significant = sizeof(Sample) == 1 ? 0xff : frame.mask >> frame.up;
    const float scale = static_cast<float>(1 << frame.up) * codes_per_level;

    float sums[cell_area] = {};
    UPRES_UNROLL
    for (int j = 0; j < reach; j++) {
        const uint8_t *row = frame.row(clamp(top + j, 0, frame.height - 1));
        float samples[reach];
        UPRES_UNROLL
        for (int i = 0; i < reach; i++)
            samples[i] = exact_float(*reinterpret_cast<const Sample *>(row + offsets[i]) & significant);
        float filtered[cell_side] = {};
        UPRES_UNROLL
        for (int k = 0; k < taps; k++) {
            UPRES_UNROLL
            for (int i = 0; i < cell_side; i++)
                filtered[i] += across.weights[k] * samples[i + k];
        }
        UPRES_UNROLL
        for (int line = greater(j + 1 - taps, 0); line <= lesser(j, cell_side - 1); line++) {
            UPRES_UNROLL
            for (int i = 0; i < cell_side; i++)
                sums[line * cell_side + i] += down.weights[j - line] * filtered[i];
        }
    }
    UPRES_UNROLL
    for (int i = 0; i < cell_area; i++)
        patch[i] = sums[i] * scale;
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
    UPRES_INLINE flow::Vector middle(const Stack &stack) const
    {
        constexpr float half = (cell_side - 1) / 2.0f;
        return stack.to_picture(static_cast<float>(left) + half, static_cast<float>(top) + half);
    }

    UPRES_INLINE float brightness(const Stack &stack) const { return stack.brightness(left + 1, top + 1, 1); }

    UPRES_INLINE void load(Patch &patch, const Source &frame) const
    {
        UPRES_UNROLL
        for (int i = 0; i < cell_area; i++)
            patch[i] =
                exact_float(frame.clamped(left + i % cell_side, top + i / cell_side)) * codes_per_level;
    }

    // `motion` is in the frame's samples. False if it leads out of the frame, whose edge is then repeated.
    UPRES_INLINE bool load(Patch &patch, const Source &frame, const Interpolator &interpolator,
                           flow::Vector motion) const
    {
        const float x = static_cast<float>(left) + motion.x;
        const float y = static_cast<float>(top) + motion.y;
        if (frame.bytes == 1)
            interpolate_as<uint8_t>(patch, frame, interpolator, x, y);
        else
            interpolate_as<uint16_t>(patch, frame, interpolator, x, y);
        return x > -cell_side / 2.0f && x < static_cast<float>(frame.width) - 0.5f && y > -cell_side / 2.0f &&
               y < static_cast<float>(frame.height) - 0.5f;
    }
};

} // namespace upres::uwtdenoise
