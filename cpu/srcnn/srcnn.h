// Convolutional super-resolution on the CPU.
#pragma once

#include "core/method.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<Method> make_srcnn(Device &device, const Plan &plan);

} // namespace upres::cpu
