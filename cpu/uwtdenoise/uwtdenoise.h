// The denoiser on the CPU.
#pragma once

#include <memory>

#include "core/method.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<Method> make_uwtdenoise(Device &device, const Plan &plan);

} // namespace upres::cpu
