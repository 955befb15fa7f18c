// The grain survey on the GPU.
#pragma once

#include "core/grain/survey.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

std::unique_ptr<grain::Survey> make_grain_survey(Device &device);

} // namespace upres::cuda
