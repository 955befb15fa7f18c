// The plainest way for a twin to cover a picture.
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

} // namespace upres::cpu
