// What the denoiser knows of one component's noise. Values are in 8-bit codes, and variances in their
// squares.
#pragma once

#include "core/uwtdenoise/dct.h"
#include "core/wavelet/plane.h"

namespace upres::uwtdenoise {

constexpr int brightness_bins = 8;
constexpr float codes_per_bin = 256.0f / brightness_bins;

// The filters through which the stages see the noise: the wavelet's detail bands, level by level, and then a
// single sample and the means of 2x2 and 4x4 samples.
constexpr int mean_filters = 3;
constexpr int first_mean_filter = wavelet::max_levels * wavelet::details;
constexpr int filter_count = first_mean_filter + mean_filters;

// How much of the variance at each frequency of a Block a filter lets through.
struct Responses {
    Block filters[filter_count];
};

// The variance at a frequency, or after a filter, is variance(brightness) times its entry here.
struct Noise {
    float curve[brightness_bins];
    Block spectrum; // all 1 for white noise
    float filtered[filter_count];
    float measured_sigma; // for the statistics; the rest follows the caller's sigma if there is one

    UPRES_INLINE float variance(float brightness) const
    {
        const float place = clamp(brightness * (1 / codes_per_bin) - 0.5f, 0.0f, brightness_bins - 1.0f);
        const int below = lesser(static_cast<int>(place), brightness_bins - 2);
        return curve[below] + (place - static_cast<float>(below)) * (curve[below + 1] - curve[below]);
    }
};

// No variance is taken to be less, which keeps every division defined.
constexpr float least_variance = 1e-8f;

// On the GPU this is approximate, to two units in the last place.
UPRES_INLINE float quotient(float dividend, float divisor)
{
#ifdef __CUDA_ARCH__
    return __fdividef(dividend, divisor);
#else
    return dividend / divisor;
#endif
}

} // namespace upres::uwtdenoise
