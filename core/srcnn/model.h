// The networks of srcnn, from a file or built in.
#pragma once

#include "core/model/file.h"
#include "core/net/graph.h"

namespace upres::srcnn {

net::Graph read_model(const ModelFile &file);

// The built-in network for pristine sources. It takes one plane of net::centred samples.
net::Graph clean_network(UpresPreset preset, int factor);

// The name of the plan's embedded models, without the factor.
std::string model_family(const Plan &plan);

} // namespace upres::srcnn
