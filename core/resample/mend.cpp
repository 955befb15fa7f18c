#include "core/resample/mend.h"

#include <cmath>

namespace upres {
namespace {

Positions positions_of(const Axis &from, const Axis &to)
{
    const auto fixed = [&](double distance) {
        return std::llround(std::ldexp(distance / from.spacing, Positions::bits));
    };
    return {fixed(to.first - from.first), fixed(to.spacing)};
}

} // namespace

MendArgs mend_args(const UpresFormat &format, int component, const Grid &from, const Grid &to)
{
    const Range range = range_of(format, component);
    MendArgs args{};
    args.columns = positions_of(from.x, to.x);
    args.rows = positions_of(from.y, to.y);
    args.chroma = is_chroma(format, component);
    args.shift_x = args.chroma ? format.chroma_shift_x : 0;
    args.shift_y = args.chroma ? format.chroma_shift_y : 0;
    args.zero = static_cast<int>(range.zero);
    args.span = static_cast<int>(args.chroma ? range.span / 2 : range.span);
    args.luma_zero = static_cast<int>(range_of(format, 0).zero);
    args.luma_span = static_cast<int>(range_of(format, 0).span);
    return args;
}

} // namespace upres
