#include "cuda/fused_net/network.h"

#include <algorithm>
#include <cmath>

namespace upres::fused_net {
namespace {

using namespace net;

// The places of a matching graph's first nodes.
constexpr int input = 0, enlarged = 1, first_layer = 2;

bool is(const Node &node, Op op, int reads)
{
    return node.op == op && node.inputs == std::vector<int>{reads};
}

bool has_epilogue(const Node &node, Activation activation, int add)
{
    const Epilogue &epilogue = node.epilogue;
    return epilogue.activation == activation && epilogue.add == add && epilogue.multiply == absent &&
           epilogue.frame_bias == absent;
}

// The chain of convolutions from first_layer to `last`, or nothing if it is no such chain.
std::vector<Layer> layers_of(const Graph &graph, int start, int last, int last_adds)
{
    std::vector<Layer> layers;
    for (int index = first_layer; index <= last; index++) {
        const Node &node = graph.nodes[index];
        const int reads = index == first_layer ? start : index - 1;
        const bool ends_rightly = index == last ? has_epilogue(node, Activation::none, last_adds)
                                                : has_epilogue(node, Activation::relu, absent);
        if (!is(node, Op::conv, reads) || node.padding != Padding::none || !ends_rightly)
            return {};
        layers.push_back(
            {node.channels, graph.nodes[reads].channels, node.side, node.weights, node.epilogue.biases});
    }
    return layers;
}

std::optional<Network> match_shuffle(const Graph &graph, int scale, int last)
{
    const Node &detail = graph.nodes[last - 1], &sum = graph.nodes[last];
    if (!is(detail, Op::depth_to_space, last - 2) || !is(sum, Op::pointwise, last - 1) ||
        !has_epilogue(sum, Activation::none, enlarged) || sum.weights[0] != 1 || sum.epilogue.biases[0] != 0)
        return {};
    std::vector<Layer> layers = layers_of(graph, input, last - 2, absent);
    const int inner = static_cast<int>(layers.size()) - 2;
    if (inner < 1 || inner > max_inner_layers)
        return {};
    const int channels = layers[0].outputs;
    const bool even = std::all_of(layers.begin(), layers.end(), [&](const Layer &layer) {
        return layer.side == 3 && (layer.outputs == channels || &layer == &layers.back());
    });
    if (!even || (channels != 16 && channels != 32))
        return {};
    return Network{Architecture::shuffle, scale, true, std::move(layers)};
}

std::optional<Network> match_srcnn915(const Graph &graph, int scale, int last)
{
    const bool residual = graph.nodes[last].epilogue.add == enlarged;
    std::vector<Layer> layers = layers_of(graph, enlarged, last, residual ? enlarged : absent);
    if (layers.size() != 3 || layers[0].outputs != 64 || layers[0].side != 9 || layers[1].outputs != 32 ||
        layers[1].side != 1 || layers[2].side != 5)
        return {};
    return Network{Architecture::srcnn915, scale, residual, std::move(layers)};
}

} // namespace

Cubic cubic_for(int scale)
{
    Cubic cubic{};
    for (int phase = 0; phase <= scale; phase++)
        for (int tap = 0; tap < cubic_taps; tap++) {
            const double d = std::abs((phase + 0.5) / scale - 0.5 - (tap - cubic_reach));
            const double weight = d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
            cubic.weights[phase][tap] = d < 2 ? static_cast<float>(weight) : 0;
        }
    return cubic;
}

std::optional<Network> match_network(const Graph &graph)
{
    const int last = static_cast<int>(graph.nodes.size()) - 1;
    if (last <= first_layer || graph.cell != 1 || graph.input_planes != 1 || graph.output_planes != 1 ||
        graph.outputs[0] != last || !is(graph.nodes[enlarged], Op::enlarge, input))
        return {};
    const Node &enlargement = graph.nodes[enlarged];
    if (enlargement.interpolation == Interpolation::nearest)
        return match_shuffle(graph, enlargement.density, last);
    if (enlargement.interpolation == Interpolation::cubic && enlargement.cubic_a == -0.5F)
        return match_srcnn915(graph, enlargement.density, last);
    return {};
}

} // namespace upres::fused_net
