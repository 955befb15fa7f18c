// Rewrites a graph into what the kernels do: the nodes at either end are folded into reading and writing
// planes, and each pointwise node becomes a 1x1 convolution, which costs little in a chain.
#pragma once

#include "cuda/net/args.h"

namespace upres::net {

// A channel of the input planes, perhaps after space to depth; see Tap.
struct PlaneChannel {
    int plane;
    int density; // of the plane
    int step = 1, dx = 0, dy = 0;
};

// clip(gain * a channel of the node + base_gain * base + bias)
struct OutputPlane {
    int node;
    Packing packing;
    PlaneChannel base{};
    float gain = 1, base_gain = 0, bias = 0;
    float low = -max_half, high = max_half;

    Coding coding(Scaling scaling, const Encoding &encoding) const;
};

struct Lowered {
    // Its outputs are the nodes that the planes are unpacked from, so those that were folded are not needed.
    Graph graph;
    std::vector<OutputPlane> planes;
    // By node; empty unless it only rearranges input planes that are not packed.
    std::vector<std::vector<PlaneChannel>> gathered;
    // By node. Where this is not 0, the epilogue multiplies by gain * (its operand + the layer's own input),
    // as the gates of SPAN do. Only a chain can run such a node.
    std::vector<float> gate_gains;
    // By node: a sum that followed it is now its epilogue's last step, and the other term is `multiply`.
    std::vector<bool> ends_in_sum;
};

Lowered lower(Graph graph);

// Whether every input sample outside the picture is the nearest one inside.
inline bool repeats_edges(const Graph &graph)
{
    return graph.cell == 1 || graph.fill == Padding::edge;
}

} // namespace upres::net
