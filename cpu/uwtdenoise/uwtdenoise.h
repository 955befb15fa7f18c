// The denoiser on the CPU.
#pragma once

#include <memory>

#include "core/method.h"
#include "core/uwtdenoise/stages.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

// For pictures up to `width` wide.
std::unique_ptr<uwtdenoise::Stages> make_denoiser_stages(Device &device, const wavelet::Kind &kind,
                                                         int width);

std::unique_ptr<Method> make_uwtdenoise(Device &device, const Plan &plan);

} // namespace upres::cpu
