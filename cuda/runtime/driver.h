// The CUDA driver, loaded at run time so that a program starts on a machine without one.
#pragma once

#include <memory>
#include <string>

// The library prints nothing; a failure to load becomes an Error.
#define FFNV_LOG_FUNC(context, message, ...) ((void)(context))
#define FFNV_DEBUG_LOG_FUNC(context, message, ...) ((void)(context))
#include <ffnvcodec/dynlink_loader.h>

#include "core/embedded.h"

namespace upres::cuda {

struct Extent {
    int x = 1, y = 1, z = 1;
};

// A kernel with its block shape. It lives as long as its Device.
struct Kernel {
    CUfunction function = nullptr;
    Extent block;
    size_t shared_bytes = 0; // dynamic shared memory
};

// When a kernel may start: once the one before it has finished, or sooner, as order.cuh describes.
enum class Start { in_turn, early };

class Driver {
public:
    Driver();

    const CudaFunctions *operator->() const { return functions_.get(); }

    // Throws unless `result` is success. `action` completes "could not ...".
    void check(CUresult result, const char *action) const;

    // Lets a kernel have more than 48 KB of dynamic shared memory.
    void allow_shared_bytes(CUfunction function, size_t bytes) const;

    void launch(const Kernel &kernel, Extent grid, Bytes args, CUstream stream, Start start) const;

private:
    struct Unload {
        void operator()(CudaFunctions *functions) const { cuda_free_functions(&functions); }
    };
    using SetAttribute = CUresult CUDAAPI(CUfunction function, int attribute, int value);
    using LaunchWithAttributes = CUresult CUDAAPI(const void *config, CUfunction function, void **parameters,
                                                  void **extra);

    void *find(const char *name) const;

    std::unique_ptr<CudaFunctions, Unload> functions_;
    // These are not among the loader's functions.
    SetAttribute *set_attribute_ = nullptr;
    LaunchWithAttributes *launch_with_attributes_ = nullptr;
};

// The caller's context, or a reference to the primary context of the first GPU.
class Context {
public:
    Context(const Driver &driver, CUcontext borrowed);
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;
    ~Context();

    CUcontext handle() const { return handle_; }

private:
    const Driver &driver_;
    CUcontext handle_;
    CUdevice retained_device_ = -1;
};

} // namespace upres::cuda
