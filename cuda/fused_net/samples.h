// How levels enter and leave a network, and the cubic enlargement that SRCNN starts from.
#pragma once

#include "core/samples.h"

namespace upres::fused_net {

constexpr float levels_per_unit = 65536;

// A network sees -0.5 to 0.5. Every code of up to 12 bits is then exact in fp16.
UPRES_INLINE float to_unit(int level)
{
    return static_cast<float>(level) / levels_per_unit - 0.5F;
}

// The inverse, rounded. A network that overflows gives black or white.
UPRES_INLINE int to_level(float unit)
{
    return static_cast<int>((lesser(greater(unit, -0.5F), 1.0F) + 0.5F) * levels_per_unit + 0.5F);
}

constexpr int cubic_reach = 2;
constexpr int cubic_taps = 2 * cubic_reach + 1;

// Keys' cubic (a = -0.5) for each of the `scale` output samples of an input sample, centres aligned.
struct Cubic {
    // [phase][input sample - 2 to + 2]. Phase `scale` is the first of the next input sample.
    float weights[5][cubic_taps];

    // `sample(k)` is the input k samples away. Summing differences keeps flat input exactly flat.
    template <typename Sample>
    UPRES_INLINE float at(int phase, const Sample &sample) const
    {
        const float centre = sample(0);
        float change = 0;
        for (int k = -cubic_reach; k <= cubic_reach; k++)
            if (k)
                change += weights[phase][k + cubic_reach] * (sample(k) - centre);
        return centre + change;
    }
};

Cubic cubic_for(int scale);

// Division that rounds down, for positions that reach a little outside the picture.
UPRES_INLINE constexpr int input_position(int output_position, int scale)
{
    constexpr int margin = 16;
    return (output_position + margin * scale) / scale - margin;
}

} // namespace upres::fused_net
