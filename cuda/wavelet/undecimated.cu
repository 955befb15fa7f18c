// One level of the undecimated transform. A thread filters along each row straight from the cache, and down
// its column in registers, so the spacing of the taps costs nothing and every access of a warp is contiguous.
#include "core/wavelet/stages.h"
#include "cuda/wavelet/blocks.h"
#include "cuda/wavelet/columns.cuh"

namespace upres::cuda {
namespace {

using namespace wavelet;

// Calls read(row, columns) on the rows that fill the histories. Then for each row of its strip it hands what
// read() gives to write(x, y, result). Grid: columns, strips, pictures.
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
        const auto result = read(row, columns);
        row += row_step;
        row -= row >= fine.height ? fine.height : 0;
        return result;
    };
    constexpr int batch = Taps <= 4 ? 8 : 2; // rows whose loads are in flight together
    static_assert(uwt_strip % batch == 0);
#pragma unroll batch
    for (int k = 1; k < Taps; k++)
        read_next();
#pragma unroll 1
    for (int first = 0; first < uwt_strip; first += batch) {
        decltype(read_next()) results[batch];
#pragma unroll
        for (auto &result : results)
            result = read_next();
#pragma unroll
        for (int i = 0; i < batch; i++)
            if (const int y = top + (first + i) * spacing; y < fine.height)
                write(x, y, results[i]);
    }
}

template <UpresWavelet Wavelet, typename Sample>
__device__ __forceinline__ void analyse(const LevelArgs &args)
{
    constexpr Bank bank = bank_of(Wavelet);
    constexpr int taps = bank.low.taps;
    const Level &planes = args.pictures[blockIdx.z];
    using Bands = Vector<float, 1 + details>;
    History<taps> low, high; // filtered along the rows
    const auto read = [&](int row, const int(&columns)[taps]) {
        constexpr Bank filters = bank_of(Wavelet);
        float samples[taps];
        gather<Sample>(samples, planes.fine, columns, row);
        low.push(filters.low(samples));
        high.push(filters.high(samples));
        return Bands{{filters.low(low.values), filters.high(low.values), filters.low(high.values),
                      filters.high(high.values)}};
    };
    const auto write = [&](int x, int y, const Bands &bands) {
#pragma unroll
        for (int band = 0; band <= details; band++)
            planes.bands[band].at<Sample>(x, y) = Sample(bands.values[band]);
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
        return filters.undo_low(down[0].values) + filters.undo_high(down[1].values);
    };
    const auto write = [&](int x, int y, float value) { planes.fine.at<Sample>(x, y) = Sample(value); };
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
