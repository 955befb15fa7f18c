// What the lutsr kernels and their host code share.
#pragma once

#include "core/lutsr/rotnet.h"

namespace upres::lutsr {

// The input pixels of one block. Each warp walks down its own rows; its first two lanes only feed the others.
constexpr int threads = 128;
constexpr int warp_rows = 12;
constexpr int tile_width = 32 - reach;
constexpr int tile_height = threads / 32 * warp_rows;

// On the GPU an entry is stored plus 128, and a block is padded to whole words.
constexpr int entry_bias = 128;

UPRES_INLINE constexpr int block_words(int scale)
{
    return divide_up(scale * scale, 4);
}

// The taps of the first two tables are the corners of a square, so each corner's pixel reads the same four
// values, at its own rotation. A node of those tables holds all four blocks, and one look-up serves them all.
constexpr int square_tables = 2;

// The words of a node: whole loads of 4 or 16 bytes.
UPRES_INLINE constexpr int node_words(int scale, int table)
{
    return table < square_tables ? rotations * block_words(scale) : scale == 2 ? 1 : 4;
}

// In nodes. Those that neighbouring pixels read differ by a step or two along any of the axes; the padding
// spreads them over the banks of the L1 cache, where strides of 17^n would use only two.
UPRES_INLINE constexpr Strides padded_strides()
{
    return {5607, 329, 19, 1};
}

// Where a table starts, in words. The start of the one after the last is their size.
UPRES_INLINE constexpr uint32_t table_start(int scale, int table)
{
    const int squares = lesser(table, square_tables);
    const int words = squares * node_words(scale, 0) + (table - squares) * node_words(scale, square_tables);
    return words * nodes * padded_strides().a;
}

struct UpscaleArgs {
    Source source;
    Target target;
    const uint32_t *tables;
    WeightMap weights; // read only by the kernels for ROT-Net
    Convention convention;
};

struct WeighArgs {
    Source source;
    const RotNet *net;
    WeightMap weights;
};

} // namespace upres::lutsr
