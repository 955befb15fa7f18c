// Which kernels can run which nodes of a graph, on one card.
#pragma once

#include <optional>

#include "cuda/net/steps.h"

namespace upres::net {

class Candidates {
public:
    Candidates(const Lowered &lowered, const Card &card);

    // The nodes that some step must make.
    const std::vector<int> &order() const { return order_; }
    // Every step that makes one or more nodes of order(), from that place on.
    std::vector<Step> starting_at(size_t first) const;
    // If the graph is the cells, a head on them, the inner layers and a tail, and all fit in one kernel.
    std::optional<Step> whole() const;
    int input_groups(int index) const;

private:
    std::vector<int> inputs_of(int index) const;
    Step single(int index) const;
    // Whether a node can follow `nodes` in a chain, or start one.
    bool joins_chain(const std::vector<int> &nodes, int index) const;
    // Whether a kernel can read a convolution's input straight from the planes.
    bool can_gather(int index) const;
    // The last layer may be wider than the chain, and then takes several links.
    std::optional<Step> chain(const std::vector<int> &nodes) const;
    // Whether a node can follow `nodes` in a pipeline, or start one. Only the last may add an operand, and
    // only its tensor is kept.
    bool joins_pipeline(const std::vector<int> &nodes, int index) const;
    ptrdiff_t readings(int node) const;
    std::optional<Step> pipeline(const std::vector<int> &nodes) const;
    std::optional<Step> head(int index) const;
    // A multiprocessor has registers for `most_blocks`.
    void share_memory(Step &step, size_t bytes, int most_blocks = conv_blocks) const;

    const Lowered &lowered_;
    const std::vector<Node> &nodes_;
    const Card &card_;
    std::vector<int> order_;
};

} // namespace upres::net
