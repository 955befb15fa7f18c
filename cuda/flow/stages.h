// Optical flow on the GPU.
#pragma once

#include <memory>

#include "core/flow/stages.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

// For a flow::Motion on this device.
std::unique_ptr<flow::Stages> make_flow_stages(Device &device);

// The blocks of flow_cell_columns by flow_cell_rows that cover the cells.
Extent cell_grid(const flow::Alignment &cells, int layers);

} // namespace upres::cuda
