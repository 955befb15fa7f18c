// One level of the undecimated transform. A thread filters along each row straight from the cache, and down
// its column in registers, so the spacing of the taps costs nothing and every access of a warp is contiguous.
#include "core/wavelet/stages.h"
#include "cuda/wavelet/blocks.h"
#include "cuda/wavelet/columns.cuh"

namespace upres::cuda {
namespace {

using namespace wavelet;

// For each row of its strip, after the rows that fill the histories, calls read(row, columns) and then
// write(x, y). Grid: columns, strips, pictures.
template <int Taps, typename Read, typename Write>
__device__ __forceinline__ void walk(const Plane &fine, int level, int lead, const Read &read,
                                     const Write &write)
{
    const int x = blockIdx.x * uwt_threads + threadIdx.x;
    const int top = strip_start(blockIdx.y, level, uwt_strip);
    if (x >= fine.width || top >= fine.height)
        return;
    const int spacing = 1 << level;
    int columns[Taps];
#pragma unroll
    for (int k = 0; k < Taps; k++)
        columns[k] = wrap(x + (k - lead) * spacing, fine.width);

    int row = wrap(top - lead * spacing, fine.height);
    const int row_step = wrap(spacing, fine.height);
    const auto read_next = [&] {
        read(row, columns);
        row += row_step;
        row -= row >= fine.height ? fine.height : 0;
    };
#pragma unroll
    for (int k = 1; k < Taps; k++)
        read_next();
    [[maybe_unused]] constexpr int rows_in_flight = Taps <= 4 ? 8 : 2;
#pragma unroll rows_in_flight
    for (int i = 0; i < uwt_strip; i++) {
        read_next();
        if (top + i * spacing < fine.height)
            write(x, top + i * spacing);
    }
}

template <UpresWavelet Wavelet, typename Sample>
__device__ __forceinline__ void analyse(const LevelArgs &args)
{
    constexpr Bank bank = bank_of(Wavelet);
    constexpr int taps = bank.low.taps;
    const Level &planes = args.pictures[blockIdx.z];
    History<taps> low, high; // filtered along the rows
    const auto read = [&](int row, const int(&columns)[taps]) {
        constexpr Bank filters = bank_of(Wavelet);
        float samples[taps];
        gather<Sample>(samples, planes.fine, columns, row);
        low.push(filters.low(samples));
        high.push(filters.high(samples));
    };
    const auto write = [&](int x, int y) {
        constexpr Bank filters = bank_of(Wavelet);
        planes.bands[0].at<Sample>(x, y) = Sample(filters.low(low.values));
        planes.bands[1].at<Sample>(x, y) = Sample(filters.high(low.values));
        planes.bands[2].at<Sample>(x, y) = Sample(filters.low(high.values));
        planes.bands[3].at<Sample>(x, y) = Sample(filters.high(high.values));
    };
    walk<taps>(planes.fine, args.level, bank.low.lead, read, write);
}

template <UpresWavelet Wavelet, typename Sample>
__device__ __forceinline__ void synthesise(const LevelArgs &args)
{
    constexpr Bank bank = bank_of(Wavelet);
    constexpr int taps = bank.low.taps;
    const Level &planes = args.pictures[blockIdx.z];
    History<taps> down[2]; // still low-pass and high-pass down the columns
    const auto read = [&](int row, const int(&columns)[taps]) {
        constexpr Bank filters = bank_of(Wavelet);
#pragma unroll
        for (int band = 0; band < 2; band++) {
            float low[taps], high[taps];
            gather<Sample>(low, planes.bands[band], columns, row);
            gather<Sample>(high, planes.bands[2 + band], columns, row);
            down[band].push(filters.undo_low(low) + filters.undo_high(high));
        }
    };
    const auto write = [&](int x, int y) {
        constexpr Bank filters = bank_of(Wavelet);
        planes.fine.at<Sample>(x, y) =
            Sample(filters.undo_low(down[0].values) + filters.undo_high(down[1].values));
    };
    walk<taps>(planes.fine, args.level, bank.undo_low.lead, read, write);
}

} // namespace

#define KERNELS(kind, Wavelet, Sample)                                                                       \
    UPRES_KERNEL(analyse_##kind, LevelArgs, uwt_threads, 4)                                                  \
    {                                                                                                        \
        analyse<Wavelet, Sample>(args);                                                                      \
    }                                                                                                        \
    UPRES_KERNEL(synthesise_##kind, LevelArgs, uwt_threads, 4)                                               \
    {                                                                                                        \
        synthesise<Wavelet, Sample>(args);                                                                   \
    }

UPRES_UNDECIMATED_KINDS(KERNELS)

} // namespace upres::cuda
