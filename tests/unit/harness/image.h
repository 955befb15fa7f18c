// Pictures as plain arrays of code values, whatever their layout in memory: making and comparing them.
#pragma once

#include <array>
#include <cstdint>

#include "tests/unit/harness/test.h"

namespace test {

// A format by FFmpeg's name, in host memory; format_names() lists them. Gray and RGB are full range.
UpresFormat format(const std::string &name, int width, int height);
std::vector<std::string> format_names();

struct Plane {
    int width = 0, height = 0;
    std::vector<uint16_t> codes;

    uint16_t &at(int x, int y) { return codes[static_cast<size_t>(y) * width + x]; }
    int at(int x, int y) const { return codes[static_cast<size_t>(y) * width + x]; }
};

struct Image {
    UpresFormat format;
    std::array<Plane, 4> planes; // Y, U, V, A or R, G, B, A; empty where the format has none

    explicit Image(const UpresFormat &layout); // all zero
    int max_code() const { return (1 << format.depth) - 1; }
};

// `value` gives each sample in 8-bit code values, which are scaled to the depth, rounded and clipped.
Image paint(const UpresFormat &format, const std::function<double(int component, int x, int y)> &value);

// Like a photograph: shading, texture and edges, defined at any position; about 30 to 225.
double scene_at(double x, double y, int seed = 0);

Image scene(const UpresFormat &format, int seed = 0);
Image noise(const UpresFormat &format, int seed = 0);    // every code value is as likely
Image extremes(const UpresFormat &format, int seed = 0); // the lowest and highest code, at random
Image flat(const UpresFormat &format, std::array<int, 4> codes);

// In code values, over every component.
struct Difference {
    int largest = 0;
    double mean = 0; // signed: the bias
    double psnr = 0; // dB; infinite for equal pictures
    std::string where;
};

Difference compare(const Image &actual, const Image &expected);

// Fails if a sample is further off than `tolerance`, and leaves a picture of the difference.
void expect_close(const Image &actual, const Image &expected, int tolerance = 0);

} // namespace test
