#include "tests/unit/wavelet/bare.h"

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <random>

#include "core/wavelet/plane.h"
#include "tests/unit/harness/gpu.h"

namespace test {
namespace {

using upres::Half;

constexpr uint8_t poison = 0x7f;

// Rows of samples on a device, with an odd number of poisoned ones after each.
template <typename Sample>
class Placed {
public:
    Placed(const UpresDevice &device, int width, size_t count, const Values &values)
        : width_(width), count_(count), bytes_(count / width * pitch(), poison)
    {
        for (size_t i = 0; i < values.size(); i++)
            at(bytes_, i) = Sample(static_cast<float>(values[i]));
        if (device.backend == UPRES_BACKEND_CUDA)
            on_gpu_.emplace(bytes_);
    }

    ptrdiff_t pitch() const { return (width_ + 3) * sizeof(Sample); }
    void *data() { return on_gpu_ ? on_gpu_->data() : bytes_.data(); }

    Values read()
    {
        std::vector<uint8_t> bytes = on_gpu_ ? on_gpu_->download() : bytes_;
        for (size_t i = 0; i < bytes.size(); i++)
            EXPECT(i % pitch() < width_ * sizeof(Sample) || bytes[i] == poison);
        Values values(count_);
        for (size_t i = 0; i < count_; i++)
            values[i] = static_cast<float>(at(bytes, i));
        return values;
    }

private:
    Sample &at(std::vector<uint8_t> &bytes, size_t index) const
    {
        return reinterpret_cast<Sample *>(&bytes[index / width_ * pitch()])[index % width_];
    }

    int width_;
    size_t count_;
    std::vector<uint8_t> bytes_;
    std::optional<GpuMemory> on_gpu_;
};

using Direction = decltype(&upres_wavelet_forward);

template <typename Sample>
Values run_as(const UpresDevice &device, const UpresWaveletConfig &config, Direction direction,
              const Values &values, int planes)
{
    UpresWaveletPlan *made = nullptr;
    EXPECT_EQ(upres_wavelet_create(&device, &config, &made), UPRES_OK);
    const std::unique_ptr<UpresWaveletPlan, void (*)(UpresWaveletPlan *)> plan(made, upres_wavelet_destroy);
    Placed<Sample> from(device, config.width, values.size(), values);
    Placed<Sample> to(device, config.width, static_cast<size_t>(planes) * config.width * config.height, {});
    const Values before = from.read();
    EXPECT_EQ(direction(made, from.data(), from.pitch(), to.data(), to.pitch()), UPRES_OK);
    EXPECT_EQ(upres_wavelet_wait(made), UPRES_OK);
    EXPECT(from.read() == before);
    return to.read();
}

Values run(const UpresDevice &device, const UpresWaveletConfig &config, Direction direction,
           const Values &values, int planes)
{
    constexpr std::array by_sample{run_as<Half>, run_as<float>, run_as<int16_t>, run_as<int32_t>};
    return by_sample[config.sample](device, config, direction, values, planes);
}

} // namespace

UpresWaveletConfig wavelet_config(UpresTransform transform, int wavelet, int sample, int levels, int width,
                                  int height)
{
    return {sizeof(UpresWaveletConfig),       width, height, transform, static_cast<UpresWavelet>(wavelet),
            static_cast<UpresSample>(sample), levels};
}

std::string describe(const UpresWaveletConfig &config)
{
    return text("transform %d, wavelet %d, sample %d, %d levels, %dx%d", config.transform, config.wavelet,
                config.sample, config.levels, config.width, config.height);
}

Values random_picture(const UpresWaveletConfig &config)
{
    std::mt19937 random(config.width * 1000 + config.height);
    Values picture(static_cast<size_t>(config.width) * config.height);
    for (double &value : picture)
        value = static_cast<int>(random() % 256) - 128;
    return picture;
}

Values forward(const UpresDevice &device, const UpresWaveletConfig &config, const Values &picture)
{
    const int planes = config.transform == UPRES_TRANSFORM_UWT ? 3 * config.levels + 1 : 1;
    return run(device, config, upres_wavelet_forward, picture, planes);
}

Values inverse(const UpresDevice &device, const UpresWaveletConfig &config, const Values &bands)
{
    return run(device, config, upres_wavelet_inverse, bands, 1);
}

void expect_values(const Values &actual, const Values &expected, double tolerance)
{
    EXPECT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); i++)
        EXPECT_MSG(std::abs(actual[i] - expected[i]) <= tolerance, "value %zu is %g, not %g", i, actual[i],
                   expected[i]);
}

} // namespace test
