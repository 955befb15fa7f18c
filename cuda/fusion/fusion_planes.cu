// Writes the planes that a fusion network reads of each neighbour.
#include "core/fusion/planes.h"
#include "cuda/fusion/blocks.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

// The grid's third axis is the neighbour.
UPRES_KERNEL(fusion_compensate, fusion::CompensateArgs, fusion_threads, 3)
{
    const int column = blockIdx.x * fusion_columns + threadIdx.x;
    const int row = blockIdx.y * fusion_rows + threadIdx.y;
    if (column < args.cells[0].size.width && row < args.cells[0].size.height)
        compensate_cell(args, blockIdx.z, column, row);
}

} // namespace upres::cuda
