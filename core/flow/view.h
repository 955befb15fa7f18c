// view=flow: the motion instead of the picture.
#pragma once

#include <memory>

#include "core/backend.h"
#include "core/flow/stages.h"
#include "core/method.h"

namespace upres::flow {

std::unique_ptr<Method> make_view(Backend &backend, std::unique_ptr<Stages> stages, const Settings &settings,
                                  const Plan &plan);

} // namespace upres::flow
