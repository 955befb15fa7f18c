// From a model file to a graph. docs/networks.md gives format 2, and docs/models.md format 1.
#pragma once

#include "core/model/file.h"
#include "core/net/graph.h"

namespace upres::net {

// Reads either format, and completes the graph. Tensors named `gauge.*` are left to the gauge; any other that
// no node uses is an error.
Graph read_graph(const ModelFile &file);

// The two architectures of format 1, not yet completed.
Graph read_format_1(const ModelFile &file);

} // namespace upres::net
