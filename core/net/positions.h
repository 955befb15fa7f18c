// Which samples of its input a position stands for, at the picture's edge and in an enlargement.
#pragma once

#include "core/net/schedule.h"

namespace upres::net {

// The sample of a plane that stands for `position` on an axis of `count`, or `absent` where zero does. The
// plane has `samples`, `fill` completes the last cell, and beyond that the edge repeats.
UPRES_INLINE constexpr int sample_at(Padding fill, int position, int count, int samples)
{
    return padded(fill, clamp(position, 0, count - 1), samples);
}

// Output position = the sum over i < count of weights[i] * input[first + i].
struct EnlargementTaps {
    int first, count;
    float weights[4];
};

// A node's change of size.
struct Resizing {
    int up, down;
    Interpolation interpolation;
    float cubic_a;

    static Resizing of(const Node &node) { return {node.up, node.down, node.interpolation, node.cubic_a}; }

    UPRES_INLINE EnlargementTaps taps(int position) const
    {
        // The position's centre, in steps of 1 / `unit` of an input sample, from the input's edge.
        const int unit = 2 * up, centre = (2 * position + 1) * down;
        if (interpolation == Interpolation::nearest)
            return {divide_down(centre, unit), 1, {1}};
        const int before = divide_down(centre - up, unit);
        const float t = static_cast<float>(centre - up - before * unit) / static_cast<float>(unit), s = 1 - t;
        if (interpolation == Interpolation::linear)
            return {before, 2, {s, t}};
        const float a = cubic_a;
        const auto inner = [a](float d) { return ((a + 2) * d - (a + 3)) * d * d + 1; };
        return {before - 1, 4, {a * t * s * s, inner(t), inner(s), a * s * t * t}};
    }
};

} // namespace upres::net
