// A whole network of 32 channels as one pipeline, so that no tensor ever leaves the multiprocessor.
//
//     warps 0-7    the four inner layers     288 products a step, for each of the four schedulers
//     warps 8-10   the cells and the tail     96
//     warp 11      the head                   96
#include "cuda/net/tail.cuh"
#include "cuda/runtime/hopper.cuh"

namespace upres::cuda {
namespace {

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

__device__ __forceinline__ void run_slice(const WholeArgs &args, int layer, int slice)
{
    SliceSums<whole_width> sums(args.layers[layer], slice);
    wait_for_previous();
    const Epilogue epilogue(args.layers[layer], slice);
    Schedule schedule(args.course, layer);
    each_step(args.course, [&](int step) {
        if (!schedule.steps.holds(step))
            return;
        Group *output = features(layer + 1).row(step);
        sums.step(features(layer).row(step - 1), output, epilogue);
        epilogue.clear_outside(output, {0, spans}, schedule.cursor, args.size);
        schedule.cursor.advance(args.course);
    });
}

#ifdef UPRES_HOPPER_CODE

// An inner layer as wgmma products of 64 columns by the 96 outputs of three rows. Both factors are in shared
// memory, and a warp gets one span of the sums.
//
// These sums cannot change registers, so the rows take turns at being the oldest. The filter's rows are kept
// in the order 2 1 0 2 1, and a step reads three of them from the place that suits it.
class WarpgroupLayer {
public:
    __device__ __forceinline__ WarpgroupLayer(const WholeArgs &args, int layer)
        : layer_(layer),
          schedule_(args.course, layer), epilogues_{{args.layers[layer], 0}, {args.layers[layer], 1}}
    {
    }

    // By a warpgroup; finish_copies() completes it.
    __device__ __forceinline__ static void load_weights(const WholeArgs &args, int layer)
    {
        static_assert(filter_row_bytes == conv_threads * 8);
        const int half = threadIdx.x % conv_threads / 64, offset = threadIdx.x % 64 * 16;
        const auto *packed = reinterpret_cast<const uint8_t *>(args.layers[layer].weights);
#pragma unroll
        for (int i = 0; i < turns * kept_rows; i += 2) {
            const int row = i + half, from = row / kept_rows * 3 + row % kept_rows % 3;
            copy_or_clear(weights(layer) + row * filter_row_bytes + offset,
                          packed + from * filter_row_bytes + offset, true);
        }
    }

    __device__ __forceinline__ void take_step(const WholeArgs &args, int step, int oldest, int span)
    {
        if (!schedule_.steps.holds(step))
            return;
        constexpr int matrix_bytes = 8 * group_bytes;
        const uint64_t inputs =
            describe_matrix(features(layer_).row(step - 1), ring_pitch_bytes, matrix_bytes);
        const uint64_t filters = describe_matrix(
            weights(layer_) + (oldest ? 3 - oldest : 0) * filter_row_bytes, matrix_bytes, 2 * matrix_bytes);
        begin_products(sums_);
#pragma unroll
        for (int turn = 0; turn < turns; turn++)
            start_product(sums_,
                          advance_matrix(inputs, turn / 3 * 2 * ring_pitch_bytes + turn % 3 * group_bytes),
                          advance_matrix(filters, turn * kept_rows * filter_row_bytes));
        commit_products();
        finish_products(sums_);

        Group *output = features(layer_ + 1).row(step);
#pragma unroll
        for (int slice = 0; slice < 2; slice++)
            epilogues_[slice].store(output, span, sums_ + oldest * tiles + 2 * slice);
#pragma unroll
        for (const Epilogue &epilogue : epilogues_)
            epilogue.clear_outside(output, {span, span + 1}, schedule_.cursor, args.size);
#pragma unroll
        for (int i = 0; i < tiles * 4; i++)
            sums_[oldest * tiles + i / 4][i % 4] = 0;
        schedule_.cursor.advance(args.course);
    }

private:
    static constexpr int tiles = groups_for(whole_width), turns = whole_width / 16 * 3, kept_rows = 5;
    static constexpr int filter_row_bytes = whole_layer_bytes / (turns * kept_rows); // in one turn

    __device__ __forceinline__ static uint8_t *weights(int layer)
    {
        return dynamic_shared<uint8_t>() + whole_bytes + layer * whole_layer_bytes;
    }

    int layer_;
    Schedule schedule_;
    Epilogue epilogues_[2];
    float sums_[3 * tiles][4] = {};
};

// Each of two warpgroups has two layers.
__device__ __forceinline__ void run_warpgroup(const WholeArgs &args, int first, int span)
{
    WarpgroupLayer::load_weights(args, first);
    WarpgroupLayer::load_weights(args, first + 2);
    wait_for_previous();
    WarpgroupLayer early(args, first), late(args, first + 2);
    finish_copies();
#pragma unroll 1
    for (int step = -lead;;) {
#pragma unroll
        for (int oldest = 0; oldest < 3; oldest++) {
            early.take_step(args, step, oldest, span);
            late.take_step(args, step, oldest, span);
            show_copies_to_products();
            meet_from_any_branch<whole_threads>();
            if (++step > last_step(args.course))
                return;
        }
    }
}

#endif

} // namespace

UPRES_UNORDERED_KERNEL(net_whole, WholeArgs, whole_threads, 1)
{
    run_whole(
        args, [&](int warp) { run_slice(args, warp / 2, warp % 2); }, [] {});
}

#ifdef UPRES_HOPPER_CODE
UPRES_UNORDERED_KERNEL(net_whole_hopper, WholeArgs, whole_threads, 1)
{
    run_whole(
        args, [&](int warp) { run_warpgroup(args, warp / 4, warp % 4); }, [] { show_copies_to_products(); });
}
#endif

} // namespace upres::cuda
