#include "cuda/net/candidates.h"

#include <algorithm>

namespace upres::net {
namespace {

using Kind = Step::Kind;

bool is_rectified(const Node &node)
{
    return node.epilogue.activation == Activation::relu ||
           node.epilogue.activation == Activation::centred_relu;
}

} // namespace

Candidates::Candidates(const Lowered &lowered, const Card &card)
    : lowered_(lowered), nodes_(lowered.graph.nodes), card_(card)
{
    std::vector<bool> needed(nodes_.size());
    for (const int output : lowered.graph.outputs)
        needed[output] = true;
    for (int index = static_cast<int>(nodes_.size()) - 1; index >= 0; index--) {
        if (!needed[index] || nodes_[index].packed)
            continue;
        order_.insert(order_.begin(), index);
        for (const int other : {nodes_[index].epilogue.add, nodes_[index].epilogue.multiply})
            if (other != absent)
                needed[other] = true;
        for (const int input : inputs_of(index))
            needed[input] = true;
    }
}

std::vector<Step> Candidates::starting_at(size_t first) const
{
    std::vector<Step> steps;
    const auto keep = [&](const std::optional<Step> &step) {
        if (step)
            steps.push_back(*step);
    };
    if (lowered_.gate_gains[order_[first]] == 0)
        keep(single(order_[first]));
    std::vector<int> nodes;
    for (size_t last = first; last < order_.size() && joins_chain(nodes, order_[last]); last++) {
        nodes.push_back(order_[last]);
        keep(chain(nodes));
    }
    nodes.clear();
    for (size_t last = first; last < order_.size() && joins_pipeline(nodes, order_[last]); last++) {
        nodes.push_back(order_[last]);
        keep(pipeline(nodes));
    }
    keep(head(order_[first]));
    return steps;
}

std::vector<int> Candidates::inputs_of(int index) const
{
    if (!lowered_.gathered[index].empty())
        return {};
    const Node &node = nodes_[index];
    const int input = node.inputs[0];
    const bool parts =
        node.op == Op::conv && nodes_[input].op == Op::concat && lowered_.gathered[input].empty();
    return parts ? nodes_[input].inputs : node.inputs;
}

int Candidates::input_groups(int index) const
{
    int groups = 0;
    for (const int input : inputs_of(index))
        groups += groups_for(nodes_[input].channels);
    return groups;
}

Step Candidates::single(int index) const
{
    const Node &node = nodes_[index];
    Step step{Kind::general, {index}, inputs_of(index)};
    const int inputs = align_up(input_groups(index), 2) * group_channels;
    if (lowered_.is_tail(index)) {
        const int tiles = groups_for(node.channels);
        step.kind = Kind::tail;
        step.width = inputs;
        const bool loads_little = lowered_.tail.cells.empty() && inputs <= 32;
        step.threads = 32 * greater(tiles, loads_little ? 1 : cell_warps);
        share_memory(step, tail_bytes(inputs, tiles), max_tail_warps * 32 / step.threads);
    } else if (node.op != Op::conv) {
        step.kind = step.inputs.empty() ? Kind::gather : Kind::move;
    } else if (card_.hopper && node.side == 3 && step.inputs.size() == 1 && node.channels <= wide_width &&
               node.channels > wide_width / 2 && (inputs == 48 || inputs == 64)) {
        step.kind = Kind::wide;
        step.width = inputs;
        step.warpgroup = true;
        share_memory(step, wide_bytes(inputs));
    } else {
        step.shared_bytes = size_t{group_bytes} * general_pitch * general_groups_at_once(node.side) *
                            (step_shape(general_width).rows + node.side - 1);
    }
    return step;
}

bool Candidates::joins_chain(const std::vector<int> &nodes, int index) const
{
    const Node &node = nodes_[index];
    if (node.op != Op::conv || node.side > 3 || inputs_of(index).size() != 1 || lowered_.is_tail(index) ||
        input_groups(index) > groups_for(wide_width))
        return false;
    return nodes.empty() || (inputs_of(index)[0] == nodes.back() && nodes.size() < max_chain_links &&
                             (node.padding == Padding::zero || node.padding == Padding::none));
}

bool Candidates::can_gather(int index) const
{
    const size_t taps = lowered_.gathered[nodes_[index].inputs[0]].size();
    return taps > 0 && taps <= group_channels && repeats_edges(lowered_.graph) &&
           nodes_[index].padding != Padding::reflect;
}

std::optional<Step> Candidates::chain(const std::vector<int> &nodes) const
{
    Step step{Kind::chain, nodes, inputs_of(nodes[0]), 0};
    int lag = 0;
    for (const int index : nodes) {
        step.width = greater(step.width, align_up(input_groups(index), 2) * group_channels);
        lag += nodes_[index].side / 2;
    }
    const int outputs = nodes_[nodes.back()].channels;
    if (nodes.size() == 1)
        step.width = clamp(align_up(outputs, 16), step.width, wide_width);
    step.spoilt = lag - nodes_[nodes[0]].side / 2;
    step.warpgroup = card_.hopper && step.width == warpgroup_chain_width &&
                     std::all_of(nodes.begin(), nodes.end(), [&](int index) {
                         return nodes_[index].side == 3 && input_groups(index) != 2;
                     });
    step.gathers = can_gather(nodes[0]);
    const int links = static_cast<int>(nodes.size()) - 1 + divide_up(outputs, step.width);
    share_memory(step, chain_bytes(step.width, links, lag));
    if (step.shared_bytes > card_.block_shared_bytes || links > max_chain_links)
        return {};
    return step;
}

bool Candidates::joins_pipeline(const std::vector<int> &nodes, int index) const
{
    const Node &node = nodes_[index];
    const Epilogue &epilogue = node.epilogue;
    const bool linear = epilogue.activation == Activation::none;
    if (node.op != Op::conv || node.side != 3 || lowered_.is_tail(index) ||
        !(linear || is_rectified(node) || epilogue.activation == Activation::prelu) ||
        (epilogue.add != absent && (!linear || epilogue.multiply != absent)) ||
        (epilogue.multiply != absent && !lowered_.ends_in_sum[index]))
        return false;
    if (nodes.empty())
        return node.padding != Padding::reflect;
    const Node &before = nodes_[nodes.back()];
    return node.inputs[0] == nodes.back() && readings(nodes.back()) == 1 && operands(before).size() == 1 &&
           nodes.size() < max_pipeline_layers &&
           (node.padding == Padding::zero || node.padding == Padding::none) &&
           (nodes.size() == 1 || node.padding == before.padding);
}

ptrdiff_t Candidates::readings(int node) const
{
    ptrdiff_t count = std::count(lowered_.graph.outputs.begin(), lowered_.graph.outputs.end(), node);
    for (const int index : order_) {
        const std::vector<int> read = operands(nodes_[index]), parts = inputs_of(index);
        count +=
            greater(std::count(read.begin(), read.end(), node), std::count(parts.begin(), parts.end(), node));
    }
    return count;
}

std::optional<Step> Candidates::pipeline(const std::vector<int> &nodes) const
{
    Step step{Kind::pipeline, nodes, inputs_of(nodes[0]), slice_channels};
    for (const int index : nodes)
        while (step.width < greater(input_groups(index) * group_channels, nodes_[index].channels))
            step.width *= 2;
    const int layers = static_cast<int>(nodes.size()), warps = layers * step.width / slice_channels;
    step.threads = 32 * warps;
    share_memory(step, (layers + 1) * ring_bytes(step.width), pipeline_warps(step.width) / warps);
    if (step.width > wide_width || warps > pipeline_warps(step.width) ||
        step.shared_bytes > card_.block_shared_bytes)
        return {};
    return step;
}

std::optional<Step> Candidates::head(int index) const
{
    const Node &node = nodes_[index];
    if (!joins_pipeline({}, index) || !can_gather(index) || operands(node).size() > 1 ||
        node.channels > wide_width)
        return {};
    Step step{Kind::head, {index}, node.inputs, align_up(node.channels, slice_channels)};
    step.threads = 32 * greater(step.width / slice_channels, cell_warps);
    step.gathers = true;
    share_memory(step, head_bytes(step.width), head_warps * 32 / step.threads);
    return step;
}

std::optional<Step> Candidates::whole() const
{
    if (order_.size() != whole_inner_layers + 3 || lowered_.tail.cells.empty() ||
        lowered_.gathered[order_[0]] != lowered_.tail.cells)
        return {};
    for (size_t place = 1; place < order_.size(); place++) {
        const Node &node = nodes_[order_[place]];
        const bool fits = lowered_.is_tail(order_[place])
                              ? node.channels <= cell_warps * group_channels
                              : node.channels <= whole_width && is_rectified(node);
        if (!fits || node.op != Op::conv || node.side != 3 ||
            operands(node) != std::vector{order_[place - 1]} ||
            node.padding != (place == 1 ? Padding::edge : Padding::zero))
            return {};
    }
    Step step{Kind::whole, {order_.begin() + 1, order_.end()}, {order_[0]}, whole_width, whole_threads};
    step.warpgroup = card_.hopper;
    step.gathers = true;
    share_memory(step, whole_bytes + (step.warpgroup ? whole_inner_layers * whole_layer_bytes : 0), 1);
    return step;
}

void Candidates::share_memory(Step &step, size_t bytes, int most_blocks) const
{
    constexpr size_t reserved = 1024; // by the driver, for each block
    step.shared_bytes = bytes;
    const int fitting = static_cast<int>(card_.multiprocessor_shared_bytes / (bytes + reserved));
    step.blocks_at_once = card_.multiprocessors * greater(lesser(fitting, most_blocks), 1);
}

} // namespace upres::net
