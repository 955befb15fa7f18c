// What the mfsr kernels share: a thread's cell, its pixels in memory, and the blur.
#pragma once

#include "core/mfsr/solver.h"
#include "cuda/mfsr/blocks.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

using Real = __half;

constexpr int mfsr_threads = mfsr_columns * mfsr_rows;
constexpr int mfsr_tall_threads = mfsr_columns * mfsr_tall_rows;
constexpr unsigned whole_warp = 0xffffffff;

// This thread's cell, in blocks of Rows rows that overlap by Margin on each side.
template <int Rows, int Margin = 0>
struct Cell {
    int column = static_cast<int>(threadIdx.x);
    int row = static_cast<int>(threadIdx.y);
    int x = static_cast<int>(blockIdx.x) * (mfsr_columns - 2 * Margin) - Margin + column;
    int y = static_cast<int>(blockIdx.y) * (Rows - 2 * Margin) - Margin + row;

    __device__ __forceinline__ bool is_inner() const
    {
        return column >= Margin && column < mfsr_columns - Margin && row >= Margin && row < Rows - Margin;
    }
};

// One row of a cell's pixels, which is one load or store unless Factor is 3.
template <typename T, int Factor>
struct alignas(Factor == 3 ? sizeof(T) : sizeof(T) * Factor) Run {
    T values[Factor];

    __device__ __forceinline__ T &operator[](int i) { return values[i]; }
    __device__ __forceinline__ const T &operator[](int i) const { return values[i]; }
};

// `x` counts cells and `y` pixels.
template <int Factor, typename T>
__device__ __forceinline__ Run<T, Factor> &run_at(const mfsr::State &state, T *plane, int x, int y)
{
    return reinterpret_cast<Run<T, Factor> *>(plane)[y * state.width + x];
}

// The knots of this thread's cell. load(x, y) gives the Run of floats of any cell x in any row of pixels y.
// All the block's threads take part.
template <int Factor, typename Load>
__device__ __forceinline__ mfsr::Knots<float> blur_cell(const mfsr::State &state, const Cell<mfsr_rows> &cell,
                                                        const Load &load)
{
    constexpr int reach = mfsr::Blur::reach(Factor);
    constexpr int lines = mfsr_rows * Factor + 2 * reach;
    __shared__ mfsr::Pair<float> blurred[lines][mfsr_columns];

#pragma unroll
    for (int first = 0; first < lines; first += mfsr_rows) {
        const int line = first + cell.row;
        if (first + mfsr_rows > lines && line >= lines)
            break;
        Run<float, Factor> runs[5];
#pragma unroll
        for (int i = 0; i < 5; i++)
            runs[i] = load(cell.x + i - 2, (cell.y - cell.row) * Factor - reach + line);
        const auto pixel = [&](int i) { return runs[(i + 2 * Factor) / Factor][(i + 2 * Factor) % Factor]; };
        blurred[line][cell.column] = {state.blur.knot<Factor>(0, pixel), state.blur.knot<Factor>(1, pixel)};
    }
    __syncthreads();

    mfsr::Pair<float> column[Factor + 2 * reach];
#pragma unroll
    for (int j = 0; j < Factor + 2 * reach; j++)
        column[j] = blurred[cell.row * Factor + j][cell.column];
    mfsr::Knots<float> knots;
#pragma unroll
    for (int phase = 0; phase < 2; phase++) {
        knots.values[phase][0] = state.blur.knot<Factor>(phase, [&](int j) { return column[j + reach].x; });
        knots.values[phase][1] = state.blur.knot<Factor>(phase, [&](int j) { return column[j + reach].y; });
    }
    return knots;
}

} // namespace upres::cuda

// Defines the kernels name_x2, name_x3 and name_x4, which call function<Factor>(args).
#define UPRES_MFSR_KERNELS(name, Args, blocks, function)                                                     \
    UPRES_KERNEL(name##_x2, Args, mfsr_threads, blocks)                                                      \
    {                                                                                                        \
        function<2>(args);                                                                                   \
    }                                                                                                        \
    UPRES_KERNEL(name##_x3, Args, mfsr_threads, 2)                                                           \
    {                                                                                                        \
        function<3>(args);                                                                                   \
    }                                                                                                        \
    UPRES_KERNEL(name##_x4, Args, mfsr_threads, 2)                                                           \
    {                                                                                                        \
        function<4>(args);                                                                                   \
    }
