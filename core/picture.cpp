#include "core/picture.h"

namespace upres {
namespace {

ptrdiff_t aligned_pitch(int row_bytes)
{
    return align_up<ptrdiff_t>(row_bytes, Backend::alignment);
}

} // namespace

Picture::Picture(Backend &backend, const UpresFormat &format)
{
    std::array<ptrdiff_t, max_planes + 1> offsets{};
    for (int plane = 0; plane < max_planes; plane++) {
        const Size extent = plane_extent(format, plane);
        planes_.pitch[plane] = aligned_pitch(extent.width);
        offsets[plane + 1] = offsets[plane] + planes_.pitch[plane] * extent.height;
    }
    memory_ = Buffer(backend, offsets[max_planes]);
    for (int plane = 0; plane < max_planes; plane++)
        planes_.data[plane] = memory_.data() + offsets[plane];
}

size_t LevelView::bytes(Size size)
{
    return aligned_pitch(2 * size.width) * size.height;
}

Source LevelView::source() const
{
    return {data_, aligned_pitch(2 * size_.width), size_.width, size_.height, 2, 2, 0, max_level};
}

Target LevelView::target() const
{
    constexpr Encoding unchanged{0, 1 << Encoding::bits, max_level};
    return {data_, aligned_pitch(2 * size_.width), size_.width, size_.height, 2, 2, 0, 0, unchanged};
}

void copy_picture(Backend &backend, const UpresFormat &format, const Planes &to, bool to_host,
                  const Planes &from, bool from_host)
{
    for (int plane = 0; plane < max_planes; plane++) {
        const Size extent = plane_extent(format, plane);
        if (extent.height)
            backend.copy({to.data[plane], to.pitch[plane], to_host},
                         {from.data[plane], from.pitch[plane], from_host}, extent);
    }
}

} // namespace upres
