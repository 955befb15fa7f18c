// Optical flow on the GPU.
#pragma once

#include <memory>

#include "core/flow/stages.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

// For a flow::Motion on this device.
std::unique_ptr<flow::Stages> make_flow_stages(Device &device);

} // namespace upres::cuda
