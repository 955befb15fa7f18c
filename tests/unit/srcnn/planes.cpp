// A model of format 2 gets the planes that it asks for, from any picture, and its own reach any output.
#include <algorithm>
#include <cmath>

#include "tests/unit/srcnn/files.h"

using namespace test;

namespace {

constexpr double scales[] = {1, 1.5, 2, 3, 4};
constexpr const char *colours[] = {"luma", "rgb", "yuv420"};

Job job_for(const UpresFormat &from, const UpresFormat &to)
{
    return {UPRES_SRCNN, UPRES_PRESET_MEDIUM, from, to};
}

UpresFormat sized(UpresFormat format, int width, int height)
{
    format.width = width;
    format.height = height;
    return format;
}

// Every component slopes through the middle of its range, so a misplaced sample has a wrong value.
Image slopes(const UpresFormat &format, double codes_a_pixel = 1)
{
    return paint(format, [&](int component, int x, int y) {
        const bool chroma = format.family == UPRES_FAMILY_YUV && component > 0;
        const double across = (x << (chroma ? format.chroma_shift_x : 0)) - format.width / 2.0;
        const double down = (y << (chroma ? format.chroma_shift_y : 0)) - format.height / 2.0;
        const double rise = (component == 1 ? -across : across) + (component == 2 ? -down : down) / 2;
        return component == 3 ? 255 : 128 + codes_a_pixel * rise;
    });
}

struct Error {
    double mean, largest; // in 8-bit code values
};

// Over the middle half of a component, which no kernel's treatment of the edge reaches.
Error inner_error(const Image &actual, const Image &expected, int component)
{
    const Plane &plane = actual.planes[component];
    const double unit = std::ldexp(1, 8 - actual.format.depth);
    double sum = 0, largest = 0, count = 0;
    for (int y = plane.height / 4; y < plane.height - plane.height / 4; y++)
        for (int x = plane.width / 4; x < plane.width - plane.width / 4; x++, count++) {
            const double error = (plane.at(x, y) - expected.planes[component].at(x, y)) * unit;
            sum += error;
            largest = std::max(largest, std::abs(error));
        }
    return {count > 0 ? sum / count : 0, largest};
}

Image lanczos(const UpresDevice &device, Job job, const Image &image)
{
    job.settings.strength = 0;
    return run(device, job, image);
}

// On slopes, every interpolation gives the same.
void expect_like_lanczos(const UpresDevice &device, const Job &job, const char *colour, double scale,
                         double tolerance)
{
    const Note note(text("%s x%g, %s", colour, scale, job.describe().c_str()));
    const Image image = slopes(job.input);
    const Image actual = run(device, job, interpolator(scale, colour), image),
                plain = lanczos(device, job, image);
    for (int component = 0; component < 4; component++)
        EXPECT_NEAR(inner_error(actual, plain, component).largest, 0, tolerance);
}

} // namespace

TEST(srcnn, any_model_takes_any_format)
{
    int turn = 0;
    for (const std::string &name : format_names())
        for (const char *colour : colours) {
            const Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format(name, 41, 39), 1 + turn % 4);
            expect_like_lanczos(device, job, colour, scales[turn++ % 5], 1);
        }
}

TEST(srcnn, any_model_reaches_any_size)
{
    const UpresFormat input = format("p016", 47, 34);
    for (const char *colour : colours)
        for (const double scale : scales)
            for (const auto &[width, height] : {std::pair{23, 19}, {47, 34}, {94, 68}, {201, 30}})
                expect_like_lanczos(device, job_for(input, sized(input, width, height)), colour, scale, 0.2);
}

// A slip of a quarter of an input pixel would be an error of 0.25 or 0.5. Rounding to fp16 gives up to 0.125.
TEST(srcnn, chroma_keeps_its_siting)
{
    for (int siting = UPRES_SITING_LEFT; siting <= UPRES_SITING_BOTTOM; siting++)
        for (const double scale : scales)
            for (const char *colour : {"rgb", "yuv420"}) {
                UpresFormat input = format("p016", 48, 48);
                input.siting = static_cast<UpresSiting>(siting);
                const int side = static_cast<int>(48 * scale);
                const Job job = job_for(input, sized(input, side, side));
                const Note note(text("siting %d, %s x%g", siting, colour, scale));
                const Image image = slopes(input, 2);
                const Image actual = run(device, job, interpolator(scale, colour), image);
                const Image plain = lanczos(device, job, image);
                for (int component = 0; component < 3; component++)
                    EXPECT_NEAR(inner_error(actual, plain, component).mean, 0, 0.15);
            }
}

TEST(srcnn, a_model_of_format_2_runs_at_every_ratio)
{
    for (const char *colour : colours)
        for (const double scale : scales)
            for (const auto &[from, to] : {std::pair{1, 1}, {1, 5}, {3, 2}, {7, 7}, {7, 14}}) {
                const Job job = job_for(format("gray", from, from), format("gray", to, to));
                const Note note(text("%s x%g, %s", colour, scale, job.describe().c_str()));
                expect_close(run(device, job, interpolator(scale, colour, 9), flat(job.input, {100})),
                             flat(job.output, {109}));
            }
}

TEST(srcnn, chroma_finer_than_a_models_is_kept)
{
    const Safetensors model = interpolator(2, "yuv420", 9);
    for (const char *name : {"nv12", "yuv410p"}) {
        const Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format(name, 9, 7), 2);
        expect_close(run(device, job, model, flat(job.input, {90, 60, 200})),
                     flat(job.output, {99, 69, 209}));
    }
    for (const char *name : {"nv16", "yuv411p", "yuv440p", "yuv444p10"}) {
        const Note note(name);
        const Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format(name, 21, 13), 2);
        const Image image = noise(job.input), actual = run(device, job, model, image);
        const Image plain = lanczos(device, job, image);
        EXPECT(actual.planes[0].codes != plain.planes[0].codes);
        EXPECT(actual.planes[1].codes == plain.planes[1].codes &&
               actual.planes[2].codes == plain.planes[2].codes);
    }
    const Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, format("rgb24", 21, 13), 1);
    const Image image = noise(job.input);
    expect_close(run(device, job, interpolator(1, "yuv420"), image), image);
}

TEST(srcnn, an_rgb_model_sees_rgb_in_any_matrix_and_range)
{
    Safetensors swap = graph_file(1, "rgb",
                                  "{'name':'in','op':'input','planes':3},"
                                  "{'name':'out','op':'conv','inputs':['in']}");
    swap.set("out.weight", {3, 3, 1, 1}, {0, 0, 1, 0, 1, 0, 1, 0, 0});
    struct Case {
        const char *name;
        int matrix, full_range;
        std::array<int, 4> red, blue;
    };
    for (const Case &known : {Case{"nv12", UPRES_MATRIX_BT709, 0, {63, 102, 240}, {32, 240, 118}},
                              {"yuv422p", UPRES_MATRIX_BT601, 0, {81, 90, 240}, {41, 240, 110}},
                              {"yuv420p", UPRES_MATRIX_BT601, 1, {76, 85, 255}, {29, 255, 107}},
                              {"p010", UPRES_MATRIX_BT2020, 0, {294, 387, 960}, {116, 960, 476}},
                              {"bgr0", UPRES_MATRIX_BT709, 1, {255, 0, 0, 255}, {0, 0, 255, 255}}}) {
        UpresFormat input = format(known.name, 6, 5);
        input.matrix = known.matrix;
        input.full_range = known.full_range;
        const Note note(known.name);
        expect_close(run(device, job_for(input, input), swap, flat(input, known.red)),
                     flat(input, known.blue), 1);
    }
}

TEST(srcnn, a_models_colour_does_not_show_in_a_conversion)
{
    for (const char *colour : colours)
        for (const char *from : {"rgb24", "nv12", "gray"})
            for (const char *to : {"rgb24", "nv12", "gray"})
                for (const int matrix : {UPRES_MATRIX_BT601, UPRES_MATRIX_BT709}) {
                    Job job = job_for(format(from, 6, 4), format(to, 12, 8));
                    job.input.matrix = UPRES_MATRIX_BT2020;
                    job.output.matrix = matrix;
                    const Note note(text("%s, %s to %s in matrix %d", colour, from, to, matrix));
                    const Image image = flat(job.input, {110, 90, 170});
                    expect_close(run(device, job, interpolator(2, colour), image),
                                 lanczos(device, job, image), 1);
                }
}

TEST(srcnn, unit_samples_are_8_bit_codes_over_255)
{
    Safetensors negative = graph_file(1, "luma",
                                      "{'name':'in','op':'input','planes':1},"
                                      "{'name':'out','op':'pointwise','inputs':['in']}");
    negative.set("out.weight", {1}, {-1});
    negative.set("out.bias", {1}, {1});
    for (const auto &[name, white] :
         {std::pair{"gray", 255}, {"gray10", 1023}, {"nv12", 255}, {"p010", 1020}}) {
        const Note note(name);
        const UpresFormat input = format(name, 5, 3);
        for (const int code : {0, 40, white})
            expect_close(run(device, job_for(input, input), negative, flat(input, {code, 7, 9})),
                         flat(input, {white - code, 7, 9}));
    }
}

TEST(srcnn, the_usual_frames_need_no_further_planes)
{
    const TemporaryFile file(interpolator(2, "yuv420").bytes());
    const auto bytes = [&](const char *name, UpresSiting siting) {
        UpresFormat input = format(name, 1920, 1080);
        input.siting = siting;
        Job job(UPRES_SRCNN, UPRES_PRESET_MEDIUM, input, 2);
        job.config.model_path = file.path();
        return Filter(device, job).info().memory_bytes;
    };
    // Chroma that lies elsewhere is resampled on its way in, and again on its way out.
    constexpr size_t two_planes_of_levels = 2 * sizeof(uint16_t) * (960 * 540 + 1920 * 1080);
    for (const char *name : {"nv12", "yuv420p", "p010"})
        EXPECT(bytes(name, UPRES_SITING_LEFT) + two_planes_of_levels <= bytes(name, UPRES_SITING_TOP_LEFT));
}
