// lutsr at x1.5, where each cell of 2x2 pixels becomes a block of 3x3 samples. docs/models.md defines it.
//
// The taps of the tables at rotation 0; the cell's own pixels are in brackets:
//
//     table 0       table 1       tables 2, 3    tables 4, 5
//                                                 c   d
//                  d   c           c   d          .   .
//    [a] [b]       b  [a] [ ]     [a] [b]        [a] [b]
//    [c] [d]          [ ] [ ]     [ ] [ ]        [ ] [ ]
//
// A node holds four entries, one word. Tables that share their taps share a look-up on the GPU, and so do the
// four rotations of table 0: 13 look-ups make a block, where x2 takes 24 for the same four pixels.
#pragma once

#include "core/lutsr/lookup.h"

namespace upres::lutsr {

constexpr int cell_side = 2;
constexpr int block_side = 3;
constexpr int block_samples = block_side * block_side;
constexpr int cell_entries = 4; // in a node of one table
constexpr int near_cell_tables = 4;
constexpr int max_cell_tables = 6;
constexpr int first_side_table = 2;

// Tap 0 to 3 of a table, from the cell's top left pixel. Rotations are about the cell's centre.
UPRES_INLINE constexpr Offset cell_tap(int table, int tap, int rotation)
{
    const int down = table == 0 ? 1 : table < near_cell_tables ? -1 : -2;
    const int right = table == 1 ? -1 : 1;
    const Offset place = turned({2 * (tap / 2 * down) - 1, 2 * (tap % 2 * right) - 1}, rotation);
    return {(place.y + 1) / 2, (place.x + 1) / 2};
}

// The sample of the block, row by row, that an entry corrects. The first two tables reach the 2x2 in one
// corner. Each later pair reaches all but the last sample.
UPRES_INLINE constexpr int cell_place(int table, int entry, int rotation)
{
    const int upright =
        table < first_side_table ? entry / 2 * block_side + entry % 2 : table % 2 * cell_entries + entry;
    return turned_index(upright, block_side, rotation);
}

// A sample of the block: the mean of the cell's pixels that it overlaps, corrected by `sum`, which is of
// entries times their simplex weights.
UPRES_INLINE int block_level(const int (&cell)[cell_side][cell_side], int place, int sum, int shift)
{
    const int y = place / block_side;
    const int x = place % block_side;
    int quarters = sum * ((4 * levels_per_code >> fraction_bits) >> shift);
    UPRES_UNROLL
    for (int i = 0; i < 4; i++)
        quarters += cell[(y + i / 2) / 2][(x + i % 2) / 2];
    return shift_rounded(quarters, 2);
}

} // namespace upres::lutsr
