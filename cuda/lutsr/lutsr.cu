// lutsr in one kernel: every table at every rotation, from the input's samples to the output's.
//
// A warp walks down 32 columns. At each pixel it looks up the squares whose top left corner that is, and
// hands the blocks of the other corners to the lanes on its right and to the rows below.
#include "cuda/lutsr/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

using namespace lutsr;

constexpr int patch_width = tile_width + 2 * reach;
constexpr int patch_height = tile_height + 2 * reach;

// Weighted sums of a block's biased entries, two 16-bit lanes to a register. Three tables' worth fit.
template <int Scale>
struct Blend {
    static constexpr int words = block_words(Scale);
    uint32_t whole[words] = {}; // of whole words, whose bytes run into each other
    uint32_t odd[words] = {};   // of bytes 1 and 3 alone; the rest of `whole` is then bytes 0 and 2

    __device__ __forceinline__ void add(const uint32_t *entries, uint32_t weight)
    {
#pragma unroll
        for (int i = 0; i < words; i++) {
            whole[i] += weight * entries[i];
            odd[i] += weight * __byte_perm(entries[i], 0, 0x4341);
        }
    }

    __device__ __forceinline__ void add(const Blend &other)
    {
#pragma unroll
        for (int i = 0; i < words; i++) {
            whole[i] += other.whole[i];
            odd[i] += other.odd[i];
        }
    }

    __device__ __forceinline__ Blend from_left(int lanes) const
    {
        Blend moved;
#pragma unroll
        for (int i = 0; i < words; i++) {
            moved.whole[i] = __shfl_up_sync(~0U, whole[i], lanes);
            moved.odd[i] = __shfl_up_sync(~0U, odd[i], lanes);
        }
        return moved;
    }

    __device__ __forceinline__ int element(int index) const
    {
        const int word = index / 4;
        const uint32_t lanes = index % 2 ? odd[word] : whole[word] - (odd[word] << 8);
        return static_cast<int>(index % 4 < 2 ? lanes & 0xffff : lanes >> 16);
    }
};

// One look-up for the pixel that `pixel` points to in the patch. It adds to a blend for each block of a node.
template <int Scale, int Table>
__device__ __forceinline__ void look_up(const uint32_t *tables, const uint32_t *pixel, int rotation,
                                        Blend<Scale> *blends)
{
    constexpr int words = node_words(Scale, Table);
    uint32_t taps[4];
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        const Offset offset = tap_offset(Table, tap, rotation);
        taps[tap] = pixel[offset.y * patch_width + offset.x];
    }
    const Simplex simplex = find_simplex(taps[0], taps[1], taps[2], taps[3], padded_strides());
#pragma unroll
    for (int corner = 0; corner < 5; corner++) {
        const uint32_t *node = tables + table_start(Scale, Table) + size_t{simplex.corners[corner]} * words;
        uint32_t entries[words];
        load_words(entries, node);
#pragma unroll
        for (int block = 0; block < (Table < square_tables ? rotations : 1); block++)
            blends[block].add(entries + block * block_words(Scale), simplex.weights[corner]);
    }
}

// A square table. Rotations 0 to 3 belong to the corners clockwise from the top left.
template <int Scale, int Table>
struct Squares {
    static constexpr int side = Table + 1;
    Blend<Scale> waiting[side][2]; // rotations 2 and 3 of the next rows

    __device__ __forceinline__ void advance(const uint32_t *tables, const uint32_t *pixel,
                                            Blend<Scale> (&blends)[rotations])
    {
        Blend<Scale> corners[rotations] = {blends[0]};
        look_up<Scale, Table>(tables, pixel, 0, corners);
        blends[0] = corners[0];
        blends[1].add(corners[1].from_left(side));
        blends[2].add(waiting[0][0]);
        blends[3].add(waiting[0][1]);
        waiting[0][0] = waiting[side - 1][0];
        waiting[0][1] = waiting[side - 1][1];
        waiting[side - 1][0] = corners[2].from_left(side);
        waiting[side - 1][1] = corners[3];
    }
};

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void write_block(const UpscaleArgs &args, int x, int y, int centre,
                                            const Blend<Scale> (&blends)[rotations])
{
    int weights[rotations] = {1 << weight_bits, 1 << weight_bits, 1 << weight_bits, 1 << weight_bits};
    if constexpr (Weighted)
        args.weights.at(x, y, weights);
    constexpr int bias = Tables * entry_bias << fraction_bits;
    int levels[Scale * Scale];
#pragma unroll
    for (int i = 0; i < Scale * Scale; i++) {
        int sum = -bias * (weights[0] + weights[1] + weights[2] + weights[3]);
#pragma unroll
        for (int rotation = 0; rotation < rotations; rotation++) // turning back finds what lands here
            sum += blends[rotation].element(turned_index(i, Scale, -rotation & 3)) * weights[rotation];
        levels[i] = args.convention.level(centre, sum);
    }
    store_block<Scale>(args.target, x * Scale, y * Scale, levels);
}

// Each thread stays in one column of the patch, and has all its loads in flight at once.
__device__ __forceinline__ void load_patch(const UpscaleArgs &args, int left, int top, uint32_t *patch)
{
    constexpr int rows_at_once = threads / patch_width;
    constexpr int passes = divide_up(patch_height, rows_at_once);
    const Source &source = args.source;
    const int column = threadIdx.x % patch_width;
    const int first_row = threadIdx.x / patch_width;
    if (first_row >= rows_at_once)
        return;
    const uint8_t *samples =
        source.data + args.convention.inside(left + column - reach, source.width) * source.step;
    int loaded[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const int y = args.convention.inside(top + first_row + pass * rows_at_once - reach, source.height);
        loaded[pass] = source.load(samples + y * source.pitch);
    }
#pragma unroll
    for (int pass = 0; pass < passes; pass++) {
        const int row = first_row + pass * rows_at_once;
        if (pass < passes - 1 || row < patch_height)
            patch[row * patch_width + column] = prepare(loaded[pass]);
    }
}

template <int Scale, int Tables, bool Weighted>
__device__ __forceinline__ void upscale(const UpscaleArgs &args)
{
    __shared__ uint32_t patch[patch_height * patch_width];
    const Source &source = args.source;
    const int left = blockIdx.x * tile_width;
    const int top = blockIdx.y * tile_height;
    load_patch(args, left, top, patch);
    __syncthreads();

    const int lane = threadIdx.x % 32;
    const int x = left + lane - reach;
    const int begin = threadIdx.x / 32 * warp_rows;
    const int end = min(begin + warp_rows, source.height - top);
    if (begin >= end)
        return;
    Squares<Scale, 0> near;
    Squares<Scale, 1> wide;
#pragma unroll 1
    for (int row = begin - min(Tables, square_tables); row < end; row++) {
        const uint32_t *pixel = &patch[(row + reach) * patch_width + lane];
        Blend<Scale> blends[rotations];
        if (row >= begin - near.side)
            near.advance(args.tables, pixel, blends);
        if constexpr (Tables > 1)
            wide.advance(args.tables, pixel, blends);
        if (row < begin || lane < reach || x >= source.width)
            continue;
        const int centre = source.at(x, top + row);
        if constexpr (Tables > square_tables) {
#pragma unroll
            for (int rotation = 0; rotation < rotations; rotation++)
                look_up<Scale, square_tables>(args.tables, pixel, rotation, &blends[rotation]);
        }
        write_block<Scale, Tables, Weighted>(args, x, top + row, centre, blends);
    }
}

struct WholeBlock {
    template <typename Body>
    __device__ __forceinline__ void each(int count, const Body &body) const
    {
        for (int i = threadIdx.x; i < count; i += rot_team)
            body(i);
        __syncthreads();
    }
};

} // namespace

#define LUTSR_KERNELS(scale, tables)                                                                         \
    UPRES_KERNEL(lutsr_x##scale##_t##tables, UpscaleArgs, threads, (scale == 2 ? 6 : 3))                     \
    {                                                                                                        \
        upscale<scale, tables, false>(args);                                                                 \
    }                                                                                                        \
    UPRES_KERNEL(lutsr_x##scale##_t##tables##_weighted, UpscaleArgs, threads, (scale == 2 ? 6 : 3))          \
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
UPRES_KERNEL(lutsr_weigh, WeighArgs, rot_team, 3)
{
    __shared__ RotScratch scratch;
    const Offset tile{static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.x)};
    weigh_tile(WholeBlock(), *args.net, args.source, tile, scratch,
               args.weights.tiles[tile.y * args.weights.columns + tile.x]);
}

} // namespace upres::cuda
