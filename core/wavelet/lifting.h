// The lifting steps of JPEG 2000's two wavelets. Even samples become the low band, and odd ones the high
// band.
#pragma once

#include <type_traits>

#include "core/portable.h"

namespace upres::wavelet {

// Step 0 predicts the odd samples from the sum of their two neighbours, step 1 updates the even ones, and so
// on in turn. With integers this is the reversible transform.
struct Cdf53 {
    static constexpr int steps = 2;
    static constexpr float high_gain = 1; // the low band is divided by it

    UPRES_INLINE static int change(int step, int sum) { return step == 0 ? -(sum >> 1) : (sum + 2) >> 2; }
    UPRES_INLINE static float change(int step, float sum) { return (step == 0 ? -0.5f : 0.25f) * sum; }
};

struct Cdf97 {
    static constexpr int steps = 4;
    static constexpr float high_gain = 1.230174105f;

    UPRES_INLINE static float change(int step, float sum)
    {
        const float weights[steps] = {-1.586134342f, -0.05298011857f, 0.8829110755f, 0.4435068520f};
        return weights[step] * sum;
    }
};

// What arithmetic on stored samples is done in.
template <typename Sample>
using Number = std::conditional_t<std::is_integral_v<Sample>, int, float>;

// Integers wrap round on overflow, as they do on the GPU.
UPRES_INLINE int plus(int a, int b)
{
    return static_cast<int>(static_cast<unsigned>(a) + static_cast<unsigned>(b));
}

UPRES_INLINE float plus(float a, float b)
{
    return a + b;
}

// One step at one sample; `Sign` is 1 to make it and -1 to undo it.
template <typename Scheme, int Sign, typename Value>
UPRES_INLINE Value lifted(int step, Value before, Value value, Value after)
{
    return plus(value, Sign * Scheme::change(step, plus(before, after)));
}

// The scaling after the last step, or its inverse.
template <typename Scheme, int Sign, typename Value>
UPRES_INLINE Value scaled(bool high, Value value)
{
    if constexpr (Scheme::high_gain == 1)
        return value;
    else
        return value * (high == (Sign > 0) ? Scheme::high_gain : 1 / Scheme::high_gain);
}

} // namespace upres::wavelet
