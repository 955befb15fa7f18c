#include "core/uwtdenoise/meter.h"

#include "core/uwtdenoise/tables.h"

namespace upres::uwtdenoise {

Meter::Meter(Backend &backend, const Plan &plan, const wavelet::Kind &kind, Stages &stages,
             const Interpolator *interpolator)
    : backend_(backend), plan_(plan), count_(colour_components(plan.input)), stages_(stages),
      interpolator_(interpolator), responses_(backend.upload(std::vector{make_responses(kind)})),
      histograms_(backend.upload(std::vector<Histograms>(count_))), noise_(backend, count_ * sizeof(Noise))
{
}

void Meter::run(const Volume &volume, const UpresFrame &frame)
{
    EstimateArgs args{
        histograms_.data<Histograms>(), responses_.data<Responses>(), {}, count_, noise_.data<Noise>()};
    // Up to 1, strength is the share of the noise that is taken away. Beyond, it raises the noise level.
    const float boost = greater(frame.strength, 1.0f);
    bool needs_survey = plan_.config.stats != 0;
    for (int component = 0; component < count_; component++) {
        const Source &picture = volume.stacks[component].centre;
        const float sigma = is_chroma(plan_.input, component) ? frame.chroma_sigma : frame.sigma;
        args.requests[component] = {surveyed_blocks(picture.width, picture.height), sigma, boost * boost};
        needs_survey |= sigma == UPRES_AUTO;
    }
    if (needs_survey)
        stages_.survey({volume, interpolator_, args.histograms});
    stages_.estimate(args);
}

void Meter::report(UpresFrame &frame) const
{
    Noise noise[max_colours];
    backend_.download(noise, noise_.data(), count_ * sizeof(Noise));
    for (int component = 0; component < max_colours; component++)
        frame.noise[component] = component < count_ ? noise[component].measured_sigma : 0;
}

} // namespace upres::uwtdenoise
