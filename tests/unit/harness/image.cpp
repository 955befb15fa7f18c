#include "tests/unit/harness/image.h"

#include <algorithm>
#include <cmath>
#include <random>

#include <unistd.h>

namespace test {
namespace {

template <typename Code>
Image fill(const UpresFormat &format, Code code)
{
    Image image(format);
    for (int component = 0; component < 4; component++) {
        Plane &plane = image.planes[component];
        for (int y = 0; y < plane.height; y++)
            for (int x = 0; x < plane.width; x++)
                plane.at(x, y) =
                    static_cast<uint16_t>(std::clamp<long>(code(component, x, y), 0, image.max_code()));
    }
    return image;
}

// A PGM file with the components one under another: grey where equal, 16 steps for each code value.
std::string difference_picture(const Image &actual, const Image &expected)
{
    const int width = actual.format.width;
    std::string pixels;
    for (int component = 0; component < 4; component++) {
        const Plane &plane = actual.planes[component];
        for (int y = 0; y < plane.height; y++) {
            for (int x = 0; x < plane.width; x++) {
                const int error = plane.at(x, y) - expected.planes[component].at(x, y);
                pixels += static_cast<char>(std::clamp(128 + 16 * error, 0, 255));
            }
            pixels.append(width - plane.width, '\0');
        }
    }
    return text("P5 %d %zu 255\n", width, pixels.size() / width) + pixels;
}

} // namespace

Image::Image(const UpresFormat &layout) : format(layout)
{
    for (int component = 0; component < 4; component++) {
        const bool secondary = component == 1 || component == 2;
        if ((secondary && format.family == UPRES_FAMILY_GRAY) ||
            (component == 3 && format.alpha == UPRES_ALPHA_NONE))
            continue;
        const bool chroma = secondary && format.family == UPRES_FAMILY_YUV;
        Plane &plane = planes[component];
        plane.width = ((format.width - 1) >> (chroma ? format.chroma_shift_x : 0)) + 1;
        plane.height = ((format.height - 1) >> (chroma ? format.chroma_shift_y : 0)) + 1;
        plane.codes.resize(static_cast<size_t>(plane.width) * plane.height);
    }
}

Image paint(const UpresFormat &format, const std::function<double(int component, int x, int y)> &value)
{
    return fill(format, [&](int component, int x, int y) {
        return std::lround(std::ldexp(value(component, x, y), format.depth - 8));
    });
}

double scene_at(double x, double y, int seed)
{
    x += 37 * seed;
    y += 23 * seed;
    const double shading = 30 * std::sin(0.051 * x + 0.4) * std::cos(0.043 * y);
    const double texture =
        14 * std::sin(0.83 * x + 2 * std::sin(0.21 * y)) + 11 * std::cos(0.67 * y - 0.29 * x);
    const double edges = 42 * std::tanh(4 * (std::sin(0.19 * x + 0.11 * y) + std::cos(0.23 * y - 0.07 * x)));
    return 128 + shading + texture + edges;
}

Image scene(const UpresFormat &format, int seed)
{
    return paint(format,
                 [seed](int component, int x, int y) { return scene_at(x, y, 4 * seed + component); });
}

Image noise(const UpresFormat &format, int seed)
{
    std::mt19937 random(seed);
    return fill(format, [&](int, int, int) { return static_cast<long>(random() >> (32 - format.depth)); });
}

Image extremes(const UpresFormat &format, int seed)
{
    std::mt19937 random(seed);
    return fill(format, [&](int, int, int) { return random() % 2 ? UINT16_MAX : 0; });
}

Image flat(const UpresFormat &format, std::array<int, 4> codes)
{
    return fill(format, [&](int component, int, int) { return codes[component]; });
}

Difference compare(const Image &actual, const Image &expected)
{
    Difference difference;
    double squares = 0, count = 0;
    for (int component = 0; component < 4; component++) {
        const Plane &got = actual.planes[component], &wanted = expected.planes[component];
        EXPECT_EQ(got.width, wanted.width);
        EXPECT_EQ(got.height, wanted.height);
        for (int y = 0; y < got.height; y++) {
            for (int x = 0; x < got.width; x++) {
                const int error = got.at(x, y) - wanted.at(x, y);
                difference.mean += error;
                squares += double(error) * error;
                count++;
                if (std::abs(error) <= difference.largest)
                    continue;
                difference.largest = std::abs(error);
                difference.where = text("component %d at %d,%d of %dx%d is %d, not %d", component, x, y,
                                        got.width, got.height, got.at(x, y), wanted.at(x, y));
            }
        }
    }
    difference.mean /= count;
    difference.psnr =
        squares > 0 ? 20 * std::log10(actual.max_code() / std::sqrt(squares / count)) : INFINITY;
    return difference;
}

void expect_close(const Image &actual, const Image &expected, int tolerance)
{
    const Difference difference = compare(actual, expected);
    if (difference.largest <= tolerance)
        return;
    const std::string path =
        keep_file(text("difference-%d.pgm", getpid()), difference_picture(actual, expected));
    fail(__FILE__, __LINE__,
         text("%s (tolerance %d, %.1f dB, bias %.3f); see %s", difference.where.c_str(), tolerance,
              difference.psnr, difference.mean, path.c_str()));
}

} // namespace test
