// Runs a fusion model on a window, on either back end: compensates each neighbour's motion, then the graph.
#pragma once

#include <functional>

#include "core/backend.h"
#include "core/flow/aligner.h"
#include "core/fusion/model.h"

namespace upres::fusion {

// The one step that each back end implements: compensate_cell() for every cell of every neighbour.
using Compensate = std::function<void(const CompensateArgs &)>;

// The size of U and V, and the number of cells.
inline Size half_size(Size size)
{
    return {divide_up(size.width, 2), divide_up(size.height, 2)};
}

// What one run reads. The pointers among the planes, and `gains`, are to the back end's memory.
struct Inputs {
    const flow::Volume &volume; // aligned
    int first, count;           // of the volume's components: Y, U and V, or any one as Y
    const Source *centre;       // the kind's centre planes
    const float *gains;         // for each of those components
    const float *frame_biases;
};

class Network {
public:
    // `size` is that of Y. Without `chroma` it gives Y alone. `aligner` outlives it.
    Network(Backend &backend, Compensate compensate, const Model &model, const flow::Aligner &aligner,
            const Plan &plan, Size size, bool chroma);

    void run(const Inputs &inputs, const Target *outputs);

    std::vector<net::Scratch> scratch() const { return {net_->scratch(), {cells_.data(), cells_.bytes()}}; }

private:
    Compensate compensate_;
    CompensateArgs args_{};
    Kind kind_;
    Buffer cells_;               // of every neighbour
    std::vector<Source> planes_; // the graph's inputs
    std::unique_ptr<net::Net> net_;
};

} // namespace upres::fusion
