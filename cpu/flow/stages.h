// Optical flow on the CPU.
#pragma once

#include <memory>

#include "core/flow/stages.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

// For a flow::Motion on this device.
std::unique_ptr<flow::Stages> make_flow_stages(Device &device);

} // namespace upres::cpu
