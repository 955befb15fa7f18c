// Instructions of sm_90a alone: matrix products of a warpgroup, which is four warps, and what feeds them.
#pragma once

#include <cstdint>

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define UPRES_HOPPER_CODE

namespace upres::cuda {

// After this and a barrier, warpgroup products may read what this thread stored in shared memory, and its
// finished copies.
__device__ __forceinline__ void show_copies_to_products()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Describes the right factor of a product, in shared memory: fp16 matrices of 8x8 in 128 bytes, with 8 inputs
// to a row. The strides are the bytes to the matrix of the next 8 inputs, and to that of the next 8 rows.
__device__ __forceinline__ uint64_t describe_matrix(const void *first, int input_stride, int row_stride)
{
    const uint64_t address = __cvta_generic_to_shared(first) & 0x3ffff;
    return address >> 4 | static_cast<uint64_t>(input_stride >> 4) << 16 |
           static_cast<uint64_t>(row_stride >> 4) << 32;
}

__device__ __forceinline__ uint64_t advance_matrix(uint64_t description, int bytes)
{
    return description + (bytes >> 4);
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

// sums += a * b, for 16 inputs and 24, 48, 64 or 96 rows of b. In each warp, `a` and every tile of the sums
// are laid out as for mma_16x8x16().
// clang-format off
#define UPRES_TILE(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define UPRES_TILES(i) UPRES_TILE(i), UPRES_TILE((i) + 1), UPRES_TILE((i) + 2)
#define UPRES_FACTORS "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)

__device__ __forceinline__ void start_product(float (&sums)[3][4], const uint32_t (&a)[4], uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n24k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, %16, 1, 1, 1, 0;"
                 : UPRES_TILES(0) : UPRES_FACTORS);
}

__device__ __forceinline__ void start_product(float (&sums)[6][4], const uint32_t (&a)[4], uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n48k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23}, "
                 "{%24,%25,%26,%27}, %28, 1, 1, 1, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3) : UPRES_FACTORS);
}

__device__ __forceinline__ void start_product(float (&sums)[8][4], const uint32_t (&a)[4], uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
                 "%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3), UPRES_TILE(6), UPRES_TILE(7) : UPRES_FACTORS);
}

__device__ __forceinline__ void start_product(float (&sums)[12][4], const uint32_t (&a)[4], uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
                 "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47}, "
                 "{%48,%49,%50,%51}, %52, 1, 1, 1, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3), UPRES_TILES(6), UPRES_TILES(9) : UPRES_FACTORS);
}

// The same with `a` in shared memory too, as 64 rows that are described like those of b.
__device__ __forceinline__ void start_product(float (&sums)[12][4], uint64_t a, uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
                 "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47}, "
                 "%48, %49, 1, 1, 1, 0, 0;"
                 : UPRES_TILES(0), UPRES_TILES(3), UPRES_TILES(6), UPRES_TILES(9) : "l"(a), "l"(b));
}

#undef UPRES_FACTORS
#undef UPRES_TILES
#undef UPRES_TILE
// clang-format on

} // namespace upres::cuda

#endif
