// One level of the decimated transform. Columns are lifted in registers and rows in a shared tile, so each
// sample crosses device memory once each way. Grid: tiles across, tiles down, pictures.
#include "core/wavelet/lifting.h"
#include "core/wavelet/stages.h"
#include "cuda/runtime/kernel.cuh"
#include "cuda/wavelet/blocks.h"

namespace upres::cuda {
namespace {

using namespace wavelet;

constexpr int threads = lifting_columns * lifting_strips;
constexpr int tile_pairs = lifting_columns / 2;
constexpr int margin_pairs = lifting_margin / 2;

// Transforms a run that starts at an even sample. Scheme::steps samples at either end are not finished.
template <typename Scheme, int Sign, typename Value, int Count>
__device__ __forceinline__ void lift_run(Value (&run)[Count])
{
    const auto scale = [&] {
#pragma unroll
        for (int i = 0; i < Count; i++)
            run[i] = scaled<Scheme, Sign>(i % 2 == 1, run[i]);
    };
    if (Sign < 0)
        scale();
#pragma unroll
    for (int turn = 0; turn < Scheme::steps; turn++) {
        const int step = Sign > 0 ? turn : Scheme::steps - 1 - turn;
#pragma unroll
        for (int i = 1; i < Count - 1; i++)
            if (i % 2 != step % 2)
                run[i] = lifted<Scheme, Sign>(step, run[i - 1], run[i], run[i + 1]);
    }
    if (Sign > 0)
        scale();
}

// Lifts a row of the tile around one pair of its samples, and gives that pair.
template <typename Scheme, int Sign, typename Value>
__device__ __forceinline__ Vector<Value, 2> lift_pair(const Vector<Value, 2> *pair)
{
    constexpr int reach = Scheme::steps / 2;
    Value run[2 * Scheme::steps + 2];
#pragma unroll
    for (int i = 0; i <= 2 * reach; i++) {
        const Vector<Value, 2> loaded = pair[i - reach];
        run[2 * i] = loaded.values[0];
        run[2 * i + 1] = loaded.values[1];
    }
    lift_run<Scheme, Sign>(run);
    return {run[Scheme::steps], run[Scheme::steps + 1]};
}

// Calls load(i, row) for Count rows from `top`, mirrored into the picture. Away from the edges there is no
// branch between the loads, so all are in flight at once.
template <int Count, typename Load>
__device__ __forceinline__ void load_rows(int top, int height, const Load &load)
{
    if (top >= 0 && top + Count <= height) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            load(i, top + i);
        return;
    }
    int row = mirror(top, height);
    int direction = mirror(top + 1, height) - row;
#pragma unroll
    for (int i = 0; i < Count; i++) {
        load(i, row);
        row += direction;
        direction = row == 0 || row == height - 1 ? -direction : direction;
    }
}

template <typename Scheme, typename Sample>
__device__ __forceinline__ void analyse(const LevelArgs &args)
{
    using Value = Number<Sample>;
    constexpr int margin = Scheme::steps;
    __shared__ Vector<Value, 2> tile[lifting_tile_height][tile_pairs];
    const Level &planes = args.pictures[blockIdx.z];
    const Plane &fine = planes.fine;
    const int left = blockIdx.x * lifting_tile_width - lifting_margin;
    const int top = blockIdx.y * lifting_tile_height;
    if (left + lifting_margin >= fine.width || top >= fine.height)
        return;

    const int strip_top = threadIdx.y * lifting_strip;
    const int x = mirror(left + static_cast<int>(threadIdx.x), fine.width);
    Value column[lifting_strip + 2 * margin];
    load_rows<lifting_strip + 2 * margin>(top + strip_top - margin, fine.height, [&](int i, int row) {
        column[i] = static_cast<Value>(fine.at<Sample>(x, row));
    });
    lift_run<Scheme, 1>(column);
#pragma unroll
    for (int i = 0; i < lifting_strip; i++)
        tile[strip_top + i][threadIdx.x / 2].values[threadIdx.x % 2] = column[margin + i];
    __syncthreads();

    // Half of a strip's threads take its even rows, and half its odd ones.
    const int pair = threadIdx.x % tile_pairs;
    const int down = threadIdx.x / tile_pairs;
    const Plane low = planes.bands[down];
    const Plane high = planes.bands[2 + down];
    const int band_x = left / 2 + pair;
    if (pair < margin_pairs || pair >= tile_pairs - margin_pairs || band_x >= low.width)
        return;
#pragma unroll
    for (int i = 0; i < lifting_strip / 2; i++) {
        const Vector<Value, 2> result = lift_pair<Scheme, 1>(&tile[strip_top + 2 * i + down][pair]);
        const int band_y = (top + strip_top) / 2 + i;
        if (band_y < low.height)
            low.at<Sample>(band_x, band_y) = static_cast<Sample>(result.values[0]);
        if (band_y < low.height && band_x < high.width)
            high.at<Sample>(band_x, band_y) = static_cast<Sample>(result.values[1]);
    }
}

template <typename Scheme, typename Sample>
__device__ __forceinline__ void synthesise(const LevelArgs &args)
{
    using Value = Number<Sample>;
    constexpr int margin = Scheme::steps;
    constexpr int rows = lifting_tile_height + 2 * margin;
    constexpr int share = rows / lifting_strips; // rows that a thread loads; even
    __shared__ Vector<Value, 2> coefficients[rows][tile_pairs], tile[rows][tile_pairs];
    const Level &planes = args.pictures[blockIdx.z];
    const Plane &fine = planes.fine;
    const int left = blockIdx.x * lifting_tile_width - lifting_margin;
    const int top = blockIdx.y * lifting_tile_height;
    if (left + lifting_margin >= fine.width || top >= fine.height)
        return;

    // A warp reads one band. Mirroring keeps a sample's parity, except in a picture one sample wide or high,
    // whose missing high band counts as zero.
    const int pair = threadIdx.x % tile_pairs;
    const int along = threadIdx.x / tile_pairs;
    const int band_x = mirror(left + 2 * pair + along, fine.width) / 2;
    const Plane bands[2] = {planes.bands[2 * along], planes.bands[2 * along + 1]};
    const int first = threadIdx.y * share;
    Value loaded[share];
    load_rows<share>(top + first - margin, fine.height, [&](int i, int row) {
        const Plane &band = bands[i % 2];
        const bool exists = band.width > 0 && band.height > 0;
        loaded[i] = exists ? static_cast<Value>(band.at<Sample>(band_x, row >> 1)) : Value{};
    });
#pragma unroll
    for (int i = 0; i < share; i++)
        coefficients[first + i][pair].values[along] = loaded[i];
    __syncthreads();

    if (pair >= margin_pairs && pair < tile_pairs - margin_pairs) {
#pragma unroll
        for (int i = 0; i < share; i += 2)
            tile[first + i + along][pair] = lift_pair<Scheme, -1>(&coefficients[first + i + along][pair]);
    }
    __syncthreads();

    const int x = left + lifting_margin + threadIdx.x;
    if (threadIdx.x >= lifting_tile_width || x >= fine.width)
        return;
    const int strip_top = threadIdx.y * lifting_strip;
    Value column[lifting_strip + 2 * margin];
#pragma unroll
    for (int i = 0; i < lifting_strip + 2 * margin; i++)
        column[i] = tile[strip_top + i][margin_pairs + threadIdx.x / 2].values[threadIdx.x % 2];
    lift_run<Scheme, -1>(column);
#pragma unroll
    for (int i = 0; i < lifting_strip; i++)
        if (top + strip_top + i < fine.height)
            fine.at<Sample>(x, top + strip_top + i) = static_cast<Sample>(column[margin + i]);
}

} // namespace

#define KERNELS(kind, Scheme, Sample)                                                                        \
    UPRES_KERNEL(analyse_dwt_##kind, LevelArgs, threads, 4)                                                  \
    {                                                                                                        \
        analyse<Scheme, Sample>(args);                                                                       \
    }                                                                                                        \
    UPRES_KERNEL(synthesise_dwt_##kind, LevelArgs, threads, 4)                                               \
    {                                                                                                        \
        synthesise<Scheme, Sample>(args);                                                                    \
    }

KERNELS(cdf53_int16, Cdf53, int16_t)
KERNELS(cdf53_int32, Cdf53, int32_t)
KERNELS(cdf53_fp16, Cdf53, Half)
KERNELS(cdf53_fp32, Cdf53, float)
KERNELS(cdf97_fp16, Cdf97, Half)
KERNELS(cdf97_fp32, Cdf97, float)

} // namespace upres::cuda
