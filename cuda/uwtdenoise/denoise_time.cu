// The temporal stages, with a thread for each cell.
#include "cuda/runtime/kernel.cuh"
#include "cuda/uwtdenoise/blocks.h"

namespace upres::cuda {
namespace {

using namespace uwtdenoise;

constexpr int threads = denoise_cell_columns * denoise_cell_rows;

// A thread's cell, in a component of `columns` by `rows` cells.
struct CellThread {
    int across, down; // in the block
    int column, row;  // in the component
    bool block_writes, writes;

    __device__ __forceinline__ CellThread(int columns, int rows)
        : across(threadIdx.x), down(threadIdx.y),
          column(blockIdx.x * (denoise_cell_columns - 2) + across - 1),
          row(blockIdx.y * (denoise_cell_rows - 2) + down - 1),
          block_writes(column - across + 1 < columns && row - down + 1 < rows),
          writes(across > 0 && across < denoise_cell_columns - 1 && column < columns && down > 0 &&
                 down < denoise_cell_rows - 1 && row < rows)
    {
    }
};

// The grid's third axis is the component.
// A cell stays in its thread's registers while it meets each neighbour, so no warped frame is ever stored.
template <typename Sample>
__device__ __forceinline__ void merge(const MergeArgs &args)
{
    __shared__ float shared[2][denoise_cell_rows][denoise_cell_columns]; // for even and odd turns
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
    variances.at<float>(column, row) = cell.variance_left();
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

// The grid's third axis is the side.
UPRES_KERNEL(denoise_align, AlignArgs, threads, 3)
{
    __shared__ Constraint constraints[denoise_cell_rows][denoise_cell_columns];
    const int side = blockIdx.z;
    if (args.step >= args.paths[side].reach())
        return;
    const CellThread thread(args.alignment.columns, args.alignment.rows);
    const Place place = Place::of(args.guide, thread.column, thread.row);
    const flow::Vector predicted = predicted_motion(args, side, place);
    constraints[thread.down][thread.across] = constrain(args, side, place, predicted);
    __syncthreads();
    if (!thread.writes)
        return;
    const auto column_sum = [&](int across) {
        return sum_around(constraints[thread.down - 1][across], constraints[thread.down][across],
                          constraints[thread.down + 1][across]);
    };
    args.alignment.vectors[side][args.step][thread.row * args.alignment.columns + thread.column] =
        corrected_motion(sum_around(column_sum(thread.across - 1), column_sum(thread.across),
                                    column_sum(thread.across + 1)),
                         predicted);
}

UPRES_KERNEL(denoise_merge_fp16, MergeArgs, threads, 2)
{
    merge<Half>(args);
}

UPRES_KERNEL(denoise_merge_fp32, MergeArgs, threads, 2)
{
    merge<float>(args);
}

} // namespace upres::cuda
