#include "core/uwtdenoise/denoiser.h"

#include "core/grain/recorder.h"
#include "core/uwtdenoise/meter.h"
#include "core/uwtdenoise/remover.h"

namespace upres::uwtdenoise {
namespace {

class Denoiser final : public Method {
public:
    Denoiser(Backend &backend, const Plan &plan, const Settings &settings, Parts parts)
        : Method(same_size(plan.input)), plan_(plan), settings_(settings), stages_(std::move(parts.stages)),
          aligner_(backend, std::move(parts.flow), settings.flow, plan.input, plan.past, plan.future),
          meter_(backend, plan, settings.kind, *stages_, aligner_.interpolator())
    {
        const Surroundings around{backend, plan_, settings_, *stages_, aligner_, meter_.noise()};
        remover_ = settings.learned ? make_network_remover(around, parts.compensate)
                                    : make_wavelet_remover(around, std::move(parts.lifting));
        if (plan.grain_table)
            grain_.emplace(backend, plan, settings.kind.sample, std::move(parts.grain));
    }

    void admit(const Window &window) override { aligner_.admit(window); }

    void run(const Window &window, UpresFrame &frame, const Targets &targets) override
    {
        const Volume volume = aligner_.volume_of(window);
        meter_.run(volume, frame);
        aligner_.align(volume, meter_.guide_noise(aligner_.guide()));
        finish(volume, remover_->run(volume), frame, targets);
        if (plan_.config.stats)
            meter_.report(frame);
    }

    void skip(const UpresFrame &frame) override
    {
        if (grain_)
            grain_->skip(frame.time);
    }

    void settle() override
    {
        if (grain_)
            grain_->deliver();
    }

private:
    void finish(const Volume &volume, const Denoised &denoised, const UpresFrame &frame,
                const Targets &targets)
    {
        FinishArgs args{
            {}, volume.count, {lesser(frame.strength, 1.0f), plan_.config.view == UPRES_VIEW_NOISE}};
        for (int component = 0; component < volume.count; component++)
            args.components[component] = {volume.stacks[component].centre, denoised.merged[component],
                                          denoised.removed[component], targets[component]};
        if (grain_)
            grain_->measure(args, frame.time);
        stages_->finish(args);
    }

    Plan plan_;
    Settings settings_;
    std::unique_ptr<Stages> stages_;
    flow::Aligner aligner_;
    Meter meter_;
    std::unique_ptr<Remover> remover_;
    std::optional<grain::Recorder> grain_;
};

} // namespace

std::unique_ptr<Method> make_denoiser(Backend &backend, const Plan &plan, const Settings &settings,
                                      Parts parts)
{
    return std::make_unique<Denoiser>(backend, plan, settings, std::move(parts));
}

} // namespace upres::uwtdenoise
