// Convolutional super-resolution on the GPU.
#pragma once

#include "core/method.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

std::unique_ptr<Method> make_srcnn(Device &device, const Plan &plan);

} // namespace upres::cuda
