// Follows the frames of a window to its centre, for both temporal filters: the flow, then its correction.
#pragma once

#include "core/flow/motion.h"
#include "core/method.h"

namespace upres::flow {

// For a filter that does not measure the noise.
class WhiteNoise {
public:
    WhiteNoise(Backend &backend, float sigma);
    GuideNoise guide() const { return {level_.data<NoiseCurve>(), in_quads_.data<float>()}; }

private:
    Buffer level_, in_quads_;
};

class Aligner {
public:
    // Of `format`, which is that of the windows, only the size, the family and the subsampling count.
    Aligner(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings,
            const UpresFormat &format, int past, int future);

    void admit(const Window &window) { motion_.admit(window.last, window[window.last][guide()]); }

    Volume volume_of(const Window &window) const;

    // The component that motion is taken from.
    int guide() const { return guide_component(format_); }

    // Fills alignment(), as far as each of the volume's paths reaches.
    void align(const Volume &volume, GuideNoise noise);

    const Alignment &alignment() const { return alignment_; }
    const Interpolator *interpolator() const { return interpolator_.data<Interpolator>(); }

private:
    Stages &stages_; // motion_ owns them
    Motion motion_;
    UpresFormat format_;
    Buffer interpolator_;
    std::vector<Buffer> vectors_;
    Alignment alignment_{}; // points into them
};

} // namespace upres::flow
