// How well the denoiser does, and how well it knows the noise.
#include <algorithm>

#include "core/uwtdenoise/dct.h"
#include "tests/unit/uwtdenoise/clips.h"

using namespace test;

namespace {

// Of the middle frame, the only one that is denoised.
double psnr_after(const UpresDevice &device, const Job &job, const Clip &noisy, const Clip &clean)
{
    const size_t middle = noisy.size() / 2;
    Filter filter(device, job);
    Clip results;
    for (size_t frame = 0; frame <= noisy.size(); frame++) {
        UpresFrame settings = job.settings;
        settings.bypass = frame != middle;
        const Clip ready = frame < noisy.size() ? filter.push(noisy[frame], settings) : filter.finish();
        results.insert(results.end(), ready.begin(), ready.end());
    }
    return compare(results[middle], clean[middle]).psnr;
}

std::vector<UpresFrame> statistics(const UpresDevice &device, const Clip &clip, int radius,
                                   float sigma = UPRES_AUTO)
{
    Job job = denoiser(UPRES_PRESET_FAST, clip[0].format);
    job.config.radius = radius;
    job.config.stats = 1;
    job.settings.sigma = sigma;
    Filter filter(device, job);
    for (const Image &image : clip)
        filter.push(image);
    filter.finish();
    return filter.pulled;
}

} // namespace

HOST_TEST(uwtdenoise, the_cosine_transform_is_the_textbook_one)
{
    using namespace upres::uwtdenoise;
    const auto basis = [](int frequency, int place) {
        return std::cos(M_PI * frequency * (place + 0.5) / block_side) * (frequency ? 0.5 : std::sqrt(0.125));
    };
    for (int impulse = 0; impulse < block_area; impulse++) {
        Block block = {};
        block[impulse] = 1;
        cosine_transform(block);
        for (int i = 0; i < block_area; i++)
            EXPECT_NEAR(block[i], basis(i % 8, impulse % 8) * basis(i / 8, impulse / 8), 1e-6);
        cosine_transform<true>(block);
        for (int i = 0; i < block_area; i++)
            EXPECT_NEAR(block[i], i == impulse, 1e-6);
    }
}

TEST(uwtdenoise, white_noise_is_estimated_within_a_tenth)
{
    const Clip clean = moving_scene(format("yuv444p", 160, 128), 2);
    for (const double sigma : {3, 10, 30})
        for (const UpresFrame &frame : statistics(device, with_noise(clean, sigma), 1))
            for (const float estimate : frame.noise)
                EXPECT_NEAR(estimate, sigma, std::max(0.1 * sigma, 0.5));
}

TEST(uwtdenoise, a_single_frame_is_estimated_even_when_sigma_is_given)
{
    const Clip clip = with_noise(moving_scene(format("gray", 160, 128), 1), 15);
    EXPECT_NEAR(statistics(device, clip, 0, 4)[0].noise[0], 15, 1.5);
}

TEST(uwtdenoise, auto_beats_the_true_sigma_on_uneven_noise)
{
    const Clip clean = moving_scene(format("gray", 160, 128), 5);
    const std::pair<const char *, Clip> cases[] = {
        {"coarse grain", with_noise(clean, 8, 2)},
        {"brighter is noisier", with_noise(clean, [](double value) { return value / 16; })},
    };
    for (const auto &[name, noisy] : cases) {
        Job job = denoiser(UPRES_PRESET_MEDIUM, clean[0].format);
        const double automatic = psnr_after(device, job, noisy, clean);
        job.settings.sigma = 8;
        const double fixed = psnr_after(device, job, noisy, clean);
        EXPECT_MSG(automatic >= fixed + 0.3, "%s: %.2f dB against %.2f", name, automatic, fixed);
    }
}

TEST(uwtdenoise, neighbours_and_slower_presets_help)
{
    const Clip clean = moving_scene(format("yuv420p", 96, 64), 9);
    const Clip noisy = with_noise(clean, 20);
    Job alone = denoiser(UPRES_PRESET_FAST, clean[0].format);
    alone.config.radius = 0;
    double before = psnr_after(device, alone, noisy, clean);
    EXPECT(before > compare(noisy[4], clean[4]).psnr + 4);
    const double least_gains[] = {2, 0.5, 0.1};
    for (const UpresPreset preset : wavelet_presets) {
        const double psnr = psnr_after(device, denoiser(preset, clean[0].format), noisy, clean);
        EXPECT_MSG(psnr >= before + least_gains[preset], "preset %d: %.2f dB after %.2f", preset, psnr,
                   before);
        before = psnr;
    }
}

// Counted as fresh evidence, repeats would leave the noise in.
TEST(uwtdenoise, repeated_frames_are_denoised_like_one)
{
    const Image image = with_noise(moving_scene(format("gray", 64, 48), 1), 10)[0];
    const Job job = denoiser(UPRES_PRESET_MEDIUM, image.format);
    expect_close(run(device, job, Clip(5, image))[2], run(device, job, image));
}

// From one frame, fine texture looks like noise, and would be smeared in every third frame.
TEST(uwtdenoise, the_estimate_looks_past_repeated_frames)
{
    constexpr int sigma = 3, showings = 3;
    const Image textured = with_noise(moving_scene(format("gray", 160, 128), 1), 12)[0];
    // The first picture's noise is drawn from the same numbers as the texture, so it is left out.
    const Clip pictures = with_noise(Clip(3, textured), sigma);
    Clip clip(showings, pictures[1]);
    clip.insert(clip.end(), showings, pictures[2]);
    const std::vector<UpresFrame> frames = statistics(device, clip, 2);
    for (size_t frame = 1; frame + 1 < frames.size(); frame++)
        EXPECT_NEAR(frames[frame].noise[0], sigma, 0.5);
}

// Film at 60 frames a second, with the capture's own noise on top of the grain.
TEST(uwtdenoise, near_repeats_neither_hide_the_noise_nor_count_as_evidence)
{
    const Clip film = moving_scene(format("gray", 160, 128), 5), grainy = with_noise(film, 6);
    Clip clean, noisy;
    for (int frame = 0; frame < 11; frame++) {
        clean.push_back(film[frame * 2 / 5]);
        noisy.push_back(grainy[frame * 2 / 5]);
    }
    noisy = with_noise(noisy, 1);
    for (const UpresFrame &frame : statistics(device, noisy, 3))
        EXPECT_NEAR(frame.noise[0], 6, 1);

    Job job = denoiser(UPRES_PRESET_MEDIUM, film[0].format);
    const double automatic = psnr_after(device, job, noisy, clean);
    job.settings.sigma = 6;
    EXPECT(automatic > psnr_after(device, job, noisy, clean) + 0.3);
}

// Beside its two large changes, the small ones between the other frames are no repeats.
TEST(uwtdenoise, one_disturbed_frame_does_not_raise_its_neighbours_estimates)
{
    constexpr size_t disturbed = 4;
    Clip clip = with_noise(Clip(10, with_noise(moving_scene(format("gray", 160, 128), 1), 12)[0]), 2);
    clip[disturbed + 1] = with_noise(clip, 20)[disturbed + 1];
    clip.erase(clip.begin()); // its noise is drawn from the same numbers as the texture
    const std::vector<UpresFrame> frames = statistics(device, clip, 3);
    for (size_t frame = 1; frame + 1 < frames.size(); frame++)
        if (frame != disturbed)
            EXPECT_NEAR(frames[frame].noise[0], 2, 0.7);
}

TEST(uwtdenoise, a_clean_graphic_is_left_alone)
{
    const Image image =
        paint(format("yuv420p", 96, 64), [](int, int x, int y) { return (x / 11 + y / 9) % 3 * 90 + 30; });
    expect_close(run(device, denoiser(UPRES_PRESET_MEDIUM, image.format), Clip(3, image))[1], image);
}

TEST(uwtdenoise, every_transform_denoises_and_keeps_flat_pictures)
{
    const Clip clean = moving_scene(format("yuv420p10", 45, 38), 1);
    const Clip noisy = with_noise(clean, 20);
    for (Job &job : every_transform(clean[0].format)) {
        const Note note(describe_transform(job));
        job.settings.sigma = job.settings.chroma_sigma = 20;
        EXPECT(psnr_after(device, job, noisy, clean) > compare(noisy[0], clean[0]).psnr + 1.5);
        const Image plain = flat(clean[0].format, {1023, 1, 641, 0});
        expect_close(run(device, job, plain), plain);
        job.settings.sigma = job.settings.chroma_sigma = 0;
        expect_close(run(device, job, noisy[0]), noisy[0]);
    }
}

TEST(uwtdenoise, settings_that_do_not_go_together_are_explained)
{
    Job job = denoiser(UPRES_PRESET_FAST, format("gray", 16, 16));
    job.config.transform = UPRES_TRANSFORM_DWT;
    job.config.wavelet = UPRES_WAVELET_SYM4;
    Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"dwt", "sym4", "cdf97"});
    job.config.wavelet = UPRES_AUTO;
    job.config.precision = 2;
    Filter(device, job, UPRES_ERROR_ARGUMENT).log.expect_error({"precision", "2"});
}
