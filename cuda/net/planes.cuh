// Between a picture's planes and a tensor, which may lie in global or in shared memory.
#pragma once

#include "cuda/net/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

using namespace net;

// Source::at() without its level(), so that nothing waits for the load yet.
__device__ __forceinline__ int sample_of(const Source &source, int x, int y)
{
    const uint8_t *sample = source.row(y) + x * source.step;
    return source.bytes == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample);
}

// A position of the gathered tensor, and where its group goes. The group becomes zero unless it is `held`.
struct Gathering {
    Group *to; // null to do nothing
    int x, y;
    bool held;
};

// A tap at a time, so that its loads for all the positions are in flight together.
template <int Count>
__device__ __forceinline__ void gather(const Gather &from, const Gathering (&places)[Count])
{
#pragma unroll
    for (const Gathering &place : places)
        if (place.to)
            *place.to = Group{};
#pragma unroll 1
    for (int channel = 0; channel < from.tap_count; channel++) {
        const Tap &tap = from.taps[channel];
        const Source &source = tap.source;
        int samples[Count];
        bool present[Count];
#pragma unroll
        for (int i = 0; i < Count; i++) {
            int x = places[i].x * tap.step + tap.dx, y = places[i].y * tap.step + tap.dy;
            present[i] = places[i].held;
            if (static_cast<unsigned>(x) >= static_cast<unsigned>(source.width) ||
                static_cast<unsigned>(y) >= static_cast<unsigned>(source.height)) {
                x = sample_at(from.fill, x, tap.filled.width, source.width);
                y = sample_at(from.fill, y, tap.filled.height, source.height);
                present[i] &= x != absent && y != absent;
            }
            samples[i] = present[i] ? sample_of(source, x, y) : 0;
        }
#pragma unroll
        for (int i = 0; i < Count; i++)
            if (present[i])
                places[i].to->channels[channel] = Half(from.scaling.value(source.level(samples[i])));
    }
}

// The samples of the base under one block, as [lower half][right half].
struct Bases {
    int samples[2][2] = {};

    __device__ __forceinline__ Bases(const ScatterPlane &plane, int x, int y)
    {
        const Source &base = plane.base;
        const int span = plane.packing.base_span;
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (span)
                samples[i / 2][i % 2] = sample_of(base, min(x * span + i % 2 * (span - 1), base.width - 1),
                                                  min(y * span + i / 2 * (span - 1), base.height - 1));
    }
};

// One row of a block. The base is added in fp32, so a picture keeps more bits than a tensor has. The codes
// are the low 16 bits of the results.
template <int Block>
__device__ __forceinline__ void encode_row(const ScatterPlane &plane, const Group *groups, int pitch, int x,
                                           int y, int row, const int (&bases)[2], int (&codes)[Block])
{
    constexpr int at_once = Block % 4 == 0 ? 4 : Block % 2 == 0 ? 2 : 1; // channels to a load
    const Coding &coding = plane.coding;
    const auto offset = [&](int base) {
        return fmaf(static_cast<float>(plane.base.level(base)), coding.base_gain, coding.offset);
    };
    const float offsets[] = {offset(bases[0]), offset(bases[1])};
    float values[Block];
#pragma unroll
    for (int first = 0; first < Block; first += at_once) {
        const unsigned channel = plane.packing.first_channel + row * Block + first;
        const auto some = *reinterpret_cast<const Vector<Half, at_once> *>(
            groups[channel / group_channels * pitch].channels + channel % group_channels);
#pragma unroll
        for (int i = first; i < first + at_once; i++)
            values[i] =
                fmaf(static_cast<float>(some.values[i - first]), coding.gain, offsets[2 * i + 1 >= Block]);
    }
    if (plane.target.dither) {
#pragma unroll
        for (int i = 0; i < Block; i++)
            values[i] +=
                coding.per_level * static_cast<float>(plane.target.dither_at(x * Block + i, y * Block + row));
    }
    // Next to 2^23 a float's last place is worth 1, which rounds down faster than a conversion does.
#pragma unroll
    for (int i = 0; i < Block; i++)
        codes[i] =
            __float_as_int(__fadd_rd(fminf(fmaxf(values[i], coding.low), coding.high), 0x1p23F)) & 0xffff;
}

// Writes the blocks of column x, in every `stride`th row of `rows`. `groups_at(y)` is a position's first
// group, and the next lies `pitch` further.
template <int Block, typename GroupsAt>
__device__ __forceinline__ void scatter_column(const ScatterPlane &plane, int x, Span rows, int stride,
                                               const GroupsAt &groups_at, int pitch)
{
    const Target &target = plane.target;
    const int columns = target.width - x * Block;
    const uintptr_t address_bits = reinterpret_cast<uintptr_t>(target.data) | target.pitch;
    constexpr bool packs = (Block & (Block - 1)) == 0;
    const bool packed = packs && columns >= Block && target.step == target.bytes &&
                        (address_bits & (Block * target.bytes - 1)) == 0;
    Bases next(plane, x, rows.begin);
#pragma unroll 1
    for (int y = rows.begin; y < rows.end; y += stride) {
        const Bases bases = next;
        next = Bases(plane, x, y + stride);
        const Group *groups = groups_at(y);
#pragma unroll(Block <= 4 ? Block : 1)
        for (int row = 0; row < Block; row++) {
            if (y * Block + row >= target.height)
                break;
            const bool lower = 2 * row + 1 >= Block;
            const int pair[] = {lower ? bases.samples[1][0] : bases.samples[0][0],
                                lower ? bases.samples[1][1] : bases.samples[0][1]};
            int codes[Block];
            encode_row(plane, groups, pitch, x, y, row, pair, codes);
            if (!packed) {
#pragma unroll
                for (int i = 0; i < Block; i++)
                    if (i < columns)
                        target.store_code(x * Block + i, y * Block + row, codes[i]);
            } else if constexpr (packs) {
                store_packed(target.address(x * Block, y * Block + row), target, codes);
            }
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
