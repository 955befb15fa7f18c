#include "core/mfsr/method.h"

#include "core/flow/motion.h"
#include "core/flow/view.h"
#include "core/mfsr/reconstruction.h"
#include "core/picture.h"

namespace upres::mfsr {
namespace {

Size size_of(const Plan &plan)
{
    return {plan.input.width, plan.input.height};
}

Plan network_plan(Plan plan, UpresPreset preset)
{
    plan.config.kind = UPRES_SRCNN;
    plan.config.preset = preset;
    plan.past = plan.future = 0;
    return plan;
}

std::unique_ptr<Polisher> make_polisher(const Plan &plan, const Settings &settings, const Parts &parts)
{
    if (!settings.polish)
        return nullptr;
    const Size size = grid_of(plan.input, 0).enlarged(plan.factor).size();
    Plan half = network_plan(plan, *settings.polish);
    half.input.width = Polisher::half_size(size).width;
    half.input.height = Polisher::half_size(size).height;
    half.factor = 2;
    half.treated = 1;
    return std::make_unique<Polisher>(parts.network(half), size);
}

class MultiFrame final : public Method {
public:
    MultiFrame(Backend &backend, const Plan &plan, const Settings &settings, Parts parts)
        : guide_(flow::guide_component(plan.input)),
          network_(parts.network(network_plan(plan, settings.network))),
          motion_(backend, std::move(parts.flow), settings.flow, size_of(plan), plan.past, plan.future),
          reconstruction_(backend, parts.stages(size_of(plan), plan.factor), size_of(plan), plan.factor,
                          plan.window_size(), settings, make_polisher(plan, settings, parts))
    {
        for (int component = 0; component < plan.treated; component++) {
            starts_.emplace_back(backend, grid_of(plan.input, component).enlarged(plan.factor).size());
            start_targets_[component] = starts_.back().target();
        }
    }

    void admit(const Window &window) override { motion_.admit(window.last, window[window.last][guide_]); }

    void run(const Window &window, UpresFrame &frame, const Targets &targets) override
    {
        if (window.first == window.last) {
            network_->run(window, frame, targets);
            return;
        }
        network_->run(window, frame, start_targets_);
        Frames frames{
            {}, motion_.path(window.centre, window.first), motion_.path(window.centre, window.last)};
        for (size_t component = 0; component < starts_.size(); component++) {
            size_t count = 0;
            for (int64_t number = window.centre; number >= window.first; number--)
                frames.sources[count++] = window[number][component];
            for (int64_t number = window.centre + 1; number <= window.last; number++)
                frames.sources[count++] = window[number][component];
            reconstruction_.run(frames, starts_[component].source(), targets[component]);
        }
    }

private:
    int guide_;
    std::unique_ptr<Method> network_;
    flow::Motion motion_;
    Reconstruction reconstruction_;
    std::vector<LevelPlane> starts_; // by component
    Targets start_targets_{};
};

} // namespace

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan, Parts parts)
{
    const Settings settings = settings_of(plan);
    if (plan.config.view == UPRES_VIEW_FLOW)
        return flow::make_view(backend, std::move(parts.flow), settings.flow, plan);
    if (plan.window_size() == 1)
        return parts.network(network_plan(plan, settings.network));
    return std::make_unique<MultiFrame>(backend, plan, settings, std::move(parts));
}

} // namespace upres::mfsr
