// Measures the noise of a window's centre frame, and keeps the result on the back end.
#pragma once

#include "core/backend.h"
#include "core/method.h"
#include "core/uwtdenoise/stages.h"

namespace upres::uwtdenoise {

class Meter {
public:
    // `stages` and `interpolator` outlive it.
    Meter(Backend &backend, const Plan &plan, const wavelet::Kind &kind, Stages &stages,
          const Interpolator *interpolator);

    // Fills noise(), from the pictures or from the frame's own sigma.
    void run(const Volume &volume, const UpresFrame &frame);

    // One for each colour component, in the back end's memory.
    const Noise *noise() const { return noise_.data<Noise>(); }

    flow::GuideNoise guide_noise(int guide) const
    {
        return {noise() + guide, noise()[guide].filtered + first_mean_filter + 1};
    }

    // Puts the measured sigmas in `frame`. It waits for the back end.
    void report(UpresFrame &frame) const;

private:
    Backend &backend_;
    Plan plan_;
    int count_; // colour components
    Stages &stages_;
    const Interpolator *interpolator_;
    Buffer responses_, histograms_, noise_;
};

} // namespace upres::uwtdenoise
