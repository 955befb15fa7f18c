// Times the bare wavelet transforms of a 1080p plane on the GPU, and prints a line of JSON for each kind.
#include <cstdio>
#include <stdexcept>

#include "core/wavelet/stages.h"
#include "tests/bench/gpu.h"

namespace {

using upres::wavelet::Kind;

constexpr int width = 1920, height = 1080;
constexpr double seconds = 0.01; // for each figure

void check(UpresStatus status)
{
    if (status != UPRES_OK)
        throw std::runtime_error("a wavelet transform failed");
}

void time_kind(const bench::Gpu &gpu, const Kind &kind)
{
    const UpresDevice device = gpu.device();
    const UpresWaveletConfig config{sizeof config, width,       height,     kind.transform,
                                    kind.wavelet,  kind.sample, kind.levels};
    UpresWaveletPlan *plan = nullptr;
    check(upres_wavelet_create(&device, &config, &plan));
    const std::shared_ptr<UpresWaveletPlan> owner(plan, upres_wavelet_destroy);

    // No step depends on the values. These bytes make ordinary numbers in every type of sample.
    const ptrdiff_t pitch = width * kind.sample_bytes();
    std::vector<uint8_t> bytes(pitch * height);
    for (size_t i = 0; i < bytes.size(); i++)
        bytes[i] = static_cast<uint8_t>(0x30 + i % 13);
    const bench::Gpu::Memory picture = gpu.upload(bytes);
    const bench::Gpu::Memory bands = gpu.allocate(bytes.size() * (3 * kind.levels + 1));

    const bench::Timing forward = gpu.median_time(
        [&] { check(upres_wavelet_forward(plan, picture.get(), pitch, bands.get(), pitch)); }, seconds);
    const bench::Timing inverse = gpu.median_time(
        [&] { check(upres_wavelet_inverse(plan, bands.get(), pitch, picture.get(), pitch)); }, seconds);
    check(upres_wavelet_wait(plan));
    std::printf("{\"kind\": \"%s\", \"levels\": %d, \"forward_us\": %.2f, \"inverse_us\": %.2f}\n",
                kind.name().c_str(), kind.levels, forward.gpu, inverse.gpu);
}

} // namespace

int main()
{
    try {
        const bench::Gpu gpu;
        for (const int levels : {1, 5}) {
            for (const UpresSample sample : {UPRES_SAMPLE_INT16, UPRES_SAMPLE_INT32})
                time_kind(gpu, {UPRES_TRANSFORM_DWT, UPRES_WAVELET_CDF53, sample, levels});
            for (const UpresSample sample : {UPRES_SAMPLE_FP16, UPRES_SAMPLE_FP32})
                time_kind(gpu, {UPRES_TRANSFORM_DWT, UPRES_WAVELET_CDF97, sample, levels});
        }
        for (int wavelet = 0; wavelet <= UPRES_WAVELET_CDF97; wavelet++)
            for (const UpresSample sample : {UPRES_SAMPLE_FP16, UPRES_SAMPLE_FP32})
                time_kind(gpu, {UPRES_TRANSFORM_UWT, static_cast<UpresWavelet>(wavelet), sample, 4});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
    return 0;
}
