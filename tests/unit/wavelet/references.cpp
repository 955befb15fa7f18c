// The transforms against implementations that are not ours: PyWavelets, and FFmpeg's JPEG 2000 codec.
#include <cstdlib>
#include <cstring>

#include "tests/unit/wavelet/bare.h"

extern "C" {
#include <libavcodec/jpeg2000dwt.h>

// All that FFmpeg's transform needs of libavutil.
void *av_malloc_array(size_t count, size_t size)
{
    return std::calloc(count, size);
}

void av_freep(void **pointer)
{
    std::free(*pointer);
    *pointer = nullptr;
}
}

using namespace test;

namespace {

template <typename Sample>
Values by_ffmpeg(const UpresWaveletConfig &config, DWTType type, const Values &picture)
{
    std::vector<Sample> samples(picture.begin(), picture.end());
    DWTContext context{};
    int borders[2][2] = {{0, config.width}, {0, config.height}};
    EXPECT_EQ(ff_jpeg2000_dwt_init(&context, borders, config.levels, type), 0);
    EXPECT_EQ(ff_dwt_encode(&context, samples.data()), 0);
    ff_dwt_destroy(&context);
    return {samples.begin(), samples.end()};
}

} // namespace

TEST(wavelet, undecimated_bands_are_those_of_pywavelets)
{
    constexpr int width = 16, height = 8, levels = 3; // as in generate.py
    constexpr int area = width * height, all_bands = (3 * levels + 1) * area;
    const std::string file = read_file("tests/unit/wavelet/pywavelets.f32");
    std::vector<float> stored(area + (UPRES_WAVELET_CDF97 + 1) * all_bands);
    EXPECT_EQ(file.size(), stored.size() * sizeof(float));
    std::memcpy(stored.data(), file.data(), file.size());

    const Values picture(stored.begin(), stored.begin() + area);
    for (int wavelet = 0; wavelet <= UPRES_WAVELET_CDF97; wavelet++) {
        const auto first = stored.begin() + area + wavelet * all_bands;
        const Values bands(first, first + all_bands);
        for (const int sample : {UPRES_SAMPLE_FP16, UPRES_SAMPLE_FP32}) {
            const auto config = wavelet_config(UPRES_TRANSFORM_UWT, wavelet, sample, levels, width, height);
            const Note note(describe(config));
            const double tolerance = sample == UPRES_SAMPLE_FP16 ? 0.25 : 1e-3;
            expect_values(forward(device, config, picture), bands, tolerance);
            expect_values(inverse(device, config, bands), picture, tolerance);
        }
    }
}

TEST(wavelet, reversible_5_3_is_ffmpegs_bit_for_bit)
{
    const int sizes[][2] = {{1, 1},   {1, 9},    {9, 1},    {2, 2},   {3, 5},
                            {16, 16}, {120, 32}, {121, 33}, {250, 75}};
    for (const auto &[width, height] : sizes) {
        for (const int levels : {1, 2, 5}) {
            for (const int sample : {UPRES_SAMPLE_INT16, UPRES_SAMPLE_INT32}) {
                const auto config =
                    wavelet_config(UPRES_TRANSFORM_DWT, UPRES_WAVELET_CDF53, sample, levels, width, height);
                const Note note(describe(config));
                const Values picture = random_picture(config);
                const Values bands = by_ffmpeg<int32_t>(config, FF_DWT53, picture);
                expect_values(forward(device, config, picture), bands, 0);
                expect_values(inverse(device, config, bands), picture, 0);
            }
        }
    }
}

// FFmpeg leaves the standard's last step, the scaling, to its quantiser.
TEST(wavelet, irreversible_9_7_is_ffmpegs_but_for_the_scale)
{
    constexpr int width = 131, height = 37;
    const auto config =
        wavelet_config(UPRES_TRANSFORM_DWT, UPRES_WAVELET_CDF97, UPRES_SAMPLE_FP32, 1, width, height);
    const Values picture = random_picture(config);
    Values bands = by_ffmpeg<float>(config, FF_DWT97, picture);
    const auto gain = [](int place, int count) { return place < (count + 1) / 2 ? F_LFTG_X : F_LFTG_K; };
    for (int i = 0; i < width * height; i++)
        bands[i] *= gain(i % width, width) * gain(i / width, height);
    expect_values(forward(device, config, picture), bands, 0.01);
}
