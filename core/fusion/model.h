// Networks that fuse a frame with its neighbours, as their files hold them. docs/fusion.md gives the format.
#pragma once

#include "core/fusion/planes.h"
#include "core/gauge/gauge.h"
#include "core/model/file.h"
#include "core/net/graph.h"

namespace upres::fusion {

// What a filter gives its network.
struct Kind {
    const char *name;
    int noise_planes; // at half size, after the centre's Y, U and V
    Description neighbour;

    constexpr int centre_planes() const { return 3 + noise_planes; }
};

constexpr Kind upscaling{"mfsr", 0, {true, 64}};
constexpr Kind denoising{"uwtdenoise", 4, {false, 8}};

// The graph is written for one neighbour, and its planes are known to match the kind.
struct Model {
    Kind kind;
    net::Graph graph;
    int pool; // the node that is summed over the neighbours
    Factor scale;
    std::optional<gauge::Model> gauge; // if the graph takes frame biases
};

Model read_model(const ModelFile &file, const Kind &kind);

// The graph for so many neighbours, completed. Its input planes are the centre's, then each neighbour's.
// Without `chroma` it gives luma alone.
net::Graph graph_for(const Model &model, int neighbours, bool chroma);

} // namespace upres::fusion
