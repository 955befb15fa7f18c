// Planes of wavelet coefficients, and how their samples are stored and extended beyond the edges.
#pragma once

#include <cstring>

#include "core/portable.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace upres::wavelet {

constexpr int max_levels = 5;
constexpr int details = 3; // bands on a level: high-pass down the columns, along the rows, and both

template <typename To, typename From>
UPRES_INLINE To same_bits(From value)
{
    static_assert(sizeof(To) == sizeof(From));
    To result;
    memcpy(static_cast<void *>(&result), &value, sizeof(result));
    return result;
}

// An IEEE binary16 number. It is for storage only: arithmetic is in float.
class Half {
public:
    Half() = default;

#ifdef __CUDA_ARCH__
    UPRES_INLINE explicit Half(float value) : bits_(__half_as_ushort(__float2half_rn(value))) {}
    UPRES_INLINE explicit operator float() const
    {
        return __half2float(__ushort_as_half(bits_));
    }
#else
    // Rounds to the nearest, ties to even. There are no branches, so that loops over rows vectorise.
    UPRES_INLINE explicit Half(float value)
    {
        const auto bits = same_bits<uint32_t>(value);
        const uint32_t size = bits & 0x7fffffff;
        const uint32_t normal = (size - (bias_step << 23) + 0xfff + ((size >> 13) & 1)) >> 13;
        // Next to 0.5 a float's last place is worth 2^-24, as is a subnormal's.
        const uint32_t subnormal = same_bits<uint32_t>(same_bits<float>(size) + 0.5f) & 0x7ff;
        const uint32_t number = size < (bias_step + 1) << 23 ? subnormal : lesser(normal, infinity);
        bits_ = static_cast<uint16_t>(((bits >> 16) & 0x8000) | (size > 0x7f800000 ? not_a_number : number));
    }

    UPRES_INLINE explicit operator float() const
    {
        const uint32_t size = bits_ & 0x7fff;
        const uint32_t normal = (size << 13) + ((size < infinity ? bias_step : 2 * bias_step) << 23);
        const auto subnormal = same_bits<uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24f);
        return same_bits<float>(((bits_ & 0x8000u) << 16) | (size < 0x400 ? subnormal : normal));
    }
#endif

private:
    static constexpr uint32_t bias_step = 127 - 15; // between the two formats' exponents
    static constexpr uint32_t infinity = 0x7c00;
    static constexpr uint32_t not_a_number = 0x7e00;

    uint16_t bits_;
};

// It spans less than 4 GiB, since offsets of 32 bits cost a kernel half as much as those of 64.
struct Plane {
    uint8_t *data;
    unsigned pitch; // bytes between rows
    int width, height;

    template <typename Sample>
    UPRES_INLINE Sample *row(int y) const
    {
        return reinterpret_cast<Sample *>(data + y * pitch);
    }

    template <typename Sample>
    UPRES_INLINE Sample &at(int x, int y) const
    {
        return *reinterpret_cast<Sample *>(data + (y * pitch + x * unsigned{sizeof(Sample)}));
    }
};

// Whole-sample symmetry, as in JPEG 2000: ... 2 1 | 0 1 2 ... count - 1 | count - 2 ...
UPRES_INLINE int mirror(int index, int count)
{
    const int last = count - 1;
    index = index < 0 ? -index : index;
    if (index > 2 * last)
        index = last == 0 ? 0 : index % (2 * last);
    return lesser(index, 2 * last - index);
}

// Periodic extension.
UPRES_INLINE int wrap(int index, int count)
{
    if (index < 0 || index >= count)
        index %= count;
    return index < 0 ? index + count : index;
}

// A level of the undecimated transform is done in strips of `strip` rows that are 2^level apart.
UPRES_INLINE int strip_count(int height, int level, int strip)
{
    return divide_up(height, strip << level) << level;
}

UPRES_INLINE int strip_start(int index, int level, int strip)
{
    return (index >> level) * (strip << level) + (index & ((1 << level) - 1));
}

} // namespace upres::wavelet
