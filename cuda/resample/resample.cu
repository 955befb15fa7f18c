// Resampling, with both passes and the change of format in one kernel, and colour conversion.
//
// A block makes 128 samples by 32 rows. With two lanes its columns alternate between them, as NV12 stores
// chroma. It filters the input rows that it needs into shared memory, then sums those down the columns. A
// large reduction needs more rows than fit, and takes them in several batches.
#include "core/resample/args.h"
#include "core/resample/colour.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

constexpr int batch_rows = 56; // one batch serves reductions down to 3:4
constexpr int run = 4;         // a thread works on 4 rows across, and on 4 columns by 4 rows down
static_assert(resample_tile_width == 32 * run && resample_tile_height == resample_threads / 32 * run);

using Batch = Vector<int, run>[batch_rows][resample_tile_width / run];

// Filters input rows top to top + rows - 1 along x, into levels.
template <typename Sample>
__device__ __forceinline__ void filter_across(const ResampleArgs &args, int top, int rows, Batch &batch)
{
    const int column = threadIdx.x % resample_tile_width;
    const int sample = blockIdx.x * resample_tile_width + column;
    const int x = min(sample >> (args.lanes - 1), args.to[0].width - 1);
    const Source &from = args.from[sample & (args.lanes - 1)];
    const int taps = args.across.taps;
    const int16_t *weights = args.across.weights + x * taps;
    const uint8_t *origin = from.data + __ldg(args.across.first + x) * from.step;
    const int significant = from.mask >> from.up; // the shift to levels is done once, on the sum
    const int step = args.from[0].step;

    constexpr int rows_at_once = resample_threads / resample_tile_width * run;
    for (int row = threadIdx.x / resample_tile_width * run; row < rows; row += rows_at_once) {
        const uint8_t *lines[run];
        int sums[run] = {};
#pragma unroll
        for (int i = 0; i < run; i++)
            lines[i] = origin + (top + min(row + i, rows - 1)) * from.pitch;
#pragma unroll 2
        for (int k = 0; k < taps; k++) {
            const int weight = __ldg(weights + k);
#pragma unroll
            for (int i = 0; i < run; i++) {
                const int value = __ldg(reinterpret_cast<const Sample *>(lines[i] + k * step));
                sums[i] += weight * (sizeof(Sample) == 1 ? value : value & significant);
            }
        }
#pragma unroll
        for (int i = 0; i < run; i++)
            batch[row + i][column / run].values[column % run] =
                shift_rounded(sums[i] * (1 << from.up), tap_bits);
    }
}

// Adds to `sums` those taps of output row y that lie in the batch.
__device__ __forceinline__ void filter_down(const Taps &down, int y, int top, int rows, const Batch &batch,
                                            int (&sums)[run])
{
    const int first = __ldg(down.first + y) - top;
    const int16_t *weights = down.weights + y * down.taps;
    const int end = min(down.taps, rows - first);
#pragma unroll 2
    for (int k = max(0, -first); k < end; k++) {
        const int weight = __ldg(weights + k);
        const Vector<int, run> levels = batch[first + k][threadIdx.x % 32];
#pragma unroll
        for (int i = 0; i < run; i++)
            sums[i] += weight * levels.values[i];
    }
}

// Whether the lanes are interleaved with no gaps, in rows that are aligned for a store of `run` samples.
__device__ __forceinline__ bool is_packed(const ResampleArgs &args)
{
    const Target &to = args.to[0];
    const uintptr_t address_bits = reinterpret_cast<uintptr_t>(to.data) | to.pitch;
    return to.step == args.lanes * to.bytes && args.to[1].data == to.data + (args.lanes - 1) * to.bytes &&
           args.to[1].pitch == to.pitch && (address_bits & (run * to.bytes - 1)) == 0;
}

template <typename Sample>
__device__ __forceinline__ void resample(const ResampleArgs &args)
{
    __shared__ Batch batch;
    const Target &to = args.to[0];
    const int tile_top = blockIdx.y * resample_tile_height;
    const int tile_last = min(tile_top + resample_tile_height, to.height) - 1;
    const int begin = __ldg(args.down.first + tile_top);
    const int end = __ldg(args.down.first + tile_last) + args.down.taps;
    const int y = tile_top + threadIdx.x / 32 * run;

    int sums[run][run] = {};
    for (int top = begin; top < end; top += batch_rows) {
        const int rows = min(batch_rows, end - top);
        if (top != begin)
            __syncthreads();
        filter_across<Sample>(args, top, rows, batch);
        __syncthreads();
#pragma unroll
        for (int row = 0; row < run; row++)
            filter_down(args.down, min(y + row, tile_last), top, rows, batch, sums[row]);
    }

    const int lane_bits = args.lanes - 1; // both the mask and the shift, for one lane or two
    const int sample = blockIdx.x * resample_tile_width + threadIdx.x % 32 * run;
    const int samples = to.width * args.lanes;
    const bool plain = !args.keep && is_packed(args) && sample + run <= samples;
#pragma unroll
    for (int row = 0; row < run; row++) {
        if (y + row > tile_last)
            break;
        if (plain) {
            int codes[run];
#pragma unroll
            for (int i = 0; i < run; i++) // with one lane, to[1] repeats to[0]
                codes[i] = args.to[i % 2].encoding.code(shift_rounded(sums[row][i], tap_bits));
            store_packed(to.address(sample >> lane_bits, y + row), to, codes);
            continue;
        }
#pragma unroll
        for (int i = 0; i < run; i++) {
            const int x = (sample + i) >> lane_bits;
            if (sample + i < samples)
                args.to[i % 2].store_code(x, y + row, args.code(i % 2, x, y + row, sums[row][i]));
        }
    }
}

} // namespace

UPRES_KERNEL(resample_8, ResampleArgs, resample_threads, 4)
{
    resample<uint8_t>(args);
}

UPRES_KERNEL(resample_16, ResampleArgs, resample_threads, 4)
{
    resample<uint16_t>(args);
}

UPRES_KERNEL(convert_colour, ColourArgs, (colour_tile_width * colour_tile_height), 4)
{
    const int x = blockIdx.x * colour_tile_width + threadIdx.x;
    const int y = blockIdx.y * colour_tile_height + threadIdx.y;
    if (x < args.to[0].width && y < args.to[0].height)
        args.convert(x, y);
}

} // namespace upres::cuda
