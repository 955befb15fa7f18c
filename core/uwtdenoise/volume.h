// The window of frames and the motion through it, as kernels and twins read them.
#pragma once

#include "core/flow/field.h"
#include "core/samples.h"
#include "core/wavelet/stages.h"

namespace upres::uwtdenoise {

constexpr int max_colours = wavelet::max_batch;
constexpr int sides = 2; // past and future
constexpr float codes_per_level = 1.0f / levels_per_code;

// The frames of one colour component.
struct Stack {
    Source centre;
    Source neighbours[sides][UPRES_MAX_RADIUS]; // nearest first
    Source lit_by;                              // its noise depends on this: luma for chroma, else itself
    int shift_x, shift_y;                       // log2 of its subsampling

    // From one of its samples to the picture's pixels, in which motion is given.
    UPRES_INLINE flow::Vector to_picture(float x, float y) const
    {
        return {(x + 0.5f) * static_cast<float>(1 << shift_x) - 0.5f,
                (y + 0.5f) * static_cast<float>(1 << shift_y) - 0.5f};
    }

    UPRES_INLINE flow::Vector to_samples(flow::Vector motion) const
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
    flow::Path paths[sides];
};

} // namespace upres::uwtdenoise
