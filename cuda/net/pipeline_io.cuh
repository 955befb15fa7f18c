// Moves rows between a pipeline's shared memory and global memory: those of tensors, and the cells.
#pragma once

#include "cuda/net/pipeline.cuh"

namespace upres::cuda {

// A warp starts to copy a row of Count groups, from `first` on.
template <int Count>
__device__ __forceinline__ void copy_groups(Group *row, const TensorRows &tensor, int first,
                                            const Cursor &cursor)
{
    constexpr int rows_ahead = 3; // are fetched into the L2 cache
    const Span columns = tensor.held.x, rows = tensor.held.y;
    const int y = clamp(cursor.y, rows.begin, rows.end - 1), later = min(y + rows_ahead, rows.end - 1);
    const auto column_at = [&](int offset) {
        return clamp(cursor.left + offset, columns.begin, columns.end - 1);
    };
#pragma unroll
    for (int i = 0; i < Count; i++) {
        const int group = first + i;
        const auto [origin, stride] = tensor.groups[group];
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const int column = 32 * half + lane_index(), x = column_at(column);
            const bool inside = x == cursor.left + column && y == cursor.y;
            copy_or_clear(row + group * ring_pitch + 1 + column, origin + (y * stride + x),
                          (inside | tensor.repeats_edges) & (group < tensor.count));
        }
        prefetch(origin + (later * stride + column_at(2 * lane_index())));
    }
}

// A warp writes out its slice of a row. If there are addends, each lane has copied its own.
__device__ __forceinline__ void store_slice(const TensorRows &tensor, int slice, const Course &course,
                                            const Cursor &cursor, const Group *results,
                                            const Group *addends = nullptr)
{
    const auto at = [&](const Group *row, int i) {
        return reinterpret_cast<const uint4 *>(
            row)[(2 * slice + i / 2) * ring_pitch + 1 + i % 2 * 32 + lane_index()];
    };
    const auto add = [](uint32_t &to, uint32_t pair) {
        to = word_of(__hadd2(reinterpret_cast<__half2 &>(to), reinterpret_cast<__half2 &>(pair)));
    };
    __syncwarp();
    uint4 groups[] = {at(results, 0), at(results, 1), at(results, 2), at(results, 3)};
    if (addends) {
        finish_copies();
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint4 more = at(addends, i);
            add(groups[i].x, more.x);
            add(groups[i].y, more.y);
            add(groups[i].z, more.z);
            add(groups[i].w, more.w);
        }
    }
    const Span own = cursor.own_columns(course);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int group = 2 * slice + i / 2, x = cursor.left + i % 2 * 32 + lane_index();
        const auto [origin, stride] = tensor.groups[group];
        auto *to =
            reinterpret_cast<uint4 *>(origin + (cursor.y * stride + cursor.left + lane_index())) + i % 2 * 32;
        if ((group < tensor.count) & (x >= own.begin) & (x < own.end))
            *to = groups[i];
    }
}

// Lanes read different channels, which is slow in the kernel's arguments. So the whole block makes a copy in
// shared memory.
__device__ __forceinline__ const CellChannel *share_channels(Group *memory, const Cells &cells)
{
    auto *channels = reinterpret_cast<CellChannel *>(memory);
    if (threadIdx.x < group_channels)
        channels[threadIdx.x] = cells.channels[threadIdx.x];
    __syncthreads();
    return channels;
}

__device__ __forceinline__ PendingSample cell_sample(const CellChannel &channel, int x, int y)
{
    PendingSample sample;
    sample.load(channel.data + ptrdiff_t{channel.y.at(y)} * channel.pitch + channel.x.at(x), channel.bytes);
    return sample;
}

__device__ __forceinline__ float cell_value(const CellChannel &channel, Scaling scaling, PendingSample sample)
{
    return scaling.value(sample.value() << channel.up & channel.mask);
}

// A thread's part of a row of cells: one channel, in every twelfth column. `thread` counts among cell_warps.
class CellSamples {
public:
    __device__ __forceinline__ void load(const CellChannel *channels, int thread, const Cursor &cursor)
    {
        const CellChannel channel = channels[thread % group_channels];
#pragma unroll
        for (int i = 0; i < count; i++)
            samples_[i] = cell_sample(channel, cursor.left - 1 + column(thread, i), cursor.y);
    }

    // Cells are zero unless is_kept(their column of the strip).
    template <typename IsKept>
    __device__ __forceinline__ void store(const CellChannel *channels, Scaling scaling, int thread,
                                          Group *row, const IsKept &is_kept) const
    {
        const CellChannel channel = channels[thread % group_channels];
#pragma unroll
        for (int i = 0; i < count; i++) {
            const int place = column(thread, i);
            const float value = is_kept(place - 1) ? cell_value(channel, scaling, samples_[i]) : 0;
            if (i < count - 1 || place < chain_columns)
                reinterpret_cast<__half *>(row + place)[thread % group_channels] = __float2half_rn(value);
        }
    }

    __device__ __forceinline__ void store(const CellChannel *channels, Scaling scaling, int thread,
                                          Group *row) const
    {
        store(channels, scaling, thread, row, [](int /*column*/) { return true; });
    }

private:
    static constexpr int at_once = 32 * cell_warps / group_channels,
                         count = divide_up(chain_columns, at_once);

    __device__ __forceinline__ static int column(int thread, int i)
    {
        return thread / group_channels + i * at_once;
    }

    PendingSample samples_[count];
};

} // namespace upres::cuda
