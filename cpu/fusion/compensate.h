// Motion compensation for the fusion networks, on the CPU.
#pragma once

#include "core/fusion/network.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

fusion::Compensate make_compensate(Device &device);

} // namespace upres::cpu
