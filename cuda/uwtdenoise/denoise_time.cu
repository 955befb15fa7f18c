// The temporal merge, with a thread for each cell.
#include "cuda/flow/cells.cuh"
#include "cuda/uwtdenoise/blocks.h"

namespace upres::cuda {
namespace {

using namespace uwtdenoise;

// The grid's third axis is the component.
// A cell stays in its thread's registers while it meets each neighbour, so no warped frame is ever stored.
template <typename Sample>
__device__ __forceinline__ void merge(const MergeArgs &args)
{
    __shared__ float shared[2][flow_cell_rows][flow_cell_columns]; // for even and odd turns
    const int component = blockIdx.z;
    const Stack &stack = args.volume.stacks[component];
    const Noise &noise = args.noise[component];
    const Plane &variances = args.variances[component].cells;
    const auto [across, down, column, row, block_writes, writes] =
        CellThread(variances.width, variances.height);
    if (!block_writes)
        return;

    Cell cell;
    cell.start(stack, noise, column, row);
    int turn = 0;
#pragma unroll 1
    for (int side = 0; side < sides; side++) {
        const int reach = args.volume.paths[side].reach();
#pragma unroll 1
        for (int step = 0; step < reach; step++, turn ^= 1) {
            const Mismatch mismatch =
                cell.compare(stack, noise, *args.interpolator, args.alignment, side, step);
            shared[turn][down][across] = mismatch.shared;
            __syncthreads();
            if (!writes)
                continue;
            float sum = mismatch.own;
#pragma unroll
            for (int i = 0; i < 9; i++)
                sum += shared[turn][down + i / 3 - 1][across + i % 3 - 1];
            cell.blend(sum);
        }
    }
    if (!writes)
        return;

    const Plane &merged = args.merged[component];
    variances.at<float>(column, row) = cell.variance_left(noise);
#pragma unroll
    for (int y = 0; y < cell_side; y++) {
        Vector<Sample, cell_side> line; // rows have room for a whole last cell
#pragma unroll
        for (int x = 0; x < cell_side; x++)
            line.values[x] = Sample(cell.merged(x, y));
        if (row * cell_side + y < merged.height)
            merged.at<Vector<Sample, cell_side>>(column, row * cell_side + y) = line;
    }
}

} // namespace

UPRES_KERNEL(denoise_merge_fp16, MergeArgs, flow_cell_threads, 2)
{
    merge<Half>(args);
}

UPRES_KERNEL(denoise_merge_fp32, MergeArgs, flow_cell_threads, 2)
{
    merge<float>(args);
}

} // namespace upres::cuda
