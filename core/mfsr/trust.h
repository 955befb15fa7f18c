// How far the other frames are believed, sample by sample and as a whole, for both back ends.
#pragma once

#include "core/mfsr/align.h"

namespace upres::mfsr {

// The mean of value(i, j) for i and j from -1 to 1, weighted 1, 2, 1 each way.
template <typename Value>
UPRES_INLINE auto smoothed(const Value &value)
{
    const auto row = [&](int j) { return value(-1, j) + 2 * value(0, j) + value(1, j); };
    return (1.0f / 16) * (row(-1) + 2 * row(0) + row(1));
}

// How badly a frame fits around a cell. Detail that the start lacks leaves a misfit that changes sign from
// cell to cell, but an occlusion or a wrong vector leaves one that does not; so its local mean counts most.
template <typename Real>
UPRES_INLINE float mismatch_at(const State &state, int frame, int x, int y)
{
    float misfits[5][5];
    const Real *plane = state.spare.as<Real>() + state.sample(frame, 0);
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            misfits[j][i] = static_cast<float>(plane[state.nearest_cell(x + i - 2, y + j - 2)]);
    const float coarse = smoothed([&](int i, int j) {
        const float mean = smoothed([&](int k, int l) { return misfits[2 + j + l][2 + i + k]; });
        return mean * mean;
    });
    const float fine = smoothed([&](int i, int j) { return misfits[2 + j][2 + i] * misfits[2 + j][2 + i]; });
    return state.pass.coarse_misfit * coarse + state.pass.fine_misfit * fine;
}

// Gives a cell's samples their confidence: the inverse of the variance that their error is likely to have.
template <typename Real>
UPRES_INLINE void weigh_cell(const State &state, int x, int y)
{

    constexpr float distance_cost = 0.25f; // for each frame away
    constexpr float slope_cost = 0.0011f;  // a small error of position costs more on a slope
    constexpr float centre_slope_cost = 0.0006f;
    constexpr float hopeless_mismatch = 200;

    const int cell = state.cell(x, y);
    const Knots<float> knots = state.picture_knots[cell];
    const Vector diagonals{knots.values[0][0] - knots.values[1][1], knots.values[1][0] - knots.values[0][1]};
    const float slope = dot(diagonals, diagonals);
    const auto set_confidence = [&](int frame, float variance) {
        Sample sample = state.samples[state.sample(frame, cell)];
        sample.scale_root(flow::inverse_root(variance));
        state.samples[state.sample(frame, cell)] = sample;
        return sample.confidence();
    };

    Pair<float> support{set_confidence(0, 1 + centre_slope_cost * slope), 0};
    for (int frame = 1; frame < state.frames; frame++) {
        const float mismatch = mismatch_at<Real>(state, frame, x, y);
        const float excess = mismatch * (1 / hopeless_mismatch);
        const float variance = (1 + mismatch + slope_cost * slope) * (1 + excess * excess) *
                               (1 + distance_cost * static_cast<float>(state.distance(frame)));
        support.y += set_confidence(frame, variance);
    }
    state.support[cell] = support;
}

UPRES_INLINE float sine(float angle)
{
#ifdef __CUDA_ARCH__
    return __sinf(angle);
#else
    return sinf(angle);
#endif
}

// Windowed sinc interpolation along one axis, from the cells within `radius`.
struct Interpolator {
    static constexpr int radius = 3;
    float weights[2 * radius + 1];

    UPRES_INLINE explicit Interpolator(float offset)
    {
        constexpr float half_turn = 3.14159265f;
        constexpr float lobes = radius + 0.5f;
        constexpr float tiny = 0.01f; // below this the angle is lost in the sine's error
        float sum = 0;
        for (int i = -radius; i <= radius; i++) {
            const float angle = half_turn * (offset - static_cast<float>(i));
            weights[i + radius] = fabsf(angle) < tiny ? 1
                                                      : sine(angle) * sine(angle / lobes) * lobes *
                                                            flow::inverse(angle * angle);
            sum += weights[i + radius];
        }
        for (float &weight : weights)
            weight /= sum;
    }
};

// Whether the frames hold aliasing, which is all that they can add. A sample differs from the centre frame
// interpolated at its place; the start predicts by how much. Over a clean picture that difference is found in
// full, while an encoder that has copied one frame from another leaves little of it.
UPRES_INLINE Evidence evidence_at(const EvidenceArgs &args, int frame, int column, int row)
{
    constexpr int radius = Interpolator::radius;

    const State &state = args.state;
    const int x = column * args.stride;
    const int y = row * args.stride;
    const Sample sample = state.samples[state.sample(frame, state.cell(x, y))];
    const Interpolator across(sample.offset().x);
    const Interpolator down(sample.offset().y);
    float centre = 0;
    float centre_residual = 0;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            const float weight = across.weights[i + radius] * down.weights[j + radius];
            centre += weight * static_cast<float>(args.centre.clamped(x + i, y + j)) / levels_per_code;
            centre_residual += weight * state.samples[state.nearest_cell(x + i, y + j)].residual();
        }
    }
    const float predicted = picture_patch(state, state.start_knots, x, y).sample(sample.offset());
    const float expected = predicted - (centre - centre_residual);
    const float found = predicted + sample.residual() - centre;
    const float weight = Evidence::steps * sample.confidence();
    return {static_cast<int64_t>(weight * found * expected), static_cast<int64_t>(weight * found * found),
            static_cast<int64_t>(weight * expected * expected)};
}

// The share of a cell's detail that is kept: 0 to 1.
UPRES_INLINE float trust_at(const State &state, int x, int y)
{
    constexpr float half_support = 0.02f; // of the other frames, against the centre's
    const auto ramp = [](float value, float from, float to) {
        return clamp((value - from) / (to - from), 0.0f, 1.0f);
    };
    const Vector support =
        smoothed([&](int i, int j) { return state.support[state.nearest_cell(x + i, y + j)].unpacked(); });
    const float clean = 0.5f + 0.5f * ramp(state.evidence->correlation(), 0.25f, 0.42f);
    return ramp(state.evidence->slope(), 0.3f, 0.9f) * clean * support.y /
           (support.y + half_support * support.x);
}

} // namespace upres::mfsr
