#include "cuda/runtime/device.h"

#include "core/error.h"

namespace upres::cuda {
namespace {

constexpr int lowest_capability = 75;
constexpr size_t default_shared_bytes = 48 << 10;

// Values from the driver API that nv-codec-headers leaves out.
constexpr int attribute_multiprocessor_shared_bytes = 81;
constexpr int attribute_max_shared_bytes_opt_in = 97;
constexpr int error_invalid_image = 200;
constexpr int error_no_binary_for_gpu = 209;
constexpr int error_unsupported_ptx_version = 222;

// The shared memory of a block on the smallest card that takes each path.
size_t shared_bytes_of(Path path)
{
    return size_t{path == Path::sm75 ? 64U : path == Path::sm80 ? 99U : 227U} << 10;
}

CUdeviceptr device_address(const void *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace

Device::Device(const UpresDevice &settings)
    : context_(driver_, static_cast<CUcontext>(settings.cuda_context)),
      stream_(static_cast<CUstream>(settings.cuda_stream))
{
    try {
        const Entered entered(*this);
        describe_card(settings.cuda_path);
        load_shared_kernels();
    } catch (...) {
        unload_modules();
        throw;
    }
}

Device::~Device()
{
    unload_modules();
}

void Device::describe_card(int requested_path)
{
    capability_ = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    if (capability_ < lowest_capability)
        fail(UPRES_ERROR_DEVICE, "this GPU is sm_%d, but sm_%d (Turing) or newer is needed", capability_,
             lowest_capability);
    if (requested_path > capability_)
        fail(UPRES_ERROR_DEVICE, "the sm_%d path was asked for, but this GPU is sm_%d", requested_path,
             capability_);
    const int level = requested_path ? requested_path : capability_;
    path_ = level >= 90 ? Path::sm90 : level >= 80 ? Path::sm80 : Path::sm75;
    multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    multiprocessor_shared_bytes_ = attribute(attribute_multiprocessor_shared_bytes);
    max_shared_bytes_ = attribute(attribute_max_shared_bytes_opt_in);
    if (requested_path)
        max_shared_bytes_ = lesser(max_shared_bytes_, shared_bytes_of(path_));
}

bool Device::runs_hopper_code() const
{
    return UPRES_BUILT_FOR_HOPPER && path_ == Path::sm90 && capability_ == 90;
}

int Device::attribute(int which) const
{
    CUdevice device = 0;
    int value = 0;
    driver_.check(driver_->cuCtxGetDevice(&device), "identify the GPU");
    driver_.check(driver_->cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(which), device),
                  "read the GPU's properties");
    return value;
}

CUmodule Device::module(Bytes fatbin)
{
    for (const Module &loaded : modules_)
        if (loaded.fatbin == fatbin.data)
            return loaded.handle;

    modules_.reserve(modules_.size() + 1); // so that nothing can fail between loading and keeping
    CUmodule handle = nullptr;
    const CUresult result = driver_->cuModuleLoadData(&handle, fatbin.data);
    const int code = result;
    if (code == error_no_binary_for_gpu)
        fail(UPRES_ERROR_DEVICE,
             "this build has no kernels for this GPU, which is sm_%d; rebuild with ./configure.sh "
             "--cuda-arch %d",
             capability_, capability_);
    if (code == error_unsupported_ptx_version || code == error_invalid_image) {
        int version = 0;
        driver_.check(driver_->cuDriverGetVersion(&version), "read the driver's version");
        fail(UPRES_ERROR_DEVICE,
             "the NVIDIA driver supports CUDA %d.%d, but the kernels were built with CUDA %s; upgrade the "
             "driver, or rebuild with an older toolkit and ./configure.sh --cuda-arch %d",
             version / 1000, version % 1000 / 10, UPRES_CUDA_VERSION, capability_);
    }
    driver_.check(result, "load the kernels");
    modules_.push_back({fatbin.data, handle});
    return handle;
}

void Device::unload_modules() noexcept
{
    if (modules_.empty())
        return;
    const bool current = driver_->cuCtxPushCurrent(context_.handle()) == CUDA_SUCCESS;
    for (const Module &loaded : modules_)
        driver_->cuModuleUnload(loaded.handle);
    if (current)
        leave();
}

Kernel Device::kernel(Bytes fatbin, const std::string &name, Extent block, size_t shared_bytes)
{
    Kernel found{nullptr, block, shared_bytes};
    driver_.check(driver_->cuModuleGetFunction(&found.function, module(fatbin), name.c_str()),
                  ("load the kernel " + name).c_str());
    if (shared_bytes > default_shared_bytes) {
        // The limit belongs to the function, which earlier callers may launch with more.
        size_t &allowed = allowed_shared_bytes_[found.function];
        allowed = greater(allowed, shared_bytes);
        driver_.allow_shared_bytes(found.function, allowed);
    }
    return found;
}

void Device::clear(void *memory, size_t bytes)
{
    driver_.check(driver_->cuMemsetD8Async(device_address(memory), 0, bytes, stream_), "clear GPU memory");
}

void Device::enter()
{
    driver_.check(driver_->cuCtxPushCurrent(context_.handle()), "enter the CUDA context");
}

void Device::leave() noexcept
{
    CUcontext popped = nullptr;
    driver_->cuCtxPopCurrent(&popped);
}

void Device::copy(Rows to, Rows from, Size extent)
{
    // The driver takes no pitch below the width: not that of a flipped picture, nor an idle one.
    const bool by_row = to.pitch < extent.width || from.pitch < extent.width;
    CUDA_MEMCPY2D request{};
    request.srcMemoryType = from.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    request.dstMemoryType = to.on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    request.srcPitch = by_row ? extent.width : from.pitch;
    request.dstPitch = by_row ? extent.width : to.pitch;
    request.WidthInBytes = extent.width;
    request.Height = by_row ? 1 : extent.height;
    for (int y = 0; y < extent.height; y += static_cast<int>(request.Height)) {
        request.srcHost = static_cast<const uint8_t *>(from.data) + y * from.pitch;
        request.dstHost = static_cast<uint8_t *>(to.data) + y * to.pitch;
        request.srcDevice = device_address(request.srcHost);
        request.dstDevice = device_address(request.dstHost);
        driver_.check(driver_->cuMemcpy2DAsync(&request, stream_), "copy a picture");
    }
}

void Device::wait()
{
    driver_.check(driver_->cuStreamSynchronize(stream_), "finish the queued GPU work");
}

void *Device::allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    const CUresult result = driver_->cuMemAlloc(&address, bytes);
    if (result != CUDA_SUCCESS)
        driver_.check(result, text("get %zu bytes of GPU memory", bytes).c_str());
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

void Device::release(void *memory) noexcept
{
    driver_->cuMemFree(device_address(memory));
}

} // namespace upres::cuda
