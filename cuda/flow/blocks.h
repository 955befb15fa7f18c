// The block shapes of the flow kernels.
#pragma once

#include "core/flow/solver.h"

namespace upres::cuda {

// flow_shrink and flow_paint have a thread for each sample.
constexpr int flow_block_width = 32;
constexpr int flow_block_height = 4;

// A thread of flow_warp holds a quad: 2x2 pixels of the tile.
constexpr int flow_quad_columns = flow::tile_width / 2;
constexpr int flow_quad_rows = flow::tile_height / 2;

constexpr int flow_cut_threads = 1024;

// Alignment, and the denoiser's merge: a thread for each cell. The outermost ring only informs the cells
// inside it.
constexpr int flow_cell_columns = 32;
constexpr int flow_cell_rows = 8;
constexpr int flow_cell_threads = flow_cell_columns * flow_cell_rows;

} // namespace upres::cuda
