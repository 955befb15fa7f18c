// Super-resolution of single frames by a network, on any back end.
#pragma once

#include "core/backend.h"
#include "core/srcnn/model.h"

namespace upres::srcnn {

// With the plan's model file or preset.
std::unique_ptr<Method> make_method(Backend &backend, const Plan &plan);

// What a network on 4:2:0 reads and writes, whatever the plan's input.
Layout yuv420_layout(const Plan &plan, Factor scale);

// With a given model, at its own scale.
std::unique_ptr<Method> make_method_with(Backend &backend, const Plan &plan, Model model);

} // namespace upres::srcnn
