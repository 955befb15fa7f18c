// Multi-frame super-resolution, from the stages that a back end supplies.
#pragma once

#include <functional>
#include <memory>

#include "core/backend.h"
#include "core/flow/stages.h"
#include "core/fusion/network.h"
#include "core/mfsr/stages.h"

namespace upres::mfsr {

// Each is called only if the method needs that part.
struct Parts {
    std::function<std::unique_ptr<flow::Stages>()> flow;
    std::function<std::unique_ptr<Stages>(Size size, int factor)> solver;
    std::function<fusion::Compensate()> compensate;
};

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan, const Parts &parts);

// With a fusion network in place of the solver, or before it.
std::unique_ptr<Method> make_fused(Backend &backend, const Plan &plan, const Parts &parts);

} // namespace upres::mfsr
