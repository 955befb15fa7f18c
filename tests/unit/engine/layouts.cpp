// Every filter gives one result wherever and however its frames lie in memory, and touches nothing else.
#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

void expect_one_result(const UpresDevice &device, UpresKind kind)
{
    const bool on_gpu = device.backend == UPRES_BACKEND_CUDA;
    for (const char *name : {"nv12", "yuv420p10", "rgba"}) {
        Job pooled(kind, UPRES_PRESET_FAST, format(name, 35, 19), default_scale(kind));
        pooled.config.radius = 1; // reaches both frames
        const std::vector<Image> frames{scene(pooled.input), noise(pooled.input)};
        const std::vector<Image> expected = run(device, pooled, frames);

        std::vector<Job> jobs(on_gpu ? 5 : 3, pooled);
        jobs[0].placement = Placement::unaligned;
        jobs[1].placement = Placement::tight;
        jobs[2].placement = Placement::flipped;
        jobs[2].host_input = jobs[2].host_output = true;
        if (on_gpu)
            jobs[3].host_input = jobs[4].host_output = true;
        for (const Job &job : jobs) {
            const std::vector<Image> results = run(device, job, frames);
            const Note note(job.describe());
            for (size_t number = 0; number < frames.size(); number++)
                expect_close(results[number], expected[number]);
        }
    }
}

void expect_flat_at_any_size(const UpresDevice &device, UpresKind kind)
{
    const int sizes[][2] = {{1, 1}, {2, 1}, {1, 7}, {3, 3}, {16, 16}, {33, 9}};
    int turn = 0;
    for (const auto &[width, height] : sizes) {
        for (const UpresPreset preset : presets(kind)) {
            const bool deep = turn++ % 2;
            const int scale = has_trait(kind, UPRES_TRAIT_UPSCALES) ? 2 + turn / 3 % 3 : 1;
            Job job(kind, preset, format(deep ? "p010" : "yuv420p", width, height), scale);
            job.config.radius = 1;
            job.placement = Placement::tight;
            const std::array<int, 4> codes{turn * 53 % (deep ? 1024 : 256), 3, 254};
            const Image result = run(device, job, std::vector<Image>(2, flat(job.input, codes)))[1];
            const Note note(job.describe());
            expect_close(result, flat(job.output, codes));
        }
    }
}

} // namespace

TEST(layouts, placement_does_not_matter)
{
    for (const UpresKind kind : kinds())
        expect_one_result(device, kind);
}

TEST(layouts, flat_stays_flat_at_any_size)
{
    for (const UpresKind kind : kinds())
        expect_flat_at_any_size(device, kind);
}
