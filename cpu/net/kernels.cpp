// Written once in the compiler's vector types, and instantiated for each instruction set. Unlike the rest of
// the library, this file is compiled with fused multiply-adds.
#include "cpu/net/kernels.h"

#include <cstring>

#include "core/error.h"

#define UNROLL _Pragma("GCC unroll 8")

namespace upres::cpu {
namespace {

// A product keeps the sums of `Positions` positions by two vectors in registers.
template <typename Vector, int Positions>
struct Loops {
    static constexpr int lanes = sizeof(Vector) / sizeof(float);
    static constexpr float near = winograd::near, far = winograd::far;

    static UPRES_INLINE void load(Vector &value, const float *from)
    {
        std::memcpy(&value, from, sizeof(value));
    }
    static UPRES_INLINE void store(float *to, const Vector &value) { std::memcpy(to, &value, sizeof(value)); }

    // The positions from `first` on. Beyond the last, it is computed again and not stored.
    template <int Count, int Vectors>
    static UPRES_INLINE void multiply_group(const Product &product, const float *weights, float *to,
                                            int first)
    {
        const int last = product.positions - 1;
        const float *from[Count];
        Vector sums[Count][Vectors];
        UNROLL for (int p = 0; p < Count; p++)
        {
            from[p] = product.from + lesser(first + p, last) * product.from_step;
            UNROLL for (int v = 0; v < Vectors; v++) sums[p][v] = Vector{};
        }
        for (int run = 0; run < product.runs; run++) {
            const ptrdiff_t begin = run * product.run_step, end = begin + product.run_length;
            for (ptrdiff_t input = begin; input < end; input++, weights += Vectors * lanes) {
                Vector weight[Vectors];
                UNROLL for (int v = 0; v < Vectors; v++) load(weight[v], weights + v * lanes);
                UNROLL for (int p = 0; p < Count; p++)
                {
                    const float value = from[p][input];
                    UNROLL for (int v = 0; v < Vectors; v++) sums[p][v] += weight[v] * value;
                }
            }
        }
        UNROLL for (int p = 0; p < Count; p++) if (first + p <= last)
        {
            UNROLL for (int v = 0; v < Vectors; v++)
                store(to + (first + p) * product.to_step + v * lanes, sums[p][v]);
        }
    }

    // The last outputs go first, since their spare lanes fall on the first outputs of the next position.
    static UPRES_INLINE void multiply(const Product product)
    {
        constexpr int alone = 8; // positions for one vector: enough to hide the latency of a multiply-add
        const ptrdiff_t inputs = product.runs * product.run_length;
        for (int output = (product.outputs - 1) / (2 * lanes) * 2 * lanes; output >= 0; output -= 2 * lanes) {
            const float *weights = product.weights + output * inputs;
            if (product.outputs - output > lanes)
                for (int first = 0; first < product.positions; first += Positions)
                    multiply_group<Positions, 2>(product, weights, product.to + output, first);
            else
                for (int first = 0; first < product.positions; first += alone)
                    multiply_group<alone, 1>(product, weights, product.to + output, first);
        }
    }

    // Winograd's input transform along one axis, in place. It relies on near * far = 1.
    static UPRES_INLINE void spread(Vector (&d)[winograd::patch])
    {
        constexpr float near2 = 0.5F, far2 = 2;
        const Vector near_even = d[4] - far2 * d[2], near_odd = d[3] - far2 * d[1];
        const Vector far_even = d[4] - near2 * d[2], far_odd = d[3] - near2 * d[1];
        d[0] = d[0] + d[4] - (near2 + far2) * d[2];
        d[5] = d[1] + d[5] - (near2 + far2) * d[3];
        d[1] = near_even + near * near_odd;
        d[2] = near_even - near * near_odd;
        d[3] = far_even + far * far_odd;
        d[4] = far_even - far * far_odd;
    }

    // The output transform along one axis, into the first four.
    static UPRES_INLINE void gather(Vector (&m)[winograd::patch])
    {
        const Vector near_even = m[1] + m[2], near_odd = m[1] - m[2];
        const Vector far_even = m[3] + m[4], far_odd = m[3] - m[4];
        m[0] += near_even + far_even;
        m[1] = near * near_odd + far * far_odd;
        m[2] = 0.5F * near_even + 2.0F * far_even;
        m[3] = m[5] + 0.5F * near * near_odd + 2.0F * far * far_odd;
    }

    static UPRES_INLINE void to_terms(const Patch &patch, float *terms, ptrdiff_t term_step)
    {
        constexpr int side = winograd::patch;
        for (int channel = 0; channel < patch.channels; channel += lanes) {
            Vector across[side][side], line[side];
            for (int y = 0; y < side; y++) {
                UNROLL for (int x = 0; x < side; x++)
                    load(line[x], patch.rows[y] + patch.columns[x] + channel);
                spread(line);
                UNROLL for (int x = 0; x < side; x++) across[x][y] = line[x];
            }
            for (int x = 0; x < side; x++) {
                UNROLL for (int y = 0; y < side; y++) line[y] = across[x][y];
                spread(line);
                UNROLL for (int y = 0; y < side; y++)
                    store(terms + (y * side + x) * term_step + channel, line[y]);
            }
        }
    }

    // As in multiply(), the last channels go first.
    static UPRES_INLINE void from_terms(const Patch &block, const float *terms, ptrdiff_t term_step)
    {
        constexpr int side = winograd::patch;
        for (int channel = (block.channels - 1) / lanes * lanes; channel >= 0; channel -= lanes) {
            Vector down[winograd::block][side], line[side];
            for (int x = 0; x < side; x++) {
                UNROLL for (int y = 0; y < side; y++)
                    load(line[y], terms + (y * side + x) * term_step + channel);
                gather(line);
                UNROLL for (int y = 0; y < winograd::block; y++) down[y][x] = line[y];
            }
            for (int y = 0; y < block.height; y++) {
                UNROLL for (int x = 0; x < side; x++) line[x] = down[y][x];
                gather(line);
                UNROLL for (int x = 0; x < winograd::block; x++) if (x < block.width)
                    store(block.rows[y] + block.columns[x] + channel, line[x]);
            }
        }
    }
};

#define INSTANTIATE(name, bytes, positions, target)                                                          \
    namespace name {                                                                                         \
    using Vector = float __attribute__((vector_size(bytes)));                                                \
    using Set = Loops<Vector, positions>;                                                                    \
    __attribute__(target) void multiply(const Product &product)                                              \
    {                                                                                                        \
        Set::multiply(product);                                                                              \
    }                                                                                                        \
    __attribute__(target) void to_terms(const Patch &patch, float *terms, ptrdiff_t term_step)               \
    {                                                                                                        \
        Set::to_terms(patch, terms, term_step);                                                              \
    }                                                                                                        \
    __attribute__(target) void from_terms(const Patch &block, const float *terms, ptrdiff_t term_step)       \
    {                                                                                                        \
        Set::from_terms(block, terms, term_step);                                                            \
    }                                                                                                        \
    constexpr Kernels kernels{Set::lanes, multiply, to_terms, from_terms};                                   \
    }

INSTANTIATE(portable, 16, 6, ())
#ifdef __x86_64__
INSTANTIATE(avx2, 32, 6, (target("avx2,fma")))
INSTANTIATE(avx512, 64, 8, (target("avx512f")))
#endif

} // namespace

bool offers(UpresCpuPath path)
{
#ifdef __x86_64__
    if (path == UPRES_CPU_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (path == UPRES_CPU_AVX512)
        return __builtin_cpu_supports("avx512f");
#endif
    return path <= UPRES_CPU_PORTABLE;
}

const Kernels &kernels_for(UpresCpuPath path)
{
    if (!offers(path))
        fail(UPRES_ERROR_DEVICE, "this processor has no %s; leave the CPU path at its default",
             path == UPRES_CPU_AVX2 ? "AVX2" : "AVX-512");
#ifdef __x86_64__
    const auto takes = [&](UpresCpuPath set) {
        return path == set || (path == UPRES_CPU_BEST && offers(set));
    };
    if (takes(UPRES_CPU_AVX512))
        return avx512::kernels;
    if (takes(UPRES_CPU_AVX2))
        return avx2::kernels;
#endif
    return portable::kernels;
}

} // namespace upres::cpu
