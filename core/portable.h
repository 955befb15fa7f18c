// What code needs in order to compile for both the host and the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define UPRES_INLINE __host__ __device__ __forceinline__
#else
#define UPRES_INLINE inline __attribute__((always_inline))
#endif

// Before a loop that must be unrolled on the GPU, so that the arrays it indexes stay in registers.
#ifdef __CUDA_ARCH__
#define UPRES_UNROLL _Pragma("unroll")
#else
#define UPRES_UNROLL
#endif

namespace upres {

template <typename T>
UPRES_INLINE constexpr T lesser(T a, T b)
{
    return a < b ? a : b;
}

template <typename T>
UPRES_INLINE constexpr T greater(T a, T b)
{
    return a > b ? a : b;
}

template <typename T>
UPRES_INLINE constexpr T clamp(T value, T low, T high)
{
    return lesser(greater(value, low), high);
}

template <typename T>
UPRES_INLINE constexpr T divide_up(T value, T divisor)
{
    return (value + divisor - 1) / divisor;
}

template <typename T>
UPRES_INLINE constexpr T align_up(T value, T multiple)
{
    return divide_up(value, multiple) * multiple;
}

// value / 2^bits, to the nearest integer, with halves rounded up.
UPRES_INLINE constexpr int shift_rounded(int value, int bits)
{
    return (value + ((1 << bits) >> 1)) >> bits;
}

} // namespace upres
