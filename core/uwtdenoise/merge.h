// The arithmetic of the temporal merge, which works on cells of 4x4 samples.
//
// A cell follows the motion into each neighbouring frame. What it finds there counts for as much as the
// difference, in this cell and the eight around it, looks like noise alone. That is the guard against wrong
// motion, occlusion and changes of light.
#pragma once

#include "core/uwtdenoise/noise.h"

namespace upres::uwtdenoise {

// Working planes hold 8-bit code values less this, which makes the most of fp16.
constexpr float mid_grey = 128;

// Each frame's difference in a cell, relative to that of pure noise.
struct Mismatch {
    float own;    // as it counts for the cell itself
    float shared; // and for each of the nine cells around and including it
};

class Cell {
public:
    UPRES_INLINE void start(const Stack &stack, const Noise &noise, int column, int row)
    {
        place_ = Place::of(stack, column, row);
        place_.load(centre_, stack.centre);
        UPRES_UNROLL
        for (float &value : sum_)
            value = 0;
        variance_ = noise.variance(place_.brightness(stack));
        weight_sum_ = 1;
    }

    // With each frame of one side in turn, from the nearest.
    UPRES_INLINE Mismatch compare(const Stack &stack, const Noise &noise, const Interpolator &interpolator,
                                  const Alignment &alignment, int side, int step)
    {
        const flow::Vector motion = stack.to_samples(alignment.field(side, step).at(place_.middle(stack)));
        const bool inside = place_.load(difference_, stack.neighbours[side][step], interpolator, motion);
        UPRES_UNROLL
        for (int i = 0; i < cell_area; i++)
            difference_[i] -= centre_[i];

        // The mean square of the difference and of its means over 2x2 and 4x4 samples. The coarser ones find
        // a faint ghost in strong noise.
        float energies[mean_filters] = {};
        float total = 0;
        UPRES_UNROLL
        for (int quad = 0; quad < 4; quad++) {
            float sum = 0;
            UPRES_UNROLL
            for (int i = 0; i < 4; i++) {
                const float value = difference_[(quad / 2 * 2 + i / 2) * cell_side + quad % 2 * 2 + i % 2];
                energies[0] += value * value;
                sum += value;
            }
            energies[1] += sum * sum;
            total += sum;
        }
        energies[0] *= 1.0f / 16;
        energies[1] *= 1.0f / 64;
        energies[2] = total * total * (1.0f / 256);

        // A repeat of the frame before it brings the same noise again.
        const bool repeats = fabsf(energies[0] - (step > 0 ? last_energy_ : 0)) <= 1e-5f * energies[0];
        usable_ = inside && !repeats;
        last_energy_ = energies[0];

        constexpr float own[mean_filters] = {0.43f, 0.04f, 0.01f};
        constexpr float around[mean_filters] = {0.65f / 9, 0.2f / 9, 0.06f / 9};
        const float expected = 2 * variance_;
        Mismatch mismatch{0, 0};
        UPRES_UNROLL
        for (int i = 0; i < mean_filters; i++) {
            const float relative = quotient(energies[i], expected * noise.filtered[first_mean_filter + i]);
            mismatch.own += own[i] * relative;
            mismatch.shared += around[i] * relative;
        }
        return mismatch;
    }

    // Takes in the frame that was last compared, given its own mismatch plus the nine shared ones.
    UPRES_INLINE void blend(float mismatch)
    {
        constexpr float tolerated = 1.95f, steepness = 12.7f, curvature = 0.29f;
        mismatch = lesser(mismatch, 1e9f);
        const float doubt = steepness * greater(mismatch - tolerated, 0.0f) + curvature * mismatch * mismatch;
        const float weight = usable_ ? quotient(1, 1 + doubt) : 0;
        weight_sum_ += weight;
        UPRES_UNROLL
        for (int i = 0; i < cell_area; i++)
            sum_[i] += weight * difference_[i];
    }

    UPRES_INLINE float merged(int x, int y) const
    {
        const int i = y * cell_side + x;
        return centre_[i] - mid_grey + sum_[i] * quotient(1, weight_sum_);
    }

    UPRES_INLINE float variance_left(const Noise &noise) const
    {
        return quotient(variance_, 1 + noise.fresh * (weight_sum_ - 1));
    }

private:
    Place place_;
    Patch centre_;
    float variance_; // of the noise in one frame

    Patch difference_;
    float last_energy_;
    bool usable_;

    Patch sum_;        // of weighted differences
    float weight_sum_; // the centre frame has 1
};

} // namespace upres::uwtdenoise
