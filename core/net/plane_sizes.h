// Checking that a graph takes and gives the planes that a filter has.
#pragma once

#include "core/error.h"
#include "core/net/graph.h"

namespace upres::net {

// Of each plane, its size over the picture's, as in "2, 1, 1". Equal ratios give equal text.
class PlaneSizes {
public:
    void add(double ratio, int planes)
    {
        for (int plane = 0; plane < planes; plane++)
            list_ += text("%s%g", list_.empty() ? "" : ", ", ratio);
    }
    void add(const Graph &graph, const Node &node) { add(double(node.density) / graph.cell, node.channels); }
    const std::string &list() const { return list_; }

private:
    std::string list_;
};

// `purpose` is what the planes are for, such as "luma at x2".
inline void require_planes(const Graph &graph, const PlaneSizes &inputs, const PlaneSizes &outputs,
                           const std::string &purpose)
{
    const auto require = [&](const char *side, const PlaneSizes &found, const PlaneSizes &wanted) {
        if (found.list() != wanted.list())
            fail(UPRES_ERROR_MODEL,
                 "its %s planes have %.80s times the picture's size, but those of %s must have %s", side,
                 found.list().c_str(), purpose.c_str(), wanted.list().c_str());
    };
    PlaneSizes taken, given;
    for (const Node &node : graph.nodes)
        if (node.op == Op::input)
            taken.add(graph, node);
    for (const int output : graph.outputs)
        given.add(graph, graph.nodes[output]);
    require("input", taken, inputs);
    require("output", given, outputs);
}

} // namespace upres::net
