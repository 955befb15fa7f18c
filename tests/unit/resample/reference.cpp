// Resampling and conversion against their definitions, in floating point and a sample at a time.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tests/unit/harness/filter.h"

using namespace test;

namespace {

using Colour = std::array<double, 3>;

double lanczos(double x)
{
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(M_PI * t) / (M_PI * t); };
    return std::abs(x) < 3 ? sinc(x) * sinc(x / 3) : 0;
}

// Sample i of a component lies at first + i * step, as a share of the picture's width or height.
struct Positions {
    double first, step;
};

Positions positions(const UpresFormat &format, int component, bool down)
{
    const bool chroma = format.family == UPRES_FAMILY_YUV && (component == 1 || component == 2);
    const int group = chroma ? 1 << (down ? format.chroma_shift_y : format.chroma_shift_x) : 1;
    const char *places = down ? "mmttbb" : "lclclc"; // by UpresSiting
    const char place = places[format.siting];
    const double offset = place == 'l' || place == 't' ? 0.5 : place == 'b' ? group - 0.5 : group / 2.0;
    const double pixels = down ? format.height : format.width;
    return {offset / pixels, group / pixels};
}

// The weights of the `count` input samples in one output sample.
std::vector<double> weights(Positions from, int count, Positions to, int index)
{
    const double centre = (to.first + index * to.step - from.first) / from.step;
    const double width = std::max(1.0, to.step / from.step);
    std::vector<double> result(count);
    double sum = 0;
    for (int k = static_cast<int>(centre - 3 * width) - 1; k <= centre + 3 * width; k++) {
        result[std::clamp(k, 0, count - 1)] += lanczos((k - centre) / width);
        sum += lanczos((k - centre) / width);
    }
    for (double &weight : result)
        weight /= sum;
    return result;
}

// Code value = zero + span * nominal value, as ITU-T H.273 has it.
std::array<double, 2> zero_and_span(const UpresFormat &format, int component)
{
    const bool chroma = format.family == UPRES_FAMILY_YUV && (component == 1 || component == 2);
    const double unit = 1 << (format.depth - 8);
    if (format.full_range || component == 3)
        return {chroma ? 128 * unit : 0, 256 * unit - 1};
    return {(chroma ? 128 : 16) * unit, (chroma ? 224 : 219) * unit};
}

double nominal(const UpresFormat &format, int component, double code)
{
    const auto [zero, span] = zero_and_span(format, component);
    return (code - zero) / span;
}

int code_of(const UpresFormat &format, int component, double value)
{
    const auto [zero, span] = zero_and_span(format, component);
    return std::clamp<int>(std::lround(zero + span * value), 0, (1 << format.depth) - 1);
}

// Between formats with the same components.
Image resample(const Image &image, const UpresFormat &to)
{
    Image result(to);
    for (int component = 0; component < 4; component++) {
        const Plane &source = image.planes[component];
        Plane &target = result.planes[component];
        const auto along = [&](bool down, int index) {
            return weights(positions(image.format, component, down), down ? source.height : source.width,
                           positions(to, component, down), index);
        };
        for (int y = 0; y < target.height; y++) {
            const std::vector<double> down = along(true, y);
            std::vector<double> row(source.width);
            for (int j = 0; j < source.height; j++)
                for (int i = 0; i < source.width; i++)
                    row[i] += down[j] * source.at(i, j);
            for (int x = 0; x < target.width; x++) {
                const std::vector<double> across = along(false, x);
                const double code = std::inner_product(row.begin(), row.end(), across.begin(), 0.0);
                target.at(x, y) = code_of(to, component, nominal(image.format, component, code));
            }
        }
    }
    return result;
}

Job plain(const UpresFormat &from, const UpresFormat &to)
{
    Job job(UPRES_LUTSR, UPRES_PRESET_FAST, from, to);
    job.settings.strength = 0;
    job.config.dither = UPRES_DITHER_NONE;
    return job;
}

// Weights have 14 bits, so the last few of a 16-bit sample are not exact.
void expect_resampled(const UpresDevice &device, const Image &image, const UpresFormat &to)
{
    const Job job = plain(image.format, to);
    const Image result = run(device, job, image), expected = resample(image, to);
    const Note note(job.describe());
    const int tolerance = 1 << std::max(0, to.depth - 12);
    expect_close(result, expected, tolerance);
    if (to.width * to.height > 500)
        EXPECT_NEAR(compare(result, expected).mean, 0, 0.03 * tolerance);
}

Colour yuv_of(const Colour &rgb, double red_share, double blue_share)
{
    const double luma = red_share * rgb[0] + (1 - red_share - blue_share) * rgb[1] + blue_share * rgb[2];
    return {luma, (rgb[2] - luma) / (2 - 2 * blue_share), (rgb[0] - luma) / (2 - 2 * red_share)};
}

// The corners and midpoints of the RGB cube, in a 4:4:4 format of 27x1.
Image colour_cube(const UpresFormat &format)
{
    const std::map<int, std::array<double, 2>> shares{
        {UPRES_MATRIX_BT709, {0.2126, 0.0722}},   {UPRES_MATRIX_FCC, {0.30, 0.11}},
        {UPRES_MATRIX_BT470BG, {0.299, 0.114}},   {UPRES_MATRIX_BT601, {0.299, 0.114}},
        {UPRES_MATRIX_SMPTE240M, {0.212, 0.087}}, {UPRES_MATRIX_BT2020, {0.2627, 0.0593}}};
    Image image(format);
    for (int x = 0; x < 27; x++) {
        Colour colour{};
        for (int component = 0, digits = x; component < 3; component++, digits /= 3)
            colour[component] = digits % 3 / 2.0;
        if (format.family == UPRES_FAMILY_YUV)
            colour = yuv_of(colour, shares.at(format.matrix)[0], shares.at(format.matrix)[1]);
        for (int component = 0; component < 3; component++)
            image.planes[component].at(x, 0) = code_of(format, component, colour[component]);
    }
    return image;
}

} // namespace

TEST(resample, is_lanczos_at_any_ratio)
{
    const int sizes[][4] = {{24, 18, 48, 36}, {24, 18, 37, 41}, {25, 17, 100, 51},
                            {90, 70, 31, 23}, {5, 3, 77, 60},   {200, 150, 3, 2},
                            {40, 9, 11, 30},  {1, 1, 5, 4},     {7, 5, 1, 1}};
    for (const auto &[width, height, to_width, to_height] : sizes) {
        expect_resampled(device, noise(format("nv12", width, height)), format("nv12", to_width, to_height));
        expect_resampled(device, extremes(format("p010", width, height)),
                         format("p010", to_width, to_height));
    }
}

TEST(resample, chroma_lies_where_its_siting_says)
{
    for (int siting = UPRES_SITING_LEFT; siting <= UPRES_SITING_BOTTOM; siting++) {
        for (const char *name : {"yuv420p", "yuv410p"}) {
            UpresFormat from = format(name, 21, 14), to = format("nv12", 42, 28);
            from.siting = UpresSiting(siting);
            to.siting = UpresSiting((siting * 2) % 6);
            expect_resampled(device, noise(from), to);
        }
    }
}

TEST(resample, depth_range_and_subsampling_change)
{
    const char *pairs[][2] = {{"p010", "yuv420p"},    {"nv12", "p016"},      {"yuv444p16", "nv21"},
                              {"yuv411p", "yuv440p"}, {"p210", "yuv420p12"}, {"yuva420p", "yuva444p10"},
                              {"gbrap12", "rgba"},    {"rgb24", "gbrp"},     {"gray16", "gray"}};
    for (const auto &[from_name, to_name] : pairs) {
        for (const int ranges : {0, 1, 2, 3}) {
            UpresFormat from = format(from_name, 27, 22), to = format(to_name, ranges % 3 ? 27 : 40, 22);
            from.full_range = ranges % 2;
            to.full_range = ranges / 2;
            expect_resampled(device, noise(from), to);
        }
    }
}

TEST(resample, the_same_format_is_an_exact_copy)
{
    for (const std::string &name : format_names()) {
        const Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format(name, 19, 7), 1);
        Image image = noise(job.input);
        const Image result = run(device, job, image);
        if (job.input.alpha == UPRES_ALPHA_PADDING)
            image.planes[3] = flat(job.input, {0, 0, 0, image.max_code()}).planes[3];
        const Note note(name);
        expect_close(result, image);
    }
}

TEST(resample, missing_components_are_neutral)
{
    UpresFormat gray = format("gray", 9, 5);
    gray.full_range = 0;
    const UpresFormat yuva = format("yuva444p10", 9, 5), rgba = format("rgba", 9, 5);
    expect_close(run(device, plain(gray, yuva), flat(gray, {100})), flat(yuva, {400, 512, 512, 1023}));
    expect_close(run(device, plain(gray, rgba), flat(gray, {235})), flat(rgba, {255, 255, 255, 255}));
    expect_close(run(device, plain(yuva, gray), flat(yuva, {512, 9, 900, 7})), flat(gray, {128}));
}

TEST(resample, colour_matrices)
{
    std::vector<UpresFormat> formats{format("gbrap12", 27, 1)};
    formats[0].alpha = UPRES_ALPHA_NONE;
    for (const int matrix : {UPRES_MATRIX_BT709, UPRES_MATRIX_FCC, UPRES_MATRIX_BT470BG, UPRES_MATRIX_BT601,
                             UPRES_MATRIX_SMPTE240M, UPRES_MATRIX_BT2020}) {
        formats.push_back(format("yuv444p16", 27, 1));
        formats.back().matrix = matrix;
        formats.back().full_range = matrix % 2;
    }
    for (const UpresFormat &from : formats) {
        for (UpresFormat to : formats) {
            to.depth = 10;
            const Note note(text("matrix %d to %d", from.matrix, to.matrix));
            expect_close(run(device, plain(from, to), colour_cube(from)), colour_cube(to), 1);
        }
    }
}
