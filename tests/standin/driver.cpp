// A libcuda.so.1 that keeps memory and books but runs no kernels, so that the CUDA glue can be driven, and
// made to fail, with no GPU. Its settings are listed in machine.h.
#include <cstring>

#include "tests/standin/machine.h"

using namespace standin;

namespace {

Machine machine;
std::map<int, unsigned> primary_flags;

template <typename T>
Result answer(T *place, T value)
{
    *place = value;
    return success;
}

Result fill(Handle address, uint8_t value, size_t bytes)
{
    uint8_t *storage = machine.storage(address, bytes);
    if (!storage)
        return invalid_value;
    std::memset(storage, value, bytes);
    return success;
}

Result load_module(Handle *module)
{
    const auto error = static_cast<Result>(setting("STANDIN_MODULE_ERROR", success));
    return error == success ? machine.create("module", module) : error;
}

// One side of a copy is either a host pointer or a device address.
uint8_t *side(CUmemorytype type, const void *host, Handle device, size_t offset, size_t bytes)
{
    if (type == CU_MEMORYTYPE_HOST)
        return static_cast<uint8_t *>(const_cast<void *>(host)) + offset;
    return machine.storage(device + offset, bytes);
}

Result copy_rows(const char *function, const CUDA_MEMCPY2D &copy)
{
    const auto body = [&] {
        const size_t bytes = copy.WidthInBytes;
        if (copy.srcPitch > INT32_MAX || copy.dstPitch > INT32_MAX)
            return invalid_value;
        for (size_t y = 0; y < copy.Height; y++) {
            const uint8_t *from = side(copy.srcMemoryType, copy.srcHost, copy.srcDevice,
                                       (copy.srcY + y) * copy.srcPitch + copy.srcXInBytes, bytes);
            uint8_t *to = side(copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                               (copy.dstY + y) * copy.dstPitch + copy.dstXInBytes, bytes);
            if (!from || !to)
                return invalid_value;
            std::memcpy(to, from, bytes);
        }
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
    const int most_shared = machine.capability >= 90 ? 232448 : machine.capability >= 80 ? 101376 : 65536;
    const std::map<int, int> values{
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, machine.capability / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, machine.capability % 10},
        {97 /* MAX_SHARED_MEMORY_PER_BLOCK_OPTIN */, most_shared},
    };
    return values.count(which) ? values.at(which) : 0;
}

} // namespace

STANDIN_EXPORT Result cuMemcpy2D_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_rows(__func__, *copy);
}

STANDIN_EXPORT Result cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy)
{
    return copy_rows(__func__, *copy);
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
     *major = machine.capability / 10, answer(minor, machine.capability % 10))

CALL(cuCtxCreate_v2, nothing, (Handle *context, unsigned, int device),
     machine.create_context(device, context) == success ? machine.push(*context) : invalid_device)
CALL(cuCtxPushCurrent_v2, nothing, (Handle context), machine.push(context))
CALL(cuCtxGetCurrent, nothing, (Handle *context), answer(context, machine.current()))
CALL(cuCtxGetDevice, context, (int *device), answer(device, machine.current_device()))
CALL(cuCtxSynchronize, context, (), success)
CALL(cuDevicePrimaryCtxRetain, nothing, (Handle *context, int device),
     machine.retain_primary(device, context))
CALL(cuDevicePrimaryCtxSetFlags, nothing, (int device, unsigned flags), answer(&primary_flags[device], flags))
CALL(cuDevicePrimaryCtxGetState, nothing, (int device, unsigned *flags, int *active),
     *flags = primary_flags[device], answer<int>(active, machine.primary_is_active(device)))
GIVE_BACK(cuCtxPopCurrent_v2, nothing, (Handle *context), machine.pop(context))
GIVE_BACK(cuCtxDestroy_v2, nothing, (Handle context), machine.destroy(context))
GIVE_BACK(cuDevicePrimaryCtxRelease, nothing, (int device), machine.release_primary(device))

CALL(cuMemAlloc_v2, context, (Handle *address, size_t bytes),
     bytes ? machine.create("memory", address, bytes) : invalid_value)
CALL(cuMemAllocPitch_v2, context, (Handle *address, size_t *pitch, size_t width, size_t height),
     *pitch = (width + 511) / 512 * 512, machine.create("memory", address, *pitch * height))
CALL(cuMemGetInfo_v2, context, (size_t *free, size_t *total),
     *free = machine.free_bytes(), answer(total, machine.capacity))
CALL(cuMemsetD8Async, context, (Handle address, uint8_t value, size_t bytes), fill(address, value, bytes))
GIVE_BACK(cuMemFree_v2, context, (Handle address), machine.destroy(address))
COPY(cuMemcpyHtoD_v2, DEVICE, HOST) COPY(cuMemcpyHtoDAsync_v2, DEVICE, HOST)
COPY(cuMemcpyDtoH_v2, HOST, DEVICE) COPY(cuMemcpyDtoHAsync_v2, HOST, DEVICE)
COPY(cuMemcpyDtoD_v2, DEVICE, DEVICE) COPY(cuMemcpyDtoDAsync_v2, DEVICE, DEVICE)

CALL(cuStreamCreate, context, (Handle *stream), machine.create("stream", stream))
CALL(cuStreamSynchronize, context, (), success)
GIVE_BACK(cuStreamDestroy_v2, nothing, (Handle stream), machine.destroy(stream))

// A kernel's handle is that of its module.
CALL(cuModuleLoadData, context, (Handle *module), load_module(module))
CALL(cuModuleGetFunction, context, (Handle *kernel, Handle module), answer(kernel, module))
CALL(cuFuncSetAttribute, context, (), success)
CALL(cuLaunchKernel, context, (Handle kernel), machine.is_current(kernel) ? success : invalid_handle)
CALL(cuLaunchKernelEx, context, (const void *, Handle kernel),
     machine.is_current(kernel) ? success : invalid_handle)
CALL(cuTexObjectCreate, context, (Handle *texture), machine.create("texture", texture))
GIVE_BACK(cuModuleUnload, context, (Handle module), machine.destroy(module))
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
