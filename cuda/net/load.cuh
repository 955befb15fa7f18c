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
template <int Pitch, int MostGroups, typename RowAt>
__device__ __forceinline__ void load_patch(const DeviceTensor &tensor, const Extension &extension,
                                           const Patch &patch, const RowAt &row_at)
{
    const auto column_of = [&](int column) {
        return place_in(tensor.area.x, extension.padding, patch.left + column, extension.size.width);
    };
    const auto copy = [&](int column, int x, int row, int first, int stride) {
        const int y = place_in(tensor.area.y, extension.padding, patch.top + row, extension.size.height);
        const int held = (x | y) >= 0 ? tensor.groups - patch.first_group : 0;
        const Group *from = tensor.data + ((y * tensor.groups + patch.first_group) * tensor.pitch + x);
        Group *to = row_at(row) + column;
#pragma unroll
        for (int step = 0; step < MostGroups; step += stride) {
            const int group = first + step;
            if (group < patch.groups)
                copy_or_clear(to + group * Pitch, group < held ? from + group * tensor.pitch : tensor.data,
                              group < held);
        }
    };

    const int column = threadIdx.x % conv_columns;
    const int x = column_of(column);
#pragma unroll 2
    for (int row = 0; row < patch.rows; row++)
        copy(column, x, row, threadIdx.x / conv_columns, conv_threads / conv_columns);

    // The columns beyond 64 come in pairs. Each 16 threads take the groups of a pair.
    for (int extra = conv_columns + threadIdx.x % 2; extra < patch.columns; extra += 2)
        for (int row = threadIdx.x / 16; row < patch.rows; row += conv_threads / 16)
            copy(extra, column_of(extra), row, threadIdx.x % 16 / 2, MostGroups);
}

// Whether a patch of 66 columns is whole rows of a tensor with Groups groups, as most are.
template <int Groups>
__device__ __forceinline__ bool is_plain(const DeviceTensor &tensor, const Extension &extension,
                                         const Patch &patch)
{
    const int top = max(tensor.area.y.begin, 0), bottom = min(tensor.area.y.end, extension.size.height);
    return tensor.groups == Groups && patch.top >= top && patch.top + patch.rows <= bottom;
}

// load_patch() for such a patch of Rows rows, in a fraction of the instructions.
template <int Pitch, int Groups, int Rows, typename RowAt>
__device__ __forceinline__ void load_plain_patch(const DeviceTensor &tensor, const Extension &extension,
                                                 const Patch &patch, const RowAt &row_at)
{
    const Group *top = tensor.at(tensor.area.x.begin, patch.top, 0);
    const auto copy = [&](int column, int row, int group, int further) {
        const int x = place_in(tensor.area.x, extension.padding, patch.left + column, extension.size.width);
        const Group *from = top + (group * tensor.pitch + max(x, 0));
        copy_or_clear(row_at(row) + (group + further) * Pitch + column,
                      from + ptrdiff_t{tensor.pitch} * (row * Groups + further), x >= 0);
    };
    constexpr int stride = conv_threads / conv_columns;
#pragma unroll
    for (int line = 0; line < Rows * Groups; line += stride)
        copy(threadIdx.x % conv_columns, line / Groups, threadIdx.x / conv_columns, line % Groups);
    if (threadIdx.x < 2 * Rows * Groups)
        copy(conv_columns + threadIdx.x % 2, threadIdx.x / 2 / Groups, threadIdx.x / 2 % Groups, 0);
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
