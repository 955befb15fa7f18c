// The steps of the denoiser that each back end implements. Each takes all the colour components at once.
#pragma once

#include "core/uwtdenoise/estimate.h"
#include "core/uwtdenoise/shrink.h"
#include "core/uwtdenoise/units.h"

namespace upres::uwtdenoise {

using wavelet::Plane;

// Leaves the histograms at zero.
struct EstimateArgs {
    Histograms *histograms; // one for each component, like every pointer to Noise below
    const Responses *responses;
    Request requests[max_colours];
    int count;
    Noise *noise;
};

struct MergeArgs {
    Volume volume;
    Alignment alignment;
    const Noise *noise;
    const Interpolator *interpolator;
    Plane merged[max_colours];
    VarianceMap variances[max_colours];
};

// One pass over the working planes.
struct PassArgs {
    struct Component {
        Plane picture;
        Plane removed; // the noise that earlier passes found in it; no data if there were none
        Plane result;
        VarianceMap variances;
    } components[max_colours];
    int count;
    const Noise *noise;
    int level; // of the wavelet transform, from 0
};

// Replaces a level's decimated details by the noise in them, and the last low band by zero.
struct DecimatedArgs {
    wavelet::LevelArgs from, to;
    bool is_last;
    VarianceMap variances[max_colours];
    const Noise *noise;
};

// What that puts at (x, y) of a band.
template <typename Sample>
UPRES_INLINE float removed_from_band(const DecimatedArgs &args, int component, int band, int x, int y)
{
    if (band == 0)
        return 0;
    const Plane &from = args.from.pictures[component].bands[band];
    const int level = args.from.level;
    float energy = 0;
    UPRES_UNROLL
    for (int i = 0; i < 9; i++) {
        const Sample *row = from.row<Sample>(clamp(y + i / 3 - 1, 0, from.height - 1));
        const auto value = static_cast<float>(row[clamp(x + i % 3 - 1, 0, from.width - 1)]);
        energy += value * value;
    }
    const float variance = args.variances[component].at((2 * x + 1) << level, (2 * y + 1) << level);
    return Shrinker(args.noise[component], level, band - 1)
        .removed(static_cast<float>(from.at<Sample>(x, y)), energy, variance);
}

struct FinishArgs {
    struct Component {
        Source input;
        Plane merged, removed;
        Target output;
    } components[max_colours];
    int count;
    Finish finish;
};

// Made for one wavelet::Kind. Planes that pass between the levels of the undecimated transform have their
// columns in whatever order suits the back end.
class Stages {
public:
    Stages() = default;
    Stages(const Stages &) = delete;
    Stages &operator=(const Stages &) = delete;
    virtual ~Stages() = default;

    virtual void survey(const SurveyArgs &args) = 0;
    virtual void estimate(const EstimateArgs &args) = 0;
    virtual void merge(const MergeArgs &args) = 0;

    // The result is the picture's low band, which is the picture of the next level.
    virtual void smooth(const PassArgs &args) = 0;
    // The result is the noise in the picture, from that in its details and that `removed` from its low band.
    virtual void shrink(const PassArgs &args) = 0;
    virtual void shrink_decimated(const DecimatedArgs &args) = 0;

    // The result is a better `removed`.
    virtual void refine(const PassArgs &args) = 0;

    // Before and after a network, which takes the place of the stages from the merge to here.
    virtual void scale(const ScaleArgs &args) = 0;
    virtual void unscale(const UnscaleArgs &args) = 0;

    virtual void finish(const FinishArgs &args) = 0;
};

} // namespace upres::uwtdenoise
