// A network's first layer, from the input planes to a tensor. Each warp has a slice of its outputs.
#include "cuda/net/pipeline_io.cuh"

namespace upres::cuda {

UPRES_UNORDERED_KERNEL(net_head, HeadArgs, 32 * wide_width / slice_channels,
                       head_warps *slice_channels / wide_width)
{
    const Course &course = args.course;
    const int tiles = align_up(args.output.count, 2), warp = warp_index(), slice = min(warp, tiles / 2 - 1);
    const Ring<group_channels> cells{dynamic_shared<Group>()};
    Group *results = cells.after(1).first;
    const CellChannel *channels = share_channels(results + tiles * ring_pitch, args.cells);
    RollingSums<cell_turns, 2> sums(args.layer.weights, 2 * slice, tiles);
    wait_for_previous();
    const SliceEpilogue<true> epilogue(args.layer, slice);

    Schedule schedule(course, 0);
    Cursor loading(course, -1);
#pragma unroll 1
    for (int step = 0; step <= last_step(course); step++) {
        CellSamples samples;
        if (warp < cell_warps)
            samples.load(channels, threadIdx.x, loading);
        if (warp == slice && schedule.steps.holds(step)) {
            sums.add_row<1>(
                [&](int turn) { return cell_turn(cells.row(step - 1), turn); },
                [&](int span, const float(&finished)[2][4]) { epilogue.store(results, span, finished); });
            if (schedule.is_complete(step) && course.area.y.holds(schedule.cursor.y))
                store_slice(args.output, slice, course, schedule.cursor, results);
            schedule.cursor.advance(course);
        }
        if (warp < cell_warps)
            samples.store(channels, args.cells.scaling, threadIdx.x, cells.row(step), [&](int column) {
                return args.unpadded.y.holds(loading.y) && args.unpadded.x.holds(loading.left + column);
            });
        loading.advance(course);
        __syncthreads();
    }
}

} // namespace upres::cuda
