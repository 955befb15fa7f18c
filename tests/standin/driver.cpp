// A libcuda.so.1 that keeps memory and books but runs no kernels, so that the CUDA glue can be driven, and
// made to fail, with no GPU. docs/stand-ins.md lists its settings.
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "tests/standin/kernels.h"

using namespace standin;

namespace {

Machine machine;
Kernels kernels(machine);
const bool moves_bytes = setting("STANDIN_COPIES", 1);

template <typename T>
Result answer(T *place, T value)
{
    *place = value;
    return success;
}

Result fill(Handle address, uint8_t value, size_t bytes)
{
    if (!machine.allocation(address, bytes))
        return invalid_value;
    if (moves_bytes)
        std::memset(machine.storage(address), value, bytes);
    return success;
}

// One side of a copy: a host pointer or a device address.
struct Side {
    bool on_host;
    uintptr_t start;
    size_t pitch;

    Side(CUmemorytype type, const void *host, Handle device, size_t x, size_t y, size_t row_pitch)
        : on_host(type == CU_MEMORYTYPE_HOST),
          start((on_host ? reinterpret_cast<uintptr_t>(host) : device) + y * row_pitch + x), pitch(row_pitch)
    {
    }

    bool holds(size_t row_bytes, size_t rows) const
    {
        return pitch <= INT32_MAX && (on_host || machine.allocation(start, (rows - 1) * pitch + row_bytes));
    }

    uint8_t *bytes() const { return on_host ? reinterpret_cast<uint8_t *>(start) : machine.storage(start); }
};

Result copy_rows(const char *function, const CUDA_MEMCPY2D &copy)
{
    const auto body = [&] {
        const Side from(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY,
                        copy.srcPitch);
        const Side to(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY,
                      copy.dstPitch);
        if (copy.Height &&
            !(from.holds(copy.WidthInBytes, copy.Height) && to.holds(copy.WidthInBytes, copy.Height)))
            return invalid_value;
        for (size_t y = 0; moves_bytes && y < copy.Height; y++)
            std::memcpy(to.bytes() + y * to.pitch, from.bytes() + y * from.pitch, copy.WidthInBytes);
        return success;
    };
    return machine.call(function, Needs::context, body, note("host", involves_host(copy)));
}

Result copy_bytes(const char *function, CUmemorytype to_type, Handle to, CUmemorytype from_type, Handle from,
                  size_t bytes)
{
    CUDA_MEMCPY2D copy{};
    copy.dstMemoryType = to_type;
    copy.dstHost = reinterpret_cast<void *>(to);
    copy.dstDevice = to;
    copy.srcMemoryType = from_type;
    copy.srcHost = reinterpret_cast<void *>(from);
    copy.srcDevice = from;
    copy.WidthInBytes = bytes;
    copy.Height = 1;
    return copy_rows(function, copy);
}

int attribute(int which)
{
    const Card &card = machine.card;
    const std::map<int, int> values{
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.capability / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.capability % 10},
        {81 /* MAX_SHARED_MEMORY_PER_MULTIPROCESSOR */, card.multiprocessor_shared_bytes},
        {97 /* MAX_SHARED_MEMORY_PER_BLOCK_OPTIN */, card.block_shared_bytes},
    };
    return values.count(which) ? values.at(which) : 0;
}

Result pointer_attribute(uint64_t *value, int which, Handle address)
{
    const Resource *allocation = machine.allocation(address, 1);
    return allocation && which == pointer_attribute_buffer_id ? answer(value, allocation->serial)
                                                              : invalid_value;
}

// Another part of the program, which starts GPU 0's primary context with flags of its own and holds it.
class Rival {
public:
    enum Moment { never, first, before_flags_are_set };

    Rival() { arrive(first); }
    Rival(const Rival &) = delete;
    Rival &operator=(const Rival &) = delete;

    ~Rival()
    {
        if (context_)
            machine.release_primary(0);
    }

    void arrive(Moment now)
    {
        if (now == moment_ && !context_)
            machine.retain_primary(0, &context_);
    }

private:
    const long moment_ = setting("STANDIN_RIVAL", never);
    Handle context_ = 0;
} rival;

} // namespace

STANDIN_EXPORT Result cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_rows(__func__, *copy);
}

STANDIN_EXPORT Result cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_rows(__func__, *copy);
}

// With a delay, each caller is held up for longer than the one before, who starts the context meanwhile.
STANDIN_EXPORT Result cuDevicePrimaryCtxSetFlags(int device, unsigned flags)
{
    static std::atomic<long> callers;
    std::this_thread::sleep_for(std::chrono::milliseconds(++callers * setting("STANDIN_FLAGS_DELAY", 0)));
    const auto body = [&] {
        rival.arrive(Rival::before_flags_are_set);
        return machine.set_primary_flags(device, flags);
    };
    return machine.call(__func__, Needs::nothing, body, note("flags", flags));
}

STANDIN_EXPORT Result cuGetErrorName(Result error, const char **name)
{
    const std::map<Result, const char *> names{
        {invalid_value, "CUDA_ERROR_INVALID_VALUE"},
        {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY"},
        {no_device, "CUDA_ERROR_NO_DEVICE"},
        {invalid_device, "CUDA_ERROR_INVALID_DEVICE"},
        {invalid_context, "CUDA_ERROR_INVALID_CONTEXT"},
        {no_binary_for_gpu, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
        {unsupported_ptx_version, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
        {invalid_handle, "CUDA_ERROR_INVALID_HANDLE"},
        {not_found, "CUDA_ERROR_NOT_FOUND"},
        {primary_context_active, "CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE"},
        {not_supported, "CUDA_ERROR_NOT_SUPPORTED"},
        {unknown, "CUDA_ERROR_UNKNOWN"},
    };
    *name = names.count(error) ? names.at(error) : nullptr;
    return *name ? success : invalid_value;
}

STANDIN_EXPORT Result cuGetErrorString(Result error, const char **text)
{
    return answer(text, error == out_of_memory ? "out of memory" : "reported by the stand-in driver");
}

// `parameters` are in brackets, and the rest is an expression for the result.
#define CALL(function, needs, parameters, ...)                                                               \
    STANDIN_EXPORT Result function parameters                                                                \
    {                                                                                                        \
        return machine.call(#function, Needs::needs, [&] { return __VA_ARGS__; });                           \
    }
#define GIVE_BACK(function, needs, parameters, ...)                                                          \
    STANDIN_EXPORT Result function parameters                                                                \
    {                                                                                                        \
        return machine.give_back(#function, Needs::needs, [&] { return __VA_ARGS__; });                      \
    }
#define COPY(function, to_type, from_type)                                                                   \
    STANDIN_EXPORT Result function(Handle to, Handle from, size_t bytes)                                     \
    {                                                                                                        \
        return copy_bytes(#function, CU_MEMORYTYPE_##to_type, to, CU_MEMORYTYPE_##from_type, from, bytes);   \
    }
// FFmpeg's loader insists on these.
#define UNUSED(function) CALL(function, nothing, (), not_supported)

// Parameters that are not needed are left off the end, which the C calling convention allows.
// clang-format off
CALL(cuInit, nothing, (), machine.devices ? success : no_device)
CALL(cuDriverGetVersion, nothing, (int *version), answer<int>(version, setting("STANDIN_VERSION", 13000)))
CALL(cuDeviceGetCount, nothing, (int *count), answer(count, machine.devices))
CALL(cuDeviceGet, nothing, (int *device, int index),
     index < machine.devices ? answer(device, index) : invalid_device)
CALL(cuDeviceGetName, nothing, (char *name, int size), std::snprintf(name, size, "Stand-in GPU"), success)
CALL(cuDeviceGetAttribute, nothing, (int *value, int which), answer(value, attribute(which)))
CALL(cuDeviceComputeCapability, nothing, (int *major, int *minor),
     *major = machine.card.capability / 10, answer(minor, machine.card.capability % 10))

CALL(cuCtxCreate_v2, nothing, (Handle *context, unsigned, int device),
     machine.create_context(device, context) == success ? machine.push(*context) : invalid_device)
CALL(cuCtxPushCurrent_v2, nothing, (Handle context), machine.push(context))
CALL(cuCtxGetCurrent, nothing, (Handle *context), answer(context, machine.current()))
CALL(cuCtxGetDevice, context, (int *device), answer(device, machine.current_device()))
CALL(cuCtxSynchronize, context, (), success)
CALL(cuDevicePrimaryCtxRetain, nothing, (Handle *context, int device),
     machine.retain_primary(device, context))
CALL(cuDevicePrimaryCtxGetState, nothing, (int device, unsigned *flags, int *active),
     machine.get_primary_state(device, flags, active))
GIVE_BACK(cuCtxPopCurrent_v2, nothing, (Handle *context), machine.pop(context))
GIVE_BACK(cuCtxDestroy_v2, nothing, (Handle context), machine.destroy(context))
GIVE_BACK(cuDevicePrimaryCtxRelease, nothing, (int device), machine.release_primary(device))

CALL(cuMemAlloc_v2, context, (Handle *address, size_t bytes), machine.allocate(address, bytes))
CALL(cuMemAllocPitch_v2, context, (Handle *address, size_t *pitch, size_t width, size_t height),
     *pitch = (width + 511) / 512 * 512, machine.allocate(address, *pitch * height))
CALL(cuMemGetInfo_v2, context, (size_t *free, size_t *total),
     *free = machine.free_bytes(), answer(total, machine.capacity))
CALL(cuPointerGetAttribute, nothing, (uint64_t *value, int which, Handle address),
     pointer_attribute(value, which, address))
CALL(cuMemsetD8Async, context, (Handle address, uint8_t value, size_t bytes), fill(address, value, bytes))
GIVE_BACK(cuMemFree_v2, context, (Handle address), machine.destroy(address))
COPY(cuMemcpyHtoD_v2, DEVICE, HOST) COPY(cuMemcpyHtoDAsync_v2, DEVICE, HOST)
COPY(cuMemcpyDtoH_v2, HOST, DEVICE) COPY(cuMemcpyDtoHAsync_v2, HOST, DEVICE)
COPY(cuMemcpyDtoD_v2, DEVICE, DEVICE) COPY(cuMemcpyDtoDAsync_v2, DEVICE, DEVICE)

CALL(cuStreamCreate, context, (Handle *stream), machine.create("stream", stream))
CALL(cuStreamSynchronize, context, (), success)
GIVE_BACK(cuStreamDestroy_v2, nothing, (Handle stream), machine.destroy(stream))

CALL(cuModuleLoadData, context, (Handle *module, const void *image), kernels.load(module, image))
CALL(cuModuleGetFunction, context, (Handle *kernel, Handle module, const char *name),
     kernels.find(kernel, module, name))
CALL(cuFuncSetAttribute, context, (Handle kernel, int which, int value),
     kernels.set_attribute(kernel, which, value))
CALL(cuLaunchKernel, context,
     (Handle kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
      unsigned block_z, unsigned shared_bytes, Handle, void **, void **extra),
     kernels.launch(kernel, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}, extra))
// A CUlaunchConfig begins with the fields of a Launch.
CALL(cuLaunchKernelEx, context, (const Launch *launch, Handle kernel, void **, void **extra),
     kernels.launch(kernel, *launch, extra))
CALL(cuTexObjectCreate, context, (Handle *texture), machine.create("texture", texture))
GIVE_BACK(cuModuleUnload, context, (Handle module), kernels.unload(module))
GIVE_BACK(cuTexObjectDestroy, context, (Handle texture), machine.destroy(texture))

UNUSED(cuArray3DCreate_v2) UNUSED(cuArrayCreate_v2) UNUSED(cuArrayDestroy) UNUSED(cuCtxSetLimit)
UNUSED(cuDevicePrimaryCtxReset) UNUSED(cuEventCreate) UNUSED(cuEventDestroy_v2) UNUSED(cuEventElapsedTime)
UNUSED(cuEventQuery) UNUSED(cuEventRecord) UNUSED(cuEventSynchronize) UNUSED(cuGLGetDevices_v2)
UNUSED(cuGraphicsGLRegisterImage) UNUSED(cuGraphicsMapResources)
UNUSED(cuGraphicsResourceGetMappedPointer_v2) UNUSED(cuGraphicsSubResourceGetMappedArray)
UNUSED(cuGraphicsUnmapResources) UNUSED(cuGraphicsUnregisterResource) UNUSED(cuLinkAddData)
UNUSED(cuLinkComplete) UNUSED(cuLinkCreate) UNUSED(cuLinkDestroy) UNUSED(cuMemAllocManaged) UNUSED(cuMemcpy)
UNUSED(cuMemcpyAsync) UNUSED(cuModuleGetGlobal) UNUSED(cuStreamAddCallback) UNUSED(cuStreamQuery)
UNUSED(cuStreamWaitEvent)
