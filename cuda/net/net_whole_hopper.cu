// A whole network on Hopper, where two warpgroups run the inner layers with wgmma.
#include "cuda/net/whole.cuh"
#include "cuda/runtime/hopper.cuh"

#ifdef UPRES_HOPPER_CODE

namespace upres::cuda::whole {
namespace {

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

} // namespace

UPRES_UNORDERED_KERNEL(net_whole_hopper, WholeArgs, whole_threads, 1)
{
    const auto run_inner = [&](int warp) { run_warpgroup(args, warp / 4, warp % 4); };
    run_whole(args, run_inner, [] { show_copies_to_products(); });
}

} // namespace upres::cuda::whole

#endif
