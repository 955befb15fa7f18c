// lutsr in one kernel: every table at every rotation, from the input's samples to the output's.
#include "cuda/lutsr/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

using namespace lutsr;

// A warp takes 8x4 pixels. Those are more alike than 32 in a row, so its look-ups touch fewer cache lines.
constexpr int warp_width = 8;
constexpr int warp_height = 32 / warp_width;
constexpr int patch_width = tile_width + 2 * reach;
constexpr int patch_height = tile_height + 2 * reach;
constexpr int patch_pitch = tile_width + warp_width; // a warp's rows fall in different banks

// Weighted sums of a block's biased entries, two 16-bit lanes to a register.
template <int Scale>
struct Blend {
    static constexpr int words = divide_up(Scale * Scale, 4);
    uint32_t whole[words] = {}; // of whole words, whose bytes run into each other
    uint32_t odd[words] = {};   // of bytes 1 and 3 alone; the rest of `whole` is then bytes 0 and 2

    __device__ __forceinline__ void add(const uint8_t *block, uint32_t weight)
    {
        uint4 loaded{};
        if constexpr (Scale == 2)
            loaded.x = __ldg(reinterpret_cast<const uint32_t *>(block));
        else
            loaded = __ldg(reinterpret_cast<const uint4 *>(block));
        const uint32_t entries[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < words; i++) {
            whole[i] += weight * entries[i];
            odd[i] += weight * __byte_perm(entries[i], 0, 0x4341);
        }
    }

    __device__ __forceinline__ int element(int index) const
    {
        const int word = index / 4;
        const uint32_t lanes = index % 2 ? odd[word] : whole[word] - (odd[word] << 8);
        return static_cast<int>(index % 4 < 2 ? lanes & 0xffff : lanes >> 16);
    }
};

// `pixel` points into the patch. `sums` becomes the output block, row by row, as Convention::level() takes
// it.
template <int Scale, int Tables>
__device__ __forceinline__ void look_up(const uint8_t *tables, const uint32_t *pixel,
                                        const int (&weights)[rotations], int (&sums)[Scale * Scale])
{
    constexpr int bias = Tables * entry_bias << fraction_bits;
#pragma unroll
    for (int &sum : sums)
        sum = -bias * (weights[0] + weights[1] + weights[2] + weights[3]);
#pragma unroll
    for (int rotation = 0; rotation < rotations; rotation++) {
        Blend<Scale> blend;
#pragma unroll
        for (int table = 0; table < Tables; table++) {
            uint32_t taps[4];
#pragma unroll
            for (int tap = 0; tap < 4; tap++) {
                const Offset offset = tap_offset(table, tap, rotation);
                taps[tap] = pixel[offset.y * patch_pitch + offset.x];
            }
            const Simplex simplex = find_simplex(taps[0], taps[1], taps[2], taps[3], strides_for(Scale));
#pragma unroll
            for (int i = 0; i < 5; i++)
                blend.add(tables + table * table_bytes(Scale) + simplex.corners[i], simplex.weights[i]);
        }
#pragma unroll
        for (int i = 0; i < Scale * Scale; i++)
            sums[turned_index(i, Scale, rotation)] += blend.element(i) * weights[rotation];
    }
}

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void upscale(const UpscaleArgs &args)
{
    __shared__ uint32_t patch[patch_height * patch_pitch];
    __shared__ uint16_t levels[patch_height * patch_pitch];
    const Source &source = args.source;
    const int left = blockIdx.x * tile_width;
    const int top = blockIdx.y * tile_height;
#pragma unroll
    for (int first = 0; first < patch_height * patch_width; first += threads) {
        const int column = (first + threadIdx.x) % patch_width;
        const int row = (first + threadIdx.x) / patch_width;
        if (row < patch_height) {
            const int level = source.at(args.convention.inside(left + column - reach, source.width),
                                        args.convention.inside(top + row - reach, source.height));
            patch[row * patch_pitch + column] = prepare(level);
            levels[row * patch_pitch + column] = static_cast<uint16_t>(level);
        }
    }
    __syncthreads();

    constexpr int warps_across = tile_width / warp_width;
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const int column = warp % warps_across * warp_width + lane % warp_width;
    const int first_row = warp / warps_across * warp_height + lane / warp_width;
#pragma unroll 1
    for (int row = first_row; row < tile_height; row += threads / tile_width) {
        const int x = left + column;
        const int y = top + row;
        if (x >= source.width || y >= source.height)
            return;
        int weights[rotations] = {1 << weight_bits, 1 << weight_bits, 1 << weight_bits, 1 << weight_bits};
        if constexpr (Weighted)
            args.weights.at(x, y, weights);
        const int index = (row + reach) * patch_pitch + column + reach;
        int sums[Scale * Scale];
        look_up<Scale, Tables>(args.tables, &patch[index], weights, sums);
        const int centre = levels[index];
#pragma unroll
        for (int i = 0; i < Scale; i++) {
            int run[Scale];
#pragma unroll
            for (int j = 0; j < Scale; j++)
                run[j] = args.convention.level(centre, sums[i * Scale + j]);
            store_run(args.target, x * Scale, y * Scale + i, run);
        }
    }
}

struct WholeBlock {
    template <typename Body>
    __device__ __forceinline__ void each(int count, const Body &body) const
    {
        for (int i = threadIdx.x; i < count; i += threads)
            body(i);
        __syncthreads();
    }
};

} // namespace

#define LUTSR_KERNELS(scale, tables)                                                                         \
    UPRES_KERNEL(lutsr_x##scale##_t##tables, UpscaleArgs, threads, (scale == 2 ? 4 : 3))                     \
    {                                                                                                        \
        upscale<scale, tables, false>(args);                                                                 \
    }                                                                                                        \
    UPRES_KERNEL(lutsr_x##scale##_t##tables##_weighted, UpscaleArgs, threads, (scale == 2 ? 4 : 3))          \
    {                                                                                                        \
        upscale<scale, tables, true>(args);                                                                  \
    }

LUTSR_KERNELS(2, 1)
LUTSR_KERNELS(3, 1)
LUTSR_KERNELS(4, 1)
LUTSR_KERNELS(2, 3)
LUTSR_KERNELS(3, 3)
LUTSR_KERNELS(4, 3)

// ROT-Net, a block for each tile.
UPRES_KERNEL(lutsr_weigh, WeighArgs, threads, 3)
{
    __shared__ RotScratch scratch;
    const Offset tile{static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.x)};
    weigh_tile(WholeBlock(), *args.net, args.source, tile, scratch,
               args.weights.tiles[tile.y * args.weights.columns + tile.x]);
}

} // namespace upres::cuda
