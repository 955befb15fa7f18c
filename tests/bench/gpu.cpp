#include "tests/bench/gpu.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <stdexcept>

#include <ffnvcodec/dynlink_loader.h>

namespace bench {

double now_microseconds()
{
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(now).count();
}

void Gpu::check(int result) const
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = nullptr;
    driver_->cuGetErrorName(static_cast<CUresult>(result), &name);
    throw std::runtime_error(std::string("the driver reports ") + (name ? name : "an unknown error"));
}

// For the functions that the loader's table lacks.
template <typename... Arguments>
void Gpu::call(const char *function, Arguments... arguments) const
{
    void *address = dlsym(driver_->lib, function);
    if (!address)
        throw std::runtime_error(std::string("the driver lacks ") + function);
    check(reinterpret_cast<CUresult (*)(Arguments...)>(address)(arguments...));
}

Gpu::Gpu()
{
    if (cuda_load_functions(&driver_, nullptr) != 0)
        throw std::runtime_error("there is no NVIDIA driver");
    CUdevice card = 0;
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    char name[128] = {};
    check(driver_->cuInit(0));
    check(driver_->cuDeviceGet(&card, 0));
    check(driver_->cuDeviceGetName(name, sizeof name, card));
    check(driver_->cuDevicePrimaryCtxRetain(&context, card));
    check(driver_->cuCtxPushCurrent(context));
    check(driver_->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    name_ = name;
    context_ = context;
    stream_ = stream;
}

Gpu::~Gpu()
{
    CUcontext context = nullptr;
    driver_->cuStreamDestroy(static_cast<CUstream>(stream_));
    driver_->cuCtxPopCurrent(&context);
    driver_->cuDevicePrimaryCtxRelease(0);
    cuda_free_functions(&driver_);
}

UpresDevice Gpu::device(int cuda_path) const
{
    UpresDevice device;
    upres_device_init(&device, sizeof device);
    device.backend = UPRES_BACKEND_CUDA;
    device.cuda_context = context_;
    device.cuda_stream = stream_;
    device.cuda_path = cuda_path;
    device.log = [](void *, UpresLogLevel level, const char *message) {
        if (level == UPRES_LOG_ERROR)
            std::fprintf(stderr, "%s\n", message);
    };
    return device;
}

Gpu::Memory Gpu::allocate(size_t bytes) const
{
    CUdeviceptr address = 0;
    check(driver_->cuMemAlloc(&address, bytes));
    return {reinterpret_cast<uint8_t *>(address),
            [this, address](uint8_t *) { driver_->cuMemFree(address); }};
}

Gpu::Memory Gpu::upload(const std::vector<uint8_t> &bytes) const
{
    Memory memory = allocate(bytes.size());
    check(driver_->cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(memory.get()), bytes.data(), bytes.size(),
                                     static_cast<CUstream>(stream_)));
    wait();
    return memory;
}

std::vector<uint8_t> Gpu::download(const Memory &memory, size_t bytes) const
{
    std::vector<uint8_t> content(bytes);
    check(driver_->cuMemcpyDtoHAsync(content.data(), reinterpret_cast<CUdeviceptr>(memory.get()), bytes,
                                     static_cast<CUstream>(stream_)));
    wait();
    return content;
}

size_t Gpu::free_bytes() const
{
    size_t free = 0, total = 0;
    call("cuMemGetInfo_v2", &free, &total);
    return free;
}

void Gpu::wait() const
{
    check(driver_->cuStreamSynchronize(static_cast<CUstream>(stream_)));
}

Timing Gpu::time(const std::function<void()> &step, int steps) const
{
    auto *const stream = static_cast<CUstream>(stream_);
    CUevent start = nullptr, end = nullptr;
    check(driver_->cuEventCreate(&start, 0));
    check(driver_->cuEventCreate(&end, 0));
    wait();

    call("cuProfilerStart");
    check(driver_->cuEventRecord(start, stream));
    const double began = now_microseconds();
    for (int i = 0; i < steps; i++)
        step();
    const double queued = now_microseconds();
    check(driver_->cuEventRecord(end, stream));
    check(driver_->cuEventSynchronize(end));
    call("cuProfilerStop");

    float milliseconds = 0;
    call("cuEventElapsedTime", &milliseconds, start, end);
    driver_->cuEventDestroy(start);
    driver_->cuEventDestroy(end);
    return {1000.0 * milliseconds / steps, (queued - began) / steps};
}

Timing Gpu::median_time(const std::function<void()> &step, double seconds) const
{
    // So few steps fit in the driver's queue, and their host time holds no waiting for the GPU.
    constexpr int trial_steps = 4;
    time(step, trial_steps);
    const Timing trial = time(step, trial_steps);

    std::array<double, 5> repeats{};
    const int steps = std::clamp(1e6 * seconds / repeats.size() / trial.gpu, 2.0, 4000.0);
    for (double &repeat : repeats)
        repeat = time(step, steps).gpu;
    std::sort(repeats.begin(), repeats.end());
    return {repeats[repeats.size() / 2], trial.host};
}

} // namespace bench
