// The arithmetic of alignment, which gives the motion from the centre frame straight to each neighbour.
//
// The flow is coarse, and its errors add up from frame to frame. So it only predicts each step; one
// Lucas-Kanade update against the centre frame, at full size, corrects it. Each cell gives a linear
// constraint, weighted by the noise, and takes the motion that best fits those around it.
#pragma once

#include "core/flow/cell.h"

namespace upres::flow {

// A vector for each cell of the guide component, for each neighbour.
struct Alignment {
    PackedVector *vectors[sides][UPRES_MAX_RADIUS]; // [rows][columns], in cells
    int columns, rows;

    UPRES_INLINE Field field(int side, int step) const
    {
        return {vectors[side][step], columns, rows, cell_side};
    }
};

// The noise of the guide component, in the back end's memory.
struct GuideNoise {
    const NoiseCurve *level;
    const float *in_quads; // the share of its variance that is left in a mean of 2x2 samples
};

// Aligns frame `step` of each side that reaches so far; the step before it has been done.
struct AlignArgs {
    Stack guide;
    Path paths[sides];
    GuideNoise noise;
    const Interpolator *interpolator;
    Alignment alignment;
    int step;
};

// (xx xy; xy yy) * motion = (x y), in pixels. The matrix is the inverse of the motion's covariance.
struct Constraint {
    enum { xx, xy, yy, x, y, count };
    float terms[count];
};

// Sums the constraints of three cells in a row or a column.
UPRES_INLINE Constraint sum_around(const Constraint &before, const Constraint &middle,
                                   const Constraint &after)
{
    Constraint sum;
    UPRES_UNROLL
    for (int i = 0; i < Constraint::count; i++)
        sum.terms[i] = middle.terms[i] + 0.8f * (before.terms[i] + after.terms[i]);
    return sum;
}

UPRES_INLINE Vector predicted_motion(const AlignArgs &args, int side, Place place)
{
    Vector motion{0, 0};
    if (args.step > 0)
        motion =
            cell_side *
            args.alignment.field(side, args.step - 1).node(place.left / cell_side, place.top / cell_side);
    return motion + args.paths[side].steps[args.step].at(place.middle(args.guide) + motion);
}

UPRES_INLINE Constraint constrain(const AlignArgs &args, int side, Place place, Vector motion)
{
    Patch sum, change;
    place.load(sum, args.guide.centre);
    const bool inside =
        place.load(change, args.guide.neighbours[side][args.step], *args.interpolator, motion);
    UPRES_UNROLL
    for (int i = 0; i < cell_area; i++) {
        const float centre = sum[i];
        sum[i] = change[i] + centre;
        change[i] -= centre;
    }
    // At the nine points between samples; both are 4 times too large.
    float xx = 0, xy = 0, yy = 0, xt = 0, yt = 0, tt = 0;
    UPRES_UNROLL
    for (int point = 0; point < 9; point++) {
        const int i = point / 3 * cell_side + point % 3;
        const float falling = sum[i + cell_side + 1] - sum[i];
        const float rising = sum[i + 1] - sum[i + cell_side];
        const Vector gradient{falling + rising, falling - rising};
        const float step = (change[i] + change[i + 1]) + (change[i + cell_side] + change[i + cell_side + 1]);
        xx += gradient.x * gradient.x;
        xy += gradient.x * gradient.y;
        yy += gradient.y * gradient.y;
        xt += gradient.x * step;
        yt += gradient.y * step;
        tt += step * step;
    }
    // A cell that differs by far more than the noise is probably hidden in one frame.
    const float variance =
        32 * args.noise.level->variance(place.brightness(args.guide)) * *args.noise.in_quads;
    const float weight = inside ? quotient(1, variance + 0.1f / 9 * tt) : 0;
    constexpr float overshoot = 1.4f; // noise in the gradients shortens the update
    return {{weight * xx, weight * xy, weight * yy, weight * (xx * motion.x + xy * motion.y - overshoot * xt),
             weight * (xy * motion.x + yy * motion.y - overshoot * yt)}};
}

// `around` is the weighted sum of the constraints.
UPRES_INLINE PackedVector corrected_motion(const Constraint &around, Vector predicted)
{
    constexpr float prior = 8;          // how sure the prediction is, in the same unit
    constexpr float max_correction = 2; // pixels
    const float xx = around.terms[Constraint::xx], xy = around.terms[Constraint::xy],
                yy = around.terms[Constraint::yy];
    const float x = around.terms[Constraint::x] - xx * predicted.x - xy * predicted.y;
    const float y = around.terms[Constraint::y] - xy * predicted.x - yy * predicted.y;
    const float held = prior + 1e-3f * (xx + yy); // the second term keeps a straight, clean edge solvable
    const float scale = quotient(1, (xx + held) * (yy + held) - xy * xy);
    const Vector correction{clamp(scale * ((yy + held) * x - xy * y), -max_correction, max_correction),
                            clamp(scale * ((xx + held) * y - xy * x), -max_correction, max_correction)};
    return PackedVector::of((1.0f / cell_side) * (predicted + correction));
}

} // namespace upres::flow
