// The pixel formats of the tests, written out from FFmpeg's definitions.
#include "tests/unit/harness/image.h"

namespace test {
namespace {

// Planes, then steps and offsets in samples.
using Layout = std::array<UpresComponent, 4>;
constexpr Layout planar{{{0, 1, 0}, {1, 1, 0}, {2, 1, 0}, {3, 1, 0}}};
constexpr Layout planar_gbr{{{2, 1, 0}, {0, 1, 0}, {1, 1, 0}, {3, 1, 0}}};
constexpr Layout uv_pairs{{{0, 1, 0}, {1, 2, 0}, {1, 2, 1}}};
constexpr Layout vu_pairs{{{0, 1, 0}, {1, 2, 1}, {1, 2, 0}}};
constexpr Layout packed_rgb{{{0, 3, 0}, {0, 3, 1}, {0, 3, 2}}};
constexpr Layout packed_rgba{{{0, 4, 0}, {0, 4, 1}, {0, 4, 2}, {0, 4, 3}}};
constexpr Layout packed_bgra{{{0, 4, 2}, {0, 4, 1}, {0, 4, 0}, {0, 4, 3}}};
constexpr Layout packed_ya{{{0, 2, 0}, {}, {}, {0, 2, 1}}};

struct Description {
    const char *name;
    UpresFamily family;
    UpresAlpha alpha;
    int depth, shift, chroma_shift_x, chroma_shift_y;
    Layout layout;
};

constexpr UpresFamily yuv = UPRES_FAMILY_YUV, gray = UPRES_FAMILY_GRAY, rgb = UPRES_FAMILY_RGB;
constexpr UpresAlpha opaque = UPRES_ALPHA_NONE, alpha = UPRES_ALPHA_PRESENT, padded = UPRES_ALPHA_PADDING;

constexpr Description descriptions[] = {
    {"nv12", yuv, opaque, 8, 0, 1, 1, uv_pairs},     {"nv21", yuv, opaque, 8, 0, 1, 1, vu_pairs},
    {"nv16", yuv, opaque, 8, 0, 1, 0, uv_pairs},     {"p010", yuv, opaque, 10, 6, 1, 1, uv_pairs},
    {"p012", yuv, opaque, 12, 4, 1, 1, uv_pairs},    {"p016", yuv, opaque, 16, 0, 1, 1, uv_pairs},
    {"p210", yuv, opaque, 10, 6, 1, 0, uv_pairs},    {"p216", yuv, opaque, 16, 0, 1, 0, uv_pairs},
    {"yuv410p", yuv, opaque, 8, 0, 2, 2, planar},    {"yuv411p", yuv, opaque, 8, 0, 2, 0, planar},
    {"yuv420p", yuv, opaque, 8, 0, 1, 1, planar},    {"yuv422p", yuv, opaque, 8, 0, 1, 0, planar},
    {"yuv440p", yuv, opaque, 8, 0, 0, 1, planar},    {"yuv444p", yuv, opaque, 8, 0, 0, 0, planar},
    {"yuv420p10", yuv, opaque, 10, 0, 1, 1, planar}, {"yuv422p10", yuv, opaque, 10, 0, 1, 0, planar},
    {"yuv444p10", yuv, opaque, 10, 0, 0, 0, planar}, {"yuv444p10msb", yuv, opaque, 10, 6, 0, 0, planar},
    {"yuv420p12", yuv, opaque, 12, 0, 1, 1, planar}, {"yuv444p16", yuv, opaque, 16, 0, 0, 0, planar},
    {"yuva420p", yuv, alpha, 8, 0, 1, 1, planar},    {"yuva444p10", yuv, alpha, 10, 0, 0, 0, planar},
    {"gray", gray, opaque, 8, 0, 0, 0, planar},      {"gray10", gray, opaque, 10, 0, 0, 0, planar},
    {"gray16", gray, opaque, 16, 0, 0, 0, planar},   {"ya8", gray, alpha, 8, 0, 0, 0, packed_ya},
    {"gbrp", rgb, opaque, 8, 0, 0, 0, planar_gbr},   {"gbrap12", rgb, alpha, 12, 0, 0, 0, planar_gbr},
    {"rgb24", rgb, opaque, 8, 0, 0, 0, packed_rgb},  {"rgba", rgb, alpha, 8, 0, 0, 0, packed_rgba},
    {"bgr0", rgb, padded, 8, 0, 0, 0, packed_bgra},  {"rgba64", rgb, alpha, 16, 0, 0, 0, packed_rgba},
};

} // namespace

UpresFormat format(const std::string &name, int width, int height)
{
    for (const Description &known : descriptions) {
        if (name != known.name)
            continue;
        UpresFormat result;
        upres_format_init(&result, sizeof result);
        result.width = width;
        result.height = height;
        result.family = known.family;
        result.alpha = known.alpha;
        result.depth = known.depth;
        result.shift = known.shift;
        result.chroma_shift_x = known.chroma_shift_x;
        result.chroma_shift_y = known.chroma_shift_y;
        result.full_range = known.family != yuv;
        const int bytes = known.depth > 8 ? 2 : 1;
        for (int index = 0; index < 4; index++) {
            const UpresComponent &component = known.layout[index];
            result.components[index] = {component.plane, component.step * bytes, component.offset * bytes};
        }
        return result;
    }
    fail(__FILE__, __LINE__, "the tests know no format " + name);
}

std::vector<std::string> format_names()
{
    std::vector<std::string> names;
    for (const Description &known : descriptions)
        names.emplace_back(known.name);
    return names;
}

} // namespace test
