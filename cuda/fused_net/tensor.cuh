// What both fused kernels are made of. A warp multiplies 16 pixels at a time; with g = lane / 4 and
// t = lane % 4, a lane holds channels 2t and 2t + 1 of every 8, for pixels g and g + 8.
#pragma once

#include "cuda/fused_net/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

// A layer's weights, in the registers of a warp.
template <int Outputs, int Inputs>
struct Weights {
    static constexpr int steps = Inputs / 8;
    static constexpr int size = fused_net::packed_words(Outputs, Inputs);
    uint32_t words[size / 32];

    __device__ __forceinline__ explicit Weights(const uint32_t *packed)
    {
#pragma unroll
        for (int i = 0; i < size / 32; i += 4)
            load_words<4>(words + i, packed + 32 * i + threadIdx.x % 32 * 4);
    }

    // Adds to outputs 8 * tile onward the products with 16 inputs from `input`, by instructions of Depth
    // inputs.
    template <int Depth>
    __device__ __forceinline__ void apply(float (&sum)[4], const uint32_t (&inputs)[4], int tile,
                                          int input) const
    {
        const int word = tile * steps + input / 8;
        if constexpr (Depth == 16) {
            mma_16x8x16(sum, inputs, words[word], words[word + 1]);
        } else {
            mma_16x8x8(sum, inputs[0], inputs[1], words[word]);
            mma_16x8x8(sum, inputs[2], inputs[3], words[word + 1]);
        }
    }
};

// The sums of 16 pixels.
template <int Outputs>
struct Sums {
    static constexpr int tiles = Outputs / 8;
    float of[tiles][4];
};

template <int Outputs>
struct Biases {
    float2 pairs[Outputs / 8];

    __device__ __forceinline__ explicit Biases(const float *biases)
    {
#pragma unroll
        for (int tile = 0; tile < Outputs / 8; tile++)
            pairs[tile] = __ldg(reinterpret_cast<const float2 *>(biases + 8 * tile) + threadIdx.x % 4);
    }

    __device__ __forceinline__ Sums<Outputs> sums() const
    {
        Sums<Outputs> result;
#pragma unroll
        for (int tile = 0; tile < Outputs / 8; tile++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                result.of[tile][i] = i % 2 ? pairs[tile].y : pairs[tile].x;
        return result;
    }
};

// Puts sample `index` of a row where word i holds samples i and i + 1, so that any two neighbours are one
// aligned load. The row has `count` samples.
__device__ __forceinline__ void store_in_pairs(uint32_t *row, int index, int count, float sample)
{
    __half *halves = reinterpret_cast<__half *>(row);
    const __half value = __float2half_rn(sample);
    if (index > 0)
        halves[2 * index - 1] = value;
    if (index < count - 1)
        halves[2 * index] = value;
}

// Calls body(strip, begin, end) for each run of rows in this block's share.
template <typename Body>
__device__ __forceinline__ void for_each_run(const fused_net::Strips &strips, const Body &body)
{
    const int first = blockIdx.x * strips.share;
    const int last = min(first + strips.share, strips.count * strips.rows);
    for (int strip = first / strips.rows; strip * strips.rows < last; strip++) {
        const int top = strip * strips.rows;
        body(strip, max(first - top, 0), min(last - top, strips.rows));
    }
}

} // namespace upres::cuda
