// The plain definition of a network's result, which every other path is checked against.
#pragma once

#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<net::Net> make_reference_net(Device &device, const net::Graph &graph, Size picture,
                                             net::Scaling scaling);

} // namespace upres::cpu
