// Inline PTX for every supported card, and dynamic shared memory.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

namespace upres::cuda {

// The block's dynamic shared memory, aligned to 16 bytes.
template <typename T>
__device__ __forceinline__ T *dynamic_shared()
{
    extern __shared__ __align__(16) uint8_t dynamic_shared_memory[];
    return reinterpret_cast<T *>(dynamic_shared_memory);
}

// As __syncthreads(), for a block whose warps run different code.
template <int Threads>
__device__ __forceinline__ void meet_from_any_branch()
{
    asm volatile("barrier.sync 1, %0;" ::"n"(Threads) : "memory");
}

// Two floats as fp16 in one word, `low` in its low half.
__device__ __forceinline__ uint32_t pack_halves(float low, float high)
{
    const __half2 pair = __floats2half2_rn(low, high);
    return *reinterpret_cast<const uint32_t *>(&pair);
}

// The same after ReLU, which sm_80 does in the conversion.
__device__ __forceinline__ uint32_t pack_halves_relu(float low, float high)
{
#if __CUDA_ARCH__ >= 800
    uint32_t pair;
    asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return pack_halves(fmaxf(low, 0.0f), fmaxf(high, 0.0f));
#endif
}

__device__ __forceinline__ uint32_t word_of(const __half2 &pair)
{
    return reinterpret_cast<const uint32_t &>(pair);
}

// The bits of `a` where the mask is set, and else those of `b`.
__device__ __forceinline__ __half2 chosen(uint32_t mask, __half2 a, const __half2 &b)
{
    auto &word = reinterpret_cast<uint32_t &>(a);
    word = (word & mask) | (word_of(b) & ~mask);
    return a;
}

// Of each half. A NaN in `x` gives the other. sm_75 lacks these, and the toolkit's go through fp32.
__device__ __forceinline__ __half2 at_least(const __half2 &x, const __half2 &least)
{
#if __CUDA_ARCH__ >= 800
    return __hmax2(x, least);
#else
    return chosen(__hgt2_mask(x, least), x, least);
#endif
}

__device__ __forceinline__ __half2 at_most(const __half2 &x, const __half2 &most)
{
#if __CUDA_ARCH__ >= 800
    return __hmin2(x, most);
#else
    return chosen(__hlt2_mask(x, most), x, most);
#endif
}

// Tensor-core products of a whole warp: sum += a * b, with fp16 factors. With g = lane / 4 and t = lane % 4,
//   sum[0], sum[1] are row g, columns 2t and 2t + 1; sum[2], sum[3] are the same of row g + 8;
//   a0 is row g, k = 2t and 2t + 1; a1 is the same of row g + 8; b0 is column g, k = 2t and 2t + 1.
__device__ __forceinline__ void mma_16x8x8(float (&sum)[4], uint32_t a0, uint32_t a1, uint32_t b0)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a0), "r"(a1), "r"(b0));
}

// Two of those in one instruction, from sm_80: (a[0], a[1]) with b0, and (a[2], a[3]) with b1.
__device__ __forceinline__ void mma_16x8x16(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    mma_16x8x8(sum, a[0], a[1], b0);
    mma_16x8x8(sum, a[2], a[3], b1);
#endif
}

// Loads four 8x8 fp16 matrices from shared memory. Lane i gives the address of row i % 8 of matrix i / 8,
// and receives columns 2t and 2t + 1 of row g of each.
__device__ __forceinline__ void load_matrices(uint32_t (&matrices)[4], const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row)))
                 : "memory");
}

// As load_words() for 2 or 4. The compiler leaves this one where it stands, and does not put it off until its
// use.
template <int Count>
__device__ __forceinline__ void preload_words(uint32_t *words, const uint32_t *from)
{
    static_assert(Count == 2 || Count == 4);
    if constexpr (Count == 2)
        asm volatile("ld.global.nc.v2.b32 {%0,%1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(from));
    else
        asm volatile("ld.global.nc.v4.b32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "l"(from));
}

// A sample of 1 or 2 bytes from global memory, or else 0. Nothing waits for it until value(): there is no
// branch, and each size has a register of its own, since even a load that is switched off waits for its
// register.
class PendingSample {
public:
    __device__ __forceinline__ void load(const uint8_t *address, int bytes)
    {
        one_ = two_ = 0;
        asm volatile("{ .reg .pred one, two; setp.eq.s32 one, %3, 1; setp.eq.s32 two, %3, 2;"
                     "  @one ld.global.u8 %0, [%2]; @two ld.global.u16 %1, [%2]; }"
                     : "+r"(one_), "+r"(two_)
                     : "l"(address), "r"(bytes)
                     : "memory");
    }

    __device__ __forceinline__ int value() const { return one_ | two_; }

private:
    int one_ = 0, two_ = 0;
};

// Clamps a code value and rounds it down, into the low 16 bits. Next to 2^23 a float's last place is worth 1,
// so an addition does that, and faster than a conversion.
__device__ __forceinline__ uint32_t floor_code(float value, float low, float high)
{
    return __float_as_uint(__fadd_rd(fminf(fmaxf(value, low), high), 0x1p23F));
}

// Stores the low 1 or 2 bytes of a sample, or else nothing.
__device__ __forceinline__ void store_sample(uint8_t *address, int bytes, uint32_t sample)
{
    asm volatile("{ .reg .pred one, two; setp.eq.s32 one, %1, 1; setp.eq.s32 two, %1, 2;"
                 "  @one st.global.u8 [%0], %2; @two st.global.u16 [%0], %2; }" ::"l"(address),
                 "r"(bytes), "r"(sample)
                 : "memory");
}

// Transposes an 8x8 matrix, which the warp holds as load_matrices() leaves it.
__device__ __forceinline__ __half2 transposed(__half2 pair)
{
    auto &word = reinterpret_cast<uint32_t &>(pair);
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(word));
    return pair;
}

// Within 0.0005 of tanh.
__device__ __forceinline__ __half2 approximate_tanh(__half2 pair)
{
    auto &word = reinterpret_cast<uint32_t &>(pair);
    asm("tanh.approx.f16x2 %0, %0;" : "+r"(word));
    return pair;
}

// Copies 16 bytes from global to shared memory, or writes zeros. From sm_80 that happens in the background
// (cp.async), until finish_copies().
__device__ __forceinline__ void copy_or_clear(void *to, const void *from, bool copies)
{
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(copies ? 16 : 0)
                 : "memory");
#else
    *static_cast<uint4 *>(to) = copies ? *static_cast<const uint4 *>(from) : uint4{};
#endif
}

// Closes a batch of this thread's copies.
__device__ __forceinline__ void commit_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all of this thread's copies, or for all but the last `Unfinished` batches.
template <int Unfinished = 0>
__device__ __forceinline__ void finish_copies()
{
#if __CUDA_ARCH__ >= 800
    if constexpr (Unfinished == 0)
        asm volatile("cp.async.wait_all;" ::: "memory");
    else
        asm volatile("cp.async.wait_group %0;" ::"n"(Unfinished) : "memory");
#endif
}

// Brings the line of global memory at `address` into the L2 cache.
__device__ __forceinline__ void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

} // namespace upres::cuda
