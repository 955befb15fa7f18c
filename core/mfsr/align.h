// Placing each frame's samples, for both back ends.
//
// Flow between aliased frames is biased, and drifts when it is chained. One Lucas-Kanade step against the
// enlarged picture, which has neither fault, corrects it.
#pragma once

#include "core/flow/solver.h"
#include "core/mfsr/stages.h"

namespace upres::mfsr {

constexpr int align_radius = 2; // of the step's square window, in cells

// The patch of a cell in the picture, with the knots at the edges repeated.
UPRES_INLINE Patch picture_patch(const State &state, const Knots<float> *knots, int x, int y)
{
    int rows[4];
    int columns[4];
    for (int k = 0; k < 4; k++) {
        const int row = clamp(2 * y + k - 1, 0, 2 * state.height - 1);
        const int column = clamp(2 * x + k - 1, 0, 2 * state.width - 1);
        rows[k] = 4 * state.cell(0, row >> 1) + 2 * (row & 1);
        columns[k] = 4 * (column >> 1) + (column & 1);
    }
    Patch patch;
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            patch.knots[j][i] = reinterpret_cast<const float *>(knots)[rows[j] + columns[i]];
    return patch;
}

// The pixel of a frame that is nearest to a point.
struct Nearest {
    bool exists;
    float value;
    Vector offset; // from the point

    UPRES_INLINE Nearest(const Source &frame, Vector point)
    {
        const Vector pixel{rintf(point.x), rintf(point.y)};
        const int x = static_cast<int>(pixel.x);
        const int y = static_cast<int>(pixel.y);
        exists = x >= 0 && x < frame.width && y >= 0 && y < frame.height;
        value = static_cast<float>(frame.clamped(x, y)) / levels_per_code;
        offset = pixel - point;
    }
};

// The normal equations of the step: xx, xy, yy, then the two right sides. They add up over its window.
struct Moments {
    static constexpr int count = 5;
    float values[count];

    UPRES_INLINE void operator+=(const Moments &other)
    {
        for (int k = 0; k < count; k++)
            values[k] += other.values[k];
    }
};

// `point` is where the flow takes the cell's centre in `frame`.
UPRES_INLINE Moments moments_at(const Patch &picture, const Source &frame, Vector point)
{
    // Strong edges and outliers must not rule the window.
    constexpr float edge_damping = 0.0004f;
    constexpr float outlier_damping = 0.01f;

    const Nearest nearest(frame, point);
    const Taps across = Taps::value(nearest.offset.x);
    const Taps down = Taps::value(nearest.offset.y);
    const float misfit = nearest.value - picture.sample(across, down);
    const Vector slope{picture.sample(Taps::slope(nearest.offset.x), down),
                       picture.sample(across, Taps::slope(nearest.offset.y))};
    const float weight =
        flow::inverse(1 + edge_damping * dot(slope, slope) + outlier_damping * misfit * misfit);
    const Vector weighted = (nearest.exists ? weight : 0) * slope;
    return {{weighted.x * slope.x, weighted.x * slope.y, weighted.y * slope.y, weighted.x * misfit,
             weighted.y * misfit}};
}

UPRES_INLINE Vector corrected(Vector point, const Moments &sums, const Pass &pass)
{
    constexpr float limit = 0.5f; // cells
    constexpr float window = (2 * align_radius + 1) * (2 * align_radius + 1);
    const float xx = sums.values[0] + window * pass.stiffness;
    const float xy = sums.values[1];
    const float yy = sums.values[2] + window * pass.stiffness;
    const float scale = flow::inverse(xx * yy - xy * xy);
    return point - Vector{clamp(scale * (yy * sums.values[3] - xy * sums.values[4]), -limit, limit),
                          clamp(scale * (xx * sums.values[4] - xy * sums.values[3]), -limit, limit)};
}

// Writes one sample and its misfit.
template <typename Real>
UPRES_INLINE void place_sample(const State &state, int frame, int x, int y, const Nearest &nearest,
                               const Patch &picture)
{
    const Vector offset = Sample(nearest.offset, 0, true).offset();
    const float misfit = nearest.value - picture.sample(offset);
    float residual = misfit;
    if (state.picture_knots != state.start_knots)
        residual = nearest.value - picture_patch(state, state.start_knots, x, y).sample(offset);
    const int index = state.sample(frame, state.cell(x, y));
    state.samples[index] = Sample(nearest.offset, residual, nearest.exists);
    state.spare.as<Real>()[index] = Real(nearest.exists ? misfit : 0);
}

// For a frame beyond a cut.
template <typename Real>
UPRES_INLINE void drop_sample(const State &state, int index)
{
    state.samples[index] = Sample{};
    state.spare.as<Real>()[index] = Real(0.0f);
}

} // namespace upres::mfsr
