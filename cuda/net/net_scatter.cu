// Writes the output planes from the last tensors: depth to space, the sum with the enlarged input, and the
// codes.
#include "cuda/net/gather.cuh"

namespace upres::cuda {
namespace {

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
__device__ __forceinline__ void encode_rows(const ScatterPlane &plane, int x, int y, int top,
                                            const Bases &bases, int (&codes)[Rows][Block])
{
    constexpr int at_once = Block % 4 == 0 || Block == 2 ? 4 : Block % 2 == 0 ? 2 : 1; // channels to a load
    const Coding &coding = plane.coding;
    float values[Rows * Block];
#pragma unroll
    for (int first = 0; first < Rows * Block; first += at_once) {
        const unsigned channel = plane.packing.first_channel + top * Block + first;
        const auto some = *reinterpret_cast<const Vector<Half, at_once> *>(
            plane.input.at(x, y, channel / group_channels)->channels + channel % group_channels);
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
#pragma unroll
    for (int i = 0; i < Rows * Block; i++)
        codes[i / Block][i % Block] = floor_code(values[i], coding.low, coding.high);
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

// Writes the blocks of column x, in every plain_rows-th row of `rows`.
template <int Block>
__device__ __forceinline__ void scatter_column(const ScatterPlane &plane, int x, Span rows)
{
    constexpr int at_once = lesser(Block, Block <= 4 ? 4 : 2); // rows
#pragma unroll 1
    for (int y = rows.begin; y < rows.end; y += plain_rows) {
        const Bases bases(plane, x, y);
#pragma unroll 1
        for (int top = 0; top < Block; top += at_once) {
            int codes[at_once][Block];
            encode_rows(plane, x, y, top, bases, codes);
            const int left = x * Block, first = y * Block + top;
            if (left + Block <= plane.target.width && first + at_once <= plane.target.height)
                store_codes(plane.target, left, first, codes);
            else
                store_cropped(plane.target, left, first, codes);
        }
    }
}

} // namespace

UPRES_KERNEL(net_scatter, ScatterArgs, plain_threads, 4)
{
    const ScatterPlane &plane = args.planes[blockIdx.z];
    const int x = plane.area.x.begin + blockIdx.x * plain_columns + threadIdx.x;
    const int top = plane.area.y.begin + blockIdx.y * scatter_rows + threadIdx.y;
    const Span rows{top, min(top + scatter_rows, plane.area.y.end)};
    if (x >= plane.area.x.end)
        return;
    switch (plane.packing.block) {
    case 1:
        return scatter_column<1>(plane, x, rows);
    case 2:
        return scatter_column<2>(plane, x, rows);
    case 3:
        return scatter_column<3>(plane, x, rows);
    case 4:
        return scatter_column<4>(plane, x, rows);
    case 6:
        return scatter_column<6>(plane, x, rows);
    default:
        return scatter_column<8>(plane, x, rows);
    }
}

} // namespace upres::cuda
