// Multi-frame super-resolution, from the stages that a back end supplies.
#pragma once

#include <functional>
#include <memory>

#include "core/backend.h"
#include "core/flow/stages.h"
#include "core/mfsr/stages.h"

namespace upres::mfsr {

using MakeStages = std::function<std::unique_ptr<Stages>(Size size, int factor)>;

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan, std::unique_ptr<flow::Stages> flow,
                                    const MakeStages &make_stages);

} // namespace upres::mfsr
