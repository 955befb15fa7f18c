// The built-in fusion models, of mfsr's source=auto and uwtdenoise's veryslow, and the options that choose
// them.
#include <cmath>
#include <set>

#include "tests/unit/fusion/models.h"
#include "tests/unit/mfsr/footage.h"

using namespace test;

namespace {

constexpr double scales[] = {1, 1.5, 2, 3, 4};

// At a scale of 1, it restores.
Job upscaler(UpresPreset preset, const UpresFormat &input, double scale)
{
    UpresFormat output = input;
    output.width = static_cast<int>(std::ceil(input.width * scale));
    output.height = static_cast<int>(std::ceil(input.height * scale));
    Job job(UPRES_MFSR, preset, input, output);
    job.config.restore = scale == 1;
    return job;
}

Job learned_denoiser(const UpresFormat &input)
{
    return denoiser(UPRES_PRESET_VERYSLOW, input);
}

// The smallest window that has a neighbour, which saves the twin most of its time.
Job with_one_neighbour(Job job)
{
    job.config.radius = 1;
    job.config.lookahead = 0;
    return job;
}

void expect_same(const Clip &actual, const Clip &expected)
{
    for (size_t frame = 0; frame < expected.size(); frame++)
        expect_close(actual.at(frame), expected[frame]);
}

// The root mean square of what sharpening changes in luma.
double change(const Image &sharp, const Image &faithful)
{
    return 255 * std::pow(10, -compare(sharp, faithful).psnr / 20);
}

// The flow is rounded otherwise on a GPU, so single samples may differ by more than a network's do.
void expect_like_twin(const Job &job, const Clip &clip, double least_psnr = 48)
{
    const Note note(job.describe());
    const Clip expected = run(twin(), job, clip);
    for (const UpresDevice &gpu : gpus()) {
        const Clip actual = run(gpu, job, clip);
        for (size_t frame = 0; frame < clip.size(); frame++) {
            const Difference difference = compare(actual[frame], expected[frame]);
            EXPECT_MSG(difference.psnr >= least_psnr, "on sm_%d, frame %zu is at %.1f dB, and %d off at %s",
                       gpu.cuda_path, frame, difference.psnr, difference.largest, difference.where.c_str());
        }
    }
}

} // namespace

TEST(fusion, the_size_and_source_choose_the_model)
{
    const auto scale_for = [&](int width, int height, UpresSource source = UPRES_SOURCE_AUTO) {
        Job job(UPRES_MFSR, UPRES_PRESET_FAST, format("nv12", 32, 18), format("nv12", width, height));
        job.config.source = source;
        return Filter(device, job).info().scale;
    };
    EXPECT_EQ(scale_for(48, 28), 1.5);
    EXPECT_EQ(scale_for(48, 29), 2);
    EXPECT_EQ(scale_for(65, 9), 3);
    EXPECT_EQ(scale_for(256, 144), 4);
    EXPECT_EQ(scale_for(48, 28, UPRES_SOURCE_CLEAN), 2);
}

HOST_TEST(fusion, a_built_in_model_runs_alike_as_a_file)
{
    const Clip clip = with_noise(moving_scene(format("nv12", 22, 14), 2), 6);
    Job job = with_one_neighbour(upscaler(UPRES_PRESET_FAST, clip[0].format, 1.5));
    job.settings.sharpness = 0.5F;
    const Clip enlarged = run(device, job, clip);
    job.config.model_path = "luts/mfsr-video-x1.5.safetensors.gz";
    expect_same(run(device, job, clip), enlarged);

    // veryslow has slow's window and flow, and its one model serves any output size.
    job = learned_denoiser(clip[0].format);
    job.output = format("nv12", 40, 30);
    job.settings.sigma = job.settings.chroma_sigma = 6;
    EXPECT_EQ(Filter(device, job).info().past, 4);
    const Clip denoised = run(device, job, clip);
    job.config.preset = UPRES_PRESET_SLOW;
    job.config.model_path = "luts/uwtdenoise-video-x1.safetensors.gz";
    expect_same(run(device, job, clip), denoised);
}

TEST(fusion, only_restore_treats_a_picture_that_does_not_grow)
{
    const Image image = noise(format("nv12", 22, 14));
    for (const UpresFormat &output : {image.format, format("nv12", 13, 9)}) {
        Job job(UPRES_MFSR, UPRES_PRESET_FAST, image.format, output);
        EXPECT_EQ(Filter(device, job).info().delay, 0);
        const Image plain = run(device, job, image);
        job.config.restore = 1;
        EXPECT_EQ(Filter(device, job).info().delay, 2);
        EXPECT(compare(run(device, job, image), plain).largest > 0);
        job.settings.strength = 0;
        expect_close(run(device, job, image), plain);
    }
}

TEST(fusion, flat_stays_flat_in_every_built_in_model)
{
    const int sizes[][2] = {{1, 1}, {2, 5}, {11, 9}, {12, 3}};
    int turn = 0; // 15 turns pair each preset with each scale
    for (const char *name :
         {"nv12", "p010", "p016", "yuv410p", "yuv411p", "yuv420p12", "yuv422p10", "yuv444p16", "yuva420p",
          "gray", "gray16", "ya8", "rgb24", "gbrap12", "rgba64"}) {
        const auto [width, height] = sizes[turn % 4];
        const UpresFormat layout = format(name, width, height);
        const int top = (1 << layout.depth) - 1;
        const std::array<int, 4> codes{turn * 7919 % top, top / 5, top - turn % 3, top};
        const Clip clip(2, flat(layout, codes));
        Job enlarging = upscaler(UpresPreset(turn % 3), layout, scales[turn % 5]);
        enlarging.settings.sharpness = static_cast<float>(turn++ / 4 % 2);
        for (const Job &job : {enlarging, learned_denoiser(layout)}) {
            const Note note(job.describe());
            // YUV of 16 bits cannot hold every RGB colour of 16 bits, and the GPU's solver rounds to fp16.
            const bool solves =
                job.config.preset == UPRES_PRESET_SLOW && device.backend == UPRES_BACKEND_CUDA;
            const int slack = layout.depth == 16 ? 2 * (layout.family == UPRES_FAMILY_RGB) + 4 * solves : 0;
            expect_close(run(device, with_one_neighbour(job), clip)[1], flat(job.output, codes), slack);
        }
    }
}

TEST(fusion, a_10_bit_ramp_keeps_its_levels_in_every_built_in_model)
{
    const Image ramp = paint(format("p010", 96, 16),
                             [](int component, int x, int /*y*/) { return component ? 128 : 40 + x / 4.0; });
    std::vector<Job> jobs{learned_denoiser(ramp.format), upscaler(UPRES_PRESET_SLOW, ramp.format, 2)};
    jobs[0].settings.sigma = jobs[0].settings.chroma_sigma = 3;
    for (const double scale : scales)
        jobs.push_back(upscaler(UPRES_PRESET_MEDIUM, ramp.format, scale));
    for (const Job &job : jobs) {
        const Note note(job.describe());
        const Plane luma = run(device, with_one_neighbour(job), Clip(2, ramp))[1].planes[0];
        const double scale = static_cast<double>(luma.width) / ramp.format.width;
        const int y = luma.height / 2;
        std::set<int> levels;
        for (int x = 0; x < luma.width; x++) {
            levels.insert(luma.at(x, y));
            EXPECT_NEAR(luma.at(x, y), 160 + (x + 0.5) / scale - 0.5, 2.5);
        }
        EXPECT_MSG(levels.size() >= 90, "%zu of 96 levels are left", levels.size());
    }
}

// With one neighbour, medium and slow differ in the solver and in the effort of the flow.
TEST(fusion, the_solver_follows_only_at_whole_factors)
{
    const auto extra_memory = [&](double scale) {
        const auto memory = [&](UpresPreset preset) {
            const Job job = with_one_neighbour(upscaler(preset, format("nv12", 32, 18), scale));
            return Filter(device, job).info().memory_bytes;
        };
        return memory(UPRES_PRESET_SLOW) - memory(UPRES_PRESET_MEDIUM);
    };
    for (const double scale : scales)
        EXPECT_MSG((extra_memory(scale) > extra_memory(1)) == (scale >= 2), "x%g", scale);
}

TEST(fusion, the_solver_keeps_what_sharpness_adds)
{
    const Clip frames = Footage{36, 28, 2}.frames(3);
    const auto sharpened = [&](UpresPreset preset) {
        Job job = upscaler(preset, frames[0].format, 2);
        job.config.radius = 1;
        const Image faithful = run(device, job, frames)[1];
        job.settings.sharpness = 1;
        return change(run(device, job, frames)[1], faithful);
    };
    const double by_network = sharpened(UPRES_PRESET_MEDIUM);
    EXPECT(by_network > 0.5);
    EXPECT_NEAR(sharpened(UPRES_PRESET_SLOW) / by_network, 1, 0.1);
}

HOST_TEST(fusion, a_view_of_the_motion_takes_the_sharpness_of_a_model_file)
{
    const Clip clip = moving_scene(format("nv12", 22, 14), 2);
    Job job = upscaler(UPRES_PRESET_FAST, clip[0].format, 2);
    job.config.view = UPRES_VIEW_FLOW;
    const Clip motion = run(device, job, clip);
    job.config.model_path = "luts/mfsr-video-x2.safetensors.gz";
    job.settings.sharpness = 1;
    expect_same(run(device, job, clip), motion);
}

HOST_TEST(fusion, veryslow_refuses_the_options_of_the_wavelets)
{
    for (int UpresConfig::*option : {&UpresConfig::wavelet, &UpresConfig::levels, &UpresConfig::transform}) {
        Job job = learned_denoiser(format("nv12", 8, 8));
        job.config.*option = 1;
        Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"veryslow", "wavelet", "preset=slow"});
    }
}

// Five scales and three presets, with sharpness at 10 bits.
GPU_TEST(fusion, every_built_in_model_is_like_the_twin)
{
    int turn = 0;
    for (const char *name : {"nv12", "p010"}) {
        const Clip clean = moving_scene(format(name, 141, 99), 4);
        for (const double scale : scales) {
            Job job = upscaler(UpresPreset(turn++ % 3), clean[0].format, scale);
            job.settings.sharpness = job.input.depth > 8 ? 0.5F : 0;
            expect_like_twin(job, with_noise(clean, 2));
        }
        expect_like_twin(learned_denoiser(clean[0].format), with_noise(clean, 10));
    }
}

// The solver has work only on aliased frames.
GPU_TEST(fusion, the_solver_after_a_built_in_model_is_like_the_twin)
{
    for (const int factor : {2, 3, 4}) {
        const Clip frames = Footage{61, 35, factor}.frames(4);
        Job job = upscaler(UPRES_PRESET_SLOW, frames[0].format, factor);
        job.settings.sharpness = factor == 3 ? 0 : 0.5F;
        expect_like_twin(job, frames, 45);
    }
}

// The frames are alike, so that a picture too small to show its motion has none to get wrong.
GPU_TEST(fusion, built_in_models_are_like_the_twin_in_every_format_and_size)
{
    const int sizes[][2] = {{1, 1}, {2, 3}, {17, 5}, {5, 67}, {64, 32}, {65, 33}, {131, 70}};
    constexpr Placement placements[] = {Placement::pooled, Placement::unaligned, Placement::tight};
    int turn = 0;
    for (const std::string &name : format_names()) {
        const auto [width, height] = sizes[turn % 7];
        const Clip clip(2, scene(format(name, width, height)));
        for (Job job : {upscaler(UpresPreset(turn % 2), clip[0].format, scales[turn % 5]),
                        learned_denoiser(clip[0].format)}) {
            job.settings.sigma = job.settings.chroma_sigma = 6;
            job.placement = placements[turn / 3 % 3];
            expect_like_twin(with_one_neighbour(job), clip);
        }
        turn++;
    }
}

// Large enough for a network to go down the picture in bands.
GPU_TEST(fusion, built_in_models_are_like_the_twin_on_large_frames)
{
    const Clip clip = with_noise(moving_scene(format("nv12", 1920, 1080), 2), 4);
    expect_like_twin(upscaler(UPRES_PRESET_MEDIUM, clip[0].format, 2), clip);
    expect_like_twin(learned_denoiser(clip[0].format), clip);
}

GPU_TEST(fusion, slow_at_x4_from_1080p_fits_in_a_gibibyte)
{
    const Job job = upscaler(UPRES_PRESET_SLOW, format("nv12", 1920, 1080), 4);
    for (const UpresDevice &gpu : gpus()) {
        const size_t mebibytes = Filter(gpu, job).info().memory_bytes >> 20;
        EXPECT_MSG(mebibytes < 1024, "it takes %zu MiB", mebibytes);
    }
}

GPU_TEST(fusion, compact_built_in_models)
{
    const Clip clip = with_noise(moving_scene(format("nv12", 37, 26), 2), 6);
    for (Job job : {upscaler(UPRES_PRESET_FAST, clip[0].format, 1.5), learned_denoiser(clip[0].format)}) {
        job.placement = Placement::tight;
        expect_like_twin(with_one_neighbour(job), clip, 45);
    }
}
