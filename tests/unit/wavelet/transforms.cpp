// What must hold for every wavelet, type of sample and size.
#include <cmath>

#include "core/wavelet/plane.h"
#include "tests/unit/harness/filter.h"
#include "tests/unit/wavelet/bare.h"

using namespace test;

namespace {

std::vector<UpresWaveletConfig> every_kind(int levels, int width, int height)
{
    std::vector<UpresWaveletConfig> kinds;
    for (int wavelet = 0; wavelet <= UPRES_WAVELET_CDF97; wavelet++) {
        for (int sample = 0; sample <= UPRES_SAMPLE_INT32; sample++) {
            const bool real = sample <= UPRES_SAMPLE_FP32;
            if (real)
                kinds.push_back(wavelet_config(UPRES_TRANSFORM_UWT, wavelet, sample, levels, width, height));
            if (wavelet == UPRES_WAVELET_CDF53 || (wavelet == UPRES_WAVELET_CDF97 && real))
                kinds.push_back(wavelet_config(UPRES_TRANSFORM_DWT, wavelet, sample, levels, width, height));
        }
    }
    return kinds;
}

// For pictures within 128 of zero.
double tolerance(const UpresWaveletConfig &config)
{
    return config.sample == UPRES_SAMPLE_FP16 ? 0.5 : config.sample == UPRES_SAMPLE_FP32 ? 1e-3 : 0;
}

void expect_reconstruction(const UpresDevice &device, int levels, int width, int height)
{
    for (const UpresWaveletConfig &config : every_kind(levels, width, height)) {
        const Note note(describe(config));
        const Values picture = random_picture(config);
        expect_values(inverse(device, config, forward(device, config, picture)), picture, tolerance(config));
    }
}

} // namespace

TEST(wavelet, compact_reconstruction)
{
    expect_reconstruction(device, 2, 19, 7);
}

TEST(wavelet, every_level_and_size_is_reconstructed)
{
    for (int levels = 1; levels <= 5; levels++)
        expect_reconstruction(device, levels, 20 + levels, 12 - levels);
    for (const auto &[width, height] : {std::pair{1, 1}, {1, 6}, {7, 1}, {2, 3}, {135, 70}})
        expect_reconstruction(device, 5, width, height);
}

GPU_TEST(wavelet, bands_match_the_twins)
{
    for (const UpresWaveletConfig &config : every_kind(5, 261, 75)) {
        const Note note(describe(config));
        const Values picture = random_picture(config);
        expect_values(forward(gpus().back(), config, picture), forward(twin(), config, picture),
                      tolerance(config));
    }
}

HOST_TEST(wavelet, fp16_rounds_to_the_nearest_even)
{
    using upres::Half;
    using upres::same_bits;
    const auto value = [](int bits) {
        return static_cast<float>(same_bits<Half>(static_cast<uint16_t>(bits)));
    };
    const auto bits_of = [](float number) { return same_bits<uint16_t>(Half(number)); };
    EXPECT_EQ(value(0x0001), std::ldexp(1, -24));
    EXPECT_EQ(value(0x3c00), 1);
    EXPECT_EQ(value(0xfbff), -65504);
    for (int bits = 0; bits < 0x7bff; bits++) {
        const float halfway = (value(bits) + value(bits + 1)) / 2;
        EXPECT_EQ(bits_of(-value(bits)), bits | 0x8000);
        EXPECT_EQ(bits_of(halfway), bits + bits % 2);
        EXPECT_EQ(bits_of(std::nextafter(halfway, 0.0f)), bits);
        EXPECT_EQ(bits_of(std::nextafter(halfway, INFINITY)), bits + 1);
    }
    EXPECT(std::isinf(static_cast<float>(Half(65520.0f))) && std::isnan(static_cast<float>(Half(NAN))));
}

TEST(wavelet, bad_settings_are_explained)
{
    constexpr UpresTransform uwt = UPRES_TRANSFORM_UWT, dwt = UPRES_TRANSFORM_DWT;
    const std::pair<UpresWaveletConfig, std::vector<std::string>> cases[] = {
        {wavelet_config(uwt, 0, 0, 6, 8, 8), {"levels", "6", "5"}},
        {wavelet_config(uwt, 6, 0, 1, 8, 8), {"wavelet", "6"}},
        {wavelet_config(uwt, 0, 0, 1, 0, 8), {"width", "0"}},
        {wavelet_config(uwt, 0, 0, 1, 8, 8193), {"height", "8193", "8192"}},
        {wavelet_config(dwt, UPRES_WAVELET_DB2, 0, 1, 8, 8), {"db2", "cdf53"}},
        {wavelet_config(dwt, UPRES_WAVELET_CDF97, UPRES_SAMPLE_INT32, 1, 8, 8), {"int32", "cdf53"}},
        {wavelet_config(uwt, UPRES_WAVELET_CDF53, UPRES_SAMPLE_INT16, 1, 8, 8), {"int16", "dwt"}},
    };
    Log log;
    const UpresDevice logged = log.attach(device);
    UpresWaveletPlan *plan = nullptr;
    for (const auto &[config, words] : cases) {
        EXPECT_EQ(upres_wavelet_create(&logged, &config, &plan), UPRES_ERROR_ARGUMENT);
        EXPECT(!plan);
        log.expect_error(words);
    }

    UpresWaveletConfig config;
    upres_wavelet_config_init(&config, sizeof config);
    config.width = config.height = 2;
    EXPECT_EQ(upres_wavelet_create(&logged, &config, &plan), UPRES_OK);
    float picture[4] = {}, bands[16] = {};
    EXPECT_EQ(upres_wavelet_forward(plan, nullptr, 8, bands, 8), UPRES_ERROR_ARGUMENT);
    log.expect_error({"picture", "NULL"});
    EXPECT_EQ(upres_wavelet_forward(plan, picture, 8, bands, 4), UPRES_ERROR_ARGUMENT);
    log.expect_error({"bands", "4 bytes", "8"});
    EXPECT_EQ(upres_wavelet_inverse(plan, bands, 8, picture, 10), UPRES_ERROR_ARGUMENT);
    log.expect_error({"picture", "multiples of 4"});
    EXPECT_EQ(upres_wavelet_inverse(plan, bands, 1 << 20, picture, 8), UPRES_ERROR_ARGUMENT);
    log.expect_error({"bands", "1048576", "262144"});
    upres_wavelet_destroy(plan);
    EXPECT_EQ(upres_wavelet_wait(nullptr), UPRES_ERROR_ARGUMENT);
    upres_wavelet_destroy(nullptr);
}
