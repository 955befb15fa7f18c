// IEEE half precision, on the host and in kernels.
#pragma once

#include <cstring>

#include "core/portable.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace upres {

constexpr float max_half = 65504;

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

inline float from_half(uint16_t bits)
{
    return static_cast<float>(same_bits<Half>(bits));
}

} // namespace upres
