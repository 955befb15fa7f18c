// The arithmetic around the denoiser's network, which works in units of the noise. docs/fusion.md defines it.
#pragma once

#include "core/fusion/planes.h"
#include "core/uwtdenoise/merge.h"
#include "core/uwtdenoise/plane_set.h"

namespace upres::uwtdenoise {

// Pictures are scaled until their noise has this sigma. It is also the least sigma that they are scaled for,
// so they never grow.
constexpr float scaled_sigma = 0.5f;
constexpr float sigmas_per_output = 32;

UPRES_INLINE float mean_variance(const Noise &noise)
{
    float sum = 0;
    UPRES_UNROLL
    for (const float variance : noise.curve)
        sum += variance;
    return greater(sum * (1.0f / brightness_bins), least_variance);
}

UPRES_INLINE float sigma_of(const Noise &noise)
{
    return sqrtf(mean_variance(noise) * noise.filtered[first_mean_filter]);
}

// The variance of a mean of 2^octaves samples each way, over that of white noise with the same sigma.
UPRES_INLINE float coarseness(const Noise &noise, int octaves)
{
    return quotient(noise.filtered[first_mean_filter + octaves] * static_cast<float>(1 << 2 * octaves),
                    noise.filtered[first_mean_filter]);
}

// Makes the centre's planes for one run of the network.
struct ScaleArgs {
    Stack luma;          // or any one component
    Source chroma[2];    // no data beside any other
    const Noise *noise;  // theirs
    float *gains;        // it writes one for each
    int columns, rows;   // of cells
    PlaneSet full, half; // Y; U, V and the four planes of the noise
};

UPRES_INLINE void scale_cell(const ScaleArgs &args, int column, int row)
{
    const bool has_chroma = args.chroma[0].data != nullptr;
    const auto gain_of = [&](int component) {
        const float gain = quotient(scaled_sigma, greater(sigma_of(args.noise[component]), scaled_sigma));
        if (column == 0 && row == 0)
            args.gains[component] = gain;
        return gain;
    };
    const auto scaled = [](int level, float gain) {
        return fusion::scaled_sample(static_cast<float>(level) * codes_per_level, gain);
    };

    const float gain = gain_of(0);
    float samples[4];
    UPRES_UNROLL
    for (int i = 0; i < 4; i++)
        samples[i] = scaled(args.luma.centre.clamped(2 * column + i % 2, 2 * row + i / 2), gain);
    args.full.store_cell(column, row, samples);
    UPRES_UNROLL
    for (int i = 0; i < 2; i++)
        *args.half.at(i, column, row) =
            level_of(has_chroma ? scaled(args.chroma[i].at(column, row), gain_of(1 + i)) : 0);

    const Noise &noise = args.noise[0];
    const float ratios[] = {
        quotient(noise.variance(args.luma.brightness(2 * column, 2 * row, 1)), mean_variance(noise)),
        coarseness(noise, 1), coarseness(noise, 2),
        has_chroma ? (coarseness(args.noise[1], 1) + coarseness(args.noise[2], 1)) / 2 : 1};
    UPRES_UNROLL
    for (int i = 0; i < 4; i++)
        *args.half.at(2 + i, column, row) = level_of(log2f(greater(ratios[i], least_variance)) / 16);
}

// Brings the network's result for one component to the planes that the last stage reads.
struct UnscaleArgs {
    Source input, found;
    const Noise *noise;
    wavelet::Plane picture, removed;
};

template <typename Sample>
UPRES_INLINE void unscale_at(const UnscaleArgs &args, int x, int y)
{
    const float found = static_cast<float>(args.found.at(x, y) - zero_level) * (1.0f / (max_level + 1));
    args.picture.at<Sample>(x, y) =
        Sample(static_cast<float>(args.input.at(x, y)) * codes_per_level - mid_grey);
    args.removed.at<Sample>(x, y) = Sample(found * sigmas_per_output * sigma_of(*args.noise));
}

} // namespace upres::uwtdenoise
