#include "cuda/net/lower.h"

#include <algorithm>
#include <cmath>

#include "cuda/net/tail.h"

namespace upres::net {
namespace {

using Gathered = std::vector<std::vector<PlaneChannel>>;

Gathered find_gathered(const Graph &graph)
{
    Gathered gathered;
    int planes = 0;
    for (const Node &node : graph.nodes) {
        std::vector<PlaneChannel> channels;
        if (node.op == Op::input)
            for (int channel = 0; channel < node.channels; channel++)
                channels.push_back({planes++, node.density});
        if (node.op == Op::concat)
            for (const int input : node.inputs)
                channels.insert(channels.end(), gathered[input].begin(), gathered[input].end());
        if (node.op == Op::space_to_depth)
            for (const PlaneChannel &from : gathered[node.inputs[0]])
                for (int i = 0; i < node.down * node.down; i++)
                    channels.push_back({from.plane, from.density, from.step * node.down,
                                        from.dx + i % node.down * from.step,
                                        from.dy + i / node.down * from.step});
        if (node.packed || channels.size() != static_cast<size_t>(node.channels))
            channels.clear();
        gathered.push_back(std::move(channels));
    }
    return gathered;
}

// A channel of a node as an output plane, through the node's depth to space if it is one.
OutputPlane unpacked(const Graph &graph, int index, int channel)
{
    const Node &node = graph.nodes[index];
    if (node.op == Op::depth_to_space && node.up != 5 && node.up != 7) // net_scatter has the other blocks
        return {node.inputs[0], {channel * node.up * node.up, node.up}};
    return {index, {channel, 1}};
}

// Makes a node the plane's base, if it is an input plane or one that is enlarged by repeating its samples.
bool take_base(const Lowered &lowered, int index, int channel, OutputPlane &plane)
{
    const std::vector<Node> &nodes = lowered.graph.nodes;
    if (nodes[index].op == Op::enlarge && nodes[index].interpolation == Interpolation::nearest)
        index = nodes[index].inputs[0];
    const int density = nodes[plane.node].density;
    if (nodes[index].op != Op::input || nodes[index].packed || !repeats_edges(lowered.graph) ||
        (nodes[index].density != density && nodes[index].density != 2 * density))
        return false;
    plane.base = lowered.gathered[index][channel];
    plane.base_gain = 1;
    plane.packing.base_span = nodes[index].density / density;
    return true;
}

OutputPlane output_plane(const Lowered &lowered, int index, int channel)
{
    const Graph &graph = lowered.graph;
    const Node &node = graph.nodes[index];
    const Epilogue &epilogue = node.epilogue;
    const bool clips = epilogue.activation == Activation::clip;
    if (node.op != Op::pointwise || epilogue.multiply != absent || epilogue.frame_bias != absent ||
        (!clips && epilogue.activation != Activation::none))
        return unpacked(graph, index, channel);

    OutputPlane plane = unpacked(graph, node.inputs[0], channel);
    if (epilogue.add == absent || take_base(lowered, epilogue.add, channel, plane)) {
        plane.gain = node.weights[channel];
    } else {
        plane = unpacked(graph, epilogue.add, channel);
        if (!take_base(lowered, node.inputs[0], channel, plane))
            return unpacked(graph, index, channel);
        plane.base_gain = node.weights[channel];
    }
    plane.bias = epilogue.biases[channel];
    if (clips) {
        plane.low = epilogue.low;
        plane.high = epilogue.high;
    }
    return plane;
}

void make_convolution(Node &node)
{
    std::vector<float> diagonal(static_cast<size_t>(node.channels) * node.channels);
    for (size_t channel = 0; channel < node.weights.size(); channel++)
        diagonal[channel * (node.channels + 1)] = node.weights[channel];
    node.op = Op::conv;
    node.weights = std::move(diagonal);
}

// Inside the picture a 1x1 layer reads no padding, and without any it can join every chain.
void drop_idle_padding(Graph &graph)
{
    const std::vector<Span> spans = needed_spans(graph, {0, 1}, 1);
    for (size_t index = 0; index < spans.size(); index++) {
        Node &node = graph.nodes[index];
        const bool inside = spans[index].begin >= 0 && spans[index].end <= node.density;
        if (node.op == Op::pointwise || (node.side == 1 && inside))
            node.padding = Padding::none;
    }
}

// The gain g for which a node is g times the sum of its two operands, or 0.
float gain_of_sum(const Node &node)
{
    const Epilogue &epilogue = node.epilogue;
    const auto all = [](const std::vector<float> &values, float wanted) {
        return std::all_of(values.begin(), values.end(), [&](float value) { return value == wanted; });
    };
    if (node.op == Op::mean && node.inputs.size() == 2)
        return 0.5F;
    const bool adds = node.op == Op::pointwise && epilogue.add != absent && epilogue.multiply == absent &&
                      epilogue.frame_bias == absent && epilogue.activation == Activation::none;
    return adds && all(node.weights, 1) && all(epilogue.biases, 0) ? 1 : 0;
}

// See Lowered::gate_gains.
float fold_gate(Graph &graph, Node &node)
{
    if (node.epilogue.multiply == absent || node.side != 1 || node.padding != Padding::none ||
        node.channels > wide_width || graph.nodes[node.inputs[0]].op == Op::concat)
        return 0;
    const Node &sum = graph.nodes[node.epilogue.multiply];
    const float gain = gain_of_sum(sum);
    const std::vector<int> terms = operands(sum);
    if (gain == 0 || terms[0] == terms[1] || !std::count(terms.begin(), terms.end(), node.inputs[0]))
        return 0;
    node.epilogue.multiply = terms[terms[0] == node.inputs[0]];
    return gain;
}

// See Lowered::ends_in_sum. Whatever read the sum then reads the layer.
void fold_sum(Lowered &lowered, int index)
{
    Graph &graph = lowered.graph;
    if (gain_of_sum(graph.nodes[index]) != 1)
        return;
    const std::vector<int> terms = operands(graph.nodes[index]);
    const auto [other, last] = std::minmax(terms[0], terms[1]);
    const auto outputs = [&](int node) {
        return std::count(graph.outputs.begin(), graph.outputs.end(), node);
    };
    auto readings = outputs(last);
    for (const Node &node : graph.nodes) {
        const std::vector<int> read = operands(node);
        readings += std::count(read.begin(), read.end(), last);
    }
    Node &layer = graph.nodes[last];
    if (layer.op != Op::conv || layer.epilogue.multiply != absent || readings > 1 || outputs(index))
        return;
    layer.epilogue.multiply = other;
    lowered.ends_in_sum[last] = true;
    for (Node &node : graph.nodes) {
        std::replace(node.inputs.begin(), node.inputs.end(), index, last);
        for (int *operand : {&node.epilogue.add, &node.epilogue.multiply})
            *operand = *operand == index ? last : *operand;
    }
}

} // namespace

Coding OutputPlane::coding(Scaling scaling, const Encoding &encoding) const
{
    const double per_level = std::ldexp(encoding.multiply, -Encoding::bits),
                 per_value = per_level / scaling.gain;
    const double offset = (bias + (base_gain - 1) * scaling.offset) * per_value +
                          std::ldexp(static_cast<double>(encoding.add), -Encoding::bits);
    const auto code = [&](float value) { return static_cast<float>(encoding.code(scaling.level(value))); };
    return {static_cast<float>(gain * per_value),
            static_cast<float>(base_gain * per_level),
            static_cast<float>(offset),
            code(low),
            code(high),
            static_cast<float>(per_level)};
}

Lowered lower(Graph graph)
{
    Lowered lowered{std::move(graph), {}, {}, {}, {}, {}};
    lowered.gathered = find_gathered(lowered.graph);
    for (const int output : lowered.graph.outputs)
        for (int channel = 0; channel < lowered.graph.nodes[output].channels; channel++)
            lowered.planes.push_back(output_plane(lowered, output, channel));
    find_tail(lowered);
    lowered.graph.outputs.clear();
    for (const OutputPlane &plane : lowered.planes)
        lowered.graph.outputs.push_back(plane.node);
    drop_idle_padding(lowered.graph);
    for (Node &node : lowered.graph.nodes)
        lowered.gate_gains.push_back(fold_gate(lowered.graph, node));
    lowered.ends_in_sum.resize(lowered.graph.nodes.size());
    for (size_t index = 0; index < lowered.ends_in_sum.size(); index++)
        fold_sum(lowered, static_cast<int>(index));
    for (Node &node : lowered.graph.nodes)
        if (node.op == Op::pointwise)
            make_convolution(node);
    return lowered;
}

} // namespace upres::net
