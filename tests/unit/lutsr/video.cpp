// The built-in tables of source=auto, and the options that choose among them.
#include <cmath>
#include <set>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

Job job_for(UpresPreset preset, const UpresFormat &input, double scale)
{
    UpresFormat output = input;
    output.width = static_cast<int>(std::ceil(input.width * scale));
    output.height = static_cast<int>(std::ceil(input.height * scale));
    return {UPRES_LUTSR, preset, input, output};
}

template <typename Check>
void for_every_model(const UpresFormat &input, const Check &check)
{
    for (const UpresPreset preset : {UPRES_PRESET_FAST, UPRES_PRESET_MEDIUM})
        for (const double scale : {1.5, 2.0, 3.0, 4.0}) {
            const Job job = job_for(preset, input, scale);
            const Note note(job.describe());
            check(job, scale);
        }
}

} // namespace

HOST_TEST(lutsr, source_preset_and_size_choose_the_tables)
{
    const Image image = scene(format("nv12", 22, 14));
    const auto expect_file = [&](UpresPreset preset, UpresSource source, double scale, const char *name) {
        const Note note(name);
        Job job = job_for(preset, image.format, scale);
        job.config.source = source;
        const Image built_in = run(device, job, image);
        const std::string path = text("luts/lutsr-%s.safetensors.gz", name);
        job.config.model_path = path.c_str();
        expect_close(built_in, run(device, job, image), 0);
    };
    expect_file(UPRES_PRESET_MEDIUM, UPRES_SOURCE_AUTO, 1.5, "video-medium-x1.5");
    expect_file(UPRES_PRESET_FAST, UPRES_SOURCE_AUTO, 1.2, "video-fast-x1.5");
    expect_file(UPRES_PRESET_FAST, UPRES_SOURCE_AUTO, 1.7, "video-fast-x2");
    expect_file(UPRES_PRESET_MEDIUM, UPRES_SOURCE_CLEAN, 1.5, "medium-x2");
    expect_file(UPRES_PRESET_PAPER, UPRES_SOURCE_AUTO, 1.5, "paper-x2");
}

TEST(lutsr, flat_stays_flat_at_every_node_of_the_video_tables)
{
    // Bands of 6 rows, whose middle two see nothing of the next. Their levels lie between the nodes.
    const auto level = [](int band) { return 16 * band + 7.25; };
    const Image bands = paint(format("gray10", 5, 6 * 16), [&](int, int, int y) { return level(y / 6); });
    for_every_model(bands.format, [&](const Job &job, double scale) {
        const Plane luma = run(device, job, bands).planes[0];
        for (int band = 0; band < 16; band++)
            for (int y = 0; y < 2 * scale; y++)
                for (int x = 0; x < luma.width; x++)
                    EXPECT_EQ(luma.at(x, static_cast<int>((6 * band + 2) * scale) + y),
                              bands.planes[0].at(0, 6 * band));
    });
}

TEST(lutsr, a_10_bit_ramp_keeps_its_levels_in_the_video_tables)
{
    const Image ramp = paint(format("p010", 96, 8),
                             [](int component, int x, int /*y*/) { return component ? 128 : 40 + x / 4.0; });
    for_every_model(ramp.format, [&](const Job &job, double scale) {
        const Plane luma = run(device, job, ramp).planes[0];
        std::set<int> levels;
        for (int x = 0; x < luma.width; x++) {
            levels.insert(luma.at(x, 4));
            EXPECT_NEAR(luma.at(x, 4), 160 + (x + 0.5) / scale - 0.5, 1);
        }
        EXPECT_EQ(levels.size(), 96);
    });
}
