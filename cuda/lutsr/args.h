// What the lutsr kernels and their host code share.
#pragma once

#include "core/lutsr/cell.h"
#include "core/lutsr/rotnet.h"

namespace upres::lutsr {

// Whether a scale takes the kernel of lutsr_squares.cu, rather than that of lutsr_pixels.cu.
UPRES_INLINE constexpr bool by_squares(int scale)
{
    return scale == 2;
}

// The threads and input pixels of one block. By squares, each warp has rows of its own, and its first two
// lanes only feed the others.
constexpr int warp_rows = 8;

UPRES_INLINE constexpr int threads(int scale)
{
    return by_squares(scale) ? 128 : 256;
}

UPRES_INLINE constexpr int tile_width(int scale)
{
    return by_squares(scale) ? 32 - reach : 32;
}

UPRES_INLINE constexpr int tile_height(int scale)
{
    return threads(scale) / 32 * (by_squares(scale) ? warp_rows : 1);
}

// On the GPU an entry is stored plus 128, and a block is padded to whole words.
constexpr int entry_bias = 128;

UPRES_INLINE constexpr int block_words(int scale)
{
    return divide_up(scale * scale, 4);
}

// The taps of the first two tables are the corners of a square, so each corner's pixel reads the same four
// values, at its own rotation. By squares, a node of those tables holds all four blocks, for one look-up.
constexpr int square_tables = 2;

UPRES_INLINE constexpr int node_blocks(int scale, int table)
{
    return by_squares(scale) && table < square_tables ? rotations : 1;
}

// A node is one load, of 4 or 16 bytes.
UPRES_INLINE constexpr int node_words(int scale, int table)
{
    return node_blocks(scale, table) * block_words(scale) == 1 ? 1 : 4;
}

// In nodes. Those that neighbouring pixels read differ by a step or two along any of the axes; the padding
// spreads them over the banks of the L1 cache, where strides of 17^n would use only two.
UPRES_INLINE constexpr Strides padded_strides(int scale)
{
    return scale == 2 ? Strides{5607, 329, 19, 1} : Strides{5236, 307, 18, 1};
}

// Where a table starts, in words. The start of the one after the last is their size.
UPRES_INLINE constexpr uint32_t table_start(int scale, int table)
{
    const int squares = lesser(table, square_tables);
    const int words = squares * node_words(scale, 0) + (table - squares) * node_words(scale, square_tables);
    return words * nodes * padded_strides(scale).a;
}

// At x1.5 a block has a thread for each cell of its tile.
constexpr int cell_tile_width = 16;
constexpr int cell_tile_height = 8;
constexpr int cell_threads = cell_tile_width * cell_tile_height;

// A node at x1.5 is one load: the four rotations of table 0, table 1 alone, or a pair of side tables. The
// strides are those of x2.
UPRES_INLINE constexpr int cell_node_words(int table)
{
    return table == 0 ? rotations : table < first_side_table ? 1 : 2;
}

// A table's first word. The start of the one after the last is their size.
UPRES_INLINE constexpr uint32_t cell_table_start(int table)
{
    constexpr uint32_t padded_nodes = align_up(nodes * padded_strides(2).a, 32U);
    const int second_of_pair = table > first_side_table && table % 2;
    return (table ? rotations + table - 1 - second_of_pair : 0) * padded_nodes + second_of_pair;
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
