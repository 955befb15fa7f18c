// What follows a convolution's sums: biases, operands, the activation and the store. It is done in fp16, on
// two channels at a time.
#pragma once

#include "cuda/net/load.cuh"

namespace upres::cuda {

// A warp's results for Groups x Rows x Runs matrices of 8 columns by 8 channels. Lane i holds column i / 4,
// channels 2 (i % 4) and the next, of each.
template <int Groups, int Rows, int Runs>
struct Results {
    __half2 pairs[Groups][Rows][Runs];

    // Calls visit(pair, row, run) for one group.
    template <typename Visit>
    __device__ __forceinline__ void in_group(int group, const Visit &visit)
    {
#pragma unroll
        for (int i = 0; i < Rows * Runs; i++)
            visit(pairs[group][i / Runs][i % Runs], i / Runs, i % Runs);
    }

    // Calls visit(pair, group, row, run) for the first `groups`.
    template <typename Visit>
    __device__ __forceinline__ void each(int groups, const Visit &visit)
    {
#pragma unroll
        for (int group = 0; group < Groups; group++)
            if (group < groups)
                in_group(group, [&](__half2 &pair, int row, int run) { visit(pair, group, row, run); });
    }
};

// Where a lane's results lie.
struct Place {
    int x, y;   // of its first result, in the picture
    int group;  // the first, counted within the Convolution
    int groups; // that were computed
    Area valid; // results outside this are spoilt, or another block's
};

__device__ __forceinline__ float whole_bias(const Convolution &convolution, int channel)
{
    const float bias = __ldg(convolution.biases + channel);
    return convolution.frame_biases && channel < convolution.channels
               ? bias + convolution.frame_biases[channel]
               : bias;
}

// The centred ReLU is max(sum + min(bias, 0), -max(bias, 0)), which is exactly zero when the sum is.
__device__ __forceinline__ float initial_sum(const Convolution &convolution, int channel)
{
    const float bias = whole_bias(convolution, channel);
    return convolution.activation == Activation::centred_relu ? fminf(bias, 0) : bias;
}

// The activation's value for this lane's two channels of a group: PReLU's slope, or else the least result.
__device__ __forceinline__ __half2 activation_parameter(const Convolution &convolution, int group)
{
    const int channel = group * group_channels + threadIdx.x % 4 * 2;
    if (convolution.activation == Activation::prelu)
        return __float22half2_rn(__ldg(reinterpret_cast<const float2 *>(convolution.slopes + channel)));
    if (convolution.activation == Activation::centred_relu)
        return __floats2half2_rn(-fmaxf(whole_bias(convolution, channel), 0),
                                 -fmaxf(whole_bias(convolution, channel + 1), 0));
    return __float2half2_rn(convolution.activation == Activation::clip ? convolution.low : 0);
}

template <int Groups, int Rows, int Runs>
__device__ __forceinline__ void activate(Results<Groups, Rows, Runs> &results, int groups,
                                         const Convolution &convolution, const __half2 (&parameters)[Groups])
{
    const __half2 zero = __float2half2_rn(0);
    const Activation activation = convolution.activation;
    if (activation == Activation::relu || activation == Activation::centred_relu ||
        activation == Activation::clip) {
        results.each(groups, [&](__half2 &x, int group, int, int) { x = __hmax2(x, parameters[group]); });
        const __half2 high = __float2half2_rn(convolution.high);
        if (activation == Activation::clip)
            results.each(groups, [&](__half2 &x, int, int, int) { x = __hmin2(x, high); });
    } else if (activation == Activation::prelu) {
        results.each(groups, [&](__half2 &x, int group, int, int) {
            x = __hfma2(__hmin2(x, zero), parameters[group], __hmax2(x, zero));
        });
    } else if (activation != Activation::none) {
        // sigmoid(x) is (1 + tanh(x / 2)) / 2, and SiLU is x times that.
        const __half2 scale = __float2half2_rn(activation == Activation::tanh ? 1 : 0.5F);
        const __half2 offset = __float2half2_rn(activation == Activation::tanh ? 0 : 0.5F);
        const bool silu = activation == Activation::silu;
        results.each(groups, [&](__half2 &x, int, int, int) {
            const __half2 curve = __hfma2(approximate_tanh(__hmul2(x, scale)), scale, offset);
            x = silu ? __hmul2(x, curve) : curve;
        });
    }
}

__device__ __forceinline__ Span overlap(Span a, Span b)
{
    return {max(a.begin, b.begin), min(a.end, b.end)};
}

// Calls visit(pair, address) for the valid results that `tensor` holds. `first_group` is the Convolution's.
template <int Groups, int Rows, int Runs, typename Visit>
__device__ __forceinline__ void each_in_tensor(Results<Groups, Rows, Runs> &results, const Place &place,
                                               const DeviceTensor &tensor, int first_group,
                                               const Visit &visit)
{
    const Span columns = overlap(place.valid.x, tensor.area.x);
    const Span rows = overlap(place.valid.y, tensor.area.y);
    const int start = first_group + place.group;
    const int groups = min(place.groups, tensor.groups - start);
    __half2 *first = reinterpret_cast<__half2 *>(tensor.at(place.x, place.y, start)) + threadIdx.x % 4;
#pragma unroll
    for (int row = 0; row < Rows; row++) {
        const int held = rows.holds(place.y + row) ? groups : 0;
#pragma unroll
        for (int group = 0; group < Groups; group++) {
            __half2 *line = first + 4 * (row * tensor.groups + group) * tensor.pitch;
#pragma unroll
            for (int run = 0; run < Runs; run++)
                if (group < held && columns.holds(place.x + 8 * run))
                    visit(results.pairs[group][row][run], line + 32 * run);
        }
    }
}

// Everything between the sums and the store. `own_input` adds the layer's input to an operand; see ChainLink.
template <int Groups, int Rows, int Runs, typename OwnInput>
__device__ __forceinline__ void finish(Results<Groups, Rows, Runs> &results, const Place &place,
                                       const Convolution &convolution, const __half2 (&parameters)[Groups],
                                       const OwnInput &own_input)
{
    // A loop of two turns keeps one copy of the loads in the instruction cache.
#pragma unroll 1
    for (int turn = 0; turn < 2; turn++) {
        const bool is_add = turn == 0;
        const DeviceTensor &tensor = is_add ? convolution.add : convolution.multiply;
        const float gain = own_input.gain(is_add);
        if (tensor.data || gain != 0) {
            Results<Groups, Rows, Runs> operand{};
            if (tensor.data)
                each_in_tensor(operand, place, tensor, convolution.first_group,
                               [](__half2 &pair, const __half2 *from) { pair = __ldcg(from); });
            if (gain != 0)
                own_input.add_to(operand, gain);
            results.each(Groups, [&](__half2 &x, int group, int row, int run) {
                const __half2 other = operand.pairs[group][row][run];
                x = is_add ? __hadd2(x, other) : __hmul2(x, other);
            });
        }
        if (is_add)
            activate(results, place.groups, convolution, parameters);
    }
}

// For a kernel that takes every operand from a tensor.
struct NoOwnInput {
    __device__ __forceinline__ static float gain(bool /*is_add*/) { return 0; }
    template <typename Operand>
    __device__ __forceinline__ static void add_to(Operand & /*operand*/, float /*gain*/)
    {
    }
};

template <int Groups, int Rows, int Runs>
__device__ __forceinline__ void store(Results<Groups, Rows, Runs> &results, const Place &place,
                                      const Convolution &convolution)
{
    each_in_tensor(results, place, convolution.output, convolution.first_group,
                   [](const __half2 &pair, __half2 *to) { *to = pair; });
}

} // namespace upres::cuda
