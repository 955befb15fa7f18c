// The list of filters and of back ends.
#pragma once

#include "core/backend.h"
#include "core/method.h"

namespace upres {

struct MethodInfo {
    UpresDescriptor descriptor;
    int (*default_radius)(UpresPreset); // null for a single-frame filter
    void (*check)(const UpresConfig &); // of its own settings, before any format is known; may be null
    // The name of a setting of its own that is given and implies source=clean, or null; may be null itself.
    const char *(*implies_clean)(const UpresConfig &);
    // By UpresBackend. Each is given a back end of its own kind, and gives null if a plain resize is all that
    // the plan comes to.
    std::unique_ptr<Method> (*make[2])(Backend &backend, const Plan &plan);

    bool has(unsigned trait) const { return descriptor.traits & trait; }
};

// For a kind that is no filter, the first gives null and the second fails.
const MethodInfo *find_method(int kind);
const MethodInfo &method_info(UpresKind kind);

std::unique_ptr<Backend> make_backend(const UpresDevice &device);

} // namespace upres
