#include "cuda/net/steps.h"

#include <algorithm>
#include <limits>

#include "cuda/net/candidates.h"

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
        : lowered_(lowered), nodes_(lowered.graph.nodes), cells_(cells), card_(card),
          candidates_(lowered, card)
    {
    }

    // The cheapest steps for the first n nodes, for each n in turn.
    std::vector<Step> steps() const
    {
        if (const std::optional<Step> step = candidates_.whole())
            return {*step};
        const size_t count = candidates_.order().size();
        struct Best {
            double cost = std::numeric_limits<double>::infinity();
            Step last{};
        };
        std::vector<Best> best(count + 1);
        best[0].cost = 0;
        const auto offer = [&](size_t first, const Step &step) {
            Best &end = best[first + step.nodes.size()];
            const double total = best[first].cost + cost(step) + launch_cost * card_.multiprocessors;
            if (total < end.cost)
                end = {total, step};
        };
        for (size_t first = 0; first < count; first++) {
            for (const Step &step : candidates_.starting_at(first))
                offer(first, step);
        }
        std::vector<Step> steps;
        for (size_t end = count; end > 0; end -= steps.front().nodes.size())
            steps.insert(steps.begin(), best[end].last);
        const auto idle = [&](const Step &step) {
            return step.kind == Kind::gather && !is_read(step.nodes[0], steps);
        };
        std::vector<Step> kept;
        std::remove_copy_if(steps.begin(), steps.end(), std::back_inserter(kept), idle);
        return kept;
    }

private:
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
            const int side = nodes_[index].side, groups = candidates_.input_groups(index);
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
    Candidates candidates_;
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
    // A whole network's head has cells beyond its strip's sides. It spoils a row at each end, but with no
    // tensors there are no tiles, so that row lies outside the picture.
    const int head = step.kind == Kind::whole;
    Course course{area, static_cast<int>(step.nodes.size()) - head, 0};
    course.share = greater(divide_up(course.rows(), step.blocks_at_once), 2 * course.layers);
    return course;
}

} // namespace upres::net
