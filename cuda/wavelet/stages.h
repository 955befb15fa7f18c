// Wavelet transforms on the GPU.
#pragma once

#include <memory>

#include "core/wavelet/stages.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {

// For a wavelet::Transform on this device.
std::unique_ptr<wavelet::Stages> make_wavelet_stages(Device &device, const wavelet::Kind &kind);

} // namespace upres::cuda
