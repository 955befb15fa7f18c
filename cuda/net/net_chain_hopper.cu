// Chains of 3x3 layers with 32 channels on Hopper, as wgmma products.
//
// A product has 64 outputs, so it makes two rows of 32 channels from the four input rows that they touch, and
// a quarter of its weights are zero. The weights are the left factor, in registers. The tensor cores read the
// right factor, 64 columns of 16 inputs, straight from shared memory.
#include "cuda/net/chain.cuh"
#include "cuda/runtime/hopper.cuh"

#ifdef UPRES_HOPPER_CODE

namespace upres::cuda {
namespace {

constexpr int width = warpgroup_chain_width;
constexpr int pitch_bytes = FeatureRows<width>::pitch * group_bytes;
constexpr int row_pairs = FeatureRows<width>::rows / 2;
constexpr int runs = conv_columns / 8;

using Result = Results<2, row_pairs, runs, 2>;

// A thin input takes two turns; see LinkForm.
template <bool Thin>
__device__ __forceinline__ Result products(const LinkStep<width> &step, const WarpPart &part)
{
    constexpr int turns = Thin ? 2 : 6;
    uint32_t weights[4][turns][4] = {}; // by input row
    const uint32_t *packed = step.weights() + 4 * (threadIdx.x % 64) - part.row * turns * 256;
#pragma unroll
    for (int row = 0; row < 4; row++)
#pragma unroll
        for (int turn = 0; turn < turns; turn++)
            if (row >= part.row && row < part.row + 3)
                preload_words<4>(weights[row][turn], packed + (row * turns + turn) * 256);
    float initial[2];
#pragma unroll
    for (int tile = 0; tile < 2; tile++) {
        const int channel = part.group * group_channels + warpgroup_channel(tile);
        initial[tile] = step.values(channel).initial[channel % 2];
    }
    finish_copies();
    show_copies_to_products();
    __syncthreads();

    float sums[row_pairs][runs][4];
#pragma unroll
    for (int pair = 0; pair < row_pairs; pair++) {
#pragma unroll
        for (int i = 0; i < runs * 4; i++)
            sums[pair][i / 4][i % 4] = initial[i % 4 / 2];
        begin_products(sums[pair]);
#pragma unroll
        for (int i = 0; i < 4 * turns; i++) {
            const int row = i / turns, turn = i % turns;
            const uint64_t input = describe_matrix(step.features.row(2 * pair + row - 2),
                                                   Thin ? group_bytes : pitch_bytes, 8 * group_bytes);
            start_product(sums[pair], weights[row][turn],
                          advance_matrix(input, turn / 3 * 2 * pitch_bytes + turn % 3 * group_bytes));
        }
        commit_products();
    }
#pragma unroll
    for (int pair = 0; pair < row_pairs; pair++)
        finish_products(sums[pair]);

    Result results;
    results.each(
        [&](__half2 &x, int tile, int pair, int run) { x = transposed_pair(sums[pair][run], tile); });
    return results;
}

__device__ __forceinline__ void run_link(const LinkStep<width> &step)
{
    const WarpPart part{0, static_cast<int>(threadIdx.x / 64 % 2),
                        static_cast<int>(threadIdx.x / 32 % 2 * 2)};
    Result results = step.form.thin ? products<true>(step, part) : products<false>(step, part);
    const PairValues values[] = {step.values(part.group * group_channels + Result::channel(0)),
                                 step.values(part.group * group_channels + Result::channel(1))};
    finish_link(step, part, results, values);
}

} // namespace

UPRES_UNORDERED_KERNEL(net_chain_hopper, ChainArgs, conv_threads, conv_blocks)
{
    // A weight of zero does not hide a NaN, and the first steps read rows that nothing has written.
    for (int index = threadIdx.x; index < chain_bytes(width, 0, args.lag) / group_bytes;
         index += conv_threads)
        dynamic_shared<uint4>()[index] = {};
    __syncthreads();
    wait_for_previous();
    run_chain<width>(args, [](const LinkStep<width> &step) { run_link(step); });
}

} // namespace upres::cuda

#endif
