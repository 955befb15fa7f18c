// Networks that run as one kernel, with their features on chip.
#pragma once

#include "cuda/runtime/device.h"

namespace upres::cuda {

// Null unless the graph is one of format 1's two architectures, on net::centred samples.
std::unique_ptr<net::Net> make_fused_net(Device &device, const net::Graph &graph, Size picture,
                                         net::Scaling scaling);

} // namespace upres::cuda
