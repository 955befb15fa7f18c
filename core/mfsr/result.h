// Reading the solver's picture, for both back ends.
#pragma once

#include "core/mfsr/trust.h"

namespace upres::mfsr {

// One sample of a half-size picture, by the antialiased cubic.
template <typename Real>
UPRES_INLINE void halve_at(const HalveArgs &args, int x, int y)
{
    constexpr int taps = 8;
    constexpr float weights[taps] = {-3, -9, 29, 111, 111, 29, -9, -3};
    constexpr float weight_sum = 256;
    const auto filter = [&](const auto &pixel) {
        float sum = 0;
        for (int j = 0; j < taps; j++) {
            float row_sum = 0;
            for (int i = 0; i < taps; i++)
                row_sum += weights[i] * pixel(2 * x + args.shift + i - (taps / 2 - 1),
                                              2 * y + args.shift + j - (taps / 2 - 1));
            sum += weights[j] * row_sum;
        }
        return sum * (1 / (weight_sum * weight_sum));
    };
    const float level =
        args.polished.data
            ? filter([&](int i, int j) { return static_cast<float>(args.polished.clamped(i, j)); })
            : filter([&](int i, int j) { return args.state.picture_at<Real>(i, j); }) * levels_per_code;
    args.target.store(x, y, static_cast<int>(rintf(level)));
}

// A pixel of the result, as a level.
template <typename Real>
UPRES_INLINE int result_at(const FinishArgs &args, int x, int y, float trust)
{
    const State &state = args.state;
    const float start = state.start_at(x, y);
    const float detail = args.polished.data
                             ? static_cast<float>(args.polished.at(x, y)) / levels_per_code - start
                             : static_cast<float>(state.detail.as<Real>()[y * state.start.width + x]);
    return static_cast<int>(rintf((start + trust * detail) * levels_per_code));
}

} // namespace upres::mfsr
