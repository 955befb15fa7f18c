#include "cuda/net/steps.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace upres::net {
namespace {

using Kind = Step::Kind;

// Costs are in multiply-adds on the tensor cores. A T4, an A10 and an H100 do about 90 of them in the time of
// a byte from DRAM, and an L4 about 160. The two overlap only in part, so a byte counts as half of that.
constexpr double byte_cost = 50;
constexpr double link_cost = 150e3;      // a step's epilogue and barriers, which the other block partly hides
constexpr double lone_block_cost = 1.15; // where no other block does
constexpr double wide_cost = 0.6;        // wgmma, over mma.sync
constexpr double narrow_cost = 0.9;      // the same in a chain, where a quarter of its weights are zero
constexpr double pipeline_cost = 0.85;   // over a chain, whose warps wait for weights and for each other
constexpr double general_cost = 1.5;
constexpr double launch_cost = 6e6; // for each multiprocessor: the card fills and drains

// A picture that is larger than this is cut into tiles anyway.
constexpr Size largest_costed{2048, 1024};

class Chooser {
public:
    Chooser(const Lowered &lowered, Size cells, const Card &card)
        : lowered_(lowered), nodes_(lowered.graph.nodes), cells_(cells), card_(card), needed_(nodes_.size())
    {
        for (const int output : lowered.graph.outputs)
            needed_[output] = true;
        for (int index = static_cast<int>(nodes_.size()) - 1; index >= 0; index--) {
            if (!needed_[index] || nodes_[index].packed)
                continue;
            order_.insert(order_.begin(), index);
            for (const int other : {nodes_[index].epilogue.add, nodes_[index].epilogue.multiply})
                if (other != absent)
                    needed_[other] = true;
            for (const int input : inputs_of(index))
                needed_[input] = true;
        }
    }

    // The cheapest steps for the first n nodes, for each n in turn.
    std::vector<Step> steps() const
    {
        if (const std::optional<Step> step = whole())
            return {*step};
        struct Best {
            double cost = std::numeric_limits<double>::infinity();
            Step last{};
        };
        std::vector<Best> best(order_.size() + 1);
        best[0].cost = 0;
        const auto offer = [&](size_t first, const Step &step) {
            Best &end = best[first + step.nodes.size()];
            const double total = best[first].cost + cost(step) + launch_cost * card_.multiprocessors;
            if (total < end.cost)
                end = {total, step};
        };
        for (size_t first = 0; first < order_.size(); first++) {
            if (lowered_.gate_gains[order_[first]] == 0)
                offer(first, single(order_[first]));
            std::vector<int> nodes;
            for (size_t last = first; last < order_.size() && continues(nodes, order_[last]); last++) {
                nodes.push_back(order_[last]);
                if (const std::optional<Step> step = chain(nodes))
                    offer(first, *step);
            }
            nodes.clear();
            for (size_t last = first; last < order_.size() && feeds(nodes, order_[last]); last++) {
                nodes.push_back(order_[last]);
                if (const std::optional<Step> step = pipeline(nodes))
                    offer(first, *step);
            }
            if (const std::optional<Step> step = head(order_[first]))
                offer(first, *step);
        }
        std::vector<Step> steps;
        for (size_t end = order_.size(); end > 0; end -= steps.front().nodes.size())
            steps.insert(steps.begin(), best[end].last);
        const auto idle = [&](const Step &step) {
            return step.kind == Kind::gather && !is_read(step.nodes[0], steps);
        };
        std::vector<Step> kept;
        std::remove_copy_if(steps.begin(), steps.end(), std::back_inserter(kept), idle);
        return kept;
    }

private:
    std::vector<int> inputs_of(int index) const
    {
        if (!lowered_.gathered[index].empty())
            return {};
        const Node &node = nodes_[index];
        const int input = node.inputs[0];
        const bool parts =
            node.op == Op::conv && nodes_[input].op == Op::concat && lowered_.gathered[input].empty();
        return parts ? nodes_[input].inputs : node.inputs;
    }

    // From global memory.
    bool is_read(int node, const std::vector<Step> &steps) const
    {
        const std::vector<int> &outputs = lowered_.graph.outputs;
        return std::count(outputs.begin(), outputs.end(), node) ||
               std::any_of(steps.begin(), steps.end(), [&](const Step &step) {
                   const std::vector<int> read = step.reads(lowered_.graph);
                   return std::count(read.begin(), read.end(), node);
               });
    }

    int input_groups(int index) const
    {
        int groups = 0;
        for (const int input : inputs_of(index))
            groups += groups_for(nodes_[input].channels);
        return groups;
    }

    Step single(int index) const
    {
        const Node &node = nodes_[index];
        Step step{Kind::general, {index}, inputs_of(index)};
        const int inputs = align_up(input_groups(index), 2) * group_channels;
        if (lowered_.is_tail(index)) {
            const int tiles = groups_for(node.channels);
            step.kind = Kind::tail;
            step.width = inputs;
            step.threads = 32 * greater(tiles, lowered_.tail.cells.empty() ? 1 : cell_warps);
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

    // Whether a node can follow `nodes` in a chain, or start one.
    bool continues(const std::vector<int> &nodes, int index) const
    {
        const Node &node = nodes_[index];
        if (node.op != Op::conv || node.side > 3 || inputs_of(index).size() != 1 || lowered_.is_tail(index) ||
            input_groups(index) > groups_for(wide_width))
            return false;
        return nodes.empty() || (inputs_of(index)[0] == nodes.back() && nodes.size() < max_chain_links &&
                                 (node.padding == Padding::zero || node.padding == Padding::none));
    }

    // Whether a kernel can read a convolution's input straight from the planes.
    bool can_gather(int index) const
    {
        const size_t taps = lowered_.gathered[nodes_[index].inputs[0]].size();
        return taps > 0 && taps <= group_channels && repeats_edges(lowered_.graph) &&
               nodes_[index].padding != Padding::reflect;
    }

    // The last layer may be wider than the chain, and then takes several links.
    std::optional<Step> chain(const std::vector<int> &nodes) const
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

    // Whether a node can follow `nodes` in a pipeline, or start one. Only the last may add an operand, and
    // only its tensor is kept.
    bool feeds(const std::vector<int> &nodes, int index) const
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
        return node.inputs[0] == nodes.back() && readings(nodes.back()) == 1 &&
               operands(before).size() == 1 && nodes.size() < max_pipeline_layers &&
               (node.padding == Padding::zero || node.padding == Padding::none) &&
               (nodes.size() == 1 || node.padding == before.padding);
    }

    static bool is_rectified(const Node &node)
    {
        return node.epilogue.activation == Activation::relu ||
               node.epilogue.activation == Activation::centred_relu;
    }

    ptrdiff_t readings(int node) const
    {
        ptrdiff_t count = std::count(lowered_.graph.outputs.begin(), lowered_.graph.outputs.end(), node);
        for (const int index : order_) {
            const std::vector<int> read = operands(nodes_[index]), parts = inputs_of(index);
            count += greater(std::count(read.begin(), read.end(), node),
                             std::count(parts.begin(), parts.end(), node));
        }
        return count;
    }

    std::optional<Step> pipeline(const std::vector<int> &nodes) const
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

    std::optional<Step> head(int index) const
    {
        const Node &node = nodes_[index];
        if (!feeds({}, index) || !can_gather(index) || operands(node).size() > 1 ||
            node.channels > wide_width)
            return {};
        Step step{Kind::head, {index}, node.inputs, align_up(node.channels, slice_channels)};
        step.threads = 32 * greater(step.width / slice_channels, cell_warps);
        step.gathers = true;
        share_memory(step, head_bytes(step.width), head_warps * 32 / step.threads);
        return step;
    }

    // If the graph is the cells, a head on them, the inner layers and a tail, and all fit in one kernel.
    std::optional<Step> whole() const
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

    // A multiprocessor has registers for `most_blocks`.
    void share_memory(Step &step, size_t bytes, int most_blocks = conv_blocks) const
    {
        constexpr size_t reserved = 1024; // by the driver, for each block
        step.shared_bytes = bytes;
        const int fitting = static_cast<int>(card_.multiprocessor_shared_bytes / (bytes + reserved));
        step.blocks_at_once = card_.multiprocessors * greater(lesser(fitting, most_blocks), 1);
    }

    // Of one position.
    int bytes_moved(const Step &step) const
    {
        int groups = groups_for(nodes_[step.nodes.back()].channels);
        for (const int node : step.reads(lowered_.graph))
            groups += groups_for(nodes_[node].channels);
        return groups * group_bytes;
    }

    double cost(const Step &step) const
    {
        const Node &first = nodes_[step.nodes[0]];
        if (first.op != Op::conv || step.kind == Kind::tail) // they have no rivals
            return 0;
        const Size area{lesser(cells_.width * first.density, largest_costed.width),
                        lesser(cells_.height * first.density, largest_costed.height)};
        const double positions = static_cast<double>(area.width) * area.height;
        const double traffic = byte_cost * bytes_moved(step) * positions;
        const auto products = [&](int index, int outputs) {
            const int side = nodes_[index].side, groups = input_groups(index);
            return 16.0 * side * (groups == 1 ? side / 2 + 1 : side * divide_up(groups, 2)) * outputs;
        };
        if (step.kind == Kind::head)
            return traffic + pipeline_cost * positions * products(step.nodes[0], step.width);
        if (step.kind == Kind::wide)
            return traffic + wide_cost * positions * products(step.nodes[0], wide_width);

        if (step.kind == Kind::pipeline) {
            // With fewer warps than a multiprocessor can hold, each step takes hardly less time.
            const Course course = course_of(step, {{0, area.width}, {0, area.height}});
            const double one_step =
                9.0 * step.width * slice_channels * conv_columns * pipeline_warps(step.width);
            return traffic +
                   pipeline_cost * one_step * (course.share + 3 * course.layers) * card_.multiprocessors;
        }

        // The general layer is the last resort, so it is charged for a whole card even on a small picture.
        const double least = card_.multiprocessors * conv_blocks * conv_columns * step_shape(16).rows;
        if (step.kind == Kind::general)
            return traffic +
                   general_cost * (positions + least) *
                       (link_cost / 256 + products(step.nodes[0], align_up(first.channels, wide_width)));

        const StepShape shape = step_shape(step.width);
        const int fewer = step.warpgroup ? 0 : shape.fewer_channels();
        double one_step = 0;
        for (const int index : step.nodes)
            for (int left = nodes_[index].channels; left > 0; left -= step.width)
                one_step += link_cost + (step.warpgroup ? narrow_cost : 1) * conv_columns * shape.rows *
                                            products(index, left <= fewer ? fewer : step.width);
        const double alone = step.blocks_at_once == card_.multiprocessors ? lone_block_cost : 1;
        return traffic + one_step * divide(step, area).rounds * step.blocks_at_once * alone;
    }

    const Lowered &lowered_;
    const std::vector<Node> &nodes_;
    Size cells_;
    const Card &card_;
    std::vector<bool> needed_;
    std::vector<int> order_; // the nodes that some step must make
};

} // namespace

std::vector<Step> choose_steps(const Lowered &lowered, Size cells, const Card &card)
{
    return Chooser(lowered, cells, card).steps();
}

// Shared memory holds the input as it is padded, which outside the picture is not always its value.
bool Step::reads_in_place(const Graph &graph, int node, int operand) const
{
    const Node &layer = graph.nodes[node];
    return kind == Kind::chain && operand == layer.inputs[0] && layer.padding == Padding::none;
}

std::vector<int> Step::reads(const Graph &graph) const
{
    std::vector<int> read = gathers ? std::vector<int>{} : inputs;
    for (const int node : nodes)
        for (const int other : {graph.nodes[node].epilogue.add, graph.nodes[node].epilogue.multiply})
            if (other != absent && !reads_in_place(graph, node, other))
                read.push_back(other);
    return read;
}

// Each part begins with rows that only warm a chain up, so the parts are as few as keep the card full.
Division divide(const Step &step, Size area)
{
    const int rows = step.kind == Kind::wide ? wide_rows : step_shape(step.width).rows;
    const int strips = divide_up(area.width, conv_columns - 2 * step.spoilt);
    Division best{strips, 0, 0, std::numeric_limits<int>::max()};
    for (int waves = 1; waves <= 4; waves++) {
        const int most_parts = greater(waves * step.blocks_at_once / strips, 1);
        const int steps = divide_up(divide_up(area.height, most_parts) + 2 * step.spoilt, rows);
        const int share = steps * rows - 2 * step.spoilt;
        const int parts = divide_up(area.height, share);
        const int rounds =
            divide_up(strips * parts, step.blocks_at_once) * (steps + 1) - 1; // a start costs a step
        if (rounds < best.rounds)
            best = {strips, parts, share, rounds};
    }
    return best;
}

Course course_of(const Step &step, const Area &area)
{
    const int head = step.kind == Kind::whole; // which spoils nothing, as all that it reaches is gathered
    Course course{area, static_cast<int>(step.nodes.size()) - head, 0};
    course.share = greater(divide_up(course.rows(), step.blocks_at_once), 2 * course.layers);
    return course;
}

} // namespace upres::net
