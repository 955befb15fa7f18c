// What the tests of lutsr's definition are made of: a picture that can be turned, and one look-up.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/unit/harness/image.h"
#include "tests/unit/harness/model.h"

namespace test {

// Values on a grid that can be turned, as SR-LUT turns the whole picture.
struct Grid {
    int width, height;
    std::vector<double> values;

    Grid(int columns, int rows) : width(columns), height(rows), values(static_cast<size_t>(columns) * rows) {}

    // The first component, in 8-bit code values.
    explicit Grid(const Image &image) : Grid(image.format.width, image.format.height)
    {
        for (size_t index = 0; index < values.size(); index++)
            values[index] = std::ldexp(image.planes[0].codes[index], 8 - image.format.depth);
    }

    double &at(int x, int y) { return values[static_cast<size_t>(y) * width + x]; }

    Grid turned(int quarters) const
    {
        Grid result = *this;
        for (int turn = 0; turn < quarters; turn++) {
            Grid next(result.height, result.width);
            for (int y = 0; y < next.height; y++)
                for (int x = 0; x < next.width; x++)
                    next.at(x, y) = result.at(result.width - 1 - y, x);
            result = next;
        }
        return result;
    }
};

// Element `element` of the block for four 8-bit values: a walk over the simplex, largest fraction first.
inline double look_up(const Tables &tables, int table, const std::array<double, 4> &values, int element)
{
    std::array<int, 4> node{}, axes{0, 1, 2, 3};
    std::array<double, 4> fraction{};
    for (const int axis : axes) {
        node[axis] = static_cast<int>(values[axis] / 16);
        fraction[axis] = values[axis] / 16 - node[axis];
    }
    const auto entry = [&] {
        const int index = table * 83521 + node[0] * 4913 + node[1] * 289 + node[2] * 17 + node[3];
        return static_cast<int8_t>(tables.entries[index * tables.scale * tables.scale + element]);
    };
    std::sort(axes.begin(), axes.end(), [&](int a, int b) { return fraction[a] > fraction[b]; });
    double blend = 0, previous = 1;
    for (const int axis : axes) {
        blend += (previous - fraction[axis]) * entry();
        previous = fraction[axis];
        node[axis]++;
    }
    return blend + previous * entry();
}

} // namespace test
