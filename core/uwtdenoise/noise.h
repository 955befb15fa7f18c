// What the denoiser knows of one component's noise. Values are in 8-bit codes, and variances in their
// squares.
#pragma once

#include "core/flow/align.h"
#include "core/uwtdenoise/dct.h"
#include "core/wavelet/stages.h"

namespace upres::uwtdenoise {

using flow::Alignment, flow::Interpolator, flow::Patch, flow::Place, flow::Stack, flow::Volume;
using flow::brightness_bins, flow::codes_per_bin, flow::codes_per_level, flow::max_colours, flow::quotient;
using flow::cell_area, flow::cell_side, flow::sides;

static_assert(max_colours == wavelet::max_batch && Interpolator::frequencies == block_side);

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
struct Noise : flow::NoiseCurve {
    Block spectrum; // all 1 for white noise
    float filtered[filter_count];
    float fresh;          // the share of the neighbours that bring noise of their own
    float measured_sigma; // for the statistics; the rest follows the caller's sigma if there is one
};

// No variance is taken to be less, which keeps every division defined.
constexpr float least_variance = 1e-8f;

} // namespace upres::uwtdenoise
