#pragma once

#include "core/lutsr/model.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

// Enlarges one component with an x1.5 model, whose entries are given widened.
void upscale_cells(Device &device, const lutsr::Model &model, const int16_t *entries, const Source &source,
                   const Target &target);

} // namespace upres::cpu
