// The arithmetic of the two spatial phases. Both work out the noise to remove rather than the picture to
// keep, which is small enough for fp16 to hold well.
#pragma once

#include "core/uwtdenoise/merge.h"

namespace upres::uwtdenoise {

// The variance that the merge left in each cell.
struct VarianceMap {
    wavelet::Plane cells; // of float

    // For a sample anywhere.
    UPRES_INLINE int column(int x) const { return clamp(x >> 2, 0, cells.width - 1); }
    UPRES_INLINE int row(int y) const { return clamp(y >> 2, 0, cells.height - 1); }
    UPRES_INLINE float at(int x, int y) const { return cells.at<float>(column(x), row(y)); }
    static_assert(cell_side == 1 << 2);
};

// First phase: judges a wavelet coefficient by its own energy and that of the 3x3 around it in its band.
class Shrinker {
public:
    Shrinker() = default;
    UPRES_INLINE Shrinker(const Noise &noise, int level, int band)
    {
        // For level 0, level 1, and the rest.
        const float own = level == 0 ? 0.14f : level == 1 ? 0.24f : 0.28f;
        const float around = (level == 0 ? 0.9f : level == 1 ? 1.4f : 1.6f) / 9;
        const float scale = level == 0 ? (band == 2 ? 0.77f : 0.95f) : 1.5f;
        threshold_ = level == 0 ? 2.0f : level == 1 ? 5.4f : 6.4f;
        const float gain = quotient(scale, noise.filtered[wavelet::details * level + band]);
        own_ = own * gain;
        around_ = around * gain;
    }

    // `energy` is the sum of the nine squares, and `variance` is from the VarianceMap.
    UPRES_INLINE float removed(float coefficient, float energy, float variance) const
    {
        const float signal = own_ * coefficient * coefficient + around_ * energy - threshold_ * variance;
        return coefficient * quotient(variance, variance + greater(signal, 0.0f));
    }

private:
    float own_, around_, threshold_;
};

// Second phase: every column of the picture starts a block in each 8 rows, this far down. The eight grids
// that result are as good as all 64, to a few hundredths of a dB.
UPRES_INLINE int block_offset(int x)
{
    return 3 * x & (block_side - 1);
}

// Wiener-filters the block at (left, top), taking the first phase's result as the signal. merged(x, y) and
// pilot(x, y) give the samples within the block. Sets the noise to remove, and returns the block's weight, up
// to about 1: the less that it lets through, the surer it is.
template <typename Merged, typename Pilot>
UPRES_INLINE float wiener(Block &removed, const Merged &merged, const Pilot &pilot, const Block &spectrum,
                          const VarianceMap &variances, int left, int top)
{
    constexpr float pilot_boost = 2.2f; // the first phase has weakened the signal
    constexpr float least_weight = 1.0f / 1024;
    const float variance = (variances.at(left + 2, top + 2) + variances.at(left + 6, top + 2) +
                            variances.at(left + 2, top + 6) + variances.at(left + 6, top + 6)) *
                           (1 / (4 * pilot_boost));
    Block signal;
    fill_block(signal, pilot);
    cosine_transform(signal);
    fill_block(removed, merged);
    cosine_transform(removed);

    removed[0] -= signal[0]; // the wavelet's coarse levels know the mean better
    float passed = 1;
    UPRES_UNROLL
    for (int i = 1; i < block_area; i++) {
        const float noise = variance * spectrum[i];
        const float share = quotient(noise, noise + signal[i] * signal[i]);
        removed[i] *= share;
        passed += (1 - share) * (1 - share);
    }
    cosine_transform<true>(removed);
    return quotient(1, passed * passed) + least_weight;
}

// How the result is shown.
struct Finish {
    float amount;    // of the noise to take away: 0 to 1
    bool show_noise; // on grey, in place of the picture

    UPRES_INLINE int level(int input, float merged, float removed) const
    {
        constexpr int grey = static_cast<int>(mid_grey) * levels_per_code;
        const float noise = static_cast<float>(input - grey) - (merged - removed) * levels_per_code;
        const int taken = static_cast<int>(rintf(amount * noise));
        return show_noise ? grey + taken : input - taken;
    }
};

} // namespace upres::uwtdenoise
