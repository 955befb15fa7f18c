// Part of a tensor, in borrowed memory.
#pragma once

#include "core/net/schedule.h"

namespace upres::cpu {

// The values lie as [y][x][channel]. A vector that starts within a row may run past its end.
struct Features {
    static constexpr int slack = 16; // floats after each row: the longest vector

    float *values = nullptr;
    net::Area area;
    int channels = 0;

    // In floats.
    static ptrdiff_t pitch_for(int width, int channels) { return align_up(width * channels, slack) + slack; }
    ptrdiff_t pitch() const { return pitch_for(area.x.count(), channels); }
    int row_length() const { return area.x.count() * channels; }

    float *at(int x, int y) const
    {
        return values + (y - area.y.begin) * pitch() + (x - area.x.begin) * channels;
    }
    float *row(int y) const { return at(area.x.begin, y); }
};

} // namespace upres::cpu
