// lutsr at x1.5, a cell to a thread. Its taps stay in registers, which leaves the L1 cache to the tables.
#include "cuda/lutsr/lookup.cuh"

namespace upres::cuda {
namespace {

constexpr int patch_columns = cell_tile_width * cell_side + 2 * reach;
constexpr int patch_rows = cell_tile_height * cell_side + 2 * reach;
constexpr int around = cell_side + 2 * reach; // a side of the pixels that a cell's taps lie in

// Levels, two to a word. The padding puts a warp's four rows of 8 cells in different banks.
using Patch = Vector<uint16_t, cell_side>[patch_rows][cell_tile_width + 4];

using Pixels = uint32_t[around][around]; // prepared
using Word = Blend<2>;                   // the four entries of one table

// One look-up, which adds to a blend for each word of the node.
template <int Table>
__device__ __forceinline__ void look_up_cell(const uint32_t *tables, const Pixels &pixels, int rotation,
                                             Word *blends)
{
    uint32_t taps[4];
#pragma unroll
    for (int tap = 0; tap < 4; tap++) {
        const Offset offset = cell_tap(Table, tap, rotation);
        taps[tap] = pixels[reach + offset.y][reach + offset.x];
    }
    blend_nodes<2, cell_node_words(Table)>(tables + cell_table_start(Table), taps, blends);
}

__device__ __forceinline__ void add_to_block(const Word &blend, int table, int lookups, int rotation,
                                             int (&sums)[block_samples])
{
#pragma unroll
    for (int entry = 0; entry < cell_entries; entry++)
        sums[cell_place(table, entry, rotation)] +=
            blend.element(entry) - (lookups * entry_bias << fraction_bits);
}

template <int Tables>
__device__ __forceinline__ void sum_entries(const uint32_t *tables, const Pixels &pixels,
                                            int (&sums)[block_samples])
{
    constexpr int side_lookups = (Tables - first_side_table) / 2;
    Word corners[rotations];
    look_up_cell<0>(tables, pixels, 0, corners);
#pragma unroll
    for (int rotation = 0; rotation < rotations; rotation++) {
        look_up_cell<1>(tables, pixels, rotation, &corners[rotation]);
        add_to_block(corners[rotation], 0, 2, rotation, sums);

        Word sides[2];
        look_up_cell<first_side_table>(tables, pixels, rotation, sides);
        if constexpr (Tables > near_cell_tables)
            look_up_cell<near_cell_tables>(tables, pixels, rotation, sides);
        add_to_block(sides[0], first_side_table, side_lookups, rotation, sums);
        add_to_block(sides[1], first_side_table + 1, side_lookups, rotation, sums);
    }
}

// The last block of an odd width or height overhangs the target.
__device__ __forceinline__ void store_cell(const Target &target, int x, int y,
                                           const int (&levels)[block_samples])
{
    if (x + block_side <= target.width && y + block_side <= target.height) {
        store_block<block_side>(target, x, y, levels);
        return;
    }
#pragma unroll
    for (int i = 0; i < block_samples; i++)
        if (x + i % block_side < target.width && y + i / block_side < target.height)
            target.store(x + i % block_side, y + i / block_side, levels[i]);
}

template <int Tables>
__device__ __forceinline__ void upscale_cells(const UpscaleArgs &args)
{
    __shared__ Patch patch;
    const int left = blockIdx.x * cell_tile_width; // in cells
    const int top = blockIdx.y * cell_tile_height;
    load_levels<cell_threads, patch_columns, patch_rows>(
        args, left * cell_side, top * cell_side, [&](int row, int column, int level) {
            patch[row][column / cell_side].values[column % cell_side] = static_cast<uint16_t>(level);
        });
    __syncthreads();

    // Lanes that the L1 cache serves together take cells that lie close, which are alike and so read fewer of
    // its lines: 4x2 for a quarter of a warp, 4x4 for a half, and 8x4 for the whole.
    constexpr int groups_across = cell_tile_width / 4;
    const int group = threadIdx.x / 16;
    const int column = group % groups_across * 4 + threadIdx.x % 4;
    const int row = group / groups_across * 4 + threadIdx.x / 4 % 4;
    const int x = (left + column) * block_side;
    const int y = (top + row) * block_side;
    if (x >= args.target.width || y >= args.target.height)
        return;

    // The compiler drops the pixels that no tap reads.
    Pixels pixels;
    int cell[cell_side][cell_side];
#pragma unroll
    for (int dy = 0; dy < around; dy++) {
#pragma unroll
        for (int dx = 0; dx < around; dx += cell_side) {
            const Vector<uint16_t, cell_side> pair = patch[row * cell_side + dy][column + dx / cell_side];
#pragma unroll
            for (int i = 0; i < cell_side; i++) {
                pixels[dy][dx + i] = prepare(pair.values[i]);
                if (dx == reach && dy >= reach && dy < reach + cell_side)
                    cell[dy - reach][i] = pair.values[i];
            }
        }
    }

    int levels[block_samples] = {};
    sum_entries<Tables>(args.tables, pixels, levels);
#pragma unroll
    for (int place = 0; place < block_samples; place++)
        levels[place] = block_level(cell, place, levels[place], args.convention.shift);
    store_cell(args.target, x, y, levels);
}

} // namespace

#define CELLS_KERNEL(tables)                                                                                 \
    UPRES_KERNEL(lutsr_cells_t##tables, UpscaleArgs, cell_threads, 8)                                        \
    {                                                                                                        \
        let_next_start();                                                                                    \
        upscale_cells<tables>(args);                                                                         \
    }
CELLS_KERNEL(4)
CELLS_KERNEL(6)

} // namespace upres::cuda
