#include "tests/unit/net/builder.h"

#include <cmath>

#include "core/half.h"

namespace test {
namespace {

using upres::net::Node;
using upres::net::Op;

constexpr double usual_size = 0.5; // of inputs and of sums

Node node_of(Op op, const std::vector<int> &inputs, int up = 1, int down = 1)
{
    Node node;
    node.op = op;
    node.inputs = inputs;
    node.up = up;
    node.down = down;
    return node;
}

} // namespace

std::vector<float> Builder::values(int count, double limit)
{
    std::vector<float> drawn(count);
    for (float &value : drawn) {
        const double uniform = std::ldexp(static_cast<double>(random_()), -31) - 1;
        value = static_cast<float>(upres::Half(static_cast<float>(uniform * limit)));
    }
    return drawn;
}

int Builder::append(Node node, double size)
{
    const int index = static_cast<int>(graph_.nodes.size());
    node.name = "n" + std::to_string(index);
    node.channels = channels_of(graph_, node);
    graph_.nodes.push_back(std::move(node));
    sizes_.push_back(size);
    return index;
}

int Builder::append_with(Node node, Ending ending)
{
    upres::net::Epilogue &epilogue = node.epilogue;
    epilogue.biases = values(node.channels, 0.2);
    epilogue.activation = ending.activation;
    epilogue.add = ending.add;
    epilogue.multiply = ending.multiply;
    if (ending.frame_bias) {
        epilogue.frame_bias = frame_biases_ + below(3); // so that it is aligned to nothing
        frame_biases_ = epilogue.frame_bias + node.channels;
    }
    if (ending.activation == Activation::prelu)
        epilogue.slopes = values(node.channels, 1.25);
    epilogue.low = -0.375F;
    epilogue.high = 0.625F;

    double size = std::hypot(usual_size, ending.add == absent ? 0 : sizes_[ending.add]);
    if (ending.activation == Activation::sigmoid)
        size = usual_size;
    else if (ending.activation != Activation::none)
        size *= ending.activation == Activation::prelu ? 0.9 : 0.75;
    return append(std::move(node),
                  size * (ending.multiply == absent ? 1 : std::sqrt(sizes_[ending.multiply])));
}

int Builder::input(int planes, int subsampling)
{
    Node node = node_of(Op::input, {}, 1, subsampling);
    node.channels = planes;
    return append(node, usual_size);
}

int Builder::conv(int from, int channels, int side, Padding padding, Ending ending)
{
    Node node = node_of(Op::conv, {from});
    node.channels = channels;
    node.side = side;
    node.padding = padding;
    const int fan_in = this->channels(from) * side * side;
    node.weights = values(channels * fan_in, usual_size / sizes_[from] * std::sqrt(3.0 / fan_in));
    return append_with(std::move(node), ending);
}

int Builder::pointwise(int from, Ending ending)
{
    Node node = node_of(Op::pointwise, {from});
    node.channels = channels(from);
    node.weights = values(node.channels, usual_size / sizes_[from] * std::sqrt(3.0));
    return append_with(std::move(node), ending);
}

int Builder::as_sum(int node)
{
    Node &sum = graph_.nodes[node];
    sum.weights.assign(sum.channels, 1);
    sum.epilogue.biases.assign(sum.channels, 0);
    return node;
}

int Builder::concat(const std::vector<int> &from)
{
    return append(node_of(Op::concat, from), usual_size);
}

int Builder::mean(const std::vector<int> &from)
{
    return append(node_of(Op::mean, from), sizes_[from[0]]);
}

int Builder::space_to_depth(int from, int block)
{
    return append(node_of(Op::space_to_depth, {from}, 1, block), sizes_[from]);
}

int Builder::depth_to_space(int from, int block)
{
    return append(node_of(Op::depth_to_space, {from}, block), sizes_[from]);
}

int Builder::enlarge(int from, int up, int down, Interpolation interpolation, float cubic_a)
{
    Node node = node_of(Op::enlarge, {from}, up, down);
    node.interpolation = interpolation;
    node.cubic_a = cubic_a;
    return append(node, sizes_[from]);
}

Graph Builder::finish(const std::vector<int> &outputs) const
{
    Graph graph = graph_;
    graph.outputs = outputs;
    complete(graph);
    return graph;
}

} // namespace test
