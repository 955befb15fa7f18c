// One component of a picture, to read or to write, whatever its depth and packing.
//
// Methods work in levels: code values scaled to 16 bits by a shift, so that 8-bit 128 and 10-bit 512 are both
// level 32768. A Source gives levels, and a Target turns levels into the output's code values.
#pragma once

#include "core/portable.h"

namespace upres {

constexpr int level_bits = 16;
constexpr int max_level = 65535;
constexpr int levels_per_code = 256; // in one 8-bit code value

struct Source {
    const uint8_t *data; // the first sample
    ptrdiff_t pitch;     // bytes between rows
    int width, height;
    int step;  // bytes between samples
    int bytes; // in a sample: 1 or 2
    int up;    // level = (sample << up) & mask
    int mask;

    UPRES_INLINE const uint8_t *row(int y) const { return data + y * pitch; }
    UPRES_INLINE int level(int sample) const { return (sample << up) & mask; }

    UPRES_INLINE int load(const uint8_t *sample) const
    {
        return level(bytes == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample));
    }

    UPRES_INLINE int at(int x, int y) const { return load(row(y) + static_cast<ptrdiff_t>(x * step)); }

    // As at(), with the edge samples repeated outside the picture.
    UPRES_INLINE int clamped(int x, int y) const
    {
        return at(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
    }
};

// The affine map from levels to code values. It covers a change of depth and of range.
struct Encoding {
    static constexpr int bits = 30;
    int64_t add; // includes the half that rounds
    int multiply;
    int max_code;

    // Gives one code, whatever the level.
    static constexpr Encoding constant(int code, int max_code)
    {
        return {int64_t{code} << bits, 0, max_code};
    }

    // `level` may overshoot 0 to 65535.
    UPRES_INLINE int code(int level) const
    {
        return clamp(static_cast<int>((static_cast<int64_t>(level) * multiply + add) >> bits), 0, max_code);
    }
};

// The place of (x, y) in Bayer's 8x8 matrix, 0 to 63: the bits of x ^ y and of y, interleaved and reversed.
UPRES_INLINE constexpr int bayer_rank(int x, int y)
{
    const int across = (x & 1) << 4 | (x & 2) << 1 | (x & 4) >> 2;
    const int down = (y & 1) << 4 | (y & 2) << 1 | (y & 4) >> 2;
    return 2 * across ^ 3 * down;
}

struct Target {
    uint8_t *data;
    ptrdiff_t pitch;
    int width, height;
    int step;
    int bytes;
    int shift;  // sample = code << shift
    int dither; // the levels in one code value, or 0 for no dither
    Encoding encoding;

    UPRES_INLINE uint8_t *address(int x, int y) const
    {
        return data + y * pitch + static_cast<ptrdiff_t>(x * step);
    }

    // In levels. It stays under half a code value, so a level that has an exact code always gets that one.
    UPRES_INLINE int dither_at(int x, int y) const { return (2 * bayer_rank(x, y) - 63) * dither / 128; }

    UPRES_INLINE int code(int x, int y, int level) const
    {
        return encoding.code(dither ? level + dither_at(x, y) : level);
    }

    UPRES_INLINE int load_code(int x, int y) const
    {
        const uint8_t *sample = address(x, y);
        return (bytes == 1 ? *sample : *reinterpret_cast<const uint16_t *>(sample)) >> shift;
    }

    UPRES_INLINE void store_code(int x, int y, int code) const
    {
        if (bytes == 1)
            *address(x, y) = static_cast<uint8_t>(code);
        else
            *reinterpret_cast<uint16_t *>(address(x, y)) = static_cast<uint16_t>(code << shift);
    }

    UPRES_INLINE void store(int x, int y, int level) const { store_code(x, y, code(x, y, level)); }
};

} // namespace upres
