#include "core/fusion/model.h"

#include <algorithm>

#include "core/net/plane_sizes.h"
#include "core/net/read.h"
#include "core/net/schedule.h"

namespace upres::fusion {
namespace {

using net::absent, net::Graph, net::Node;

void check_planes(const Model &model)
{
    const Kind &kind = model.kind;
    net::PlaneSizes inputs, outputs;
    inputs.add(1, 1);
    inputs.add(0.5, kind.centre_planes() - 1 + kind.neighbour.planes());
    outputs.add(model.scale.value(), 1);
    outputs.add(model.scale.times(1) / 2.0, 2);
    require_planes(model.graph, inputs, outputs, text("%s at x%s", kind.name, model.scale.name().c_str()));
}

// The neighbour's planes are the last input node. They stay as compensate_cell() writes them, so nothing can
// extend them beyond the picture.
void pack_neighbour(Model &model)
{
    std::vector<Node> &nodes = model.graph.nodes;
    Node &last = *std::find_if(nodes.rbegin(), nodes.rend(),
                               [](const Node &node) { return node.op == net::Op::input; });
    if (last.channels != model.kind.neighbour.planes())
        fail(UPRES_ERROR_MODEL, "its last input '%s' has %d planes, but must hold the neighbour's %d",
             printable(last.name).c_str(), last.channels, model.kind.neighbour.planes());
    if (model.graph.cell != 2)
        fail(UPRES_ERROR_MODEL, "it works on cells of %d pixels a side, but must on 2", model.graph.cell);
    for (const Node &node : nodes)
        if (node.side > 1 && node.padding == net::Padding::none)
            fail(UPRES_ERROR_MODEL, "its node '%s' has no padding, which a fusion network needs",
                 printable(node.name).c_str());
    last.packed = true;
}

int find_pool(const ModelFile &file, const Graph &graph)
{
    const std::string &name = file.field("pool");
    const auto node = std::find_if(graph.nodes.begin(), graph.nodes.end(),
                                   [&](const Node &each) { return each.name == name; });
    if (node == graph.nodes.end())
        fail(UPRES_ERROR_MODEL, "its pool is '%s', which is none of its nodes", printable(name).c_str());
    return static_cast<int>(node - graph.nodes.begin());
}

// By node, whether it is made once for each neighbour. Fails unless the pool is all that the others read of
// them.
std::vector<bool> find_repeated(const Model &model)
{
    const Graph &graph = model.graph;
    std::vector<bool> repeated;
    const auto is_private = [&](int index) { return repeated[index] && index != model.pool; };
    for (const Node &node : graph.nodes) {
        const std::string name = printable(node.name);
        const std::vector<int> read = operands(node);
        const bool repeats = node.packed || std::any_of(read.begin(), read.end(), is_private);
        if (repeats && static_cast<int>(repeated.size()) > model.pool)
            fail(UPRES_ERROR_MODEL, "its node '%s' reads the neighbour, but stands after the pool",
                 name.c_str());
        repeated.push_back(repeats);
    }
    if (!repeated[model.pool] || std::any_of(graph.outputs.begin(), graph.outputs.end(), is_private))
        fail(UPRES_ERROR_MODEL, "its pool '%s' must lie between the neighbour and every output",
             printable(graph.nodes[model.pool].name).c_str());
    return repeated;
}

// As a pointwise node, which the GPU runs at the end of the neighbour's own layers.
Node sum_of(const Node &term, int first, int second)
{
    Node sum;
    sum.name = term.name;
    sum.op = net::Op::pointwise;
    sum.inputs = {first};
    sum.weights.assign(term.channels, 1);
    sum.epilogue.biases.assign(term.channels, 0);
    sum.epilogue.add = second;
    return sum;
}

} // namespace

Model read_model(const ModelFile &file, const Kind &kind)
{
    file.require_kind(kind.name);
    file.integer("version", 2, INT32_MAX);
    file.choice("colour", {"yuv420"});
    file.choice("samples", {"centred"});
    const bool enlarges = kind.neighbour.phases;
    if (!enlarges)
        file.choice("scale", {"1"});
    Model model{kind, net::read_graph(file), absent, file.network_scale(), {}};
    check_planes(model);
    pack_neighbour(model);
    model.pool = find_pool(file, model.graph);
    find_repeated(model);
    model.gauge = gauge::read_model(file, model.graph.frame_biases);
    if (model.gauge && !enlarges)
        fail(UPRES_ERROR_MODEL, "it has a gauge, which %s does not run", kind.name);
    graph_for(model, max_neighbours, true); // so that a model that loads serves every window
    return model;
}

Graph graph_for(const Model &model, int neighbours, bool chroma)
{
    const std::vector<Node> &nodes = model.graph.nodes;
    const std::vector<bool> repeated = find_repeated(model);
    Graph graph;
    graph.fill = model.graph.fill;
    std::vector<int> places(nodes.size(), absent); // of each node's latest copy
    const auto append = [&](Node node) {
        graph.nodes.push_back(std::move(node));
        return static_cast<int>(graph.nodes.size()) - 1;
    };
    const auto copy = [&](int first, int last, bool those_repeated) {
        for (int index = first; index <= last; index++) {
            if (repeated[index] != those_repeated)
                continue;
            Node node = nodes[index];
            for (int &input : node.inputs)
                input = places[input];
            for (int *operand : {&node.epilogue.add, &node.epilogue.multiply})
                *operand = *operand == absent ? absent : places[*operand];
            places[index] = append(std::move(node));
        }
    };

    copy(0, model.pool, false);
    int &pooled = places[model.pool];
    for (int neighbour = 0; neighbour < neighbours; neighbour++) {
        const int so_far = pooled;
        copy(0, model.pool, true);
        if (so_far != absent)
            pooled = append(sum_of(nodes[model.pool], pooled, so_far));
    }
    copy(model.pool + 1, static_cast<int>(nodes.size()) - 1, false);

    for (const int output : model.graph.outputs)
        if (chroma || graph.outputs.empty())
            graph.outputs.push_back(places[output]);
    try {
        complete(graph, neighbours * net::max_net_planes);
    } catch (const Error &error) {
        fail(error.status(), "with %d neighbours, %s", neighbours, error.what());
    }
    return graph;
}

} // namespace upres::fusion
