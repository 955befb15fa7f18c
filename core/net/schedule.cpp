#include "core/net/schedule.h"

#include <algorithm>
#include <numeric>

#include "core/backend.h"

namespace upres::net {
namespace {

void include(Span &span, Span more)
{
    if (more.count() > 0)
        span = span.count() > 0 ? Span{lesser(span.begin, more.begin), greater(span.end, more.end)} : more;
}

// The positions that stand for those of `span`.
Span after_padding(Padding padding, Span span, int count)
{
    if (padding == Padding::none)
        return span;
    Span read;
    include(read, {greater(span.begin, 0), lesser(span.end, count)});
    for (const int end : {span.begin, span.end - 1}) {
        const int position = padded(padding, end, count);
        if (position != absent)
            include(read, {position, position + 1});
    }
    return read;
}

// What `span` of a node reads of its inputs, which have `count` positions in the picture.
Span read_by(const Node &node, Span span, int count)
{
    switch (node.op) {
    case Op::conv:
        return after_padding(node.padding, {span.begin - node.side / 2, span.end + node.side / 2}, count);
    case Op::space_to_depth:
        return {span.begin * node.down, span.end * node.down};
    case Op::depth_to_space:
        return {divide_down(span.begin, node.up), divide_down(span.end - 1, node.up) + 1};
    case Op::enlarge: {
        const auto nearest = [&](int position) {
            return divide_down((2 * position + 1) * node.down, 2 * node.up);
        };
        const int reach = node.interpolation == Interpolation::cubic    ? 2
                          : node.interpolation == Interpolation::linear ? 1
                                                                        : 0;
        return after_padding(Padding::edge, {nearest(span.begin) - reach, nearest(span.end - 1) + 1 + reach},
                             count);
    }
    default:
        return span;
    }
}

} // namespace

Size cells_of(const Graph &graph, Size picture)
{
    return {divide_up(picture.width, graph.cell), divide_up(picture.height, graph.cell)};
}

std::vector<int> operands(const Node &node)
{
    std::vector<int> read = node.inputs;
    for (const int other : {node.epilogue.add, node.epilogue.multiply})
        if (other != absent)
            read.push_back(other);
    return read;
}

std::vector<Span> needed_spans(const Graph &graph, Span tile, int cells)
{
    std::vector<Span> spans(graph.nodes.size());
    for (const int output : graph.outputs)
        spans[output] = {tile.begin * graph.nodes[output].density, tile.end * graph.nodes[output].density};
    for (size_t index = spans.size(); index-- > 0;) {
        const Node &node = graph.nodes[index];
        if (spans[index].count() <= 0)
            continue;
        for (const int input : node.inputs)
            include(spans[input], read_by(node, spans[index], cells * graph.nodes[input].density));
        for (const int other : {node.epilogue.add, node.epilogue.multiply})
            if (other != absent)
                include(spans[other], spans[index]);
    }
    return spans;
}

std::vector<int> longest_spans(const Graph &graph, int tile_cells, int cells)
{
    std::vector<int> longest(graph.nodes.size());
    for (int begin = 0; begin < cells; begin += tile_cells) {
        const std::vector<Span> spans =
            needed_spans(graph, {begin, lesser(begin + tile_cells, cells)}, cells);
        for (size_t index = 0; index < spans.size(); index++)
            longest[index] = greater(longest[index], spans[index].count());
    }
    return longest;
}

// The largest go first, each into the lowest gap that holds it.
Placement place(const std::vector<Lifetime> &lifetimes)
{
    std::vector<size_t> order(lifetimes.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return lifetimes[a].bytes > lifetimes[b].bytes; });

    Placement placement{std::vector<size_t>(lifetimes.size())};
    std::vector<size_t> placed; // by offset
    for (const size_t index : order) {
        const Lifetime &mine = lifetimes[index];
        size_t &offset = placement.offsets[index];
        for (const size_t other : placed) {
            const Lifetime &theirs = lifetimes[other];
            const size_t start = placement.offsets[other];
            if (theirs.first <= mine.last && mine.first <= theirs.last && offset + mine.bytes > start)
                offset = greater(offset, align_up(start + theirs.bytes, Backend::alignment));
        }
        placed.insert(std::find_if(placed.begin(), placed.end(),
                                   [&](size_t other) { return placement.offsets[other] > offset; }),
                      index);
        placement.bytes = greater(placement.bytes, offset + mine.bytes);
    }
    return placement;
}

} // namespace upres::net
