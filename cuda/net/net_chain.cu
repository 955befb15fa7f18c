// Chains for every card: each warp multiplies alone, with mma.sync.
#include "cuda/net/chain.cuh"
#include "cuda/net/product.cuh"

namespace upres::cuda {
namespace {

template <int Width, int Tiles>
__device__ __forceinline__ auto products(const LinkForm &form, const uint32_t *weights,
                                         FeatureRows<Width> features, const PairValues (&values)[Tiles])
{
    using Sums = WarpSums<Width, Tiles>;
    constexpr int pitch_bytes = FeatureRows<Width>::pitch * group_bytes;
    const Walk walk{static_cast<int>(form.turns), static_cast<int>(form.across), 2 * pitch_bytes};
    const int mine = Sums::lane_offset(form.thin ? form.reach * group_bytes : pitch_bytes);
    const auto address = [&](int row) { return reinterpret_cast<const uint8_t *>(features.row(row)) + mine; };
    const auto await_input = [] {
        finish_copies();
        __syncthreads();
    };
    Sums sums(values);
    if (form.reach)
        sums.template add<3>(
            weights + Sums::slice() * walk.turns * turn_words(3, Tiles), walk,
            [&](int row) { return address(row - 2); }, await_input);
    else
        sums.template add<1>(
            weights + Sums::slice() * walk.turns * turn_words(1, Tiles), walk,
            [&](int row) { return address(row) + group_bytes; }, await_input);
    return sums.rounded();
}

template <int Tiles, int Width>
__device__ __forceinline__ void run_link(const LinkStep<Width> &step)
{
    using Sums = WarpSums<Width, Tiles>;
    const WarpPart part{Sums::first_column(), 0, Sums::slice() * Tiles};
    PairValues values[Tiles];
#pragma unroll
    for (int tile = 0; tile < Tiles; tile++)
        values[tile] = step.values(part.group * group_channels + Sums::Result::channel(tile));
    typename Sums::Result results = products(step.form, step.weights(), step.features, values);
    finish_link(step, part, results, values);
}

template <int Width>
__device__ __forceinline__ void run_warp_chain(const ChainArgs &args)
{
    run_chain<Width>(args, [](const LinkStep<Width> &step) {
        if (step.form.fewer_tiles)
            run_link<step_shape(Width).fewer_tiles()>(step);
        else
            run_link<step_shape(Width).tiles()>(step);
    });
}

} // namespace

#define CHAIN_KERNEL(width)                                                                                  \
    UPRES_KERNEL(net_chain_##width, ChainArgs, conv_threads, conv_blocks)                                    \
    {                                                                                                        \
        run_warp_chain<width>(args);                                                                         \
    }

CHAIN_KERNEL(16)
CHAIN_KERNEL(32)
CHAIN_KERNEL(48)
CHAIN_KERNEL(64)

} // namespace upres::cuda
