// What nvcc's machine code says of its kernels.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace standin {

struct KernelFacts {
    size_t static_shared_bytes = 0;
    size_t parameter_bytes = 0;
    std::optional<size_t> max_threads; // from __launch_bounds__
};

struct Cubin {
    int architecture; // 86 for sm_86
    bool is_native;   // whether the card that it was chosen for can run it
    std::map<std::string, KernelFacts> kernels;
};

bool is_fatbin(const void *image);

// The machine code that a driver would choose for a card. Where it would compile PTX, or find nothing, this
// is that of the nearest architecture, an older one if there is any. Empty if all of it is compressed.
std::optional<Cubin> read_fatbin(const void *image, int capability);

} // namespace standin
