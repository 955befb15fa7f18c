// Blocks with a thread for each cell of 4x4 samples.
#pragma once

#include "cuda/flow/blocks.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

// A thread's cell, in a component of `columns` by `rows` cells.
struct CellThread {
    int across, down; // in the block
    int column, row;  // in the component
    bool block_writes, writes;

    __device__ __forceinline__ CellThread(int columns, int rows)
        : across(threadIdx.x), down(threadIdx.y), column(blockIdx.x * (flow_cell_columns - 2) + across - 1),
          row(blockIdx.y * (flow_cell_rows - 2) + down - 1),
          block_writes(column - across + 1 < columns && row - down + 1 < rows),
          writes(across > 0 && across < flow_cell_columns - 1 && column < columns && down > 0 &&
                 down < flow_cell_rows - 1 && row < rows)
    {
    }
};

} // namespace upres::cuda
