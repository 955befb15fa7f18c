// Multi-frame super-resolution, from the parts that a back end supplies.
#pragma once

#include <functional>
#include <memory>

#include "core/backend.h"
#include "core/flow/stages.h"
#include "core/mfsr/stages.h"

namespace upres::mfsr {

// What a back end supplies.
struct Parts {
    std::unique_ptr<flow::Stages> flow;
    std::function<std::unique_ptr<Stages>(Size size, int factor)> stages;
    std::function<std::unique_ptr<Method>(const Plan &)> network;
};

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan, Parts parts);

// The same from a Device, with the makers that stand in its namespace.
template <typename Device>
std::unique_ptr<Method> make_on(Device &device, const Plan &plan)
{
    return make_method(device, plan,
                       {make_flow_stages(device),
                        [&](Size size, int factor) { return make_mfsr_stages(device, size, factor); },
                        [&](const Plan &single) { return make_srcnn(device, single); }});
}

} // namespace upres::mfsr
