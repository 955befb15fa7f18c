// How kernels are declared, and how they write their results.
#pragma once

#include <type_traits>

#include "core/half.h"
#include "core/samples.h"
#include "cuda/runtime/intrinsics.cuh"
#include "cuda/runtime/order.cuh"

// Opens the definition of a kernel, whose one parameter is `args`. `blocks` should fit on a multiprocessor.
// Its body runs after the kernel before it has finished.
#define UPRES_KERNEL(name, Args, threads, blocks)                                                            \
    __device__ __forceinline__ void name##_body(const Args &args);                                           \
    UPRES_UNORDERED_KERNEL(name, Args, threads, blocks)                                                      \
    {                                                                                                        \
        wait_for_previous();                                                                                 \
        name##_body(args);                                                                                   \
    }                                                                                                        \
    __device__ __forceinline__ void name##_body(const Args &args)

// The same for a kernel that keeps its own order, with the functions of order.cuh.
#define UPRES_UNORDERED_KERNEL(name, Args, threads, blocks)                                                  \
    extern "C" __global__ void __launch_bounds__(threads, blocks) name(const __grid_constant__ Args args)

namespace upres::cuda {

template <typename T, int Count>
struct alignas(sizeof(T) * Count) Vector {
    T values[Count];
};

// Reads one word of constant memory, or two or four that are aligned to their size, with one load.
template <int Count>
__device__ __forceinline__ void load_words(uint32_t *words, const uint32_t *from)
{
    static_assert(Count == 1 || Count == 2 || Count == 4);
    if constexpr (Count == 1) {
        words[0] = __ldg(from);
    } else if constexpr (Count == 2) {
        const uint2 two = __ldg(reinterpret_cast<const uint2 *>(from));
        words[0] = two.x;
        words[1] = two.y;
    } else {
        const uint4 four = __ldg(reinterpret_cast<const uint4 *>(from));
        words[0] = four.x;
        words[1] = four.y;
        words[2] = four.z;
        words[3] = four.w;
    }
}

// Reads 4, 8 or 16 bytes past the L1 cache.
template <typename T>
__device__ __forceinline__ T load_uncached(const T *from)
{
    using Words =
        std::conditional_t<sizeof(T) == 16, uint4, std::conditional_t<sizeof(T) == 8, uint2, uint32_t>>;
    return same_bits<T>(__ldcg(reinterpret_cast<const Words *>(from)));
}

// Writes Count codes to consecutive samples with one store. `address` is aligned to their total size.
template <int Count>
__device__ __forceinline__ void store_packed(uint8_t *address, const Target &target,
                                             const int (&codes)[Count])
{
    if (target.bytes == 1) {
        Vector<uint8_t, Count> packed;
#pragma unroll
        for (int i = 0; i < Count; i++)
            packed.values[i] = static_cast<uint8_t>(codes[i]);
        *reinterpret_cast<Vector<uint8_t, Count> *>(address) = packed;
    } else {
        Vector<uint16_t, Count> packed;
#pragma unroll
        for (int i = 0; i < Count; i++)
            packed.values[i] = static_cast<uint16_t>(static_cast<uint16_t>(codes[i]) << target.shift);
        *reinterpret_cast<Vector<uint16_t, Count> *>(address) = packed;
    }
}

// The codes of a block of levels, Width to a row, whose first lies at (x, y). It equals Target::code(), with
// one branch for the whole block.
template <int Width, int Count>
__device__ __forceinline__ void encode(const Target &target, int x, int y, const int (&levels)[Count],
                                       int (&codes)[Count / Width][Width])
{
#pragma unroll
    for (int i = 0; i < Count; i++)
        codes[i / Width][i % Width] = levels[i];
    if (target.dither) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            codes[i / Width][i % Width] += target.dither_at(x + i % Width, y + i / Width);
    }
#pragma unroll
    for (int i = 0; i < Count; i++)
        codes[i / Width][i % Width] = target.encoding.code(codes[i / Width][i % Width]);
}

// Writes Count levels along row y from column x, leaving out any beyond the right edge.
template <int Count>
__device__ __forceinline__ void store_run(const Target &target, int x, int y, const int (&levels)[Count])
{
    int codes[1][Count];
    encode<Count>(target, x, y, levels, codes);
    if constexpr ((Count & (Count - 1)) == 0) {
        uint8_t *address = target.address(x, y);
        const bool aligned = (reinterpret_cast<uintptr_t>(address) & (Count * target.bytes - 1)) == 0;
        if (aligned && target.step == target.bytes && x + Count <= target.width) {
            store_packed(address, target, codes[0]);
            return;
        }
    }
#pragma unroll
    for (int i = 0; i < Count; i++)
        if (x + i < target.width)
            target.store_code(x + i, y, codes[0][i]);
}

// Writes a block of codes that lies wholly inside the target; x is a multiple of Width. Only their low 16
// bits count.
template <int Rows, int Width>
__device__ __forceinline__ void store_codes(const Target &target, int x, int y,
                                            const int (&codes)[Rows][Width])
{
    constexpr bool packs = (Width & (Width - 1)) == 0;
    const uintptr_t address_bits = reinterpret_cast<uintptr_t>(target.data) | target.pitch;
    uint8_t *address = target.address(x, y);
    if (packs && target.step == target.bytes && (address_bits & (Width * target.bytes - 1)) == 0) {
        if constexpr (packs) {
#pragma unroll
            for (int row = 0; row < Rows; row++)
                store_packed(address + row * target.pitch, target, codes[row]);
        }
    } else if (target.bytes == 1) {
#pragma unroll
        for (int i = 0; i < Rows * Width; i++)
            address[i / Width * target.pitch + i % Width * target.step] =
                static_cast<uint8_t>(codes[i / Width][i % Width]);
    } else {
#pragma unroll
        for (int i = 0; i < Rows * Width; i++)
            *reinterpret_cast<uint16_t *>(address + i / Width * target.pitch + i % Width * target.step) =
                static_cast<uint16_t>(static_cast<uint16_t>(codes[i / Width][i % Width]) << target.shift);
    }
}

// The same for Side x Side levels, row by row.
template <int Side>
__device__ __forceinline__ void store_block(const Target &target, int x, int y,
                                            const int (&levels)[Side * Side])
{
    int codes[Side][Side];
    encode<Side>(target, x, y, levels, codes);
    store_codes(target, x, y, codes);
}

} // namespace upres::cuda
