#include "cuda/net/tail.h"

#include <algorithm>
#include <tuple>

namespace upres::net {
namespace {

constexpr int taps = 9;

// One sample of a plane's block.
struct Sample {
    int plane, dx, dy;
};

bool is_plain_layer(const Node &node)
{
    return node.op == Op::conv && node.side == 3 && node.padding != Padding::reflect &&
           node.epilogue.multiply == absent && node.epilogue.frame_bias == absent;
}

bool is_bypass(const Lowered &lowered, const Node &node)
{
    return is_plain_layer(node) && node.epilogue.add == absent &&
           node.epilogue.activation == Activation::none && node.padding == Padding::edge &&
           repeats_edges(lowered.graph) && !lowered.gathered[node.inputs[0]].empty();
}

// The tail has no activation, but it may clip if nothing follows.
bool fits(const Lowered &lowered, const OutputPlane &plane, const Node &first)
{
    const std::vector<Node> &nodes = lowered.graph.nodes;
    const Node &node = nodes[plane.node];
    const Epilogue &epilogue = node.epilogue;
    const bool bare = plane.gain == 1 && plane.bias == 0 && plane.base_gain == 0;
    return is_plain_layer(node) && node.inputs == first.inputs && node.padding == first.padding &&
           (epilogue.activation == Activation::none || (epilogue.activation == Activation::clip && bare)) &&
           (epilogue.add == absent || is_bypass(lowered, nodes[epilogue.add])) && plane.gain != 0 &&
           (plane.base_gain == 0 || plane.base_gain == plane.gain);
}

// In the order in which lanes store them, so that neighbouring lanes write neighbouring bytes.
std::vector<Sample> samples_of(const std::vector<OutputPlane> &planes)
{
    std::vector<Sample> samples;
    for (int plane = 0; plane < static_cast<int>(planes.size()); plane++)
        for (int block = planes[plane].packing.block, i = 0; i < block * block; i++)
            samples.push_back({plane, i % block, i / block});
    const auto key = [&](const Sample &sample) {
        return std::tuple(-planes[sample.plane].packing.block, sample.dy);
    };
    std::stable_sort(samples.begin(), samples.end(),
                     [&](const Sample &a, const Sample &b) { return key(a) < key(b); });
    return samples;
}

// The channel of the cells that holds `wanted`, which is added if none does.
int cell_channel(std::vector<PlaneChannel> &cells, const PlaneChannel &wanted)
{
    const auto found = std::find(cells.begin(), cells.end(), wanted);
    if (found != cells.end())
        return static_cast<int>(found - cells.begin());
    cells.push_back(wanted);
    return static_cast<int>(cells.size()) - 1;
}

PlaneChannel base_of(const OutputPlane &plane, const Sample &sample)
{
    const auto half = [&](int offset) {
        return (2 * offset + 1) * plane.packing.base_span / (2 * plane.packing.block);
    };
    return {plane.base.plane, plane.base.density, plane.packing.base_span, half(sample.dx), half(sample.dy)};
}

Node layer_like(const Node &first, int inputs, int channels)
{
    Node node;
    node.op = Op::conv;
    node.inputs = first.inputs;
    node.channels = channels;
    node.side = first.side;
    node.padding = first.padding;
    node.density = first.density;
    node.weights.resize(static_cast<size_t>(channels) * inputs * taps);
    return node;
}

} // namespace

void find_tail(Lowered &lowered)
{
    std::vector<Node> &nodes = lowered.graph.nodes;
    std::vector<OutputPlane> &planes = lowered.planes;
    const Node &first = nodes[planes[0].node];
    const std::vector<Sample> samples = samples_of(planes);
    const int count = align_up(static_cast<int>(samples.size()), group_channels);
    if (planes.size() > max_tail_planes || count > max_tail_warps * group_channels ||
        !std::all_of(planes.begin(), planes.end(),
                     [&](const auto &plane) { return fits(lowered, plane, first); }))
        return;
    const Node &features = nodes[first.inputs[0]];
    if (features.op == Op::concat || features.channels > wide_width)
        return;

    Node layer = layer_like(first, features.channels, count);
    Tail tail{layer_like(first, group_channels, count), {}, {}};
    tail.outputs.assign(count, {absent, 0, 0, absent, 0});
    for (size_t index = 0; index < samples.size(); index++) {
        const Sample &sample = samples[index];
        const OutputPlane &plane = planes[sample.plane];
        const Node &node = nodes[plane.node];
        const size_t channel = plane.packing.first_channel + sample.dy * plane.packing.block + sample.dx;
        const size_t place = index - index % 8 + index % 4 * 2 + index % 8 / 4; // lane i has 2 i and 2 i + 1
        const size_t size = static_cast<size_t>(features.channels) * taps;
        std::copy_n(&node.weights[channel * size], size, &layer.weights[place * size]);
        float bias = node.epilogue.biases[channel];
        if (node.epilogue.add != absent) {
            const Node &bypass = nodes[node.epilogue.add];
            const std::vector<PlaneChannel> &inputs = lowered.gathered[bypass.inputs[0]];
            bias += bypass.epilogue.biases[channel];
            for (size_t input = 0; input < inputs.size(); input++) {
                const size_t cell = cell_channel(tail.cells, inputs[input]);
                if (cell >= group_channels)
                    return;
                for (int tap = 0; tap < taps; tap++)
                    tail.bypass.weights[(place * group_channels + cell) * taps + tap] +=
                        bypass.weights[(channel * inputs.size() + input) * taps + tap];
            }
        }
        const int base = plane.base_gain == 0 ? absent : cell_channel(tail.cells, base_of(plane, sample));
        if (base >= group_channels)
            return;
        tail.outputs[place] = {static_cast<int8_t>(sample.plane), static_cast<int8_t>(sample.dx),
                               static_cast<int8_t>(sample.dy), static_cast<int8_t>(base), bias};
    }

    for (OutputPlane &plane : planes) {
        const Epilogue &epilogue = nodes[plane.node].epilogue;
        if (epilogue.activation == Activation::clip) {
            const float low = plane.low, high = plane.high;
            plane.low = clamp(epilogue.low, low, high);
            plane.high = clamp(epilogue.high, low, high);
        }
        plane.node = static_cast<int>(nodes.size());
        plane.base_gain = 0;
    }
    nodes.push_back(std::move(layer));
    lowered.gathered.emplace_back();
    lowered.tail = std::move(tail);
}

} // namespace upres::net
