// A network's last layer, from its features to the output planes.
#include "cuda/net/tail.cuh"

namespace upres::cuda {
namespace {

template <int Width>
__device__ __forceinline__ void run_tail(const TailArgs &args)
{
    const Course &course = args.course;
    const Ring<Width> features{dynamic_shared<Group>()};
    const Ring<group_channels> cells{features.after(1).first};
    const int warp = warp_index(), warps = static_cast<int>(blockDim.x / 32);
    const bool gathers = args.tail.cells.channels[0].bytes != 0 && warp < cell_warps;
    for (int index = threadIdx.x; index < ring_rows * ring_pitch; index += 32 * warps)
        cells.first[index] = {}; // a network without cells multiplies them by zero
    const CellChannel *channels = share_channels(cells.after(1).first, args.tail.cells);
    TailWarp<Width> tail(args.tail, course, warp, channels);
    wait_for_previous();

    Cursor loading(course, -1);
#pragma unroll 1
    for (int step = 0; step <= last_step(course); step++) {
        CellSamples samples;
        if (gathers)
            samples.load(channels, threadIdx.x, loading);
#pragma unroll 1
        for (int group = 2 * warp; group < groups_for(Width); group += 2 * warps)
            copy_groups<2>(features.row(step), args.input, group, loading);
        loading.advance(course);
        tail.multiply(args.tail, step, features.row(step - 1), cells.row(step - 1));
        if (gathers)
            samples.store(channels, args.tail.cells.scaling, threadIdx.x, cells.row(step));
        tail.write(args.tail, course, step);
        finish_copies();
        __syncthreads();
    }
}

} // namespace

#define TAIL_KERNEL(width)                                                                                   \
    UPRES_UNORDERED_KERNEL(net_tail_##width, TailArgs, 32 * max_tail_warps, 1)                               \
    {                                                                                                        \
        run_tail<width>(args);                                                                               \
    }

TAIL_KERNEL(16)
TAIL_KERNEL(32)
TAIL_KERNEL(48)
TAIL_KERNEL(64)

} // namespace upres::cuda
