// Instructions of sm_90a alone: matrix products of a warpgroup, which is four warps, and what feeds them.
#pragma once

#include <cstdint>

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define UPRES_HOPPER_CODE

namespace upres::cuda {

// Starts copying 16 bytes from global to shared memory.
__device__ __forceinline__ void copy_async(void *to, const void *from)
{
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
}

// Waits for this thread's copies. After a barrier, warpgroup products may read them.
__device__ __forceinline__ void finish_copies()
{
    asm volatile("cp.async.wait_all;" ::: "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Describes fp16 weights in shared memory, as 8x8 matrices of 128 bytes with a row for each output. Those of
// the next 8 inputs follow at once, and those of the next 8 outputs after `output_stride` bytes.
__device__ __forceinline__ uint64_t describe_weights(const void *weights, int output_stride)
{
    const uint64_t address = __cvta_generic_to_shared(weights) & 0x3ffff;
    return address >> 4 | uint64_t{128 >> 4} << 16 | static_cast<uint64_t>(output_stride >> 4) << 32;
}

// Keeps the compiler from moving any use of the sums across this point.
template <int Tiles>
__device__ __forceinline__ void pin(float (&sums)[Tiles][4])
{
#pragma unroll
    for (int i = 0; i < 4 * Tiles; i++)
        asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

// Products are started between these two, and their sums may not be touched until finish_products().
template <int Tiles>
__device__ __forceinline__ void begin_products(float (&sums)[Tiles][4])
{
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void commit_products()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Tiles>
__device__ __forceinline__ void finish_products(float (&sums)[Tiles][4])
{
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(sums);
}

// sums += a * weights, for 16 inputs and 24, 48 or 96 outputs. In each warp, `a` and every tile of the sums
// are laid out as for mma_16x8x16().
// clang-format off
#define UPRES_TILE(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define UPRES_TILES(i) UPRES_TILE(i), UPRES_TILE((i) + 1), UPRES_TILE((i) + 2)
#define UPRES_FACTORS "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(weights)

__device__ __forceinline__ void start_product(float (&sums)[3][4], const uint32_t (&a)[4], uint64_t weights)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, %16, 1, 1, 1, 0;"
                 : UPRES_TILES(0) : UPRES_FACTORS);
}

__device__ __forceinline__ void start_product(float (&sums)[6][4], const uint32_t (&a)[4], uint64_t weights)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n48k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23}, "
                 "{%24,%25,%26,%27}, %28, 1, 1, 1, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3) : UPRES_FACTORS);
}

__device__ __forceinline__ void start_product(float (&sums)[12][4], const uint32_t (&a)[4], uint64_t weights)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
                 "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47}, "
                 "{%48,%49,%50,%51}, %52, 1, 1, 1, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3), UPRES_TILES(6), UPRES_TILES(9) : UPRES_FACTORS);
}

#undef UPRES_FACTORS
#undef UPRES_TILES
#undef UPRES_TILE
// clang-format on

} // namespace upres::cuda

#endif
