// The window of frames and the motion through it, as kernels and twins read them.
#pragma once

#include "core/flow/field.h"
#include "core/samples.h"

namespace upres::flow {

constexpr int max_colours = 3;
constexpr int sides = 2; // past and future
constexpr float codes_per_level = 1.0f / levels_per_code;

constexpr int brightness_bins = 8;
constexpr float codes_per_bin = 256.0f / brightness_bins;

// The variance of a component's noise by brightness, in squared 8-bit code values.
struct NoiseCurve {
    float curve[brightness_bins];

    UPRES_INLINE float variance(float brightness) const
    {
        const float place = clamp(brightness * (1 / codes_per_bin) - 0.5f, 0.0f, brightness_bins - 1.0f);
        const int below = lesser(static_cast<int>(place), brightness_bins - 2);
        return curve[below] + (place - static_cast<float>(below)) * (curve[below + 1] - curve[below]);
    }
};

// On the GPU this is approximate, to two units in the last place.
UPRES_INLINE float quotient(float dividend, float divisor)
{
#ifdef __CUDA_ARCH__
    return __fdividef(dividend, divisor);
#else
    return dividend / divisor;
#endif
}

// The frames of one colour component.
struct Stack {
    Source centre;
    Source neighbours[sides][UPRES_MAX_RADIUS]; // nearest first
    Source lit_by;                              // its noise depends on this: luma for chroma, else itself
    int shift_x, shift_y;                       // log2 of its subsampling

    // From one of its samples to the picture's pixels, in which motion is given.
    UPRES_INLINE Vector to_picture(float x, float y) const
    {
        return {(x + 0.5f) * static_cast<float>(1 << shift_x) - 0.5f,
                (y + 0.5f) * static_cast<float>(1 << shift_y) - 0.5f};
    }

    UPRES_INLINE Vector to_samples(Vector motion) const
    {
        return {motion.x * (1.0f / static_cast<float>(1 << shift_x)),
                motion.y * (1.0f / static_cast<float>(1 << shift_y))};
    }

    // The mean of four samples that are `spacing` apart from (x, y), in 8-bit codes.
    UPRES_INLINE float brightness(int x, int y, int spacing) const
    {
        int sum = 0;
        UPRES_UNROLL
        for (int i = 0; i < 4; i++)
            sum += lit_by.clamped((x + i % 2 * spacing) << shift_x, (y + i / 2 * spacing) << shift_y);
        return static_cast<float>(sum) * (codes_per_level / 4);
    }
};

struct Volume {
    Stack stacks[max_colours]; // the first is the largest
    int count;
    Path paths[sides];
};

} // namespace upres::flow
