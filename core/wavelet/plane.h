// Planes of wavelet coefficients, and how their samples are stored and extended beyond the edges.
#pragma once

#include "core/half.h"

namespace upres::wavelet {

constexpr int max_levels = 5;
constexpr int details = 3; // bands on a level: high-pass down the columns, along the rows, and both

// It spans less than 4 GiB, since offsets of 32 bits cost a kernel half as much as those of 64.
struct Plane {
    uint8_t *data;
    unsigned pitch; // bytes between rows
    int width, height;

    template <typename Sample>
    UPRES_INLINE Sample *row(int y) const
    {
        return reinterpret_cast<Sample *>(data + y * pitch);
    }

    template <typename Sample>
    UPRES_INLINE Sample &at(int x, int y) const
    {
        return *reinterpret_cast<Sample *>(data + (y * pitch + x * unsigned{sizeof(Sample)}));
    }
};

// Whole-sample symmetry, as in JPEG 2000: ... 2 1 | 0 1 2 ... count - 1 | count - 2 ...
UPRES_INLINE int mirror(int index, int count)
{
    const int last = count - 1;
    index = index < 0 ? -index : index;
    if (index > 2 * last)
        index = last == 0 ? 0 : index % (2 * last);
    return lesser(index, 2 * last - index);
}

// Periodic extension.
UPRES_INLINE int wrap(int index, int count)
{
    if (index < 0 || index >= count)
        index %= count;
    return index < 0 ? index + count : index;
}

// A level of the undecimated transform is done in strips of `strip` rows that are 2^level apart.
UPRES_INLINE int strip_count(int height, int level, int strip)
{
    return divide_up(height, strip << level) << level;
}

UPRES_INLINE int strip_start(int index, int level, int strip)
{
    return (index >> level) * (strip << level) + (index & ((1 << level) - 1));
}

} // namespace upres::wavelet
