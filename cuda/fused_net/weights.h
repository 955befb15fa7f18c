// A network's weights as the kernels take them; args.h gives the layout.
#pragma once

#include "cuda/fused_net/network.h"

namespace upres::fused_net {

struct PackedNetwork {
    std::vector<uint32_t> weights;
    std::vector<float> biases;
};

// Rounds to fp16 in a way that leaves the network's answer to a flat picture as it was.
PackedNetwork pack_network(const Network &network, bool for_hopper);

} // namespace upres::fused_net
