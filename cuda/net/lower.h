// Rewrites a graph into what the kernels do: the nodes at either end are folded into reading and writing
// planes, and each pointwise node becomes a 1x1 convolution, which costs little in a chain.
#pragma once

#include "cuda/net/pipeline_args.h"

namespace upres::net {

// A channel of the input planes, perhaps after space to depth; see Tap.
struct PlaneChannel {
    int plane;
    int density; // of the plane
    int step = 1, dx = 0, dy = 0;

    bool operator==(const PlaneChannel &other) const
    {
        return plane == other.plane && step == other.step && dx == other.dx && dy == other.dy;
    }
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

// What the graph's last node does beyond its convolution, if it writes the planes itself; see tail.h.
struct Tail {
    Node bypass; // a convolution of the cells, whose weights may be zero
    std::vector<PlaneChannel> cells;
    std::vector<TailOutput> outputs; // by channel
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
    Tail tail;

    bool has_tail() const { return !tail.outputs.empty(); }
    bool is_tail(int node) const { return has_tail() && node == graph.outputs[0]; }
};

Lowered lower(Graph graph);

// Whether every input sample outside the picture is the nearest one inside.
inline bool repeats_edges(const Graph &graph)
{
    return graph.cell == 1 || graph.fill == Padding::edge;
}

} // namespace upres::net
