// How a frame is taken from the enlarged picture: blur, then sampling at points that follow the motion.
//
// A cell is the area of one pixel of the centre frame. The blurred picture is held as a quadratic spline with
// 2x2 knots in each cell, at any factor. So the picture is blurred once for all frames, and a sample anywhere
// in a cell is a weighted sum of 4x4 knots: warping and shrinking are one step, and their adjoint is local.
#pragma once

#include "core/flow/field.h"

namespace upres::mfsr {

using flow::Vector;

constexpr int max_factor = 4;

// The filter from pixels to knots, along one axis.
struct Blur {
    // The first knot of a cell weighs the pixels from -reach to 2 * factor - 1, counted from the cell's
    // first. The second knot is its mirror image.
    UPRES_INLINE static constexpr int reach(int factor) { return 3 * factor / 2; }
    UPRES_INLINE static constexpr int tap_count(int factor) { return reach(factor) + 2 * factor; }

    float taps[max_factor * 7 / 2];

    // Knot `phase` (0 or 1) of a cell, given pixel(j) for j from -reach to Factor - 1 + reach.
    template <int Factor, typename Pixel>
    UPRES_INLINE float knot(int phase, const Pixel &pixel) const
    {
        float sum = 0;
        for (int tap = 0; tap < tap_count(Factor); tap++) {
            const int j = tap - reach(Factor);
            sum += taps[tap] * pixel(phase == 0 ? j : Factor - 1 - j);
        }
        return sum;
    }

    // The adjoint: pixel j of a cell, given knot(m) for m from -3 to 4, counted from the cell's first.
    template <int Factor, typename Knot>
    UPRES_INLINE float spread(int j, const Knot &knot) const
    {
        float sum = 0;
        for (int m = -3; m <= 4; m++) {
            const int from_cell = j - (m >> 1) * Factor;
            const int tap = reach(Factor) + ((m & 1) == 0 ? from_cell : Factor - 1 - from_cell);
            if (tap >= 0 && tap < tap_count(Factor))
                sum += taps[tap] * knot(m);
        }
        return sum;
    }
};

// The filter whose spline comes closest to a blur: a Gaussian of `sigma` enlarged pixels, or for 0 the
// antialiased cubic.
Blur fit_blur(int factor, double sigma);

// The knots of one cell, [row][column].
template <typename T>
struct alignas(4 * sizeof(T)) Knots {
    T values[2][2];
};

// The weights of four knots along one axis.
struct Taps {
    float weights[4];

    // For the value at `offset` from the cell's centre: -0.5 to 0.5.
    UPRES_INLINE static Taps value(float offset)
    {
        const float before = lesser(offset, 0.0f);
        const float after = offset - before;
        const float first = 2 * before * before;
        const float last = 2 * after * after;
        return {{first, 0.5f - 2 * offset - 2 * first + last, 0.5f + 2 * offset + first - 2 * last, last}};
    }

    // For its derivative.
    UPRES_INLINE static Taps slope(float offset)
    {
        const float first = 4 * lesser(offset, 0.0f);
        const float last = 4 * greater(offset, 0.0f);
        return {{first, -2 - 2 * first + last, 2 + first - 2 * last, last}};
    }
};

// The knots that reach into a cell: its own, with one more on each side.
struct Patch {
    float knots[4][4];

    UPRES_INLINE float sample(const Taps &across, const Taps &down) const
    {
        float sum = 0;
        for (int j = 0; j < 4; j++) {
            float row = 0;
            for (int i = 0; i < 4; i++)
                row += across.weights[i] * knots[j][i];
            sum += down.weights[j] * row;
        }
        return sum;
    }

    UPRES_INLINE float sample(Vector offset) const
    {
        return sample(Taps::value(offset.x), Taps::value(offset.y));
    }
};

} // namespace upres::mfsr
