// The solver of source=clean. tests/unit/fusion has the networks of source=auto.
#include "tests/unit/mfsr/footage.h"

namespace test {
namespace {

Job job_for(const Footage &footage, UpresPreset preset = UPRES_PRESET_MEDIUM)
{
    Job job(UPRES_MFSR, preset, format("gray", footage.width, footage.height), footage.factor);
    job.config.source = UPRES_SOURCE_CLEAN;
    return job;
}

Job single_frame(Job job)
{
    job.config.radius = job.config.lookahead = 0;
    return job;
}

// The result for one frame of a stream; the others are bypassed to save time.
Image result_of(const UpresDevice &device, const Job &job, const std::vector<Image> &frames, size_t wanted)
{
    Filter filter(device, job);
    std::vector<Image> results;
    const auto add = [&](const std::vector<Image> &more) {
        results.insert(results.end(), more.begin(), more.end());
    };
    for (size_t number = 0; number < frames.size(); number++) {
        UpresFrame settings = job.settings;
        settings.bypass = number != wanted;
        add(filter.push(frames[number], settings));
    }
    add(filter.finish());
    return results[wanted];
}

// In dB, over the single-frame start.
double gain(const UpresDevice &device, const Job &job, const std::vector<Image> &frames, size_t wanted,
            const Image &truth)
{
    return compare(result_of(device, job, frames, wanted), truth).psnr -
           compare(run(device, single_frame(job), frames[wanted]), truth).psnr;
}

constexpr Footage small{36, 28, 2};

} // namespace

TEST(mfsr, recovers_detail_from_subpixel_shifts)
{
    for (const int factor : {2, 3, 4}) {
        const Footage footage{36, 28, factor};
        const std::vector<Image> frames = footage.frames(7);
        for (const UpresPreset preset : presets(UPRES_MFSR)) {
            const double gained = gain(device, job_for(footage, preset), frames, 3, footage.truth(3));
            EXPECT_MSG(gained > 1, "x%d, preset %d gains %.2f dB", factor, preset, gained);
        }
    }
}

TEST(mfsr, gains_from_past_frames_alone)
{
    Job job = job_for(small);
    job.config.lookahead = 0;
    EXPECT(gain(device, job, small.frames(4), 3, small.truth(3)) > 1);
}

TEST(mfsr, radius_0_is_the_network)
{
    const Image frame = small.frame(0);
    Job network(UPRES_SRCNN, UPRES_PRESET_MEDIUM, frame.format, small.factor);
    network.config.source = UPRES_SOURCE_CLEAN;
    expect_close(run(device, single_frame(job_for(small)), frame), run(device, network, frame));
}

TEST(mfsr, a_frame_between_two_cuts_keeps_to_the_start)
{
    const Image frame = small.frame(0);
    const Image other = scene(frame.format, 3);
    expect_close(result_of(device, job_for(small), {other, other, frame, other}, 2),
                 run(device, single_frame(job_for(small)), frame));
}

TEST(mfsr, frames_beyond_a_cut_change_nothing)
{
    std::vector<Image> frames = small.frames(3);
    const Image expected = result_of(device, job_for(small), frames, 2);
    frames.insert(frames.end(), 2, scene(frames[0].format, 3));
    expect_close(result_of(device, job_for(small), frames, 2), expected);
}

TEST(mfsr, a_still_keeps_to_the_start)
{
    const Image frame = small.frame(0);
    expect_close(result_of(device, job_for(small), {frame, frame, frame}, 1),
                 run(device, single_frame(job_for(small)), frame));
}

TEST(mfsr, the_solver_is_stable_at_any_setting)
{
    const Footage footage{20, 14, 2};
    const std::vector<Image> frames = footage.frames(3);
    for (const float lambda : {0.0f, 1.0f, 100.0f}) {
        Job job = job_for(footage);
        job.config.lambda = lambda;
        job.config.iterations = 150;
        const double psnr = compare(result_of(device, job, frames, 1), footage.truth(1)).psnr;
        EXPECT_MSG(psnr > 17, "lambda %g gives %.1f dB", lambda, psnr);
    }
}

TEST(mfsr, each_option_has_its_effect)
{
    const std::vector<Image> frames = small.frames(5);
    const auto gain_with = [&](int iterations, float lambda, float blur) {
        Job job = job_for(small);
        job.config.iterations = iterations;
        job.config.lambda = lambda;
        job.config.blur = blur;
        return gain(device, job, frames, 2, small.truth(2));
    };
    const double usual = gain_with(UPRES_AUTO, UPRES_AUTO, 0);
    EXPECT_EQ(gain_with(UPRES_AUTO, 1, 0), usual);
    EXPECT(gain_with(1, UPRES_AUTO, 0) < usual - 0.5);
    EXPECT(gain_with(UPRES_AUTO, 50, 0) < usual - 0.5);
    EXPECT(gain_with(UPRES_AUTO, UPRES_AUTO, 1.4f) < usual - 0.5);
}

HOST_TEST(mfsr, refuses_settings_out_of_range)
{
    const auto expect_refusal = [](const std::function<void(UpresConfig &)> &change, const char *name) {
        Job job = job_for(small);
        change(job.config);
        Filter(twin(), job, UPRES_ERROR_ARGUMENT).log.expect_error({name});
    };
    expect_refusal([](UpresConfig &config) { config.iterations = 0; }, "iterations");
    expect_refusal([](UpresConfig &config) { config.lambda = -2; }, "lambda");
    expect_refusal([](UpresConfig &config) { config.lambda = NAN; }, "lambda");
    expect_refusal([](UpresConfig &config) { config.blur = 9; }, "blur");
}

TEST(mfsr, compact_flat_frames_stay_flat_at_any_size)
{
    for (const Footage &footage : {Footage{1, 1, 4}, Footage{3, 17, 3}, Footage{33, 2, 2}}) {
        Job job = job_for(footage, UPRES_PRESET_SLOW);
        job.config.iterations = 2;
        job.placement = Placement::tight;
        const Image grey = flat(job.input, {77});
        expect_close(result_of(device, job, {extremes(job.input), grey, grey, grey}, 2),
                     flat(job.output, {77}));
    }
}

GPU_TEST(mfsr, matches_the_twin)
{
    for (const int factor : {2, 3, 4}) {
        const Footage footage{61, 35, factor};
        const std::vector<Image> frames = footage.frames(5);
        for (const UpresPreset preset : presets(UPRES_MFSR)) {
            const Job job = job_for(footage, preset);
            const Image expected = result_of(twin(), job, frames, 2);
            for (const UpresDevice &gpu : gpus()) {
                const double psnr = compare(result_of(gpu, job, frames, 2), expected).psnr;
                EXPECT_MSG(psnr > 48, "x%d, preset %d is %.1f dB from the twin", factor, preset, psnr);
            }
        }
    }
}

} // namespace test
