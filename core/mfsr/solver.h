// The arithmetic of the primal-dual iteration, for both back ends. It minimises
//
//     the sum over samples of L1(confidence * (the sample of the detail - residual))
//     + lambda * the sum over pixels of Huber(metric * gradient(detail + flatten * start)),
//
// where the corner of L1 is rounded too. Outside the picture the detail and its knots are 0.
#pragma once

#include "core/mfsr/trust.h"

namespace upres::mfsr {

// The slope of the data term where it is linear: no sample pulls harder.
constexpr float max_dual = 1.4f;

// The largest product of primal step and curvature that is stable with a dual of this rate, less a margin.
UPRES_INLINE float stable_gain(float rate)
{
    constexpr float margin = 0.85f;
    return margin * 2 * (2 - rate) / (3 * rate);
}

// The products of a gradient's components, or a mean of them.
struct Structure {
    float xx, xy, yy;

    UPRES_INLINE Structure operator+(const Structure &other) const
    {
        return {xx + other.xx, xy + other.xy, yy + other.yy};
    }
    UPRES_INLINE friend Structure operator*(float scale, const Structure &structure)
    {
        return {scale * structure.xx, scale * structure.xy, scale * structure.yy};
    }
};

// Weakens the regulariser where the picture so far has edges, most of all across them; and sets the cell's
// step.
template <typename Real, int Factor>
UPRES_INLINE void shape_cell(const State &state, int x, int y)
{

    constexpr float gradient_norm = 8; // the squared norm of the gradient as an operator
    const Pass &pass = state.pass;

    float pixels[Factor + 3][Factor + 3];
    UPRES_UNROLL
    for (int j = 0; j < Factor + 3; j++) {
        for (int i = 0; i < Factor + 3; i++)
            pixels[j][i] = state.picture_at<Real>(x * Factor + i - 1, y * Factor + j - 1);
    }
    const auto corner = [&](int i, int j) {
        const float falling = pixels[j + 2][i + 2] - pixels[j + 1][i + 1];
        const float rising = pixels[j + 1][i + 2] - pixels[j + 2][i + 1];
        const Vector gradient = 0.5f * Vector{falling + rising, falling - rising};
        return Structure{gradient.x * gradient.x, gradient.x * gradient.y, gradient.y * gradient.y};
    };

    float strongest = 0;
    UPRES_UNROLL
    for (int pixel = 0; pixel < Factor * Factor; pixel++) {
        const int i = pixel % Factor;
        const int j = pixel / Factor;
        const Structure mean = smoothed([&](int k, int l) { return corner(i + k, j + l); });
        const float energy = mean.xx + mean.yy;
        const float strength = flow::inverse_root(1 + energy * flow::inverse(pass.edge));
        const float scale = Metric::steps * strength * flow::inverse_root(strength);
        const float lean = scale * pass.anisotropy * flow::inverse(energy + pass.faint_edge);
        // Rounding the diagonal up and the rest towards 0 keeps the matrix positive definite.
        state.metrics[(y * Factor + j) * state.start.width + x * Factor + i] = {
            static_cast<uint8_t>(scale - lean * mean.xx + 1),
            static_cast<uint8_t>(scale - lean * mean.yy + 1), static_cast<int8_t>(-lean * mean.xy), 0};
        strongest = greater(strongest, strength);
    }

    // A root mean square, since the pixels at a cell's edge bear half the weight of the next cell's samples.
    const float weight = sqrtf(smoothed([&](int i, int j) {
        const Pair<float> support = state.support[state.nearest_cell(x + i, y + j)];
        return (support.x + support.y) * (support.x + support.y);
    }));
    state.steps[state.cell(x, y)] =
        1 / (weight / stable_gain(pass.data_rate) +
             gradient_norm * pass.lambda * strongest / stable_gain(pass.flux_rate));
}

// The regulariser's dual step at one pixel, from the forward differences of leading + flatten * start.
UPRES_INLINE Vector next_flux(Vector flux, Vector gradient, Metric metric, const Pass &pass)
{
    const float xx = static_cast<float>(metric.xx) * (1 / Metric::steps);
    const float xy = static_cast<float>(metric.xy) * (1 / Metric::steps);
    const float yy = static_cast<float>(metric.yy) * (1 / Metric::steps);
    const auto measured = [&](Vector v) { return Vector{xx * v.x + xy * v.y, xy * v.x + yy * v.y}; };
    const Vector dual =
        flow::inverse(xx * yy - xy * xy) * Vector{yy * flux.x - xy * flux.y, xx * flux.y - xy * flux.x};
    const Vector next = dual + pass.flux_rate * (measured(gradient) - dual);
    return pass.knee * flow::inverse_root(greater(dot(next, next), pass.knee * pass.knee)) * measured(next);
}

// A sample's dual step. `predicted` is the same sample of `leading`.
UPRES_INLINE float next_dual(float dual, Sample sample, float predicted, const Pass &pass)
{
    const float pull = sample.confidence() * (predicted - sample.residual());
    return clamp(dual + pass.data_rate * (pull - dual), -max_dual, max_dual);
}

// The primal step at one pixel. `force` is the knots' force, spread; `divergence` is the flux's.
template <typename Real, int Factor>
UPRES_INLINE void descend_pixel(Real &detail, Real &leading, float force, float divergence, float step,
                                const Pass &pass)
{
    const auto before = static_cast<float>(detail);
    const float change = step * (pass.lambda * divergence - Factor * Factor * force);
    detail = Real(before + change);
    leading = Real(before + 2 * change);
}

} // namespace upres::mfsr
