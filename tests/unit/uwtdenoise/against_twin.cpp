// The denoiser's kernels against its twin. They use the same code on every path.
#include "tests/unit/uwtdenoise/clips.h"

using namespace test;

namespace {

void expect_like_twin(const Job &job, const Clip &clip, double least_psnr)
{
    const Note note(describe_transform(job));
    const Clip expected = run(twin(), job, clip);
    const Clip actual = run(gpus().back(), job, clip);
    for (size_t frame = 0; frame < clip.size(); frame++) {
        const Difference difference = compare(actual[frame], expected[frame]);
        EXPECT_MSG(difference.psnr >= least_psnr, "frame %zu is at %.1f dB, and %d off at %s", frame,
                   difference.psnr, difference.largest, difference.where.c_str());
    }
}

} // namespace

// With no motion to estimate, only rounding differs.
GPU_TEST(uwtdenoise, every_transform_matches_the_twin)
{
    for (const auto &[width, height] : {std::pair{3, 2}, {150, 131}}) {
        const Clip clip = with_noise(moving_scene(format("yuv420p", width, height), 1), 12);
        for (Job &job : every_transform(clip[0].format)) {
            job.settings.sigma = job.settings.chroma_sigma = 12;
            const Note note(describe_transform(job));
            expect_close(run(gpus().back(), job, clip[0]), run(twin(), job, clip[0]), 1);
        }
    }
}

GPU_TEST(uwtdenoise, presets_match_the_twin)
{
    const char *formats[] = {"nv12", "p010", "gbrp"};
    for (const UpresPreset preset : wavelet_presets) {
        const Clip clip = with_noise(moving_scene(format(formats[preset], 141, 99), 5), 10);
        expect_like_twin(denoiser(preset, clip[0].format), clip, 55);
    }
}

GPU_TEST(uwtdenoise, compact_stages_match_the_twin)
{
    const Clip clip = with_noise(moving_scene(format("nv12", 37, 26), 3), 10);
    for (const int transform : {UPRES_TRANSFORM_UWT, UPRES_TRANSFORM_DWT}) {
        for (const int precision : {UPRES_PRECISION_FP16, UPRES_PRECISION_FP32}) {
            Job job = denoiser(UPRES_PRESET_MEDIUM, clip[0].format);
            job.config.transform = transform;
            job.config.precision = precision;
            expect_like_twin(job, clip, 50);
        }
    }
}
