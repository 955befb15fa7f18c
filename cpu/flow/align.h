// The twin of the alignment.
#pragma once

#include "core/flow/align.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

void align_side(Device &device, const flow::AlignArgs &args, int side);

} // namespace upres::cpu
