// The shapes of the wavelet kernels' blocks, which the host and the kernels agree on.
#pragma once

namespace upres::cuda {

// Undecimated: a thread walks down one column, over rows that are 2^level apart.
constexpr int uwt_threads = 128;
constexpr int uwt_strip = 16; // rows that it writes

// Lifting: a tile has a margin at either side, and a thread takes one column of one strip of it.
constexpr int lifting_columns = 128;
constexpr int lifting_margin = 4;
constexpr int lifting_strips = 2;
constexpr int lifting_strip = 16;
constexpr int lifting_tile_width = lifting_columns - 2 * lifting_margin;
constexpr int lifting_tile_height = lifting_strips * lifting_strip;

} // namespace upres::cuda
