// The devices that tests run on.
#include "tests/unit/harness/gpu.h"

#include <cstdio>
#include <cstdlib>

#include <ffnvcodec/dynlink_loader.h>

#include "tests/unit/harness/test.h"

#define EXPECT_CUDA(call) EXPECT_EQ(call, CUDA_SUCCESS)

namespace test {
namespace {

// It lasts as long as the process.
struct Gpu {
    CudaFunctions *driver = nullptr;
    CUstream stream = nullptr;
    std::vector<UpresDevice> paths;

    Gpu()
    {
        EXPECT_MSG(cuda_load_functions(&driver, nullptr) == 0, "no NVIDIA driver: these tests need a GPU");
        CUdevice card = 0;
        CUcontext context = nullptr;
        int major = 0, minor = 0;
        EXPECT_CUDA(driver->cuInit(0));
        EXPECT_CUDA(driver->cuDeviceGet(&card, 0));
        EXPECT_CUDA(driver->cuDeviceComputeCapability(&major, &minor, card));
        EXPECT_CUDA(driver->cuDevicePrimaryCtxRetain(&context, card));
        EXPECT_CUDA(driver->cuCtxPushCurrent(context));
        // Nothing orders this stream against the default one, so work that strays there shows.
        EXPECT_CUDA(driver->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

        UpresDevice device = twin();
        device.backend = UPRES_BACKEND_CUDA;
        device.cuda_context = context;
        device.cuda_stream = stream;
        for (const int path : {75, 80, 90}) {
            device.cuda_path = path;
            if (path <= major * 10 + minor)
                paths.push_back(device);
            else
                std::printf("cuda_path %d is not tested: the card is sm_%d%d\n", path, major, minor);
        }
        EXPECT(!paths.empty());
        if (std::getenv("UPRES_TEST_BEST_PATH_ONLY"))
            paths = {paths.back()};
    }
};

const Gpu &gpu()
{
    static const Gpu instance;
    return instance;
}

} // namespace

UpresDevice twin()
{
    UpresDevice device;
    upres_device_init(&device, sizeof device);
    device.threads = 2;
    return device;
}

const std::vector<UpresDevice> &gpus()
{
    return gpu().paths;
}

GpuMemory::GpuMemory(const std::vector<uint8_t> &content) : size_(content.size())
{
    EXPECT_CUDA(gpu().driver->cuMemAlloc(&address_, size_));
    EXPECT_CUDA(gpu().driver->cuMemcpyHtoDAsync(address_, content.data(), size_, gpu().stream));
}

GpuMemory::~GpuMemory()
{
    gpu().driver->cuStreamSynchronize(gpu().stream);
    gpu().driver->cuMemFree(address_);
}

uint8_t *GpuMemory::data() const
{
    return reinterpret_cast<uint8_t *>(address_);
}

std::vector<uint8_t> GpuMemory::download() const
{
    std::vector<uint8_t> content(size_);
    EXPECT_CUDA(gpu().driver->cuMemcpyDtoHAsync(content.data(), address_, size_, gpu().stream));
    EXPECT_CUDA(gpu().driver->cuStreamSynchronize(gpu().stream));
    return content;
}

} // namespace test
