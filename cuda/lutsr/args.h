// What the lutsr kernels and their host code share.
#pragma once

#include "core/lutsr/rotnet.h"

namespace upres::lutsr {

constexpr int threads = 256;
constexpr int tile_width = 32; // input pixels of one block
constexpr int tile_height = 16;

// On the GPU an entry is stored plus 128, and a block is padded to one 4- or 16-byte load.
constexpr int entry_bias = 128;

UPRES_INLINE constexpr int block_bytes(int scale)
{
    return scale == 2 ? 4 : 16;
}

// Strides in bytes. The nodes that neighbouring pixels read differ by a step or two along any of the axes;
// the padding puts those in different banks of the L1 cache, where strides of 17^n would use only two.
UPRES_INLINE constexpr Strides strides_for(int scale)
{
    return scale == 2 ? Strides{4 * 5607, 4 * 329, 4 * 19, 4} : Strides{16 * 5236, 16 * 307, 16 * 18, 16};
}

UPRES_INLINE constexpr uint32_t table_bytes(int scale)
{
    return nodes * strides_for(scale).a;
}

struct UpscaleArgs {
    Source source;
    Target target;
    const uint8_t *tables;
    WeightMap weights; // read only by the kernels for ROT-Net
    Convention convention;
};

struct WeighArgs {
    Source source;
    const RotNet *net;
    WeightMap weights;
};

} // namespace upres::lutsr
