// Multi-frame super-resolution on the GPU.
#pragma once

#include "core/mfsr/method.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

std::unique_ptr<mfsr::Stages> make_mfsr_stages(Device &device, Size size, int factor);

std::unique_ptr<Method> make_mfsr(Device &device, const Plan &plan);

} // namespace upres::cuda
