#include "core/srcnn/method.h"

#include "core/srcnn/model.h"

namespace upres::srcnn {
namespace {

class SrCnn final : public Method {
public:
    SrCnn(Backend &backend, const Plan &plan, const net::Graph &graph)
        : Method(enlarging(plan.input, whole_factor(plan))),
          net_(backend.make_net(graph, grid_of(plan.input, 0).size(), net::centred))
    {
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        for (int component = 0; component < layout().components(); component++)
            net_->run(&window[window.centre][component], &targets[component], nullptr);
    }

private:
    std::unique_ptr<net::Net> net_;
};

} // namespace

std::unique_ptr<Method> make_method_with(Backend &backend, const Plan &plan, const net::Graph &graph)
{
    return std::make_unique<SrCnn>(backend, plan, graph);
}

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan)
{
    const net::Graph graph = load_model(plan, model_family(plan), read_model);
    return whole_factor(plan) > 1 ? make_method_with(backend, plan, graph) : nullptr;
}

} // namespace upres::srcnn
