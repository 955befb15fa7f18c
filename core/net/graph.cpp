#include "core/net/graph.h"

#include <numeric>

#include "core/portable.h"

namespace upres::net {
namespace {

// A tensor's size over the picture's, in lowest terms.
struct Ratio {
    int up = 1, down = 1;

    bool operator==(const Ratio &other) const { return up == other.up && down == other.down; }
    Ratio times(int more_up, int more_down) const
    {
        const int common = std::gcd(up * more_up, down * more_down);
        return {up * more_up / common, down * more_down / common};
    }
};

void require_within(const char *what, int value, int low, int high)
{
    if (value < low || value > high)
        fail(UPRES_ERROR_MODEL, "%s is %d, but must be from %d to %d", what, value, low, high);
}

void require_values(const char *what, const std::vector<float> &values, int count)
{
    if (values.size() != static_cast<size_t>(count))
        fail(UPRES_ERROR_MODEL, "it has %zu %s, but needs %d", values.size(), what, count);
}

bool joins(const Node &node)
{
    return node.op == Op::concat || node.op == Op::mean;
}

// Takes the nodes in order, so that whatever a node reads has its shape already.
class Shapes {
public:
    Shapes(Graph &graph, int max_input_planes) : graph_(graph), max_input_planes_(max_input_planes) {}

    void derive(Node &node)
    {
        for (const int input : node.inputs)
            require_earlier(input);
        node.channels = channels_of(graph_, node);
        const Ratio ratio = ratio_of(node);
        if (joins(node))
            for (const int input : node.inputs)
                require_match(input, ratio, node.op == Op::mean ? node.channels : channels(input));
        if (node.op == Op::conv || node.op == Op::pointwise) {
            check_weights(node);
            check_epilogue(node, ratio);
        }
        if (node.op == Op::input) {
            graph_.input_planes += node.channels;
            require_within("the number of input planes", graph_.input_planes, 1, max_input_planes_);
        }
        ratios_.push_back(ratio);
    }

    int density(size_t index) const { return ratios_[index].up * graph_.cell / ratios_[index].down; }

private:
    int channels(int index) const { return graph_.nodes[index].channels; }

    void require_earlier(int index) const
    {
        if (index < 0 || static_cast<size_t>(index) >= ratios_.size())
            fail(UPRES_ERROR_MODEL, "it reads node %d, which does not stand before it", index);
    }

    void require_match(int index, Ratio ratio, int wanted_channels) const
    {
        const Ratio found = ratios_[index];
        if (!(found == ratio) || channels(index) != wanted_channels)
            fail(UPRES_ERROR_MODEL,
                 "it needs %d channels at %d/%d of the picture's size, but '%s' has %d at %d/%d",
                 wanted_channels, ratio.up, ratio.down, printable(graph_.nodes[index].name).c_str(),
                 channels(index), found.up, found.down);
    }

    Ratio ratio_of(const Node &node)
    {
        if (node.op == Op::input)
            require_within("its subsampling", node.down, 1, max_cell);
        if (node.op == Op::enlarge) {
            require_within("its 'down'", node.down, 1, max_cell);
            require_within("its 'up'", node.up, node.down + 1, max_enlargement * max_cell);
        }
        const Ratio from = node.inputs.empty() ? Ratio{} : ratios_[node.inputs[0]];
        const Ratio ratio = from.times(node.up, node.down);
        if (ratio.up > max_enlargement * ratio.down)
            fail(UPRES_ERROR_MODEL, "it is %d/%d times the picture's size, but the limit is %d", ratio.up,
                 ratio.down, max_enlargement);
        graph_.cell = std::lcm(graph_.cell, ratio.down);
        require_within("the side of the cell that it needs", graph_.cell, 1, max_cell);
        return ratio;
    }

    void check_weights(const Node &node)
    {
        int each_channel = 1;
        if (node.op == Op::conv) {
            require_within("the number of convolutions", ++convolutions_, 1, max_convolutions);
            if (node.side < 1 || node.side > max_side || node.side % 2 == 0)
                fail(UPRES_ERROR_MODEL, "its side is %d, but must be odd and at most %d", node.side,
                     max_side);
            each_channel = channels(node.inputs[0]) * node.side * node.side;
        }
        require_values("weights", node.weights, node.channels * each_channel);
    }

    void check_epilogue(const Node &node, Ratio ratio)
    {
        const Epilogue &epilogue = node.epilogue;
        require_values("biases", epilogue.biases, node.channels);
        if (epilogue.activation == Activation::prelu)
            require_values("slopes", epilogue.slopes, node.channels);
        if (epilogue.activation == Activation::clip && epilogue.low > epilogue.high)
            fail(UPRES_ERROR_MODEL, "it clips to %g to %g, which is no range", epilogue.low, epilogue.high);
        if (epilogue.frame_bias != absent) {
            require_within("its frame_bias", epilogue.frame_bias, 0, max_frame_biases - node.channels);
            graph_.frame_biases = greater(graph_.frame_biases, epilogue.frame_bias + node.channels);
        }
        for (const int other : {epilogue.add, epilogue.multiply})
            if (other != absent) {
                require_earlier(other);
                require_match(other, ratio, node.channels);
            }
    }

    Graph &graph_;
    int max_input_planes_;
    std::vector<Ratio> ratios_; // of the nodes so far
    int convolutions_ = 0;
};

} // namespace

int channels_of(const Graph &graph, const Node &node)
{
    const int fewest = node.op == Op::input ? 0 : 1;
    require_within("the number of its inputs", static_cast<int>(node.inputs.size()), fewest,
                   joins(node) ? max_operands : fewest);
    int channels = 0;
    if (node.op == Op::input || node.op == Op::conv)
        channels = node.channels;
    else
        for (const int input : node.inputs)
            if (node.op == Op::concat || !channels)
                channels += graph.nodes[input].channels;

    if (node.op == Op::space_to_depth) {
        require_within("its block", node.down, 1, max_block);
        channels *= node.down * node.down;
    }
    if (node.op == Op::depth_to_space) {
        require_within("its block", node.up, 1, max_block);
        if (channels % (node.up * node.up))
            fail(UPRES_ERROR_MODEL, "its input has %d channels, which do not make blocks of %dx%d", channels,
                 node.up, node.up);
        channels /= node.up * node.up;
    }
    require_within("the number of its channels", channels, 1,
                   node.op == Op::concat ? max_concatenated : max_channels);
    return channels;
}

void complete(Graph &graph, int max_input_planes)
{
    const int nodes = static_cast<int>(graph.nodes.size());
    require_within("the number of its nodes", nodes, 1, max_nodes);
    graph.cell = 1;
    graph.input_planes = graph.output_planes = graph.frame_biases = 0;

    Shapes shapes(graph, max_input_planes);
    for (Node &node : graph.nodes)
        in_node(node.name, [&] { shapes.derive(node); });
    for (int index = 0; index < nodes; index++)
        graph.nodes[index].density = shapes.density(index);

    for (const int output : graph.outputs) {
        require_within("the node of an output", output, 0, nodes - 1);
        graph.output_planes += graph.nodes[output].channels;
    }
    require_within("the number of its output planes", graph.output_planes, 1, max_net_planes);
}

} // namespace upres::net
