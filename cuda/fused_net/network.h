// The graphs that the fused kernels run: convolutions with ReLU between them, as format 1 has them.
//
// The input's edge samples repeat as far as the network sees, and no layer pads its own input.
#pragma once

#include <optional>

#include "core/net/graph.h"
#include "cuda/fused_net/samples.h"

namespace upres::fused_net {

constexpr int max_inner_layers = 16;

enum class Architecture {
    shuffle,  // 3x3 layers at the input's size; the last gives scale x scale corrections to each pixel
    srcnn915, // cubic enlargement, then 9x9, 1x1 and 5x5 layers
};

struct Layer {
    int outputs, inputs, side;
    std::vector<float> weights; // [outputs][inputs][side][side]
    std::vector<float> biases;

    int filter_size() const { return inputs * side * side; }
    float weight(int output, int input, int y, int x) const
    {
        return weights[((output * inputs + input) * side + y) * side + x];
    }
};

struct Network {
    Architecture architecture;
    int scale;
    bool residual; // the last layer gives a correction to the enlarged input, rather than the picture
    std::vector<Layer> layers;
};

// Empty unless the graph's nodes are exactly those that net::read_format_1() makes, in the same order.
std::optional<Network> match_network(const net::Graph &graph);

} // namespace upres::fused_net
