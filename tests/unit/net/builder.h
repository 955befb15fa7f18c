// Graphs with seeded random weights.
#pragma once

#include <random>

#include "core/net/graph.h"

namespace test {

using upres::net::absent;
using upres::net::Activation;
using upres::net::Graph;
using upres::net::Interpolation;
using upres::net::Padding;

constexpr Padding paddings[] = {Padding::zero, Padding::edge, Padding::reflect, Padding::none};
constexpr Activation activations[] = {Activation::none,  Activation::relu, Activation::centred_relu,
                                      Activation::prelu, Activation::silu, Activation::sigmoid,
                                      Activation::tanh,  Activation::clip};

// The choices in an epilogue.
struct Ending {
    Activation activation = Activation::none;
    int add = absent, multiply = absent;
    bool frame_bias = false;
};

// Each call adds a node and gives its index. Weights are exact in fp16, and sized so that values stay near 1
// at any depth.
class Builder {
public:
    explicit Builder(int seed = 1) : random_(seed) {}

    int input(int planes, int subsampling = 1);
    int conv(int from, int channels, int side = 3, Padding padding = Padding::zero, Ending ending = {});
    int pointwise(int from, Ending ending = {});
    int concat(const std::vector<int> &from);
    int mean(const std::vector<int> &from);
    int space_to_depth(int from, int block);
    int depth_to_space(int from, int block);
    int enlarge(int from, int up, int down, Interpolation interpolation, float cubic_a = -0.5F);

    // Gives a pointwise node weights of 1 and no biases, as exporters write a plain sum.
    int as_sum(int node);
    // A node of at most 4 channels that depends on all those of `from`.
    int narrowed(int from) { return channels(from) <= 4 ? from : conv(from, 3, 1); }
    int channels(int node) const { return graph_.nodes[node].channels; }
    int below(int limit) { return static_cast<int>(random_() % limit); }

    Graph finish(const std::vector<int> &outputs) const;

private:
    std::vector<float> values(int count, double limit);
    int append(upres::net::Node node, double size);
    int append_with(upres::net::Node node, Ending ending);

    std::mt19937 random_;
    Graph graph_;
    std::vector<double> sizes_; // by node: roughly the root mean square of its values
    int frame_biases_ = 0;
};

} // namespace test
