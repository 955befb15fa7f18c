// Networks on the CPU, in fp32. Device::make_net() takes the fastest path; tests name one.
#pragma once

#include "core/net/net.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

enum class NetPath {
    reference, // defines the result. It is slow, and holds every tensor of the whole picture
    portable,  // vectors of 4 floats, which every processor has: SSE2 or NEON
    avx2,
    avx512,
};

// Whether this processor can run it.
bool offers(NetPath path);

// Paths differ by rounding. Each gives the same pixels for any number of threads.
std::unique_ptr<net::Net> make_net(Device &device, const net::Graph &graph, Size picture,
                                   net::Scaling scaling, NetPath path);

} // namespace upres::cpu
