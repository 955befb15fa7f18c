// The arithmetic of look-up-table super-resolution, all in integers.
//
// A table maps four input pixels to a block of scale x scale corrections. It has 17 nodes on each axis, and
// a look-up blends the five corners of the simplex that holds the pixels. Each table is read at four
// rotations.
#pragma once

#include "core/samples.h"

namespace upres::lutsr {

constexpr int nodes = 17;
constexpr int table_entries = nodes * nodes * nodes * nodes;
constexpr int max_tables = 3;
constexpr int rotations = 4;
constexpr int reach = 2; // the farthest tap, in pixels

constexpr int fraction_bits = 6; // a level's top 4 bits choose the cell and the next 6 the place in it
constexpr int weight_bits = 6;   // a rotation's weight of 1 is 1 << weight_bits

struct Offset {
    int y, x;
};

// Turns an offset by quarter turns, each of which takes (y, x) to (x, -y).
UPRES_INLINE constexpr Offset turned(Offset offset, int rotation)
{
    const Offset quarter = rotation % 2 ? Offset{offset.x, -offset.y} : offset;
    return rotation >= 2 ? Offset{-quarter.y, -quarter.x} : quarter;
}

// Tap 0 to 3 of a table.
UPRES_INLINE constexpr Offset tap_offset(int table, int tap, int rotation)
{
    constexpr Offset patterns[max_tables][4] = {
        {{0, 0}, {0, 1}, {1, 0}, {1, 1}}, {{0, 0}, {0, 2}, {2, 0}, {2, 2}}, {{0, 0}, {1, 1}, {1, 2}, {2, 1}}};
    return turned(patterns[table][tap], rotation);
}

// Where element `index` of a table's block lands in the output block, both row by row.
UPRES_INLINE constexpr int turned_index(int index, int scale, int rotation)
{
    const int last = scale - 1; // in half samples from the block's centre
    const Offset place = turned({2 * (index / scale) - last, 2 * (index % scale) - last}, rotation);
    return (place.y + last) / 2 * scale + (place.x + last) / 2;
}

// A pixel made ready for look-ups: its fraction in the top byte, and its cell below.
constexpr int fraction_shift = 24;
constexpr uint32_t below_fraction = (1U << fraction_shift) - 1;

UPRES_INLINE constexpr uint32_t prepare(int level)
{
    const uint32_t position = static_cast<uint32_t>(level) >> (12 - fraction_bits);
    return (position % (1U << fraction_bits)) << fraction_shift | position >> fraction_bits;
}

// The distance between a table's nodes along each axis, in any unit that keeps a table below 2^24.
struct Strides {
    uint32_t a, b, c, d;
};

struct Simplex {
    uint32_t corners[5]; // in the unit of the strides
    uint32_t weights[5]; // they sum to 1 << fraction_bits
};

UPRES_INLINE void order(uint32_t &high, uint32_t &low)
{
    const uint32_t larger = greater(high, low);
    low = lesser(high, low);
    high = larger;
}

// Walks from the cell's lowest corner to its highest, along the axes in falling order of their fractions.
UPRES_INLINE Simplex find_simplex(uint32_t a, uint32_t b, uint32_t c, uint32_t d, const Strides &strides)
{
    // Each stride rides below its fraction through the sort.
    uint32_t first = (a & ~below_fraction) | strides.a;
    uint32_t second = (b & ~below_fraction) | strides.b;
    uint32_t third = (c & ~below_fraction) | strides.c;
    uint32_t fourth = (d & ~below_fraction) | strides.d;
    order(first, second);
    order(third, fourth);
    order(first, third);
    order(second, fourth);
    order(second, third);

    // Fractions only ever reach the top byte, which is masked away.
    const uint32_t lowest = (a * strides.a + b * strides.b + c * strides.c + d * strides.d) & below_fraction;
    const uint32_t highest = lowest + strides.a + strides.b + strides.c + strides.d;
    const uint32_t f1 = first >> fraction_shift;
    const uint32_t f2 = second >> fraction_shift;
    const uint32_t f3 = third >> fraction_shift;
    const uint32_t f4 = fourth >> fraction_shift;
    return {{lowest, (lowest + first) & below_fraction, (lowest + first + second) & below_fraction,
             (highest - fourth) & below_fraction, highest},
            {(1U << fraction_bits) - f1, f1 - f2, f2 - f3, f3 - f4, f4}};
}

// How a model's look-ups become a picture.
struct Convention {
    int shift;  // an entry is 2^-shift of an 8-bit code value
    int sr_lut; // 1 as SR-LUT: edges reflect, and entries are whole values rather than corrections

    // The position inside the picture that stands for `position`.
    UPRES_INLINE int inside(int position, int size) const
    {
        const int last = size - 1;
        const int mirrored = lesser(greater(position, -position * sr_lut), last - (position - last) * sr_lut);
        return greater(lesser(mirrored, last), 0);
    }

    // `sum` is of entries times their simplex weights times their rotations' weights.
    UPRES_INLINE int level(int centre, int sum) const
    {
        return (sr_lut ? 0 : centre) + shift_rounded(sum, fraction_bits + weight_bits - 8 + shift);
    }
};

} // namespace upres::lutsr
