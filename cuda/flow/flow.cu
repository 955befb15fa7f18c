// Optical flow: pyramid levels, warps, scene cuts and the view. core/flow/solver.h describes the method.
#include "core/flow/pyramid.h"
#include "cuda/flow/blocks.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

using flow::tile_height;
using flow::tile_margin;
using flow::tile_width;

// Each array has a border, so that the outermost threads can read like any other. What they make of it only
// concerns the outermost ring of pixels, which is held still.
struct Tile {
    static constexpr int border = tile_width + 2;
    alignas(8) float from[border + tile_height * tile_width + border];
    alignas(8) float warped[border + tile_height * tile_width + border];
    // By a pixel's place in its quad, then by quad, so that a warp reads consecutive words.
    flow::Vector flow[2][2][flow_quad_rows + 2][flow_quad_columns + 2];

    // (i, j) is the pixel's column and row from the corner of this thread's quad: -1 to 2.
    __device__ __forceinline__ flow::Vector &flow_at(int i, int j)
    {
        return flow[j & 1][i & 1][threadIdx.y + 1 + (j >> 1)][threadIdx.x + 1 + (i >> 1)];
    }
};

// A thread's 2x2 pixels, in registers. Arrays are [row][column].
class Quad {
public:
    __device__ __forceinline__ Quad(Tile &tile, const flow::Match &match)
        : tile_(tile), match_(match), column_(2 * static_cast<int>(threadIdx.x)),
          row_(2 * static_cast<int>(threadIdx.y)),
          x_(static_cast<int>(blockIdx.x) * flow::kept_width - tile_margin + column_),
          y_(static_cast<int>(blockIdx.y) * flow::kept_height - tile_margin + row_)
    {
    }

    __device__ __forceinline__ void load()
    {
        each([&](int i, int j) {
            const int x = clamp(x_ + i, 0, match_.from.width - 1);
            const int y = clamp(y_ + j, 0, match_.from.height - 1);
            const flow::Vector start = flow::start_at(match_.start, x, y);
            const flow::Vector point = flow::Vector{static_cast<float>(x), static_cast<float>(y)} + start;
            tile_.from[index(i, j)] = match_.from.at(x, y);
            tile_.warped[index(i, j)] = flow::interpolate(match_.to, point);
            tile_.flow_at(i, j) = flow_[j][i] = start_[j][i] = start;
            visible_[j][i] = flow::contains(match_.from, point);
        });
    }

    __device__ __forceinline__ void build_terms(const flow::Solver &solver)
    {
        each([&](int i, int j) {
            const flow::Tensor tensor =
                flow::data_tensor(&tile_.from[index(i, j)], &tile_.warped[index(i, j)], solver);
            tensors_[j][i] = visible_[j][i] ? tensor : flow::Tensor{};
        });
        each_gap([&](int line, int gap) {
            bonds_across_[line][gap] = bond(gap - 1, line, gap, line, solver);
            bonds_down_[gap][line] = bond(line, gap - 1, line, gap, solver);
        });
    }

    __device__ __forceinline__ void update_systems()
    {
        each_gap([&](int line, int gap) {
            ties_across_[line][gap] =
                flow::tie(bonds_across_[line][gap], flow_at(gap, line) - flow_at(gap - 1, line));
            ties_down_[gap][line] =
                flow::tie(bonds_down_[gap][line], flow_at(line, gap) - flow_at(line, gap - 1));
        });
        each([&](int i, int j) {
            const float ties =
                ties_across_[j][i] + ties_across_[j][i + 1] + ties_down_[j][i] + ties_down_[j + 1][i];
            systems_[j][i] = flow::linearise(tensors_[j][i], start_[j][i], flow_[j][i], ties);
        });
    }

    // Steps the two pixels whose column + row has the parity Colour.
    template <int Colour>
    __device__ __forceinline__ void relax()
    {
#pragma unroll
        for (int j = 0; j < 2; j++) {
            const int i = j ^ Colour;
            const flow::Vector pull =
                ties_across_[j][i] * flow_at(i - 1, j) + ties_across_[j][i + 1] * flow_at(i + 1, j) +
                ties_down_[j][i] * flow_at(i, j - 1) + ties_down_[j + 1][i] * flow_at(i, j + 1);
            const flow::Vector next = flow::relax(systems_[j][i], flow_[j][i], pull);
            const bool moves = is_inside(i, j, 1);
            tile_.flow_at(i, j) =
                flow_[j][i] = {moves ? next.x : flow_[j][i].x, moves ? next.y : flow_[j][i].y};
        }
    }

    __device__ __forceinline__ void store() const
    {
        static_assert(tile_margin % 2 == 0, "a quad is kept whole or not at all");
        if (!is_inside(0, 0, tile_margin))
            return;
        each([&](int i, int j) {
            if (in_picture(i, j))
                match_.result[(y_ + j) * match_.from.width + x_ + i] =
                    flow::finish(start_[j][i], flow_[j][i]);
        });
    }

private:
    template <typename Visit>
    __device__ __forceinline__ static void each(const Visit &visit)
    {
        visit(0, 0);
        visit(1, 0);
        visit(0, 1);
        visit(1, 1);
    }

    // Each of the quad's two rows, or columns, has three gaps between pixels: before, within and after it.
    template <typename Visit>
    __device__ __forceinline__ static void each_gap(const Visit &visit)
    {
#pragma unroll
        for (int gap = 0; gap < 3; gap++) {
            visit(0, gap);
            visit(1, gap);
        }
    }

    __device__ __forceinline__ int index(int i, int j) const
    {
        return Tile::border + (row_ + j) * tile_width + column_ + i;
    }

    __device__ __forceinline__ bool in_picture(int i, int j) const
    {
        return static_cast<unsigned>(x_ + i) < static_cast<unsigned>(match_.from.width) &&
               static_cast<unsigned>(y_ + j) < static_cast<unsigned>(match_.from.height);
    }

    __device__ __forceinline__ bool is_inside(int i, int j, int margin) const
    {
        return column_ + i >= margin && column_ + i < tile_width - margin && row_ + j >= margin &&
               row_ + j < tile_height - margin;
    }

    __device__ __forceinline__ flow::Vector flow_at(int i, int j) const
    {
        return i >= 0 && i < 2 && j >= 0 && j < 2 ? flow_[j][i] : tile_.flow_at(i, j);
    }

    // Between pixel (i, j) and pixel (k, l), which is to its right or below it.
    __device__ __forceinline__ float bond(int i, int j, int k, int l, const flow::Solver &solver) const
    {
        const float weight = flow::bond(tile_.from[index(k, l)] - tile_.from[index(i, j)], solver);
        return in_picture(i, j) && in_picture(k, l) ? weight : 0;
    }

    Tile &tile_;
    const flow::Match &match_;
    int column_, row_; // of the quad's corner in the tile
    int x_, y_;        // and in the picture
    bool visible_[2][2];
    flow::Vector start_[2][2], flow_[2][2];
    flow::Tensor tensors_[2][2];
    flow::System systems_[2][2];
    float bonds_across_[2][3], bonds_down_[3][2];
    float ties_across_[2][3], ties_down_[3][2];
};

} // namespace

// A thread for each sample of the level.
UPRES_KERNEL(flow_shrink, flow::ShrinkArgs, (flow_block_width * flow_block_height), 4)
{
    const int x = static_cast<int>(blockIdx.x * flow_block_width + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * flow_block_height + threadIdx.y);
    if (x < args.width && y < args.height)
        flow::shrink_at(args, x, y);
}

// A block for each tile (x, y) of each match (z).
UPRES_KERNEL(flow_warp, flow::WarpArgs, (flow_quad_columns * flow_quad_rows), 1)
{
    __shared__ Tile tile;
    Quad quad(tile, args.matches[blockIdx.z]);
    quad.load();
    __syncthreads();
    quad.build_terms(args.solver);
    for (int update = 0; update < args.solver.updates; update++) {
        quad.update_systems();
        __syncthreads();
        for (int sweep = 0; sweep < args.solver.sweeps; sweep++) {
            quad.relax<0>();
            __syncthreads();
            quad.relax<1>();
            __syncthreads();
        }
    }
    quad.store();
}

// One block.
UPRES_KERNEL(flow_find_cut, flow::CutArgs, flow_cut_threads, 1)
{
    const int pixels = args.from.width * args.from.height;
    int mismatches = 0;
    for (int first = 0; first < pixels; first += flow_cut_threads) {
        const int index = first + static_cast<int>(threadIdx.x);
        mismatches += __syncthreads_count(index < pixels && flow::is_mismatch(args, index));
    }
    if (threadIdx.x == 0)
        *args.cut = flow::is_cut(mismatches, pixels) ? 1 : 0;
}

// A thread for each sample of the component.
UPRES_KERNEL(flow_paint, flow::PaintArgs, (flow_block_width * flow_block_height), 4)
{
    const int x = static_cast<int>(blockIdx.x * flow_block_width + threadIdx.x);
    const int y = static_cast<int>(blockIdx.y * flow_block_height + threadIdx.y);
    if (x < args.target.width && y < args.target.height)
        args.paint(x, y);
}

} // namespace upres::cuda
