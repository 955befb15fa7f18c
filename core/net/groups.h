// The layout of tensors on the GPU, which a caller may also give a network's input in.
//
// Values are fp16. Eight channels of one position make a *group* of 16 bytes, and a row of a tensor is
//
//     [channels 0-7 of every column] [channels 8-15 of every column] ...
//
// Eight neighbouring columns are then one 8x8 matrix for the tensor cores, which fills the banks of shared
// memory exactly at any column.
#pragma once

#include "core/format.h"
#include "core/half.h"

namespace upres::net {

constexpr int group_channels = 8;

struct alignas(16) Group {
    Half channels[group_channels];
};

constexpr int group_bytes = sizeof(Group);

UPRES_INLINE constexpr int groups_for(int channels)
{
    return divide_up(channels, group_channels);
}

// The planes of a packed input node. Spare channels of the last group must be finite.
struct PackedPlanes {
    Group *data;
    int groups;
    int pitch; // columns from one group to the next
    Size size;

    static PackedPlanes shaped(Size size, int channels)
    {
        return {nullptr, groups_for(channels), align_up(size.width, 8), size};
    }

    // The inverse of source(0).
    static PackedPlanes of(const Source &first, int channels)
    {
        PackedPlanes planes = shaped({first.width, first.height}, channels);
        planes.data = reinterpret_cast<Group *>(const_cast<uint8_t *>(first.data));
        return planes;
    }

    size_t bytes() const { return sizeof(Group) * groups * pitch * size.height; }

    UPRES_INLINE Group *at(int x, int y, int group) const
    {
        return data + (static_cast<ptrdiff_t>(y * groups + group) * pitch + x);
    }

    // For Net::run(). Its "levels" are the bits of the values.
    Source source(int channel) const
    {
        const Half *first = at(0, 0, channel / group_channels)->channels + channel % group_channels;
        const ptrdiff_t row_bytes = ptrdiff_t{group_bytes} * groups * pitch;
        return {reinterpret_cast<const uint8_t *>(first),
                row_bytes,
                size.width,
                size.height,
                group_bytes,
                sizeof(Half),
                0,
                max_level};
    }
};

} // namespace upres::net
