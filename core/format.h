// What follows from an UpresFormat: the sizes, positions and value ranges of its components.
#pragma once

#include <array>
#include <string>

#include "core/samples.h"
#include "core/upres_types.h"

namespace upres {

constexpr int max_components = 4;
constexpr int max_planes = 4;
constexpr int alpha_component = 3;

struct Size {
    int width, height;
    bool operator==(const Size &other) const { return width == other.width && height == other.height; }
};

// The addresses of a picture's planes.
struct Planes {
    std::array<uint8_t *, max_planes> data{};
    std::array<ptrdiff_t, max_planes> pitch{};
};

// A picture's components, in the order of UpresFormat.components. Those that it lacks are zeroed.
using Sources = std::array<Source, max_components>;
using Targets = std::array<Target, max_components>;

// An enlargement by up / down, in lowest terms.
struct Factor {
    int up, down;

    constexpr Factor(int numerator, int denominator = 1) : up(numerator), down(denominator) {}
    bool operator==(const Factor &other) const { return up == other.up && down == other.down; }
    double value() const { return double(up) / down; }
    std::string name() const; // "2" or "1.5"
    int times(int count) const { return divide_up(count * up, down); }
};

constexpr Factor three_halves{3, 2};

// Where the samples of a component lie along one axis, in units of the picture's whole extent.
struct Axis {
    int count;
    double first;   // the centre of sample 0
    double spacing; // from one sample to the next
    bool operator==(const Axis &other) const;
};

struct Grid {
    Axis x, y;
    bool operator==(const Grid &other) const { return x == other.x && y == other.y; }
    Size size() const { return {x.count, y.count}; }
    // The same area, with `factor` times the samples each way. A count that is not whole is rounded up.
    Grid enlarged(Factor factor) const;
    // The chroma that goes with this grid of luma; the shifts are those of an UpresFormat.
    Grid subsampled(int shift_x, int shift_y, UpresSiting siting) const;
};

// A component's nominal value is (level - zero) / span: 0 to 1, or -0.5 to 0.5 for chroma.
struct Range {
    double zero, span;
};

// Fails unless the format is whole and within max_side. `name` is "input" or "output".
void validate(const UpresFormat &format, const char *name, int max_side);

// The colour of `format` as 16-bit planes of another family: full-range RGB, or 4:4:4 limited-range BT.709.
// It is `format` itself if that has the family, or is gray and YUV is asked for.
UpresFormat converted_format(const UpresFormat &format, UpresFamily family);

int colour_components(const UpresFormat &format);
bool is_chroma(const UpresFormat &format, int component);
// Whether U and V can be the two lanes of one resampling.
bool chroma_is_alike(const UpresFormat &format);
// Whether the component takes up memory, which padding does.
bool is_stored(const UpresFormat &format, int component);
int sample_bytes(const UpresFormat &format);
Grid grid_of(const UpresFormat &format, int component);
Range range_of(const UpresFormat &format, int component);

// The bytes in a row of a plane, as the width, and its rows; zero for a plane that the format does not use.
Size plane_extent(const UpresFormat &format, int plane);

// From levels in the range `from` to the code values of a component.
Encoding encoding_of(const UpresFormat &format, int component, Range from);

// Views of a picture. `targets_of` gives each component the encoding from its own range.
Sources sources_of(const UpresFormat &format, const Planes &planes);
Targets targets_of(const UpresFormat &format, const Planes &planes);

} // namespace upres
