// A whole network of 32 channels as one pipeline, so that no tensor ever leaves the multiprocessor. This file
// has the head and the tail; net_whole.cu and net_whole_hopper.cu each add the inner layers.
//
//     warps 0-7    the four inner layers     288 products a step, for each of the four schedulers
//     warps 8-10   the cells and the tail     96
//     warp 11      the head                   96
#pragma once

#include "cuda/net/tail.cuh"

namespace upres::cuda::whole {

using Features = Ring<whole_width>;
using CellRing = Ring<group_channels, whole_cell_rows>;
using Epilogue = SliceEpilogue<false>;

constexpr int inner_warps = whole_inner_layers * whole_width / slice_channels;
constexpr int lead = 3; // steps that gather cells before the head makes its first row, in step 0

// The input of an inner layer, or after them of the tail.
__device__ __forceinline__ Features features(int layer)
{
    return Features{dynamic_shared<Group>()}.after(layer);
}

__device__ __forceinline__ CellRing cells()
{
    return {features(whole_inner_layers + 1).first};
}

// Each kind of warp has a loop of its own, for the sake of its registers, and they meet after every step.
template <typename Work>
__device__ __forceinline__ void each_step(const Course &course, const Work &work)
{
#pragma unroll 1
    for (int step = -lead; step <= last_step(course); step++) {
        work(step);
        meet_from_any_branch<whole_threads>();
    }
}

template <typename Publish>
__device__ __forceinline__ void run_head(const WholeArgs &args, const Publish &publish)
{
    constexpr int tiles = groups_for(whole_width);
    const HeldWeights<cell_turns, tiles> weights(args.head.weights, 0, tiles);
    wait_for_previous();
    const Epilogue epilogues[] = {{args.head, 0}, {args.head, 1}};
    const Span steps{0, args.course.share + 2 * args.course.layers};
    Cursor cursor(args.course, -args.course.layers);
    each_step(args.course, [&](int step) {
        if (!steps.holds(step))
            return;
        float sums[spans][tiles][4] = {};
#pragma unroll
        for (int i = 0; i < spans * 3 * cell_turns; i++) {
            const int span = i / (3 * cell_turns), row = i / cell_turns % 3, turn = i % cell_turns;
            uint32_t inputs[4];
            load_matrices(inputs, cell_turn(cells().row(step - 1 - row), turn) + 16 * span);
            weights.multiply(sums[span], inputs, turn, row);
        }
#pragma unroll
        for (int slice = 0; slice < 2; slice++) {
#pragma unroll
            for (int span = 0; span < spans; span++)
                epilogues[slice].store(features(0).row(step), span, sums[span] + 2 * slice);
            epilogues[slice].clear_outside(features(0).row(step), {0, spans}, cursor, args.size);
        }
        cursor.advance(args.course);
        publish();
    });
}

__device__ __forceinline__ void run_tail(const WholeArgs &args, int tile, const CellChannel *channels)
{
    // A row's cells are gathered two steps before the head makes it, and each layer delays it by two more.
    constexpr int cells_age = 3 + 2 * whole_inner_layers;
    static_assert(cells_age < whole_cell_rows);
    TailWarp<whole_width> tail(args.tail, args.course, tile, channels);
    wait_for_previous();
    const int thread = 32 * tile + lane_index();
    Cursor loading(args.course, -args.course.layers - 1);
    CellSamples samples;
    samples.load(channels, thread, loading);
    // The products come last, when the inner layers have left the tensor cores.
    each_step(args.course, [&](int step) {
        samples.store(channels, args.tail.cells.scaling, thread, cells().row(step));
        loading.advance(args.course);
        samples.load(channels, thread, loading);
        tail.write(args.tail, args.course, step - 1);
        tail.multiply(args.tail, step, features(whole_inner_layers).row(step - 1),
                      cells().row(step - cells_age));
    });
    tail.write(args.tail, args.course, last_step(args.course));
}

// run_inner(warp) runs the inner layers, and publish() follows the head's stores of a row.
template <typename RunInner, typename Publish>
__device__ __forceinline__ void run_whole(const WholeArgs &args, const RunInner &run_inner,
                                          const Publish &publish)
{
    const CellChannel *channels = share_channels(cells().after(1).first, args.tail.cells);
    const int warp = warp_index();
    if (warp < inner_warps)
        run_inner(warp);
    else if (warp < inner_warps + cell_warps)
        run_tail(args, warp - inner_warps, channels);
    else
        run_head(args, publish);
}

} // namespace upres::cuda::whole
