// Between a picture's planes and a tensor, which may lie in global or in shared memory.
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
        const bool zero = (extension.padding == Padding::zero) &
                          !(Span{0, width}.holds(xs[i]) & Span{0, height}.holds(ys[i]));
        Vector<uint32_t, group_channels / 2> group;
#pragma unroll
        for (int pair = 0; pair < group_channels / 2; pair++)
            group.values[pair] = zero ? 0 : pack_halves(values[2 * pair][i], values[2 * pair + 1][i]);
        if (row(i) < patch.rows)
            *reinterpret_cast<decltype(group) *>(row_at(row(i)) + column(i)) = group;
    }
}

// The samples of the base under one block, as [lower half][right half].
struct Bases {
    int samples[2][2] = {};

    __device__ __forceinline__ Bases(const ScatterPlane &plane, int x, int y)
    {
        const Source &base = plane.base;
        const int span = plane.packing.base_span;
        const auto at = [&](int dx, int dy) {
            return sample_of(base, min(x * span + dx, base.width - 1), min(y * span + dy, base.height - 1));
        };
        if (span == 1) {
            samples[0][0] = at(0, 0);
        } else if (span == 2) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                samples[i / 2][i % 2] = at(i % 2, i / 2);
        }
    }

    // The base is added in fp32, so a picture keeps more bits than a tensor has.
    __device__ __forceinline__ float offset(const ScatterPlane &plane, bool lower, bool right) const
    {
        const int level = plane.base.level(plane.packing.base_span != 2 ? samples[0][0]
                                           : lower                      ? samples[1][right]
                                                                        : samples[0][right]);
        return fmaf(static_cast<float>(level), plane.coding.base_gain, plane.coding.offset);
    }
};

// The codes of Rows rows of the block at (x, y), from its row `top`. They are the low 16 bits of the results.
template <int Rows, int Block>
__device__ __forceinline__ void encode_rows(const ScatterPlane &plane, const Group *groups, int pitch, int x,
                                            int y, int top, const Bases &bases, int (&codes)[Rows][Block])
{
    constexpr int at_once = Block % 4 == 0 || Block == 2 ? 4 : Block % 2 == 0 ? 2 : 1; // channels to a load
    const Coding &coding = plane.coding;
    float values[Rows * Block];
#pragma unroll
    for (int first = 0; first < Rows * Block; first += at_once) {
        const unsigned channel = plane.packing.first_channel + top * Block + first;
        const auto some = *reinterpret_cast<const Vector<Half, at_once> *>(
            groups[channel / group_channels * pitch].channels + channel % group_channels);
#pragma unroll
        for (int i = first; i < first + at_once; i++)
            values[i] =
                fmaf(static_cast<float>(some.values[i - first]), coding.gain,
                     bases.offset(plane, 2 * (top + i / Block) + 1 >= Block, 2 * (i % Block) + 1 >= Block));
    }
    if (plane.target.dither) {
#pragma unroll
        for (int i = 0; i < Rows * Block; i++)
            values[i] += coding.per_level * static_cast<float>(plane.target.dither_at(
                                                x * Block + i % Block, y * Block + top + i / Block));
    }
    // Next to 2^23 a float's last place is worth 1, which rounds down faster than a conversion does.
#pragma unroll
    for (int i = 0; i < Rows * Block; i++)
        codes[i / Block][i % Block] =
            __float_as_int(__fadd_rd(fminf(fmaxf(values[i], coding.low), coding.high), 0x1p23F));
}

template <int Rows, int Width>
__device__ __forceinline__ void store_cropped(const Target &target, int x, int y,
                                              const int (&codes)[Rows][Width])
{
#pragma unroll
    for (int i = 0; i < Rows * Width; i++)
        if (x + i % Width < target.width && y + i / Width < target.height)
            target.store_code(x + i % Width, y + i / Width, codes[i / Width][i % Width] & 0xffff);
}

// Writes the blocks of column x, in every `stride`th row of `rows`. `groups_at(y)` is a position's first
// group, and the next lies `pitch` further.
template <int Block, typename GroupsAt>
__device__ __forceinline__ void scatter_column(const ScatterPlane &plane, int x, Span rows, int stride,
                                               const GroupsAt &groups_at, int pitch)
{
    constexpr int at_once = Block <= 4 ? Block : 2; // rows
    Bases next(plane, x, rows.begin);
#pragma unroll 1
    for (int y = rows.begin; y < rows.end; y += stride) {
        const Bases bases = next;
        next = Bases(plane, x, y + stride);
#pragma unroll 1
        for (int top = 0; top < Block; top += at_once) {
            int codes[at_once][Block];
            encode_rows(plane, groups_at(y), pitch, x, y, top, bases, codes);
            const int left = x * Block, first = y * Block + top;
            if (left + Block <= plane.target.width && first + at_once <= plane.target.height)
                store_codes(plane.target, left, first, codes);
            else
                store_cropped(plane.target, left, first, codes);
        }
    }
}

// The same for the plane's own block, which is at most MostBlock.
template <int MostBlock, typename GroupsAt>
__device__ __forceinline__ void scatter(const ScatterPlane &plane, int x, Span rows, int stride,
                                        const GroupsAt &groups_at, int pitch)
{
    if (plane.packing.block == MostBlock || MostBlock == 1)
        scatter_column<MostBlock>(plane, x, rows, stride, groups_at, pitch);
    else if constexpr (MostBlock > 1)
        scatter<MostBlock - (MostBlock > 4 ? 2 : 1)>(plane, x, rows, stride, groups_at, pitch);
}

} // namespace upres::cuda
