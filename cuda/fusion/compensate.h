// Motion compensation for the fusion networks, on the GPU.
#pragma once

#include "core/fusion/network.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

fusion::Compensate make_compensate(Device &device);

} // namespace upres::cuda
