// The grain survey on the CPU.
#pragma once

#include "core/grain/survey.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<grain::Survey> make_grain_survey(Device &device);

} // namespace upres::cpu
