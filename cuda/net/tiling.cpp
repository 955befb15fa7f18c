#include "cuda/net/tiling.h"

namespace upres::net {
namespace {

// A tile must give every block a few dozen rows, or starts and margins take over. That is more than the L2
// cache of a T4 or an A10 holds, so it is fusion that saves DRAM traffic, and tiles only bound the memory.
constexpr size_t bytes_per_multiprocessor = size_t{5} << 19;
constexpr size_t most_bytes = size_t{320} << 20;
constexpr int least_tile_cells = 16;

// By node, from the step that makes it to the last that reads it from global memory. `last` is absent if none
// does, or if the memory is the caller's.
std::vector<Lifetime> lifetimes_of(const Lowered &lowered, const std::vector<Step> &steps)
{
    const Graph &graph = lowered.graph;
    std::vector<Lifetime> lifetimes(graph.nodes.size(), {0, 0, absent});
    int time = 0;
    for (const Step &step : steps) {
        for (const int node : step.nodes)
            lifetimes[node].first = time;
        for (const int node : step.reads(graph))
            lifetimes[node].last = time;
        time++;
    }
    for (const int output : graph.outputs)
        lifetimes[output].last = lowered.has_tail() ? absent : time;
    for (size_t node = 0; node < lifetimes.size(); node++)
        if (graph.nodes[node].packed)
            lifetimes[node].last = absent;
    return lifetimes;
}

} // namespace

Tiling::Tiling(Backend &backend, const Lowered &lowered, const std::vector<Step> &steps, Size cells,
               int multiprocessors)
    : storage_(lowered.graph.nodes.size())
{
    const Graph &graph = lowered.graph;
    const size_t budget = lesser(bytes_per_multiprocessor * multiprocessors, most_bytes);
    std::vector<Lifetime> lifetimes = lifetimes_of(lowered, steps);
    Placement placement;
    Size tile = cells;
    for (Size counts{1, 1};; (tile.width > tile.height ? counts.width : counts.height)++) {
        tile = {divide_up(cells.width, counts.width), divide_up(cells.height, counts.height)};
        const std::vector<int> widths = longest_spans(graph, tile.width, cells.width);
        const std::vector<int> heights = longest_spans(graph, tile.height, cells.height);
        for (size_t node = 0; node < lifetimes.size(); node++) {
            Storage &storage = storage_[node];
            storage = {nullptr, groups_for(graph.nodes[node].channels), align_up(widths[node], 8)};
            if (lifetimes[node].last != absent)
                lifetimes[node].bytes = sizeof(Group) * storage.groups * storage.pitch * heights[node];
        }
        placement = place(lifetimes);
        if (placement.bytes <= budget || greater(tile.width, tile.height) <= least_tile_cells)
            break;
    }

    columns_ = cut(graph, tile.width, cells.width);
    rows_ = cut(graph, tile.height, cells.height);
    memory_ = Buffer(backend, placement.bytes);
    for (size_t node = 0; node < lifetimes.size(); node++)
        if (lifetimes[node].last != absent)
            storage_[node].data = reinterpret_cast<Group *>(memory_.data() + placement.offsets[node]);
}

std::vector<Tiling::Cut> Tiling::cut(const Graph &graph, int tile_cells, int cells)
{
    std::vector<Cut> cuts;
    for (int begin = 0; begin < cells; begin += tile_cells) {
        const Span own{begin, lesser(begin + tile_cells, cells)};
        cuts.push_back({own, needed_spans(graph, own, cells)});
    }
    return cuts;
}

DeviceTensor Tiling::tensor(int tile, int node) const
{
    if (node == absent)
        return {};
    const Storage &storage = storage_[node];
    return {storage.data,
            storage.groups,
            storage.pitch,
            {columns_[tile % columns_.size()].needed[node], rows_[tile / columns_.size()].needed[node]}};
}

Area Tiling::own_area(int tile, int density) const
{
    const Span x = columns_[tile % columns_.size()].cells, y = rows_[tile / columns_.size()].cells;
    return {{x.begin * density, x.end * density}, {y.begin * density, y.end * density}};
}

} // namespace upres::net
