// The shapes of the denoiser's blocks, which the host and the kernels agree on.
#pragma once

#include "core/uwtdenoise/stages.h"

namespace upres::cuda {

constexpr int denoise_survey_threads = uwtdenoise::block_area;
constexpr int denoise_estimate_threads = 512;

// Undecimated levels: each warp of a block takes a strip of its own.
constexpr int denoise_lanes = 32;
constexpr int denoise_level_warps = 4;
constexpr int denoise_strip = 28; // rows that a warp shrinks

// The lanes that give a result; the rest are the filters' margins. Smoothing gives as many rows.
UPRES_INLINE constexpr int smoothed_side(int taps)
{
    return denoise_lanes + 1 - taps;
}

UPRES_INLINE constexpr int shrunk_lanes(int taps)
{
    return denoise_lanes - 2 * taps;
}

// Second phase: a thread for each column of blocks, over several rows of them.
constexpr int denoise_refine_columns = 64;
constexpr int denoise_refine_rows = 3;
constexpr int denoise_refine_block_rows = 6;
constexpr int denoise_refine_width = denoise_refine_columns - uwtdenoise::block_side;
constexpr int denoise_refine_height = (denoise_refine_block_rows - 1) * uwtdenoise::block_side;

// Kernels that work sample by sample.
constexpr int denoise_point_columns = 32;
constexpr int denoise_point_rows = 8;
constexpr int denoise_finish_run = 8; // samples along a row for each thread

} // namespace upres::cuda
