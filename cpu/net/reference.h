// The plain definition of a network's result, which every other path is checked against.
#pragma once

#include "cpu/runtime/device.h"

namespace upres::cpu {

std::unique_ptr<net::Net> make_reference_net(Device &device, const net::Graph &graph, Size picture,
                                             net::Scaling scaling);

// Position x of an `enlarge` node is the sum of weights[k] times position first + k of its input.
struct Taps {
    int first, count;
    float weights[4];
};

Taps taps_of(const net::Node &node, int position);

// A position of an input node, whose tensor has `count` of them in the picture's cells, as one of the
// `samples` of its plane; or `absent`, where the value is zero.
int sample_at(net::Padding fill, int position, int count, int samples);

} // namespace upres::cpu
