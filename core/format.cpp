#include "core/format.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace upres {
namespace {

constexpr int max_step = 16; // bytes; the widest packed pixel has 8

// A subsampled sample lies on the first (0), the middle (0.5) or the last (1) pixel of its group. By
// UpresSiting: across, then down.
constexpr double positions[][2] = {{0, 0.5}, {0.5, 0.5}, {0, 0}, {0.5, 0}, {0, 1}, {0.5, 1}};

Axis axis_of(int pixels, int shift, double position)
{
    const int group = 1 << shift;
    return {divide_up(pixels, group), (0.5 + position * (group - 1)) / pixels, double(group) / pixels};
}

Axis enlarged(const Axis &axis, Factor factor)
{
    const double spacing = axis.spacing / factor.value();
    return {factor.times(axis.count), axis.first - (axis.spacing - spacing) / 2, spacing};
}

Axis subsampled(const Axis &axis, int shift, double position)
{
    const int group = 1 << shift;
    return {divide_up(axis.count, group), axis.first + position * (group - 1) * axis.spacing,
            group * axis.spacing};
}

void validate_component(const UpresFormat &format, const char *name, int index)
{
    const UpresComponent &component = format.components[index];
    const int bytes = sample_bytes(format);
    const bool fits = component.plane >= 0 && component.plane < max_planes && component.step <= max_step &&
                      component.offset >= 0 && component.step >= bytes &&
                      component.offset <= component.step - bytes;
    if (!fits || component.step % bytes || component.offset % bytes)
        fail(UPRES_ERROR_ARGUMENT,
             "%s component %d has plane %d, step %d and offset %d, which is no layout of %d-byte samples",
             name, index, component.plane, component.step, component.offset, bytes);
}

} // namespace

std::string Factor::name() const
{
    return text("%d%s", up / down, down == 1 ? "" : ".5");
}

bool Axis::operator==(const Axis &other) const
{
    constexpr double tolerance = 1e-12;
    return count == other.count && std::abs(first - other.first) < tolerance &&
           std::abs(spacing - other.spacing) < tolerance;
}

Grid Grid::enlarged(Factor factor) const
{
    return {upres::enlarged(x, factor), upres::enlarged(y, factor)};
}

Grid Grid::subsampled(int shift_x, int shift_y, UpresSiting siting) const
{
    return {upres::subsampled(x, shift_x, positions[siting][0]),
            upres::subsampled(y, shift_y, positions[siting][1])};
}

void validate(const UpresFormat &format, const char *name, int max_side)
{
    if (std::min(format.width, format.height) < 1 || std::max(format.width, format.height) > max_side)
        fail(UPRES_ERROR_ARGUMENT, "the %s is %dx%d, but the limit is 1 to %d pixels a side", name,
             format.width, format.height, max_side);
    const auto require = [name](const char *field, int value, int low, int high) {
        require_range(text("the %s's %s", name, field).c_str(), value, low, high);
    };
    require("memory", format.memory, UPRES_MEMORY_HOST, UPRES_MEMORY_CUDA);
    require("family", format.family, UPRES_FAMILY_YUV, UPRES_FAMILY_RGB);
    require("alpha", format.alpha, UPRES_ALPHA_NONE, UPRES_ALPHA_PADDING);
    require("alpha_mode", format.alpha_mode, UPRES_ALPHA_MODE_UNKNOWN, UPRES_ALPHA_MODE_STRAIGHT);
    require("siting", format.siting, UPRES_SITING_LEFT, UPRES_SITING_BOTTOM);
    require("depth", format.depth, 8, level_bits);
    require("shift", format.shift, 0, 8 * sample_bytes(format) - format.depth);
    require("chroma_shift_x", format.chroma_shift_x, 0, 2);
    require("chroma_shift_y", format.chroma_shift_y, 0, 2);
    for (int component = 0; component < max_components; component++)
        if (is_stored(format, component))
            validate_component(format, name, component);
}

UpresFormat converted_format(const UpresFormat &format, UpresFamily family)
{
    if (format.family == family || (format.family == UPRES_FAMILY_GRAY && family == UPRES_FAMILY_YUV))
        return format;
    UpresFormat converted = format;
    converted.family = family;
    converted.depth = level_bits;
    converted.shift = converted.chroma_shift_x = converted.chroma_shift_y = 0;
    converted.full_range = family == UPRES_FAMILY_RGB;
    converted.matrix = UPRES_MATRIX_BT709;
    for (int component = 0; component < max_components; component++)
        converted.components[component] = {component, 2, 0};
    return converted;
}

int colour_components(const UpresFormat &format)
{
    return format.family == UPRES_FAMILY_GRAY ? 1 : 3;
}

bool is_chroma(const UpresFormat &format, int component)
{
    return format.family == UPRES_FAMILY_YUV && (component == 1 || component == 2);
}

bool chroma_is_alike(const UpresFormat &format)
{
    return format.family != UPRES_FAMILY_RGB && format.components[1].step == format.components[2].step;
}

bool is_stored(const UpresFormat &format, int component)
{
    return component == alpha_component ? format.alpha != UPRES_ALPHA_NONE
                                        : component < colour_components(format);
}

int sample_bytes(const UpresFormat &format)
{
    return format.depth > 8 ? 2 : 1;
}

Grid grid_of(const UpresFormat &format, int component)
{
    if (!is_chroma(format, component))
        return {axis_of(format.width, 0, 0), axis_of(format.height, 0, 0)};
    const double *position = positions[format.siting];
    return {axis_of(format.width, format.chroma_shift_x, position[0]),
            axis_of(format.height, format.chroma_shift_y, position[1])};
}

Range range_of(const UpresFormat &format, int component)
{
    const bool chroma = is_chroma(format, component);
    const double neutral = chroma ? 128 * levels_per_code : 0;
    if (format.full_range || component == alpha_component)
        return {neutral, std::ldexp((1 << format.depth) - 1, level_bits - format.depth)};
    return chroma ? Range{neutral, 224 * levels_per_code}
                  : Range{16 * levels_per_code, 219 * levels_per_code};
}

Size plane_extent(const UpresFormat &format, int plane)
{
    Size extent{0, 0};
    for (int index = 0; index < max_components; index++) {
        const UpresComponent &component = format.components[index];
        if (!is_stored(format, index) || component.plane != plane)
            continue;
        const Size size = grid_of(format, index).size();
        const int row_end = (size.width - 1) * component.step + component.offset + sample_bytes(format);
        extent = {std::max(extent.width, row_end), std::max(extent.height, size.height)};
    }
    return extent;
}

Encoding encoding_of(const UpresFormat &format, int component, Range from)
{
    const Range to = range_of(format, component);
    const double unit = std::ldexp(1, Encoding::bits + format.depth - level_bits); // one output level
    const int64_t multiply = std::llround(to.span / from.span * unit);
    // Made from the rounded factor, so that black and neutral chroma map exactly.
    const int64_t add = std::llround(to.zero * unit - from.zero * double(multiply));
    return {add + (1 << (Encoding::bits - 1)), static_cast<int>(multiply), (1 << format.depth) - 1};
}

Sources sources_of(const UpresFormat &format, const Planes &planes)
{
    const Targets targets = targets_of(format, planes);
    const int unused_bits = level_bits - format.depth;
    Sources sources{};
    for (int index = 0; index < max_components; index++) {
        const Target &view = targets[index];
        if (is_stored(format, index))
            sources[index] = {view.data,
                              view.pitch,
                              view.width,
                              view.height,
                              view.step,
                              view.bytes,
                              unused_bits - view.shift,
                              max_level >> unused_bits << unused_bits};
    }
    return sources;
}

Targets targets_of(const UpresFormat &format, const Planes &planes)
{
    Targets targets{};
    for (int index = 0; index < max_components; index++) {
        if (!is_stored(format, index))
            continue;
        const UpresComponent &component = format.components[index];
        const Size size = grid_of(format, index).size();
        targets[index] = {planes.data[component.plane] + component.offset,
                          planes.pitch[component.plane],
                          size.width,
                          size.height,
                          component.step,
                          sample_bytes(format),
                          format.shift,
                          0,
                          encoding_of(format, index, range_of(format, index))};
    }
    return targets;
}

} // namespace upres
