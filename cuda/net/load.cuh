// Brings rows of a tensor into shared memory, padded as a convolution asks.
#pragma once

#include "cuda/net/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

using namespace net;

// Where a tensor keeps the value of `position`, counted from the start of `held`. It is negative where the
// value is zero, and where no result of this tile depends on it.
__device__ __forceinline__ int place_in(Span held, Padding padding, int position, int count)
{
    if (padding != Padding::none && (position < 0 || position >= count)) {
        if (padding == Padding::zero)
            return -1;
        position = padded(padding, position, count);
    }
    return position < held.end ? position - held.begin : -1;
}

// What is to be copied. Groups that the tensor lacks become zero.
struct Patch {
    int left, top;
    int columns, rows; // 64 to 72 columns
    int first_group, groups;
};

// Starts the copies; finish_copies() and a barrier complete them. `row_at(i)` is where row i goes, with
// `Pitch` columns to a group.
template <int Pitch, typename RowAt>
__device__ __forceinline__ void load_patch(const DeviceTensor &tensor, const Extension &extension,
                                           const Patch &patch, const RowAt &row_at)
{
    const auto column_of = [&](int column) {
        return place_in(tensor.area.x, extension.padding, patch.left + column, extension.size.width);
    };
    const auto copy = [&](int column, int x, int row, int group) {
        const int y = place_in(tensor.area.y, extension.padding, patch.top + row, extension.size.height);
        const int from = patch.first_group + group;
        const bool held = (x | y) >= 0 && from < tensor.groups;
        copy_or_clear(row_at(row) + group * Pitch + column,
                      tensor.data + (held ? (y * tensor.groups + from) * tensor.pitch + x : 0), held);
    };

    const int column = threadIdx.x % conv_columns;
    const int x = column_of(column);
    for (int group = threadIdx.x / conv_columns; group < patch.groups; group += conv_threads / conv_columns) {
#pragma unroll 4
        for (int row = 0; row < patch.rows; row++)
            copy(column, x, row, group);
    }

    // The columns beyond 64 come in pairs. Each 16 threads take up to 8 groups of a pair.
    const int group = threadIdx.x % 16 / 2;
    for (int extra = conv_columns + threadIdx.x % 2; extra < patch.columns && group < patch.groups;
         extra += 2)
        for (int row = threadIdx.x / 16; row < patch.rows; row += conv_threads / 16)
            copy(extra, column_of(extra), row, group);
}

// Asks for rows of 64 columns to be brought from DRAM into the L2 cache.
__device__ __forceinline__ void prefetch_rows(const DeviceTensor &tensor, int left, Span rows)
{
    const int x = left + threadIdx.x % 8 * 8;
    const int top = max(rows.begin, tensor.area.y.begin);
    const int lines = (min(rows.end, tensor.area.y.end) - top) * tensor.groups;
    if (tensor.area.x.holds(x))
        for (int line = threadIdx.x / 8; line < lines; line += conv_threads / 8)
            prefetch(tensor.at(x, top, line));
}

} // namespace upres::cuda
