// A cut in depth is dithered, by every filter and on every way to the output.
#include <cmath>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

// The root mean square, in output codes, by which the means of 8x8 blocks miss those of a 16-bit result.
double banding(const Image &image, const Image &deep, int component)
{
    const Plane &plane = image.planes[component], &exact = deep.planes[component];
    const double unit = image.format.full_range ? 65535.0 / image.max_code() : 1 << (16 - image.format.depth);
    double squares = 0, blocks = 0;
    for (int left = 0; left + 8 <= plane.width; left += 8, blocks++) {
        double error = 0;
        for (int y = 0; y < 8; y++)
            for (int x = left; x < left + 8; x++)
                error += (plane.at(x, y) - exact.at(x, y) / unit) / 64;
        squares += error * error;
    }
    return std::sqrt(squares / blocks);
}

void expect_dithered(const UpresDevice &device, Job job, const char *deep_name)
{
    const Note note(job.describe());
    const std::vector<Image> ramp(
        2, paint(job.input, [](int component, int x, int) { return (component ? 126 : 40) + x / 32.0; }));
    Job deep = job;
    deep.output = format(deep_name, job.output.width, job.output.height);
    deep.output.matrix = job.output.matrix;
    const Image exact = run(device, deep, ramp)[1], dithered = run(device, job, ramp)[1];
    job.config.dither = UPRES_DITHER_NONE;
    const Image rounded = run(device, job, ramp)[1];
    for (int component = 0; component < 3; component++) {
        EXPECT_NEAR(banding(dithered, exact, component), 0, 0.06);
        EXPECT(banding(rounded, exact, component) > 0.12);
    }
    expect_close(dithered, rounded, 1);
}

} // namespace

TEST(dither, a_ramp_has_no_bands)
{
    for (const UpresKind kind : kinds()) {
        const int scale = default_scale(kind);
        const UpresFormat to = format("nv12", 96 * scale, 16 * scale);
        expect_dithered(device, {kind, UPRES_PRESET_FAST, format("p010", 96, 16), to}, "p016");
    }
}

TEST(dither, follows_resampling_and_conversion)
{
    const UpresFormat from = format("yuv420p12", 96, 16);
    UpresFormat other_matrix = format("yuv420p", 192, 32);
    other_matrix.matrix = UPRES_MATRIX_BT2020;
    for (const UpresFormat &to :
         {format("yuv420p", 96, 16), format("nv12", 144, 24), format("nv12", 220, 36), other_matrix})
        expect_dithered(device, {UPRES_LUTSR, UPRES_PRESET_FAST, from, to}, "p016");
    expect_dithered(device, {UPRES_LUTSR, UPRES_PRESET_FAST, from, format("rgb24", 192, 32)}, "rgba64");
}

// Black bars and flat graphics must not gain a pattern.
TEST(dither, leaves_a_colour_that_has_an_exact_code)
{
    for (const UpresKind kind : kinds()) {
        for (const UpresPreset preset : presets(kind)) {
            for (const int luma : {16, 128, 235}) {
                const int side = 16 * default_scale(kind);
                const Job job(kind, preset, format("p010", 16, 16), format("nv12", side, side));
                const Note note(job.describe());
                expect_close(run(device, job, flat(job.input, {4 * luma, 512, 240})),
                             flat(job.output, {luma, 128, 60}));
            }
        }
    }
}

TEST(dither, is_only_for_a_cut_in_depth)
{
    for (const char *name : {"p010", "p016"}) {
        Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("p010", 20, 12), format(name, 40, 24));
        const Image automatic = run(device, job, scene(job.input));
        job.config.dither = UPRES_DITHER_NONE;
        expect_close(run(device, job, scene(job.input)), automatic);
    }
}
