// The networks of srcnn, from a file or built in, and what their planes mean.
#pragma once

#include "core/gauge/gauge.h"
#include "core/model/file.h"
#include "core/net/graph.h"

namespace upres::srcnn {

// The metadata of docs/networks.md.
enum class Colour { luma, rgb, yuv420 };
enum class Samples { unit, centred };

// The graph's planes are known to match the rest.
struct Model {
    net::Graph graph;
    std::optional<gauge::Model> gauge; // if the graph takes frame biases
    Factor scale = 1;
    Colour colour = Colour::luma;
    Samples samples = Samples::centred;
    bool only_enlarges = false; // format 1, which leaves a ratio of 1 or less to a plain resize

    // Of yuv420. A cell's one chroma sample cannot become 1.5 of them, so at that scale it becomes 2.
    Factor chroma_scale() const { return scale.times(1); }
};

Model read_model(const ModelFile &file);

// The built-in model for pristine sources. It takes one plane of centred samples.
Model clean_model(UpresPreset preset, int factor);

// The name of the plan's embedded models, without the factor.
std::string model_family(const Plan &plan);

} // namespace upres::srcnn
