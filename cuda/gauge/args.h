// The arguments of the gauge's two kernels.
#pragma once

#include "core/gauge/judge.h"

namespace upres::gauge {

constexpr int pool_warps = 8; // a lane has a patch, and a warp a part of each layer's outputs
constexpr int pool_threads = pool_warps * batch_patches;
constexpr int judge_threads = align_up(batch_groups * pooled, 32);

struct PoolArgs {
    Source luma;
    const PoolWeights *weights;
    BatchSums *sums; // [batches]
};

struct JudgeArgs {
    const JudgeWeights *weights;
    const BatchSums *sums;
    const Mixture *bias_weights; // [count]
    float *biases;               // [count]
    float *readings;
    int count;
    float sharpness;
};

} // namespace upres::gauge
