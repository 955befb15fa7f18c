// What the lutsr kernels are made of. Each does every table at every rotation, from input to output samples.
#pragma once

#include "cuda/lutsr/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {

using namespace lutsr;

// A block's prepared pixels in shared memory: its tile, and `reach` more on every side.
UPRES_INLINE constexpr int patch_width(int scale)
{
    return tile_width(scale) + 2 * reach;
}

UPRES_INLINE constexpr int patch_height(int scale)
{
    return tile_height(scale) + 2 * reach;
}

// By squares there is no padding: five blocks then fit 32 KB, and the L1 cache gets the rest for the tables.
// By pixels, the padding puts a warp's four rows of 8 in different banks.
UPRES_INLINE constexpr int patch_pitch(int scale)
{
    return by_squares(scale) ? patch_width(scale) : 40;
}

// Calls keep(row, column, level) for each pixel of a patch, whose tile starts at `left` and `top`. Each
// thread stays in one column, and has all its loads in flight at once.
template <int Threads, int Width, int Height, typename Keep>
__device__ __forceinline__ void load_levels(const UpscaleArgs &args, int left, int top, const Keep &keep)
{
    constexpr int rows_at_once = Threads / Width;
    constexpr int passes = divide_up(Height, rows_at_once);
    const Source &source = args.source;
    const int column = threadIdx.x % Width;
    const int first_row = threadIdx.x / Width;
    if (first_row >= rows_at_once)
        return;
    const uint8_t *samples =
        source.data + args.convention.inside(left + column - reach, source.width) * source.step;
    int loaded[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const int y = args.convention.inside(top + first_row + pass * rows_at_once - reach, source.height);
        loaded[pass] = source.load(samples + y * source.pitch);
    }
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const int row = first_row + pass * rows_at_once;
        if (pass < passes - 1 || row < Height)
            keep(row, column, loaded[pass]);
    }
}

template <int Scale>
__device__ __forceinline__ void load_patch(const UpscaleArgs &args, int left, int top, uint32_t *patch)
{
    load_levels<threads(Scale), patch_width(Scale), patch_height(Scale)>(
        args, left, top,
        [&](int row, int column, int level) { patch[row * patch_pitch(Scale) + column] = prepare(level); });
}

// Weighted sums of a block's biased entries, two 16-bit lanes to a register. Three tables' worth fit.
template <int Scale>
struct Blend {
    static constexpr int words = block_words(Scale);
    uint32_t whole[words] = {}; // of whole words, whose bytes run into each other
    uint32_t odd[words] = {};   // of bytes 1 and 3 alone; the rest of `whole` is then bytes 0 and 2

    __device__ __forceinline__ void add(const uint32_t *entries, uint32_t weight)
    {
#pragma unroll
        for (int i = 0; i < words; i++) {
            whole[i] += weight * entries[i];
            odd[i] += weight * __byte_perm(entries[i], 0, 0x4341);
        }
    }

    __device__ __forceinline__ void add(const Blend &other)
    {
#pragma unroll
        for (int i = 0; i < words; i++) {
            whole[i] += other.whole[i];
            odd[i] += other.odd[i];
        }
    }

    __device__ __forceinline__ Blend from_left(int lanes) const
    {
        Blend moved;
#pragma unroll
        for (int i = 0; i < words; i++) {
            moved.whole[i] = __shfl_up_sync(~0U, whole[i], lanes);
            moved.odd[i] = __shfl_up_sync(~0U, odd[i], lanes);
        }
        return moved;
    }

    __device__ __forceinline__ int element(int index) const
    {
        const int word = index / 4;
        const uint32_t lanes = index % 2 ? odd[word] : whole[word] - (odd[word] << 8);
        return static_cast<int>(index % 4 < 2 ? lanes & 0xffff : lanes >> 16);
    }
};

// One look-up in a table whose nodes have Words words. It adds to a blend for each block of a node.
template <int Scale, int Words>
__device__ __forceinline__ void blend_nodes(const uint32_t *table, const uint32_t (&taps)[4],
                                            Blend<Scale> *blends)
{
    const Simplex simplex = find_simplex(taps[0], taps[1], taps[2], taps[3], padded_strides(Scale));
#pragma unroll
    for (int corner = 0; corner < 5; corner++) {
        uint32_t entries[Words];
        load_words<Words>(entries, table + size_t{simplex.corners[corner]} * Words);
#pragma unroll
        for (int block = 0; block < Words / block_words(Scale); block++)
            blends[block].add(entries + block * block_words(Scale), simplex.weights[corner]);
    }
}

// The look-up for the pixel that `pixel` points to in the patch.
template <int Scale, int Table>
__device__ __forceinline__ void look_up(const uint32_t *tables, const uint32_t *pixel, int rotation,
                                        Blend<Scale> *blends)
{
    uint32_t taps[4];
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        const Offset offset = tap_offset(Table, tap, rotation);
        taps[tap] = pixel[offset.y * patch_pitch(Scale) + offset.x];
    }
    blend_nodes<Scale, node_words(Scale, Table)>(tables + table_start(Scale, Table), taps, blends);
}

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void write_block(const UpscaleArgs &args, int x, int y, int centre,
                                            const Blend<Scale> (&blends)[rotations])
{
    int weights[rotations] = {1 << weight_bits, 1 << weight_bits, 1 << weight_bits, 1 << weight_bits};
    if constexpr (Weighted)
        args.weights.at(x, y, weights);
    constexpr int bias = Tables * entry_bias << fraction_bits;
    int levels[Scale * Scale];
#pragma unroll
    for (int i = 0; i < Scale * Scale; i++) {
        int sum = -bias * (weights[0] + weights[1] + weights[2] + weights[3]);
#pragma unroll
        for (int rotation = 0; rotation < rotations; rotation++) // turning back finds what lands here
            sum += blends[rotation].element(turned_index(i, Scale, -rotation & 3)) * weights[rotation];
        levels[i] = args.convention.level(centre, sum);
    }
    store_block<Scale>(args.target, x * Scale, y * Scale, levels);
}

} // namespace upres::cuda

// The kernels of one scale, given upscale<Scale, Tables, Weighted>() and the blocks for a multiprocessor.
#define LUTSR_KERNEL(name, scale, tables, weighted, blocks)                                                  \
    UPRES_KERNEL(name, UpscaleArgs, threads(scale), blocks)                                                  \
    {                                                                                                        \
        let_next_start();                                                                                    \
        upscale<scale, tables, weighted>(args);                                                              \
    }
#define LUTSR_KERNELS(scale, blocks)                                                                         \
    LUTSR_KERNEL(lutsr_x##scale##_t1, scale, 1, false, blocks)                                               \
    LUTSR_KERNEL(lutsr_x##scale##_t3, scale, 3, false, blocks)                                               \
    LUTSR_KERNEL(lutsr_x##scale##_t1_weighted, scale, 1, true, blocks)                                       \
    LUTSR_KERNEL(lutsr_x##scale##_t3_weighted, scale, 3, true, blocks)
