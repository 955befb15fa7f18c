// How a graph is run a tile at a time, so that memory does not grow with the picture: what each tile needs of
// each tensor, and which tensors can share memory.
#pragma once

#include "core/format.h"
#include "core/net/graph.h"

namespace upres::net {

// Positions `begin` to `end` - 1 along one axis. They may lie outside the picture.
struct Span {
    int begin = 0, end = 0;
    UPRES_INLINE int count() const { return end - begin; }
    UPRES_INLINE bool holds(int position) const { return position >= begin && position < end; }
};

UPRES_INLINE Span overlap(Span a, Span b)
{
    return {greater(a.begin, b.begin), lesser(a.end, b.end)};
}

struct Area {
    Span x, y;
};

// Division that rounds down, for positions left of the picture and above it. The divisor is positive.
UPRES_INLINE constexpr int divide_down(int value, int divisor)
{
    return (value >= 0 ? value : value - divisor + 1) / divisor;
}

// The position that stands for `position` on an axis of `count`, or `absent` where zero does. A reflection
// that would leave the picture again stops at its edge.
UPRES_INLINE constexpr int padded(Padding padding, int position, int count)
{
    if (padding == Padding::none || (position >= 0 && position < count))
        return position;
    if (padding == Padding::zero)
        return absent;
    const int mirrored = position < 0 ? -position : 2 * (count - 1) - position;
    return clamp(padding == Padding::reflect ? mirrored : position, 0, count - 1);
}

// The cells that cover a picture.
Size cells_of(const Graph &graph, Size picture);

// The nodes that a node reads, its epilogue's included.
std::vector<int> operands(const Node &node);

// By node, the positions along one axis that are needed for the cells `tile` of the outputs. The picture has
// `cells` on that axis. A node that no output depends on gets an empty span.
std::vector<Span> needed_spans(const Graph &graph, Span tile, int cells);

// By node, the most positions that needed_spans() gives for any tile, when the axis is cut every
// `tile_cells`.
std::vector<int> longest_spans(const Graph &graph, int tile_cells, int cells);

// Memory that is in use from one step of a schedule to another, both included.
struct Lifetime {
    size_t bytes;
    int first, last;
};

// Offsets into one block of `bytes`, at multiples of 256, such that what lives at once does not overlap.
struct Placement {
    std::vector<size_t> offsets;
    size_t bytes = 0;
};

Placement place(const std::vector<Lifetime> &lifetimes);

} // namespace upres::net
