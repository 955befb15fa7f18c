#include "core/resample/colour.h"

#include <cmath>

#include "core/error.h"
#include "core/format.h"

namespace upres {
namespace {

using Matrix = std::array<std::array<double, 3>, 3>;

constexpr Matrix identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

struct LumaShares {
    double red, blue;
    double green() const { return 1 - red - blue; }
};

// BT.470BG and BT.601 are two names for one matrix.
int canonical(int matrix)
{
    return matrix == UPRES_MATRIX_BT470BG ? UPRES_MATRIX_BT601 : matrix;
}

LumaShares luma_shares(const UpresFormat &format)
{
    switch (canonical(format.matrix)) {
    case UPRES_MATRIX_BT709:
        return {0.2126, 0.0722};
    case UPRES_MATRIX_FCC:
        return {0.30, 0.11};
    case UPRES_MATRIX_SMPTE240M:
        return {0.212, 0.087};
    case UPRES_MATRIX_BT2020:
        return {0.2627, 0.0593};
    case UPRES_MATRIX_BT601:
        break;
    default:
        if (format.family != UPRES_FAMILY_GRAY)
            fail(UPRES_ERROR_ARGUMENT,
                 "colour matrix %d (H.273) cannot be converted; only BT.601, BT.709, BT.2020 non-constant, "
                 "FCC "
                 "and SMPTE 240M can. Keep the same matrix on both sides, and use no model that works in RGB",
                 format.matrix);
    }
    return {0.299, 0.114};
}

Matrix to_rgb(const UpresFormat &format)
{
    if (format.family == UPRES_FAMILY_RGB)
        return identity;
    const LumaShares k = luma_shares(format);
    const double red = 2 * (1 - k.red);
    const double blue = 2 * (1 - k.blue);
    return {{{1, 0, red}, {1, -blue * k.blue / k.green(), -red * k.red / k.green()}, {1, blue, 0}}};
}

Matrix from_rgb(const UpresFormat &format)
{
    if (format.family == UPRES_FAMILY_RGB)
        return identity;
    const LumaShares k = luma_shares(format);
    const double red = 2 * (1 - k.red);
    const double blue = 2 * (1 - k.blue);
    return {{{k.red, k.green(), k.blue},
             {-k.red / blue, -k.green() / blue, 0.5},
             {0.5, -k.green() / red, -k.blue / red}}};
}

} // namespace

bool needs_colour_matrix(const UpresFormat &from, const UpresFormat &to)
{
    if (from.family == UPRES_FAMILY_YUV && to.family == UPRES_FAMILY_YUV)
        return canonical(from.matrix) != canonical(to.matrix);
    return (from.family == UPRES_FAMILY_RGB) != (to.family == UPRES_FAMILY_RGB);
}

ColourMatrix colour_matrix(const UpresFormat &from, const UpresFormat &to)
{
    const Matrix decode = to_rgb(from);
    const Matrix encode = from_rgb(to);
    const double one = 1 << ColourMatrix::bits;
    ColourMatrix result{};
    for (int out = 0; out < colour_components(to); out++) {
        const Range out_range = range_of(to, out);
        double offset = (out_range.zero + 0.5) * one;
        for (int in = 0; in < colour_components(from); in++) {
            const Range in_range = range_of(from, in);
            double gain = 0;
            for (int channel = 0; channel < 3; channel++)
                gain += encode[out][channel] * decode[channel][in];
            result.gain[out][in] =
                static_cast<int32_t>(std::lround(gain * out_range.span / in_range.span * one));
            offset -= result.gain[out][in] * in_range.zero;
        }
        result.offset[out] = std::llround(offset);
    }
    return result;
}

} // namespace upres
