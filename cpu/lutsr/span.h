// What the twin's scales share: a patch of prepared pixels, and look-ups along a span of one of its rows.
#pragma once

#include <cstring>

#include "core/lutsr/lookup.h"

namespace upres::cpu {

constexpr int span = 128;
constexpr int band_rows = 16;

// The prepared pixels of a span in a band of rows, with `reach` more on every side.
struct Patch {
    uint32_t pixels[band_rows + 2 * lutsr::reach][span + 2 * lutsr::reach];

    UPRES_INLINE void load(const Source &source, const lutsr::Convention &convention, int left, int top,
                           int width, int height)
    {
        for (int y = -lutsr::reach; y < height + lutsr::reach; y++)
            for (int x = -lutsr::reach; x < width + lutsr::reach; x++)
                pixels[y + lutsr::reach][x + lutsr::reach] = lutsr::prepare(source.at(
                    convention.inside(left + x, source.width), convention.inside(top + y, source.height)));
    }

    UPRES_INLINE const uint32_t *at(int row, lutsr::Offset offset) const
    {
        return &pixels[row + lutsr::reach + offset.y][lutsr::reach + offset.x];
    }
};

// A node's entries, or a sum of them, as one vector of 16-bit lanes. Three tables' blends fit.
constexpr int max_lanes = 16;

template <int Entries>
struct Lanes {
    static constexpr int count = Entries == 4 ? 4 : max_lanes;
    typedef int16_t Blend __attribute__((vector_size(2 * count))); // NOLINT(modernize-use-using)
};

// Adds `count` look-ups in one table to `blends`. Each of the four taps moves on by Step pixels.
template <int Entries, size_t Step>
UPRES_INLINE void look_up(const int16_t *tables, int table, const uint32_t *const (&taps)[4], int count,
                          typename Lanes<Entries>::Blend *blends)
{
    using namespace lutsr;
    constexpr uint32_t node = Entries;
    constexpr Strides strides{node * nodes * nodes * nodes, node * nodes * nodes, node * nodes, node};
    uint32_t corners[5][span];
    int16_t weights[5][span];
    for (int x = 0; x < count; x++) {
        const Simplex simplex =
            find_simplex(taps[0][x * Step], taps[1][x * Step], taps[2][x * Step], taps[3][x * Step], strides);
        for (int i = 0; i < 5; i++) {
            corners[i][x] = simplex.corners[i];
            weights[i][x] = static_cast<int16_t>(simplex.weights[i]);
        }
    }

    const int16_t *entries = tables + size_t{node} * table_entries * table;
    for (int x = 0; x < count; x++) {
        typename Lanes<Entries>::Blend blend = blends[x];
#pragma GCC unroll 5
        for (int i = 0; i < 5; i++) {
            typename Lanes<Entries>::Blend entry;
            std::memcpy(&entry, entries + corners[i][x], sizeof(entry));
            blend += entry * weights[i][x];
        }
        blends[x] = blend;
    }
}

} // namespace upres::cpu
