// Resampling, with both passes and the change of format in one kernel; colour conversion; and mending.
//
// A block makes 128 samples by 32 or 64 rows. With two lanes its columns alternate between them, as NV12
// stores chroma. It filters the input rows that it needs into shared memory, then sums those down the
// columns. A large reduction needs more rows than fit, and takes them in several batches.
#include "core/resample/colour.h"
#include "core/resample/mend.h"
#include "cuda/resample/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

constexpr int run = 4; // a thread sums 4 columns of 4 rows
static_assert(resample_tile_width == 32 * run && resample_pass_rows == resample_threads / 32 * run);

using Batch = Vector<int, run>[resample_batch_rows][resample_tile_width / run];

// Filters input rows top to top + rows - 1 along x, into levels. Where Step and Count are not 0, they are the
// input's step and the number of taps, and every load has a constant offset.
template <typename Sample, int Step, int Count>
__device__ __forceinline__ void filter_across(const ResampleArgs &args, int top, int rows, Batch &batch)
{
    const int column = threadIdx.x % resample_tile_width;
    const int sample = blockIdx.x * resample_tile_width + column;
    const int x = min(sample >> (args.lanes - 1), args.to[0].width - 1);
    const Source &from = args.from[sample & (args.lanes - 1)];
    const int taps = Count ? Count : args.across.taps;
    const int step = Step ? Step : args.from[0].step;
    const int significant =
        args.from[0].mask >> args.from[0].up; // the shift to levels is done once, on the sum
    const int to_levels = 1 << args.from[0].up;

    const int16_t *weights = args.across.weights + x * taps;
    int held[Count + 1];
#pragma unroll
    for (int k = 0; k < Count; k++)
        held[k] = __ldg(weights + k);

    constexpr int rows_at_once = resample_threads / resample_tile_width;
    const int first_row = threadIdx.x / resample_tile_width;
    const ptrdiff_t advance = rows_at_once * from.pitch;
    const uint8_t *line = from.row(top + first_row) + __ldg(args.across.first + x) * step;
    constexpr int rows_unrolled = Count ? 6 : 2;
    constexpr int taps_unrolled = Count ? Count : 2;
#pragma unroll rows_unrolled
    for (int row = first_row; row < rows; row += rows_at_once, line += advance) {
        int sum = 0;
#pragma unroll taps_unrolled
        for (int k = 0; k < taps; k++) {
            const int value = *reinterpret_cast<const Sample *>(line + k * step);
            sum +=
                (Count ? held[k] : __ldg(weights + k)) * (sizeof(Sample) == 1 ? value : value & significant);
        }
        batch[row][column / run].values[column % run] = shift_rounded(sum * to_levels, tap_bits);
    }
}

// Adds to `sums` those taps of output row y that lie in the batch. A Count that is not 0 is all of them.
template <int Count>
__device__ __forceinline__ void filter_down(const Taps &down, int y, int top, int rows, const Batch &batch,
                                            int (&sums)[run])
{
    const int first = __ldg(down.first + y) - top;
    const int16_t *weights = down.weights + y * (Count ? Count : down.taps);
    const int end = Count ? Count : min(down.taps, rows - first);
    constexpr int taps_unrolled = Count ? Count : 1;
#pragma unroll taps_unrolled
    for (int k = Count ? 0 : max(0, -first); k < end; k++) {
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

// Writes a thread's sums: `run` samples from `sample`, on `rows` rows from y.
__device__ __forceinline__ void write_sums(const ResampleArgs &args, int sample, int y, int rows,
                                           const int (&sums)[run][run])
{
    const Target &to = args.to[0];
    const int lane_bits = args.lanes - 1;
    const int samples = to.width * args.lanes;
    if (!args.keep && is_packed(args) && sample + run <= samples) {
        uint8_t *address = to.address(sample >> lane_bits, y);
#pragma unroll
        for (int row = 0; row < run; row++, address += to.pitch) {
            int codes[run];
#pragma unroll
            for (int i = 0; i < run; i++)
                codes[i] = shift_rounded(sums[row][i], tap_bits);
            if (to.dither) {
#pragma unroll
                for (int i = 0; i < run; i++)
                    codes[i] += args.to[i % 2].dither_at((sample + i) >> lane_bits, y + row);
            }
#pragma unroll
            for (int i = 0; i < run; i++) // with one lane, to[1] repeats to[0]
                codes[i] = args.to[i % 2].encoding.code(codes[i]);
            if (row < rows)
                store_packed(address, to, codes);
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < run * run; i++) {
        const int row = i / run;
        const int x = (sample + i % run) >> lane_bits;
        if (row < rows && x < to.width)
            args.to[i % 2].store_code(x, y + row, args.code(i % 2, x, y + row, sums[row][i % run]));
    }
}

template <typename Sample, int Step, int Count>
__device__ __forceinline__ void resample(const TiledResampleArgs &args)
{
    __shared__ Batch batch;
    if (!args.independent) {
        wait_for_previous();
        let_next_start();
    }
    const int tile_top = blockIdx.y * args.tile_height;
    const int tile_last = min(tile_top + args.tile_height, args.to[0].height) - 1;
    const int begin = __ldg(args.down.first + tile_top);
    const int end = __ldg(args.down.first + tile_last) + args.down.taps;
    const int sample = blockIdx.x * resample_tile_width + threadIdx.x % 32 * run;
    const int first_y = tile_top + threadIdx.x / 32 * run;
    const auto sum_down = [&](int y, int top, int rows, int(&sums)[run][run]) {
#pragma unroll
        for (int row = 0; row < run; row++)
            filter_down<Count>(args.down, min(y + row, tile_last), top, rows, batch, sums[row]);
    };

    if constexpr (Count != 0) {
        filter_across<Sample, Step, Count>(args, begin, end - begin, batch);
        __syncthreads();
#pragma unroll 1
        for (int y = first_y; y <= tile_last; y += resample_pass_rows) {
            int sums[run][run] = {};
            sum_down(y, begin, end - begin, sums);
            write_sums(args, sample, y, tile_last + 1 - y, sums);
        }
    } else {
        int sums[run][run] = {};
        for (int top = begin; top < end; top += resample_batch_rows) {
            const int rows = min(resample_batch_rows, end - top);
            filter_across<Sample, Step, Count>(args, top, rows, batch);
            __syncthreads();
            sum_down(first_y, top, rows, sums);
            __syncthreads();
        }
        write_sums(args, sample, first_y, tile_last + 1 - first_y, sums);
    }
    finish_after_previous();
}

} // namespace

#define RESAMPLE_KERNEL(bits, step, taps)                                                                    \
    UPRES_UNORDERED_KERNEL(resample_u##bits##_s##step##_t##taps, TiledResampleArgs, resample_threads, 4)     \
    {                                                                                                        \
        resample<uint##bits##_t, step, taps>(args);                                                          \
    }
UPRES_RESAMPLE_VARIANTS(RESAMPLE_KERNEL)

UPRES_KERNEL(convert_colour, ColourArgs, (colour_tile_width * colour_tile_height), 4)
{
    const int x = blockIdx.x * colour_tile_width + threadIdx.x;
    const int y = blockIdx.y * colour_tile_height + threadIdx.y;
    if (x < args.to[0].width && y < args.to[0].height)
        args.convert(x, y);
}

UPRES_KERNEL(mend, MendArgs, (colour_tile_width * colour_tile_height), 4)
{
    const int left = blockIdx.x * colour_tile_width, top = blockIdx.y * colour_tile_height;
    const Interval xs{left, min(left + colour_tile_width, args.to.width) - 1};
    const Interval ys{top, min(top + colour_tile_height, args.to.height) - 1};
    const Stride own{int(threadIdx.x), int(threadIdx.y), colour_tile_width, colour_tile_height};
    const bool near_edge = __syncthreads_or(args.has_alpha_edge(xs, ys, own));
    if (left + own.x <= xs.last && top + own.y <= ys.last)
        args.mend(left + own.x, top + own.y, near_edge);
}

} // namespace upres::cuda
