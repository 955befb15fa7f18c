// The denoiser's options with a model. The model averages its window, so its result is known.
#include "tests/unit/fusion/models.h"

using namespace test;

namespace {

constexpr double sigma = 10;
constexpr size_t middle = 2;

// Of a component's difference, in 8-bit code values, away from where motion leaves the picture.
double deviation(const Image &image, const Image &other, int component)
{
    const Plane &first = image.planes[component], &second = other.planes[component];
    const int left = first.width / 8, top = first.height / 8;
    double sum = 0;
    for (int y = top; y < first.height - top; y++)
        for (int x = left; x < first.width - left; x++)
            sum += std::pow(first.at(x, y) - second.at(x, y), 2);
    return std::ldexp(std::sqrt(sum / ((first.width - 2 * left) * (first.height - 2 * top))),
                      8 - image.format.depth);
}

struct Scene {
    explicit Scene(const char *name)
        : clean(moving_scene(format(name, 75, 62), 5)), noisy(with_noise(clean, sigma)),
          job(UPRES_UWTDENOISE, averaging_model(4), clean[0].format)
    {
    }
    Image result(const UpresDevice &device) const { return run(device, job, noisy)[middle]; }

    Clip clean, noisy;
    FusionJob job;
};

} // namespace

// The mean of five frames leaves 0.45 of the noise.
TEST(fusion, the_denoiser_aligns_and_scales_every_component)
{
    for (const char *name : {"nv12", "p010", "yuv422p", "gbrp", "gray"}) {
        const Scene scene(name);
        const Image result = scene.result(device);
        for (int component = 0; component < (result.format.family == UPRES_FAMILY_GRAY ? 1 : 3);
             component++) {
            const Note note(text("%s, component %d", name, component));
            EXPECT_NEAR(deviation(result, scene.clean[middle], component) / sigma, 0.46, 0.06);
        }
    }
}

TEST(fusion, the_denoisers_options_keep_their_meaning)
{
    Scene scene("p016");
    const Image &input = scene.noisy[middle];
    const Image whole = scene.result(device);

    scene.job.settings.strength = 0.5F;
    EXPECT_NEAR(deviation(scene.result(device), input, 0) / deviation(whole, input, 0), 0.5, 0.001);
    scene.job.settings.strength = 0;
    expect_close(scene.result(device), input);
    scene.job.settings.strength = 1;

    scene.job.config.view = UPRES_VIEW_NOISE;
    EXPECT_NEAR(deviation(scene.result(device), flat(input.format, {32768, 32768, 32768}), 0),
                deviation(whole, input, 0), 0.01);
    scene.job.config.view = UPRES_VIEW_RESULT;

    scene.job.settings.chroma_sigma = 0;
    const Image luma_only = scene.result(device);
    EXPECT(luma_only.planes[0].codes == whole.planes[0].codes);
    EXPECT(luma_only.planes[1].codes == input.planes[1].codes);
    scene.job.settings.sigma = 0;
    expect_close(scene.result(device), input);
}

// This model gives one of the noise's planes as the noise to remove from U.
TEST(fusion, the_denoiser_is_told_how_the_noise_varies)
{
    const Clip clean = moving_scene(format("p016", 160, 120), 3);
    const auto told = [&](const Clip &clip, int plane, bool bright) {
        Safetensors model = probe_model(UPRES_UWTDENOISE, {0, 0, 0, 0});
        std::string &graph = model.metadata["graph"];
        graph.replace(graph.rfind("other"), 5, "own");
        std::vector<float> weights(20);
        weights[6 + plane] = 1;
        model.set("uv_tail.weight", {2, 10, 1, 1}, weights);
        FusionJob job(UPRES_UWTDENOISE, model, clip[0].format);
        job.settings.chroma_sigma = 1;
        const Image result = run(device, job, clip)[1];
        double sum = 0, count = 0;
        for (int y = 0; y < 60; y++) {
            for (int x = 0; x < 80; x++) {
                if ((clean[1].planes[0].at(2 * x, 2 * y) > 32768) != bright)
                    continue;
                sum += clip[1].planes[1].at(x, y) - result.planes[1].at(x, y);
                count++;
            }
        }
        return sum / count / 256 / 32 * 16; // log2 of a ratio of variances
    };
    const Clip white = with_noise(clean, sigma), coarse = with_noise(clean, sigma, 2);
    const Clip rising = with_noise(clean, [](double value) { return value / 12; });
    EXPECT_NEAR(told(white, 0, true), 0, 0.3);
    EXPECT(told(rising, 0, true) > told(rising, 0, false) + 0.7);
    EXPECT_NEAR(told(white, 1, true), 0, 0.3);
    EXPECT_NEAR(told(coarse, 1, true), std::log2(2.25), 0.4);
    EXPECT_NEAR(told(coarse, 2, true), std::log2(3.06), 0.5);
}
