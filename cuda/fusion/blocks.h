// The shape of the blocks that have a thread for each cell of a fusion network.
#pragma once

namespace upres::cuda {

constexpr int fusion_columns = 32;
constexpr int fusion_rows = 8;
constexpr int fusion_threads = fusion_columns * fusion_rows;

} // namespace upres::cuda
