// lutsr and srcnn on the GPU against their twins: every preset, factor, format and awkward size.
#include <algorithm>
#include <cmath>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

constexpr Placement placements[] = {Placement::pooled, Placement::unaligned, Placement::tight};
constexpr Image (*noises[])(const UpresFormat &, int) = {noise, extremes};

// lutsr is exact. srcnn may be off by 1 code value at 8 bits and 2 at 10, which is 128 at 16.
int tolerance(const Job &job)
{
    return job.config.kind == UPRES_LUTSR ? 0 : 1 << std::max(job.output.depth - 9, 0);
}

// Here srcnn runs its fused kernels. tests/unit/srcnn/video.cpp has its other models.
template <typename Output>
Job job_for(UpresKind kind, UpresPreset preset, const UpresFormat &input, const Output &output)
{
    Job job(kind, preset, input, output);
    if (kind == UPRES_SRCNN)
        job.config.source = UPRES_SOURCE_CLEAN;
    return job;
}

UpresPreset preset_in_turn(UpresKind kind, size_t turn)
{
    return presets(kind)[turn % presets(kind).size()];
}

void check_sizes(UpresKind kind, UpresPreset preset)
{
    const int sizes[][2] = {{1, 1}, {2, 3}, {17, 5}, {5, 67}, {64, 32}, {65, 33}, {131, 70}, {301, 197}};
    int turn = 0;
    for (int scale = 2; scale <= 4; scale++) {
        for (const auto &[width, height] : sizes) {
            for (const char *name : {"nv12", "p010"}) {
                Job job = job_for(kind, preset, format(name, width, height), scale);
                job.placement = width > 100 ? Placement::pooled : placements[turn / 2 % 3];
                expect_like_twin(job, scene(job.input), tolerance(job));
                expect_like_twin(job, noises[turn++ / 2 % 2](job.input, 0), tolerance(job));
            }
        }
    }
}

void check_formats(UpresKind kind)
{
    int turn = 0;
    for (const std::string &name : format_names()) {
        Job job = job_for(kind, preset_in_turn(kind, turn), format(name, 75, 37), 2 + turn / 3 % 3);
        job.placement = placements[turn++ / 2 % 3];
        expect_like_twin(job, noise(job.input), tolerance(job));
    }
}

// Here the engine works on what the method made.
void check_finishing(UpresKind kind)
{
    const UpresFormat nv12 = format("nv12", 90, 50), p010 = format("p010", 90, 50);
    UpresFormat full_range = format("yuv420p", 180, 100), other_matrix = format("nv12", 180, 100);
    full_range.full_range = 1;
    other_matrix.matrix = UPRES_MATRIX_BT601;
    const UpresFormat pairs[][2] = {{nv12, format("nv12", 135, 75)},
                                    {p010, format("p010", 203, 113)},
                                    {nv12, format("nv12", 701, 389)},
                                    {nv12, format("nv12", 40, 150)},
                                    {nv12, format("p010", 180, 100)},
                                    {p010, format("nv12", 270, 150)},
                                    {nv12, format("bgr0", 180, 100)},
                                    {nv12, format("nv12", 180, 100)},
                                    {nv12, full_range},
                                    {p010, other_matrix},
                                    {format("rgba", 90, 50), format("yuva420p", 200, 120)}};
    int turn = 0;
    for (const auto &[from, to] : pairs) {
        Job job = job_for(kind, preset_in_turn(kind, turn++), from, to);
        expect_like_twin(job, scene(from), tolerance(job));
        job.settings.strength = 0.3F;
        job.config.view = turn % 2 ? UPRES_VIEW_SPLIT : UPRES_VIEW_RESULT;
        expect_like_twin(job, scene(from), tolerance(job));
    }
}

// Frames of many tiles, and the longest sides that are allowed.
void check_large(UpresKind kind)
{
    for (const UpresPreset preset : presets(kind)) {
        for (const UpresFormat &input :
             {format("nv12", 1920, 1080), format("nv12", 8192, 2), format("nv12", 2, 8192)}) {
            const Job job = job_for(kind, preset, input, 2);
            expect_like_twin(job, noise(input), tolerance(job));
        }
    }
}

// Between them these launch each kernel that a preset has.
void check_compact(UpresKind kind)
{
    for (const UpresPreset preset : presets(kind)) {
        for (int scale = 2; scale <= 4; scale++) {
            Job job = job_for(kind, preset, format(scale == 3 ? "gray10" : "gray", scale == 2 ? 72 : 21, 19),
                              scale);
            job.placement = Placement::tight;
            expect_like_twin(job, noise(job.input), tolerance(job));
        }
    }
}

// The largest mean error of any row or column.
double worst_line(const Plane &actual, const Plane &expected)
{
    std::vector<double> lines(actual.width + actual.height);
    for (int y = 0; y < actual.height; y++) {
        for (int x = 0; x < actual.width; x++) {
            const double error = std::abs(actual.at(x, y) - expected.at(x, y));
            lines[x] += error / actual.height;
            lines[actual.width + y] += error / actual.width;
        }
    }
    return *std::max_element(lines.begin(), lines.end());
}

} // namespace

#define TWIN_TESTS(suite, kind)                                                                              \
    GPU_TEST(suite, fast_at_any_size)                                                                        \
    {                                                                                                        \
        check_sizes(kind, UPRES_PRESET_FAST);                                                                \
    }                                                                                                        \
    GPU_TEST(suite, medium_at_any_size)                                                                      \
    {                                                                                                        \
        check_sizes(kind, UPRES_PRESET_MEDIUM);                                                              \
    }                                                                                                        \
    GPU_TEST(suite, paper_at_any_size)                                                                       \
    {                                                                                                        \
        check_sizes(kind, UPRES_PRESET_PAPER);                                                               \
    }                                                                                                        \
    GPU_TEST(suite, every_format)                                                                            \
    {                                                                                                        \
        check_formats(kind);                                                                                 \
    }                                                                                                        \
    GPU_TEST(suite, resized_converted_and_blended)                                                           \
    {                                                                                                        \
        check_finishing(kind);                                                                               \
    }                                                                                                        \
    GPU_TEST(suite, large_frames)                                                                            \
    {                                                                                                        \
        check_large(kind);                                                                                   \
    }                                                                                                        \
    GPU_TEST(suite, compact)                                                                                 \
    {                                                                                                        \
        check_compact(kind);                                                                                 \
    }

TWIN_TESTS(lutsr, UPRES_LUTSR)
TWIN_TESTS(srcnn, UPRES_SRCNN)

// A 16-bit output shows errors far below a code value. Limits are in 8-bit code values.
GPU_TEST(srcnn, has_no_bias_and_no_seams)
{
    for (const UpresPreset preset : presets(UPRES_SRCNN)) {
        for (int scale = 2; scale <= 4; scale++) {
            const Job job = job_for(UPRES_SRCNN, preset, format("gray", 299, 149),
                                    format("gray16", 299 * scale, 149 * scale));
            const std::vector<Image> results = expect_like_twin(job, scene(job.input), tolerance(job));
            for (size_t path = 1; path < results.size(); path++) {
                const Note note(text("cuda_path %d: %s", gpus()[path - 1].cuda_path, job.describe().c_str()));
                EXPECT_NEAR(compare(results[path], results[0]).mean / 256, 0, 0.03);
                EXPECT_NEAR(worst_line(results[path].planes[0], results[0].planes[0]) / 256, 0, 0.1);
            }
        }
    }
}
