// Reads a chain's input straight from the picture's planes.
#pragma once

#include "cuda/net/load.cuh"

namespace upres::cuda {

// Source::at() without its level(), so that nothing waits for the load yet.
__device__ __forceinline__ int sample_of(const Source &source, int x, int y)
{
    const uint8_t *sample = source.data + x * source.step + ptrdiff_t{y} * static_cast<int>(source.pitch);
    return source.bytes == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample);
}

// As load_patch(), for 66 columns of one group that is read from the planes. It has no branches, so that all
// its loads are in flight together, and so it can only repeat edges: neither the fill nor the padding may
// reflect.
template <int MostRows, typename RowAt>
__device__ __forceinline__ void gather_patch(const Gather &from, const Extension &extension,
                                             const Patch &patch, const RowAt &row_at)
{
    // A thread takes every other row of a column, and then a position in the last two columns.
    constexpr int count = MostRows / 2 + 1;
    const auto column = [](int i) -> int {
        return i < count - 1 ? threadIdx.x % conv_columns : conv_columns + threadIdx.x % 2;
    };
    const auto row = [](int i) -> int {
        return i < count - 1 ? 2 * i + threadIdx.x / conv_columns : threadIdx.x / 2;
    };
    const auto [width, height] = extension.size;
    int xs[count], ys[count];
#pragma unroll
    for (int i = 0; i < count; i++) {
        xs[i] = patch.left + column(i);
        ys[i] = patch.top + row(i);
        if (extension.padding == Padding::edge) {
            xs[i] = clamp(xs[i], 0, width - 1);
            ys[i] = clamp(ys[i], 0, height - 1);
        }
    }

    int samples[group_channels][count] = {};
#pragma unroll
    for (int channel = 0; channel < group_channels && channel < from.tap_count; channel++) {
        const Tap &tap = from.taps[channel];
#pragma unroll
        for (int i = 0; i < count; i++)
            samples[channel][i] =
                sample_of(tap.source, clamp(xs[i] * tap.step + tap.dx, 0, tap.source.width - 1),
                          clamp(ys[i] * tap.step + tap.dy, 0, tap.source.height - 1));
    }
    float values[group_channels][count] = {};
#pragma unroll
    for (int channel = 0; channel < group_channels && channel < from.tap_count; channel++)
#pragma unroll
        for (int i = 0; i < count; i++)
            values[channel][i] = from.scaling.value(from.taps[channel].source.level(samples[channel][i]));

#pragma unroll
    for (int i = 0; i < count; i++) {
        const bool in_row = Span{0, height}.holds(ys[i]), in_column = Span{0, width}.holds(xs[i]);
        const bool zero = extension.padding == Padding::zero && !(in_row && in_column);
        Vector<uint32_t, group_channels / 2> group;
#pragma unroll
        for (int pair = 0; pair < group_channels / 2; pair++)
            group.values[pair] = zero ? 0 : pack_halves(values[2 * pair][i], values[2 * pair + 1][i]);
        if (row(i) < patch.rows)
            *reinterpret_cast<decltype(group) *>(row_at(row(i)) + column(i)) = group;
    }
}

} // namespace upres::cuda
