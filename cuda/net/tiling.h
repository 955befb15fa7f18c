// Cuts a picture into tiles whose tensors fit in a fixed amount of memory, and says where each tensor lies.
#pragma once

#include "core/backend.h"
#include "cuda/net/steps.h"

namespace upres::net {

class Tiling {
public:
    Tiling(Backend &backend, const Lowered &lowered, const std::vector<Step> &steps, Size cells,
           int multiprocessors);

    int count() const { return static_cast<int>(columns_.size() * rows_.size()); }

    // Its data is null if the node is absent, stays in shared memory, or is a tail.
    DeviceTensor tensor(int tile, int node) const;

    // The positions that are the tile's own, with `density` to a cell.
    Area own_area(int tile, int density) const;

    // Where the tensors lie.
    Scratch scratch() const { return {memory_.data(), memory_.bytes()}; }

private:
    // The tiles at one place along an axis.
    struct Cut {
        Span cells;
        std::vector<Span> needed; // by node
    };

    struct Storage {
        Group *data = nullptr;
        int groups = 0, pitch = 0;
    };

    static std::vector<Cut> cut(const Graph &graph, int tile_cells, int cells);

    std::vector<Cut> columns_, rows_;
    std::vector<Storage> storage_; // by node
    Buffer memory_;
};

} // namespace upres::net
