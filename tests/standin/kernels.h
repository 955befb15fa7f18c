// The stand-in driver's modules and kernels. A launch is checked against the card and the kernel's machine
// code, and then dropped. Each refusal is explained on stderr.
#pragma once

#include "tests/standin/fatbin.h"
#include "tests/standin/machine.h"

namespace standin {

struct Launch {
    Extent grid, block;
    unsigned shared_bytes; // dynamic
};

// Its functions are for use inside a body of the Machine.
class Kernels {
public:
    explicit Kernels(Machine &machine) : machine_(machine) {}
    Kernels(const Kernels &) = delete;
    Kernels &operator=(const Kernels &) = delete;
    ~Kernels(); // writes the census

    Result load(Handle *module, const void *image);
    Result unload(Handle module);
    Result find(Handle *kernel, Handle module, const std::string &name);
    Result set_attribute(Handle kernel, int attribute, int value);
    // `extra` is cuLaunchKernel's, which is where a caller can give the size of the parameters.
    Result launch(Handle kernel, const Launch &launch, void **extra);

private:
    struct Module {
        std::optional<Cubin> cubin; // FFmpeg's own filters bring PTX, which is not read
        std::map<std::string, Handle> found;
    };

    struct Kernel {
        std::string name;
        Handle module;
        std::optional<KernelFacts> facts;
        size_t max_dynamic_bytes;
    };

    struct Count {
        int architecture;
        bool is_native;
        size_t launches;
    };

    Kernel *current(Handle kernel);

    Machine &machine_;
    std::map<Handle, Module> modules_;
    std::map<Handle, Kernel> kernels_;
    std::map<std::string, Count> census_; // of every kernel that was loaded
    Handle last_kernel_ = 0;
};

} // namespace standin
