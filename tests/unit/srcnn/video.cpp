// The built-in models of source=auto, and the options that choose among them.
#include <algorithm>
#include <cmath>
#include <set>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

constexpr UpresPreset video_presets[] = {UPRES_PRESET_FAST, UPRES_PRESET_MEDIUM, UPRES_PRESET_SLOW};
constexpr double scales[] = {1, 1.5, 2, 3, 4};

// At a scale of 1, it restores.
Job job_for(UpresPreset preset, const UpresFormat &input, double scale)
{
    UpresFormat output = input;
    output.width = static_cast<int>(std::ceil(input.width * scale));
    output.height = static_cast<int>(std::ceil(input.height * scale));
    Job job(UPRES_SRCNN, preset, input, output);
    job.config.restore = scale == 1;
    return job;
}

template <typename Check>
void for_every_model(const UpresFormat &input, const Check &check)
{
    for (const UpresPreset preset : video_presets)
        for (const double scale : scales) {
            const Job job = job_for(preset, input, scale);
            const Note note(job.describe());
            check(job, scale);
        }
}

// Between the GPU and the twin: 1 code value at 8 bits, and 2 at 10.
int tolerance(const Job &job)
{
    return 1 << std::max(job.output.depth - 9, 0);
}

bool same(const Image &one, const Image &other)
{
    return compare(one, other).largest == 0;
}

} // namespace

TEST(srcnn, the_size_chooses_the_model)
{
    const auto scale_for = [&](int width, int height, UpresSource source, int restore = 0) {
        Job job(UPRES_SRCNN, UPRES_PRESET_FAST, format("nv12", 32, 18), format("nv12", width, height));
        job.config.source = source;
        job.config.restore = restore;
        return Filter(device, job).info().scale;
    };
    EXPECT_EQ(scale_for(33, 18, UPRES_SOURCE_AUTO), 1.5);
    EXPECT_EQ(scale_for(48, 27, UPRES_SOURCE_AUTO), 1.5);
    EXPECT_EQ(scale_for(48, 28, UPRES_SOURCE_AUTO), 1.5); // 27, rounded to an even size
    EXPECT_EQ(scale_for(48, 29, UPRES_SOURCE_AUTO), 2);
    EXPECT_EQ(scale_for(65, 9, UPRES_SOURCE_AUTO), 3);
    EXPECT_EQ(scale_for(256, 144, UPRES_SOURCE_AUTO), 4);
    EXPECT_EQ(scale_for(48, 27, UPRES_SOURCE_CLEAN), 2);
    EXPECT_EQ(scale_for(64, 36, UPRES_SOURCE_AUTO, 1), 2);
}

TEST(srcnn, source_and_preset_choose_the_model)
{
    const Image image = scene(format("nv12", 22, 14));
    const auto result = [&](UpresPreset preset, UpresSource source, const char *path = nullptr) {
        Job job = job_for(preset, image.format, 2);
        job.config.source = source;
        job.config.model_path = path;
        return run(device, job, image);
    };
    const Image clean = result(UPRES_PRESET_MEDIUM, UPRES_SOURCE_CLEAN);
    const Image medium = result(UPRES_PRESET_MEDIUM, UPRES_SOURCE_AUTO);
    EXPECT(!same(medium, clean) && !same(medium, result(UPRES_PRESET_SLOW, UPRES_SOURCE_AUTO)));
    expect_close(result(UPRES_PRESET_SLOW, UPRES_SOURCE_CLEAN), clean);
    expect_close(result(UPRES_PRESET_PAPER, UPRES_SOURCE_AUTO),
                 result(UPRES_PRESET_PAPER, UPRES_SOURCE_CLEAN));
}

HOST_TEST(srcnn, a_built_in_model_runs_alike_as_a_file)
{
    Job job = job_for(UPRES_PRESET_FAST, format("nv12", 22, 14), 1.5);
    job.settings.sharpness = 0.5F;
    const Image image = scene(job.input), built_in = run(device, job, image);
    job.config.model_path = "luts/srcnn-video-fast-x1.5.safetensors.gz";
    expect_close(run(device, job, image), built_in);
}

TEST(srcnn, only_restore_treats_a_picture_that_does_not_grow)
{
    const Image image = noise(format("nv12", 22, 14));
    for (const UpresFormat &output : {image.format, format("nv12", 13, 9)}) {
        Job job(UPRES_SRCNN, UPRES_PRESET_FAST, image.format, output);
        const Image plain = run(device, job, image);
        job.config.restore = 1;
        EXPECT(!same(run(device, job, image), plain));
        job.settings.strength = 0;
        expect_close(run(device, job, image), plain);
    }
}

TEST(srcnn, flat_stays_flat_in_every_video_model)
{
    const int sizes[][2] = {{1, 1}, {2, 5}, {11, 9}, {12, 3}};
    int turn = 0; // 15 turns pair each preset with each scale
    for (const char *name :
         {"nv12", "p010", "p016", "yuv410p", "yuv411p", "yuv420p12", "yuv422p10", "yuv444p16", "yuva420p",
          "gray", "gray16", "ya8", "rgb24", "gbrap12", "rgba64"}) {
        const auto [width, height] = sizes[turn % 4];
        Job job = job_for(video_presets[turn % 3], format(name, width, height), scales[turn % 5]);
        job.settings.sharpness = static_cast<float>(turn++ / 4 % 2);
        const int top = (1 << job.input.depth) - 1;
        const std::array<int, 4> codes{turn * 7919 % top, top / 5, top - turn % 3, top};
        // YUV of 16 bits cannot hold every RGB colour of 16 bits.
        const int slack = job.input.family == UPRES_FAMILY_RGB && job.input.depth == 16 ? 2 : 0;
        const Note note(job.describe());
        expect_close(run(device, job, flat(job.input, codes)), flat(job.output, codes), slack);
    }
}

TEST(srcnn, a_10_bit_ramp_keeps_its_levels_in_every_video_model)
{
    const Image ramp = paint(format("p010", 96, 16),
                             [](int component, int x, int /*y*/) { return component ? 128 : 40 + x / 4.0; });
    for_every_model(ramp.format, [&](const Job &job, double scale) {
        const Plane luma = run(device, job, ramp).planes[0];
        const int y = luma.height / 2;
        std::set<int> levels;
        for (int x = 0; x < luma.width; x++) {
            levels.insert(luma.at(x, y));
            EXPECT_NEAR(luma.at(x, y), 160 + (x + 0.5) / scale - 0.5, 2.5);
        }
        EXPECT_MSG(levels.size() >= 90, "%zu of 96 levels are left", levels.size());
    });
}

TEST(srcnn, luma_does_not_depend_on_whether_chroma_is_made)
{
    Job job = job_for(UPRES_PRESET_FAST, format("yuv420p", 23, 15), 2);
    const Image image =
        paint(job.input, [](int component, int x, int y) { return component ? 128 : scene_at(x, y); });
    const Plane expected = run(device, job, image).planes[0];
    for (const char *name : {"gray", "nv16", "yuv444p"}) {
        UpresFormat input = format(name, 23, 15);
        input.full_range = 0;
        Image other = flat(input, {0, 128, 128});
        other.planes[0] = image.planes[0];
        const Image actual = run(device, job_for(UPRES_PRESET_FAST, input, 2), other);
        Image wanted = flat(actual.format, {0, 128, 128});
        wanted.planes[0] = expected;
        const Note note(name);
        expect_close(actual, wanted, device.backend == UPRES_BACKEND_CUDA);
    }
}

TEST(srcnn, sharpness_steepens_edges_and_holds_for_one_frame)
{
    const Image image = scene(format("nv12", 40, 24));
    // The sum of squared steps, which grows as edges get steeper.
    const auto steepness = [](const Image &result) {
        const Plane &luma = result.planes[0];
        double sum = 0;
        for (int y = 0; y < luma.height; y++)
            for (int x = 1; x < luma.width; x++)
                sum += std::pow(luma.at(x, y) - luma.at(x - 1, y), 2);
        return sum;
    };
    for (const auto &[preset, scale] :
         {std::pair{UPRES_PRESET_FAST, 1.5}, {UPRES_PRESET_MEDIUM, 2}, {UPRES_PRESET_SLOW, 1}}) {
        const Job job = job_for(preset, image.format, scale);
        const Note note(job.describe());
        Filter filter(device, job);
        EXPECT(filter.info().has_sharpness);
        std::vector<Image> results;
        for (const float sharpness : {0.0F, 0.5F, 1.0F, 0.0F}) {
            UpresFrame settings = job.settings;
            settings.sharpness = sharpness;
            results.push_back(filter.push(image, settings).at(0));
        }
        EXPECT(steepness(results[0]) < steepness(results[1]) &&
               steepness(results[1]) < steepness(results[2]));
        expect_close(results[3], results[0]);
    }
}

GPU_TEST(srcnn, every_video_model_is_like_the_twin)
{
    for (const char *name : {"nv12", "p010"})
        for_every_model(format(name, 203, 117), [](Job job, double /*scale*/) {
            job.settings.sharpness = job.input.depth > 8 ? 0.5F : 0;
            expect_like_twin(job, scene(job.input), tolerance(job));
            expect_like_twin(job, noise(job.input), 2 * tolerance(job));
        });
}

GPU_TEST(srcnn, video_models_are_like_the_twin_in_every_format_and_size)
{
    const int sizes[][2] = {{1, 1}, {2, 3}, {17, 5}, {5, 67}, {64, 32}, {65, 33}, {131, 70}};
    constexpr Placement placements[] = {Placement::pooled, Placement::unaligned, Placement::tight};
    int turn = 0;
    for (const std::string &name : format_names()) {
        const auto [width, height] = sizes[turn % 7];
        Job job = job_for(video_presets[turn % 3], format(name, width, height), scales[turn % 5]);
        job.placement = placements[turn++ / 3 % 3];
        expect_like_twin(job, scene(job.input), tolerance(job));
    }
}

GPU_TEST(srcnn, video_models_are_like_the_twin_on_large_frames)
{
    for (const UpresPreset preset : video_presets)
        for (const auto &[width, height] : {std::pair{1920, 1080}, {8192, 2}, {2, 8192}}) {
            const Job job = job_for(preset, format("nv12", width, height), 2);
            expect_like_twin(job, scene(job.input), tolerance(job));
        }
}

GPU_TEST(srcnn, compact_video_models)
{
    for (const UpresPreset preset : {UPRES_PRESET_FAST, UPRES_PRESET_MEDIUM}) {
        Job job = job_for(preset, format("nv12", 21, 19), preset == UPRES_PRESET_FAST ? 1.5 : 2);
        job.placement = Placement::tight;
        expect_like_twin(job, scene(job.input), tolerance(job));
    }
}
