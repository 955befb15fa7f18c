// The arithmetic of variational flow at one pixel, for both back ends.
//
// The energy is a robust data term (constancy of brightness and of its gradient, each normalised so that its
// residual is a distance in pixels) plus the flow's total variation, weakened across the picture's edges.
//
// A warp solves overlapping tiles apart from each other, each with its outermost ring held still, and keeps
// their middles. So a GPU block does all its sweeps on chip, and the result depends on the tiling alone.
#pragma once

#include "core/flow/stages.h"

namespace upres::flow {

constexpr int tile_width = 64;
constexpr int tile_height = 32;
constexpr int tile_margin = 4;
constexpr int kept_width = tile_width - 2 * tile_margin;
constexpr int kept_height = tile_height - 2 * tile_margin;

// Below these, in pixels, the robust terms turn quadratic.
constexpr float data_softness = 0.03f;
constexpr float smoothness_softness = 0.02f;

constexpr float over_relaxation = 1.7f;
constexpr float damping = 0.001f;     // holds a pixel that has neither data nor neighbours
constexpr float max_increment = 2.0f; // pixels; the linearisation means nothing further out

// The flow that a warp starts from, at a pixel of its level.
UPRES_INLINE Vector start_at(const Field &start, int x, int y)
{
    if (!start.data)
        return {0, 0};
    return start.spacing == 1 ? start.node(x, y) : start.at({static_cast<float>(x), static_cast<float>(y)});
}

UPRES_INLINE bool contains(const Image &image, Vector point)
{
    return point.x >= -0.5f && point.x <= static_cast<float>(image.width) - 0.5f && point.y >= -0.5f &&
           point.y <= static_cast<float>(image.height) - 0.5f;
}

// Catmull-Rom weights for a point at `t` (0 to 1) between the middle two of four samples.
UPRES_INLINE void cubic_weights(float t, float (&weights)[4])
{
    const float bend = 0.5f * t * (t - 1);
    weights[0] = bend * (1 - t);
    weights[3] = bend * t;
    weights[1] = 1 - t - 2 * weights[0] + weights[3];
    weights[2] = t - 2 * weights[3] + weights[0];
}

// Bicubic interpolation with the edges repeated, in 8-bit code values.
UPRES_INLINE float interpolate(const Image &image, Vector point)
{
    const Vector corner{floorf(point.x), floorf(point.y)};
    float across[4];
    float down[4];
    cubic_weights(point.x - corner.x, across);
    cubic_weights(point.y - corner.y, down);
    const auto blend = [&](const auto &sample) {
        float sum = 0;
        for (int j = 0; j < 4; j++) {
            float row_sum = 0;
            for (int i = 0; i < 4; i++)
                row_sum += across[i] * static_cast<float>(sample(i, j));
            sum += down[j] * row_sum;
        }
        return sum * (1.0f / levels_per_code);
    };

    const int left = static_cast<int>(corner.x) - 1;
    const int top = static_cast<int>(corner.y) - 1;
    if (left >= 0 && left + 3 < image.width && top >= 0 && top + 3 < image.height)
        return blend([&](int i, int j) { return (&image.data[(top + j) * image.width + left])[i]; });
    return blend([&](int i, int j) {
        return image
            .data[clamp(top + j, 0, image.height - 1) * image.width + clamp(left + i, 0, image.width - 1)];
    });
}

// The squared data residual as a quadratic form in (increment.x, increment.y, 1).
struct Tensor {
    float xx, xy, yy, xt, yt, tt;

    // Adds the constraint dot(gradient, increment) + change = 0.
    UPRES_INLINE void add(Vector gradient, float change, float weight, float noise)
    {
        const float scale = weight * inverse(dot(gradient, gradient) + noise * noise);
        const Vector scaled = scale * gradient;
        xx += scaled.x * gradient.x;
        xy += scaled.x * gradient.y;
        yy += scaled.y * gradient.y;
        xt += scaled.x * change;
        yt += scaled.y * change;
        tt += scale * change * change;
    }
};

// `from` and `warped` point at the same pixel of two tiles, not on their outermost ring.
UPRES_INLINE Tensor data_tensor(const float *from, const float *warped, const Solver &solver)
{
    constexpr int row = tile_width;
    const auto mean = [&](int at) { return 0.5f * (from[at] + warped[at]); };
    const auto change = [&](int at) { return warped[at] - from[at]; };
    const Vector gradient{0.5f * (mean(1) - mean(-1)), 0.5f * (mean(row) - mean(-row))};
    const float xx = mean(1) + mean(-1) - 2 * mean(0);
    const float yy = mean(row) + mean(-row) - 2 * mean(0);
    const float xy = 0.25f * (mean(row + 1) - mean(row - 1) - mean(1 - row) + mean(-1 - row));
    Tensor tensor{};
    tensor.add(gradient, change(0), solver.brightness, solver.noise);
    tensor.add({xx, xy}, 0.5f * (change(1) - change(-1)), 1, solver.noise);
    tensor.add({xy, yy}, 0.5f * (change(row) - change(-row)), 1, solver.noise);
    return tensor;
}

// The weight of smoothness between two neighbours, given the step in brightness between them.
UPRES_INLINE float bond(float brightness_step, const Solver &solver)
{
    const float contrast = brightness_step * inverse(solver.edge);
    return solver.smoothness * inverse_root(1 + contrast * contrast);
}

// How strongly they are tied at present, given the step in flow.
UPRES_INLINE float tie(float bond, Vector flow_step)
{
    return bond * inverse_root(flow_step.x * flow_step.x +
                               (flow_step.y * flow_step.y + smoothness_softness * smoothness_softness));
}

// A pixel's two linear equations, solved but for its neighbours:
// flow = (xx xy; xy yy) * (right_side + the sum of tie * neighbour's flow).
struct System {
    float xx, xy, yy;
    Vector right_side;
};

// `ties` is the sum over the pixel's neighbours.
UPRES_INLINE System linearise(const Tensor &tensor, Vector start, Vector flow, float ties)
{
    const Vector step = flow - start;
    const float squared = step.x * (tensor.xx * step.x + 2 * (tensor.xy * step.y + tensor.xt)) +
                          step.y * (tensor.yy * step.y + 2 * tensor.yt) + tensor.tt;
    const float weight = inverse_root(greater(squared, 0.0f) + data_softness * data_softness);
    const float xx = weight * tensor.xx + damping;
    const float xy = weight * tensor.xy;
    const float yy = weight * tensor.yy + damping;
    const float scale = inverse((xx + ties) * (yy + ties) - xy * xy);
    return {
        scale * (yy + ties),
        -scale * xy,
        scale * (xx + ties),
        {xx * start.x + xy * start.y - weight * tensor.xt, xy * start.x + yy * start.y - weight * tensor.yt}};
}

// One SOR step. `pull` is the sum of tie * neighbour's flow.
UPRES_INLINE Vector relax(const System &system, Vector flow, Vector pull)
{
    const Vector sum = system.right_side + pull;
    const Vector solved{system.xx * sum.x + system.xy * sum.y, system.xy * sum.x + system.yy * sum.y};
    return flow + over_relaxation * (solved - flow);
}

UPRES_INLINE PackedVector finish(Vector start, Vector flow)
{
    return PackedVector::of({clamp(flow.x, start.x - max_increment, start.x + max_increment),
                             clamp(flow.y, start.y - max_increment, start.y + max_increment)});
}

} // namespace upres::flow
