// Look-up-table super-resolution on the GPU.
#pragma once

#include "core/method.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

std::unique_ptr<Method> make_lutsr(Device &device, const Plan &plan);

} // namespace upres::cuda
