// Files that the build links into the library; see embedded.S.
#pragma once

#include <cstddef>
#include <cstdint>

namespace upres {

struct Bytes {
    const uint8_t *data;
    size_t size;
};

} // namespace upres

// Defines `Bytes name()`. Kernels cuda/*/x.cu are named fatbin_x, and the model a-b-x2 is named model_a_b_x2.
#define UPRES_EMBEDDED(name)                                                                                 \
    extern "C" const uint8_t upres_##name[];                                                                 \
    extern "C" const uint64_t upres_##name##_size;                                                           \
    static ::upres::Bytes name()                                                                             \
    {                                                                                                        \
        return {upres_##name, upres_##name##_size};                                                          \
    }
