// The denoiser on the GPU.
#pragma once

#include <memory>

#include "core/method.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

std::unique_ptr<Method> make_uwtdenoise(Device &device, const Plan &plan);

} // namespace upres::cuda
