// The second phase, and the stages that work sample by sample. The grids' third axis is the component.
#include "cuda/runtime/kernel.cuh"
#include "cuda/uwtdenoise/blocks.h"

namespace upres::cuda {
namespace {

using namespace uwtdenoise;
using wavelet::mirror;

// The second phase's tile: the samples that it writes, with a margin of one block above and to the left, and
// what the last blocks reach beyond. At this pitch the blocks of a warp never meet in a bank.
struct RefineTile {
    static constexpr int pitch = denoise_refine_columns + block_side;
    static constexpr int rows = (denoise_refine_block_rows + 1) * block_side - 1;
    static constexpr int threads = denoise_refine_columns * denoise_refine_rows;
    static constexpr float steps = 1 << 17; // sums are in fixed point, so that their order does not matter

    float merged[rows][pitch], pilot[rows][pitch];
    int sums[rows][pitch];
    float weights[denoise_refine_block_rows][denoise_refine_columns];
};

template <typename Sample>
__device__ __forceinline__ void load_tile(RefineTile &tile, const PassArgs::Component &planes, int left,
                                          int top)
{
    constexpr int run = 4;
    constexpr int runs = RefineTile::pitch / run;
    const Plane &picture = planes.picture;
    const int thread = threadIdx.y * denoise_refine_columns + threadIdx.x;
    const bool inside = left >= 0 && top >= 0 && left + RefineTile::pitch <= picture.width &&
                        top + RefineTile::rows <= picture.height;
    const auto put = [&](int x, int y, Sample merged, Sample removed) {
        tile.merged[y][x] = static_cast<float>(merged);
        tile.pilot[y][x] = static_cast<float>(merged) - static_cast<float>(removed);
        tile.sums[y][x] = 0;
    };
    if (inside) {
        using Run = Vector<Sample, run>;
#pragma unroll
        for (int first = 0; first < RefineTile::rows * runs; first += RefineTile::threads) {
            const int index = lesser(first + thread, RefineTile::rows * runs - 1);
            const int x = index % runs, y = index / runs;
            const Run merged = picture.at<Run>(left / run + x, top + y);
            const Run removed = planes.removed.at<Run>(left / run + x, top + y);
#pragma unroll
            for (int i = 0; i < run; i++)
                if (index == first + thread)
                    put(x * run + i, y, merged.values[i], removed.values[i]);
        }
        return;
    }
#pragma unroll 4
    for (int index = thread; index < RefineTile::rows * RefineTile::pitch; index += RefineTile::threads) {
        const int x = index % RefineTile::pitch, y = index / RefineTile::pitch;
        const int column = mirror(left + x, picture.width), row = mirror(top + y, picture.height);
        put(x, y, picture.at<Sample>(column, row), planes.removed.at<Sample>(column, row));
    }
}

// A thread transforms whole blocks in its registers.
template <typename Sample>
__device__ __forceinline__ void refine(const PassArgs &args)
{
    __shared__ __align__(16) RefineTile tile;
    const PassArgs::Component &planes = args.components[blockIdx.z];
    const int left = blockIdx.x * denoise_refine_width - block_side;
    const int top = blockIdx.y * denoise_refine_height - block_side;
    if (left + block_side >= planes.picture.width || top + block_side >= planes.picture.height)
        return;
    load_tile<Sample>(tile, planes, left, top);
    __syncthreads();

    const int column = threadIdx.x;
#pragma unroll 1
    for (int block_row = threadIdx.y; block_row < denoise_refine_block_rows;
         block_row += denoise_refine_rows) {
        const int row = block_row * block_side + block_offset(column);
        Block removed;
        const float weight = wiener(
            removed, [&](int x, int y) { return tile.merged[row + y][column + x]; },
            [&](int x, int y) { return tile.pilot[row + y][column + x]; }, args.noise[blockIdx.z].spectrum,
            planes.variances, left + column, top + row);
        tile.weights[block_row][column] = weight;
#pragma unroll
        for (int i = 0; i < block_area; i++)
            atomicAdd(&tile.sums[row + i / block_side][column + i % block_side],
                      __float2int_rn(removed[i] * (weight * RefineTile::steps)));
    }
    __syncthreads();

    if (column < block_side || left + column >= planes.result.width)
        return;
    const int end = lesser(block_side + denoise_refine_height, planes.result.height - top);
    for (int row = block_side + threadIdx.y; row < end; row += denoise_refine_rows) {
        float weight = 0;
#pragma unroll
        for (int i = 0; i < block_side; i++)
            weight +=
                tile.weights[static_cast<unsigned>(row - block_offset(column - i)) / block_side][column - i];
        planes.result.at<Sample>(left + column, top + row) =
            Sample(quotient(static_cast<float>(tile.sums[row][column]), weight * RefineTile::steps));
    }
}

template <typename Sample>
__device__ __forceinline__ void shrink_decimated(const DecimatedArgs &args)
{
    const int component = blockIdx.z;
    const int x = blockIdx.x * denoise_point_columns + threadIdx.x;
    const int y = blockIdx.y * denoise_point_rows + threadIdx.y;
#pragma unroll
    for (int band = 0; band <= wavelet::details; band++) {
        const Plane &to = args.to.pictures[component].bands[band];
        if (x < to.width && y < to.height && (band > 0 || args.is_last))
            to.at<Sample>(x, y) = Sample(removed_from_band<Sample>(args, component, band, x, y));
    }
}

template <typename Sample>
__device__ __forceinline__ void finish(const FinishArgs &args)
{
    using Run = Vector<Sample, denoise_finish_run>;
    const FinishArgs::Component &planes = args.components[blockIdx.z];
    const int run = blockIdx.x * denoise_point_columns + threadIdx.x;
    const int x = run * denoise_finish_run;
    const int y = blockIdx.y * denoise_point_rows + threadIdx.y;
    if (x >= planes.input.width || y >= planes.input.height)
        return;
    const Run merged = planes.merged.at<Run>(run, y);
    const Run removed = planes.removed.at<Run>(run, y);
    int levels[denoise_finish_run];
#pragma unroll
    for (int i = 0; i < denoise_finish_run; i++)
        levels[i] =
            args.finish.level(planes.input.at(lesser(x + i, planes.input.width - 1), y),
                              static_cast<float>(merged.values[i]), static_cast<float>(removed.values[i]));
    store_run(planes.output, x, y, levels);
}

template <typename Sample>
__device__ __forceinline__ void unscale(const UnscaleArgs &args)
{
    const int x = blockIdx.x * denoise_point_columns + threadIdx.x;
    const int y = blockIdx.y * denoise_point_rows + threadIdx.y;
    if (x < args.input.width && y < args.input.height)
        unscale_at<Sample>(args, x, y);
}

constexpr int point_threads = denoise_point_columns * denoise_point_rows;

} // namespace

#define KERNELS(precision, Sample)                                                                           \
    UPRES_KERNEL(denoise_refine_##precision, PassArgs, RefineTile::threads, 2)                               \
    {                                                                                                        \
        refine<Sample>(args);                                                                                \
    }                                                                                                        \
    UPRES_KERNEL(denoise_shrink_decimated_##precision, DecimatedArgs, point_threads, 4)                      \
    {                                                                                                        \
        shrink_decimated<Sample>(args);                                                                      \
    }                                                                                                        \
    UPRES_KERNEL(denoise_unscale_##precision, UnscaleArgs, point_threads, 4)                                 \
    {                                                                                                        \
        unscale<Sample>(args);                                                                               \
    }                                                                                                        \
    UPRES_KERNEL(denoise_finish_##precision, FinishArgs, point_threads, 4)                                   \
    {                                                                                                        \
        finish<Sample>(args);                                                                                \
    }

KERNELS(fp16, Half)
KERNELS(fp32, float)

UPRES_KERNEL(denoise_scale, ScaleArgs, point_threads, 4)
{
    const int column = blockIdx.x * denoise_point_columns + threadIdx.x;
    const int row = blockIdx.y * denoise_point_rows + threadIdx.y;
    if (column < args.columns && row < args.rows)
        scale_cell(args, column, row);
}

} // namespace upres::cuda
