// The gauge's arithmetic, for both back ends:
//
//   4096 patches of 8x8 -> 64 filters -> 32 features -> their mean          pool(), a batch at a time
//   -> 32 hidden -> 4 readings, and the sharpness -> 16 mixed knobs         judge()
//   -> a bias for each channel of each layer                                frame_bias()
//
// A Team runs the steps: `each(count, body)` calls body(i) for every i below count, and returns when all
// have. Every sum has a fixed order, so the result does not depend on how the work is shared.
#pragma once

#include <cmath>

#include "core/samples.h"

namespace upres::gauge {

constexpr int side = 8; // of a patch, in pixels
constexpr int taps = side * side;
constexpr int patches = 4096;
constexpr int batch_patches = 32;
constexpr int batches = patches / batch_patches;
constexpr int filters = 64;
constexpr int features = 32;
constexpr int pooled = features + 1; // the last is the patches' weight
constexpr int readings = 4;
constexpr int knobs = readings + 1; // the last is the sharpness
constexpr int mixed_knobs = 16;

constexpr int step_across = 49471, step_down = 37345; // of the R2 sequence, in 65536ths of the picture
constexpr float full_weight_range = 4; // the code values that a patch must span to count in full
constexpr float least_weight = 1e-3F;  // added to the mean weight, which a flat frame leaves at zero
constexpr int batch_groups = 8;        // judge() first sums the batches in so many groups

template <int Inputs, int Outputs>
struct alignas(16) Dense {
    float weights[Inputs][Outputs];
    float biases[Outputs];

    // Count outputs, from `first`.
    template <int Count>
    UPRES_INLINE void apply(const float *inputs, int first, float (&sums)[Count]) const
    {
        UPRES_UNROLL
        for (int i = 0; i < Count; i++)
            sums[i] = biases[first + i];
        UPRES_UNROLL
        for (int input = 0; input < Inputs; input++) {
            UPRES_UNROLL
            for (int i = 0; i < Count; i++)
                sums[i] += inputs[input] * weights[input][first + i];
        }
    }

    UPRES_INLINE float output(const float *inputs, int index) const
    {
        float sum[1];
        apply(inputs, index, sum);
        return sum[0];
    }
};

struct PoolWeights {
    Dense<taps, filters> filter; // each sums to zero, and so ignores a patch's level
    Dense<filters, features> feature;
};

struct JudgeWeights {
    Dense<features, features> hidden;
    Dense<features, readings> reading;
    Dense<knobs, mixed_knobs> mix;
};

struct BatchSums {
    float values[pooled];
};

struct alignas(16) Mixture {
    float values[mixed_knobs];
};

// Rows are of odd length, so that a warp that has a patch in each lane meets no bank conflict.
struct PoolScratch {
    float samples[batch_patches][taps + 1];
    float responses[batch_patches][filters + 1];
    float weighted[batch_patches][pooled];
    int16_t ranges[side][2][batch_patches]; // each row's least and greatest sample
};

struct JudgeScratch {
    float groups[batch_groups][pooled];
    float means[features];
    float hidden[features];
    float settings[knobs];
    Mixture mixed;
};

// Where a patch starts along one axis.
UPRES_INLINE int patch_origin(int patch, int step, int length)
{
    const auto fraction = static_cast<uint32_t>(patch * step) % 65536;
    return static_cast<int>(fraction * greater(length - side + 1, 1) >> 16);
}

// Rounded to 8 bits, so that every depth reads alike.
UPRES_INLINE int code_at(const Source &luma, int x, int y)
{
    return shift_rounded(luma.clamped(x, y), 8);
}

// One row of a patch. The patch's first sample is taken off, which keeps the filters' sums small.
UPRES_INLINE void gather_row(const Source &luma, int batch, int patch, int row, PoolScratch &scratch)
{
    const int left = patch_origin(batch * batch_patches + patch, step_across, luma.width);
    const int top = patch_origin(batch * batch_patches + patch, step_down, luma.height);
    const int first = code_at(luma, left, top);
    int samples[side];
    UPRES_UNROLL
    for (int x = 0; x < side; x++)
        samples[x] = code_at(luma, left + x, top + row) - first;
    int least = 0, most = 0;
    UPRES_UNROLL
    for (int x = 0; x < side; x++) {
        scratch.samples[patch][row * side + x] = static_cast<float>(samples[x]);
        least = lesser(least, samples[x]);
        most = greater(most, samples[x]);
    }
    scratch.ranges[row][0][patch] = static_cast<int16_t>(least);
    scratch.ranges[row][1][patch] = static_cast<int16_t>(most);
}

// From 0 to 1. A flat patch, as in a black bar, says nothing about the encoder.
UPRES_INLINE float patch_weight(const PoolScratch &scratch, int patch)
{
    int least = 0, most = 0;
    UPRES_UNROLL
    for (int row = 0; row < side; row++) {
        least = lesser<int>(least, scratch.ranges[row][0][patch]);
        most = greater<int>(most, scratch.ranges[row][1][patch]);
    }
    return lesser(static_cast<float>(most - least) / full_weight_range, 1.0F);
}

// Sums one batch's weighted features. A layer's outputs for one patch are made in so many Parts.
template <int Parts, typename Team>
UPRES_INLINE void pool(const Team &team, const PoolWeights &weights, const Source &luma, int batch,
                       PoolScratch &scratch, BatchSums &result)
{
    team.each(batch_patches * side, [&](int i) { gather_row(luma, batch, i / side, i % side, scratch); });
    team.each(batch_patches * Parts, [&](int i) {
        constexpr int count = filters / Parts;
        const int patch = i % batch_patches, first = i / batch_patches * count;
        float sums[count];
        weights.filter.apply(scratch.samples[patch], first, sums);
        UPRES_UNROLL
        for (int k = 0; k < count; k++)
            scratch.responses[patch][first + k] = logf(1 + fabsf(sums[k]));
    });
    team.each(batch_patches * Parts, [&](int i) {
        constexpr int count = features / Parts;
        const int patch = i % batch_patches, first = i / batch_patches * count;
        const float weight = patch_weight(scratch, patch);
        float sums[count];
        weights.feature.apply(scratch.responses[patch], first, sums);
        UPRES_UNROLL
        for (int k = 0; k < count; k++)
            scratch.weighted[patch][first + k] = greater(sums[k], 0.0F) * weight;
        if (first == 0)
            scratch.weighted[patch][features] = weight;
    });
    team.each(pooled, [&](int channel) {
        float sum = 0;
        UPRES_UNROLL
        for (const auto &patch : scratch.weighted)
            sum += patch[channel];
        result.values[channel] = sum;
    });
}

// From the sums of every batch to scratch.mixed.
template <typename Team>
UPRES_INLINE void judge(const Team &team, const JudgeWeights &weights, const BatchSums *sums, float sharpness,
                        JudgeScratch &scratch)
{
    team.each(batch_groups * pooled, [&](int i) {
        const int group = i / pooled, channel = i % pooled;
        float sum = 0;
        UPRES_UNROLL
        for (int batch = 0; batch < batches / batch_groups; batch++)
            sum += sums[batch * batch_groups + group].values[channel];
        scratch.groups[group][channel] = sum;
    });
    team.each(features, [&](int i) {
        float sum = 0, weight = least_weight * patches;
        UPRES_UNROLL
        for (const auto &group : scratch.groups) {
            sum += group[i];
            weight += group[features];
        }
        scratch.means[i] = sum / weight;
    });
    team.each(features,
              [&](int i) { scratch.hidden[i] = greater(weights.hidden.output(scratch.means, i), 0.0F); });
    team.each(knobs, [&](int i) {
        scratch.settings[i] = i < readings ? tanhf(weights.reading.output(scratch.hidden, i)) : sharpness;
    });
    team.each(mixed_knobs, [&](int i) {
        scratch.mixed.values[i] = greater(weights.mix.output(scratch.settings, i), 0.0F);
    });
}

UPRES_INLINE float frame_bias(const Mixture &weights, const Mixture &mixed)
{
    float sum = 0;
    UPRES_UNROLL
    for (int i = 0; i < mixed_knobs; i++)
        sum += weights.values[i] * mixed.values[i];
    return sum;
}

} // namespace upres::gauge
