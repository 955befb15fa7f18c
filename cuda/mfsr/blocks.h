// The block shapes of the mfsr kernels. A thread stands for a cell, and a warp for a row of them.
#pragma once

#include "core/mfsr/align.h"

namespace upres::cuda {

constexpr int mfsr_columns = 32;
constexpr int mfsr_rows = 8;

// Kernels that share results between cells have taller blocks, whose outer cells only serve the inner ones.
constexpr int mfsr_tall_rows = 16;
constexpr int mfsr_align_margin = mfsr::align_radius;
constexpr int mfsr_compare_margin = 1;

} // namespace upres::cuda
