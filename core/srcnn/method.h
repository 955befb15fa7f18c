// Super-resolution of single frames by a network, on any back end.
#pragma once

#include "core/backend.h"
#include "core/method.h"

namespace upres::srcnn {

std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan);

// The same with a given network of one plane.
std::unique_ptr<Method> make_method_with(Backend &backend, const Plan &plan, const net::Graph &graph);

} // namespace upres::srcnn
