#include "core/mfsr/method.h"

#include "core/flow/motion.h"
#include "core/flow/view.h"
#include "core/mfsr/reconstruction.h"
#include "core/picture.h"
#include "core/srcnn/method.h"

namespace upres::mfsr {
namespace {

Size size_of(const Plan &plan)
{
    return {plan.input.width, plan.input.height};
}

std::unique_ptr<Polisher> make_polisher(Backend &backend, const Plan &plan, const Settings &settings)
{
    if (!settings.polish)
        return nullptr;
    return std::make_unique<Polisher>(backend, srcnn::clean_model(*settings.polish, 2).graph,
                                      grid_of(plan.input, 0).enlarged(whole_factor(plan)).size());
}

class MultiFrame final : public Method {
public:
    MultiFrame(Backend &backend, const Plan &plan, const Settings &settings, const Parts &parts)
        : Method(enlarging(plan.input, whole_factor(plan))), guide_(flow::guide_component(plan.input)),
          network_(backend.make_net(srcnn::clean_model(settings.network, whole_factor(plan)).graph,
                                    size_of(plan), net::centred)),
          motion_(backend, parts.flow(), settings.flow, size_of(plan), plan.past, plan.future),
          reconstruction_(backend, parts.solver(size_of(plan), whole_factor(plan)), size_of(plan),
                          whole_factor(plan), plan.window_size(), settings,
                          make_polisher(backend, plan, settings))
    {
        for (const Grid &grid : layout().writes)
            starts_.emplace_back(backend, grid.size());
    }

    void admit(const Window &window) override { motion_.admit(window.last, window[window.last][guide_]); }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        const bool alone = window.first == window.last;
        for (size_t component = 0; component < starts_.size(); component++) {
            const Target target = alone ? targets[component] : starts_[component].target();
            network_->run(&window[window.centre][component], &target, nullptr);
        }
        if (alone)
            return;
        const flow::Path before = motion_.path(window.centre, window.first);
        const flow::Path after = motion_.path(window.centre, window.last);
        for (int component = 0; component < layout().components(); component++) {
            reconstruction_.solve(Frames::of(window, component, before, after), starts_[component].source());
            reconstruction_.finish(targets[component]);
        }
    }

private:
    int guide_;
    std::unique_ptr<net::Net> network_;
    flow::Motion motion_;
    Reconstruction reconstruction_;
    std::vector<LevelPlane> starts_; // by component
};

} // namespace

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan, const Parts &parts)
{
    const Settings settings = settings_of(plan, whole_factor(plan));
    if (plan.config.view == UPRES_VIEW_FLOW)
        return flow::make_view(backend, parts.flow(),
                               fuses(plan) ? fusion_flow(plan.config.preset) : settings.flow, plan);
    if (fuses(plan))
        return make_fused(backend, plan, parts);
    if (plan.window_size() == 1)
        return srcnn::make_method_with(backend, plan,
                                       srcnn::clean_model(settings.network, whole_factor(plan)));
    return std::make_unique<MultiFrame>(backend, plan, settings, parts);
}

} // namespace upres::mfsr
