// How a twin covers a picture, and writes its rows.
#pragma once

#include "cpu/runtime/device.h"

namespace upres::cpu {

// Calls visit(x, y) for every pixel, on all the device's threads.
template <typename Visit>
void each_pixel(Device &device, Size size, const Visit &visit)
{
    constexpr int band = 8;
    device.parallel_rows(size.height, band, [&](int begin, int end, int /*worker*/) {
        for (int y = begin; y < end; y++)
            for (int x = 0; x < size.width; x++)
                visit(x, y);
    });
}

// Target::store() for `count` levels along row y from column `left`, in loops that have no branches and so
// are vectorised. The levels are overwritten.
UPRES_INLINE void store_row(const Target target, int left, int y, int *levels, int count)
{
    if (target.dither)
        for (int i = 0; i < count; i++)
            levels[i] += target.dither_at(left + i, y);
    for (int i = 0; i < count; i++)
        levels[i] = target.encoding.code(levels[i]);

    uint8_t *first = target.address(left, y);
    if (target.step == 1) {
        for (int i = 0; i < count; i++)
            first[i] = static_cast<uint8_t>(levels[i]);
    } else if (target.step == 2 && target.bytes == 2) {
        for (int i = 0; i < count; i++)
            reinterpret_cast<uint16_t *>(first)[i] = static_cast<uint16_t>(levels[i] << target.shift);
    } else {
        for (int i = 0; i < count; i++)
            target.store_code(left + i, y, levels[i]);
    }
}

} // namespace upres::cpu
