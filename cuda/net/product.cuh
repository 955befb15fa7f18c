// A warp's part of a step of a convolution, as mma.sync products of 16 columns by 16 inputs by 8 outputs.
//
// Each row of the input is read from shared memory once for each dx, and added to the three output rows that
// it touches. Weights come through the L1 cache, a turn ahead of their use, and take no shared memory.
#pragma once

#include "cuda/net/epilogue.cuh"

namespace upres::cuda {

// The order in which a row's inputs are read: `across` columns of two groups, then of the next two.
struct Walk {
    int turns;
    int across;
    int pair_bytes; // from two groups to the next two
};

template <int Width>
class WarpSums {
public:
    static constexpr int rows = step_shape(Width).rows;
    static constexpr int groups = step_shape(Width).groups();
    static constexpr int slices = step_shape(Width).slices;
    static constexpr int matrices = slices; // of 16 columns, side by side
    using Result = Results<groups, rows, 2 * matrices>;

    __device__ __forceinline__ static int slice() { return threadIdx.x / 32 % slices; }
    __device__ __forceinline__ static int first_column() { return threadIdx.x / 32 / slices * 16 * matrices; }

    // What this lane adds to a row's address for ldmatrix. The upper 8 of 16 inputs lie `upper_bytes`
    // further.
    __device__ __forceinline__ static int lane_offset(int upper_bytes)
    {
        return (first_column() + threadIdx.x % 16) * group_bytes + threadIdx.x % 32 / 16 * upper_bytes;
    }

    __device__ __forceinline__ WarpSums(const Convolution &convolution, int first_group)
    {
#pragma unroll
        for (int group = 0; group < groups; group++) {
            const int channel = (first_group + group) * group_channels + threadIdx.x % 4 * 2;
            const float initial[] = {initial_sum(convolution, channel),
                                     initial_sum(convolution, channel + 1)};
#pragma unroll
            for (int i = 0; i < rows * matrices * 4; i++)
                sums_[group][i / 4 / matrices][i / 4 % matrices][i % 4] = initial[i % 2];
        }
    }

    // Adds the products of Taps rows of the filter, for the first Groups groups. `row_at(i)` is this lane's
    // address in input row i. Returns the weights that follow; one turn of them is read, but not used.
    template <int Taps, int Groups, typename RowAt>
    __device__ __forceinline__ const uint2 *add(const uint2 *weights, const Walk &walk, const RowAt &row_at)
    {
        uint2 next[Taps * Groups];
        const auto fetch = [&] {
#pragma unroll
            for (int i = 0; i < Taps * Groups; i++)
                next[i] = __ldg(weights + 32 * i + threadIdx.x % 32);
        };
        fetch();
        int offset = 0, dx = 0, turns = walk.turns;
#pragma unroll 1
        do {
            uint2 now[Taps * Groups];
#pragma unroll
            for (int i = 0; i < Taps * Groups; i++)
                now[i] = next[i];
            weights += 32 * Taps * Groups;
            fetch();
#pragma unroll
            for (int row = 0; row < rows + Taps - 1; row++)
                add_row<Taps, Groups>(now, row, row_at(row) + offset + dx * group_bytes);
            if (++dx == walk.across) {
                dx = 0;
                offset += walk.pair_bytes;
            }
        } while (--turns > 0);
        return weights;
    }

    // Of the first `count` groups; the others are zero.
    __device__ __forceinline__ Result rounded(int count = groups) const
    {
        Result results{};
        results.each(count, [&](__half2 &pair, int group, int row, int run) {
            const float *sums = &sums_[group][row][run / 2][run % 2 * 2];
            pair = __floats2half2_rn(sums[0], sums[1]);
        });
        return results;
    }

private:
    template <int Taps, int Groups>
    __device__ __forceinline__ void add_row(const uint2 (&weights)[Taps * Groups], int row,
                                            const uint8_t *from)
    {
#pragma unroll
        for (int matrix = 0; matrix < matrices; matrix++) {
            uint32_t inputs[4];
            load_matrices(inputs, from + matrix * 16 * group_bytes);
#pragma unroll
            for (int i = 0; i < Taps * Groups; i++) {
                const int output_row = row - i / Groups;
                if (output_row >= 0 && output_row < rows)
                    mma_16x8x16(sums_[i % Groups][output_row][matrix], inputs, weights[i].x, weights[i].y);
            }
        }
    }

    float sums_[groups][rows][matrices][4];
};

template <int Groups>
__device__ __forceinline__ void load_parameters(__half2 (&parameters)[Groups], const Convolution &convolution,
                                                int first_group)
{
#pragma unroll
    for (int group = 0; group < Groups; group++)
        parameters[group] = activation_parameter(convolution, first_group + group);
}

} // namespace upres::cuda
