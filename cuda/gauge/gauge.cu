// The gauge. Its work is so small that latency is what it costs, so each kernel fetches its weights while the
// one before it still runs, and lets the next one in early.
#include "cuda/gauge/args.h"
#include "cuda/runtime/kernel.cuh"
#include "cuda/runtime/team.cuh"

namespace upres::cuda {
namespace {

using namespace gauge;

// The copy is complete after the block's next barrier.
template <int Threads, typename Weights>
__device__ __forceinline__ void copy_to_shared(Weights &to, const Weights *from)
{
    constexpr int count = sizeof(Weights) / sizeof(uint4);
    uint4 words[divide_up(count, Threads)];
#pragma unroll
    for (int i = 0; i * Threads < count; i++)
        words[i] =
            __ldg(reinterpret_cast<const uint4 *>(from) + lesser<int>(i * Threads + threadIdx.x, count - 1));
#pragma unroll
    for (int i = 0; i * Threads < count; i++)
        if (i * Threads + threadIdx.x < count)
            reinterpret_cast<uint4 *>(&to)[i * Threads + threadIdx.x] = words[i];
}

} // namespace

// A block for each batch of patches.
UPRES_UNORDERED_KERNEL(gauge_pool, PoolArgs, pool_threads, 1)
{
    static_assert(pool_threads >= batch_patches * side);
    __shared__ PoolWeights weights;
    __shared__ PoolScratch scratch;
    copy_to_shared<pool_threads>(weights, args.weights);
    wait_for_previous();
    let_next_start();
    pool<pool_warps>(WholeBlock(), weights, args.luma, blockIdx.x, scratch, args.sums[blockIdx.x]);
}

// A thread for each bias. Every block judges the frame for itself.
UPRES_UNORDERED_KERNEL(gauge_judge, JudgeArgs, judge_threads, 1)
{
    __shared__ JudgeWeights weights;
    __shared__ JudgeScratch scratch;
    const int index = blockIdx.x * judge_threads + threadIdx.x;
    const Mixture own = args.bias_weights[lesser(index, args.count - 1)];
    copy_to_shared<judge_threads>(weights, args.weights);
    wait_for_previous();
    let_next_start();
    judge(WholeBlock(), weights, args.sums, args.sharpness, scratch);
    if (index < args.count)
        args.biases[index] = frame_bias(own, scratch.mixed);
    if (index < readings)
        args.readings[index] = scratch.settings[index];
}

} // namespace upres::cuda
