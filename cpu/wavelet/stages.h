// Wavelet transforms on the CPU.
#pragma once

#include <memory>

#include "core/wavelet/stages.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<wavelet::Stages> make_undecimated_stages(Device &device, const wavelet::Kind &kind,
                                                         int width);
std::unique_ptr<wavelet::Stages> make_lifting_stages(Device &device, const wavelet::Kind &kind, int width);

// For a wavelet::Transform on this device, of pictures no wider than `width`.
inline std::unique_ptr<wavelet::Stages> make_wavelet_stages(Device &device, const wavelet::Kind &kind,
                                                            int width)
{
    return kind.transform == UPRES_TRANSFORM_UWT ? make_undecimated_stages(device, kind, width)
                                                 : make_lifting_stages(device, kind, width);
}

} // namespace upres::cpu
