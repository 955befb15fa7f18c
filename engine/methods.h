// The list of filters and of back ends.
#pragma once

#include "core/backend.h"
#include "core/method.h"

namespace upres {

struct MethodInfo {
    const char *name;
    bool upscales;
    UpresPreset third_preset;              // beside fast and medium
    UpresView own_view;                    // beside result and split
    int (*default_radius)(UpresPreset);    // null for a single-frame filter
    void (*check_model)(const Plan &plan); // null for a filter that takes no model file
    // By UpresBackend. Each is given a back end of its own kind.
    std::unique_ptr<Method> (*make[2])(Backend &backend, const Plan &plan);
};

const MethodInfo &method_info(UpresKind kind);

std::unique_ptr<Backend> make_backend(const UpresDevice &device);

} // namespace upres
