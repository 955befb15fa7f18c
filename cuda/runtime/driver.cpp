#include "cuda/runtime/driver.h"

#include "core/error.h"

namespace upres::cuda {
namespace {

// Values and types from the driver API that nv-codec-headers leaves out.
constexpr int error_out_of_memory = 2;
constexpr int attribute_max_dynamic_shared_bytes = 8;
constexpr int attribute_programmatic_stream_serialization = 6;
constexpr uintptr_t launch_param_buffer_pointer = 1, launch_param_buffer_size = 2;

struct LaunchAttribute {
    int id;
    alignas(8) int value[16];
};

struct LaunchConfig {
    Extent grid, block;
    unsigned shared_bytes;
    CUstream stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
};

} // namespace

Driver::Driver()
{
    CudaFunctions *functions = nullptr;
    if (cuda_load_functions(&functions, nullptr) < 0)
        fail(UPRES_ERROR_DEVICE,
             "no usable NVIDIA driver: libcuda.so.1 is missing or too old; install a current driver");
    functions_.reset(functions);
    set_attribute_ = reinterpret_cast<SetAttribute *>(find("cuFuncSetAttribute"));
    launch_with_attributes_ = reinterpret_cast<LaunchWithAttributes *>(find("cuLaunchKernelEx"));
    check(functions->cuInit(0), "find a CUDA GPU");
}

void *Driver::find(const char *name) const
{
    void *function = dlsym(functions_->lib, name);
    if (!function)
        fail(UPRES_ERROR_DEVICE, "the NVIDIA driver is too old: it lacks %s; upgrade it", name);
    return function;
}

void Driver::check(CUresult result, const char *action) const
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = nullptr;
    const char *meaning = nullptr;
    functions_->cuGetErrorName(result, &name);
    functions_->cuGetErrorString(result, &meaning);
    const std::string cause =
        text("could not %s: %s (%s)", action, meaning ? meaning : "unknown error", name ? name : "no name");
    if (static_cast<int>(result) == error_out_of_memory)
        fail(UPRES_ERROR_MEMORY, "%s; the GPU is out of memory, so use a smaller size or fewer streams",
             cause.c_str());
    throw Error(UPRES_ERROR_DEVICE, cause);
}

void Driver::allow_shared_bytes(CUfunction function, size_t bytes) const
{
    check(set_attribute_(function, attribute_max_dynamic_shared_bytes, static_cast<int>(bytes)),
          "reserve shared memory");
}

void Driver::launch(const Kernel &kernel, Extent grid, Bytes args, CUstream stream, Start start) const
{
    // This way of passing the parameter gives its size, which a driver can compare with the kernel's.
    void *extra[] = {reinterpret_cast<void *>(launch_param_buffer_pointer), const_cast<uint8_t *>(args.data),
                     reinterpret_cast<void *>(launch_param_buffer_size), &args.size, nullptr};
    const Extent &block = kernel.block;
    if (start == Start::in_turn) {
        check(functions_->cuLaunchKernel(kernel.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                         kernel.shared_bytes, stream, nullptr, extra),
              "launch a kernel");
        return;
    }
    const LaunchAttribute early{attribute_programmatic_stream_serialization, {1}};
    const LaunchConfig config{grid, block, static_cast<unsigned>(kernel.shared_bytes), stream, &early, 1};
    check(launch_with_attributes_(&config, kernel.function, nullptr, extra), "launch a kernel");
}

Context::Context(const Driver &driver, CUcontext borrowed) : driver_(driver), handle_(borrowed)
{
    if (borrowed)
        return;
    CUdevice device = 0;
    driver.check(driver->cuDeviceGet(&device, 0), "find a CUDA GPU");
    driver.check(driver->cuDevicePrimaryCtxRetain(&handle_, device), "make a CUDA context");
    retained_device_ = device;
}

Context::~Context()
{
    if (retained_device_ >= 0)
        driver_->cuDevicePrimaryCtxRelease(retained_device_);
}

} // namespace upres::cuda
