// The first phase on the undecimated transform. Grid: runs of columns, strips, components.
//
// On a level, samples that are 2^level apart depend on each other alone. A warp takes 32 such columns and
// walks down such rows: it filters along a row by shuffles and down the columns in registers. So analysis,
// shrinkage and synthesis are one pass, with no shared memory, and no detail band is ever stored. To keep a
// warp's accesses contiguous, a level's planes have their columns sorted by x modulo 2^level.
#include "cuda/uwtdenoise/blocks.h"
#include "cuda/wavelet/columns.cuh"

namespace upres::cuda {
namespace {

using namespace uwtdenoise;
using wavelet::Bank;
using wavelet::bank_of;
using wavelet::details;
using wavelet::mirror;

constexpr unsigned all_lanes = 0xffffffff;

// One column of a plane of some level.
template <typename Sample>
class Column {
public:
    __device__ __forceinline__ Column(const Plane &plane, int x, int level) : data_(plane.data)
    {
        x = mirror(x, plane.width);
        const unsigned room = plane.pitch / sizeof(Sample) >> level;
        offset_ = ((x & ((1 << level) - 1)) * room + (x >> level)) * sizeof(Sample);
    }
    __device__ __forceinline__ Sample *at(unsigned row_offset) const
    {
        return reinterpret_cast<Sample *>(data_ + (offset_ + row_offset));
    }

private:
    uint8_t *data_;
    unsigned offset_;
};

// The byte offsets of a strip's rows. Each lane works out one, and the warp reads them in turn.
class RowOffsets {
public:
    // Of rows that are mirrored into the plane.
    __device__ __forceinline__ RowOffsets(const Plane &plane, int first, int level)
        : own_(mirror(own_row(first, level), plane.height) * plane.pitch)
    {
    }
    __device__ __forceinline__ RowOffsets(const VarianceMap &map, int first, int level)
        : own_(map.row(own_row(first, level)) * map.cells.pitch)
    {
    }
    __device__ __forceinline__ unsigned operator[](int index) const
    {
        return __shfl_sync(all_lanes, own_, index);
    }

private:
    __device__ __forceinline__ static int own_row(int first, int level)
    {
        return first + static_cast<int>(threadIdx.x << level);
    }

    unsigned own_;
};

// The values of this lane and the next ones.
template <int Taps>
__device__ __forceinline__ void from_lanes(float (&values)[Taps], float own)
{
    values[0] = own;
#pragma unroll
    for (int k = 1; k < Taps; k++)
        values[k] = __shfl_down_sync(all_lanes, own, k);
}

// Where a warp's results start, if they span so many lanes and rows.
struct Corner {
    int x, y;
    __device__ __forceinline__ Corner(int level, int lanes, int rows)
        : x(wavelet::strip_start(blockIdx.x, level, lanes)),
          y(wavelet::strip_start(blockIdx.y * denoise_level_warps + threadIdx.y, level, rows))
    {
    }
};

template <UpresWavelet Wavelet, typename Sample>
__device__ __forceinline__ void smooth(const PassArgs &args)
{
    constexpr Bank bank = bank_of(Wavelet);
    constexpr int taps = bank.low.taps;
    const PassArgs::Component &planes = args.components[blockIdx.z];
    const int spacing = 1 << args.level;
    const int width = planes.picture.width, height = planes.picture.height;
    const Corner corner(args.level, smoothed_side(taps), smoothed_side(taps));
    if (corner.x >= width || corner.y >= height)
        return;
    const int lane = threadIdx.x;
    const int x = corner.x + lane * spacing;
    const Column<Sample> picture(planes.picture, x - bank.low.lead * spacing, args.level);
    const Column<Sample> result(planes.result, x, args.level + 1);
    const RowOffsets rows(planes.picture, corner.y - bank.low.lead * spacing, args.level);
    const int end = lane < smoothed_side(taps) && x < width ? height : 0;

    float column[denoise_lanes];
#pragma unroll
    for (int i = 0; i < denoise_lanes; i++)
        column[i] = static_cast<float>(*picture.at(rows[i]));
#pragma unroll
    for (int i = 0; i < smoothed_side(taps); i++) {
        float samples[taps];
#pragma unroll
        for (int k = 0; k < taps; k++)
            samples[k] = column[i + k];
        from_lanes(samples, bank.low(samples));
        if (corner.y + i * spacing < end)
            *result.at((corner.y + i * spacing) * planes.result.pitch) = Sample(bank.low(samples));
    }
}

// The state of one lane between rows. In taps, step() takes the sample that is taps - 1 left of its result
// and taps below it; and the low band's noise and the variance taps / 2 left of it and taps / 2 - 1 below.
template <UpresWavelet Wavelet>
class ShrinkPipeline {
public:
    static constexpr int taps = bank_of(Wavelet).low.taps;

    __device__ __forceinline__ ShrinkPipeline(const Noise &noise, int level)
    {
#pragma unroll
        for (int band = 0; band < details; band++)
            shrinkers_[band] = Shrinker(noise, level, band);
    }

    __device__ __forceinline__ float step(float sample, float removed_from_low, float variance)
    {
        constexpr Bank bank = bank_of(Wavelet);
        float samples[taps];
        from_lanes(samples, sample);
        low_.push(bank.low(samples));
        high_.push(bank.high(samples));
        bands_[0].push(bank.high(low_.values));
        bands_[1].push(bank.low(high_.values));
        bands_[2].push(bank.high(high_.values));

        removed_[0].push(removed_from_low);
#pragma unroll
        for (int band = 0; band < details; band++) {
            const float(&column)[3] = bands_[band].values;
            const float squares = column[0] * column[0] + column[1] * column[1] + column[2] * column[2];
            const float energy =
                __shfl_up_sync(all_lanes, squares, 1) + squares + __shfl_down_sync(all_lanes, squares, 1);
            removed_[1 + band].push(shrinkers_[band].removed(column[1], energy, variance));
        }

        float high[taps];
        from_lanes(samples, bank.undo_low(removed_[0].values) + bank.undo_high(removed_[1].values));
        from_lanes(high, bank.undo_low(removed_[2].values) + bank.undo_high(removed_[3].values));
        return bank.undo_low(samples) + bank.undo_high(high);
    }

private:
    Shrinker shrinkers_[details];
    History<taps> low_, high_; // the picture, filtered along its rows
    History<3> bands_[details];
    History<taps> removed_[1 + details];
};

template <UpresWavelet Wavelet, typename Sample>
__device__ __forceinline__ void shrink(const PassArgs &args)
{
    constexpr int taps = ShrinkPipeline<Wavelet>::taps;
    constexpr int batch = 4; // rows whose loads are in flight together
    static_assert((denoise_strip + 2 * taps) % batch == 0);
    const PassArgs::Component &planes = args.components[blockIdx.z];
    const int spacing = 1 << args.level;
    const int width = planes.picture.width, height = planes.picture.height;
    const Corner corner(args.level, shrunk_lanes(taps), denoise_strip);
    if (corner.x >= width || corner.y >= height)
        return;

    const int lane = threadIdx.x;
    const int x = corner.x + (lane - 1) * spacing;
    const int band_x = x - taps / 2 * spacing;
    const int band_y = corner.y - (2 * taps - taps / 2 + 1) * spacing;
    const bool has_low = planes.removed.data != nullptr;
    const Column<Sample> picture(planes.picture, x - (taps - 1) * spacing, args.level);
    const Column<Sample> low(has_low ? planes.removed : planes.picture, band_x, args.level + 1);
    const Column<Sample> result(planes.result, x, args.level);
    const int centre = spacing - 1; // how far the filters so far have shifted the picture
    const Column<float> variances(planes.variances.cells, planes.variances.column(band_x + centre), 0);
    const unsigned rows_left = lane >= 1 && lane <= shrunk_lanes(taps) && x < width ? height - corner.y : 0;

    unsigned row = -2 * taps * spacing; // below the corner; it wraps round until the pipeline is full
    unsigned row_offset = (corner.y + row) * planes.result.pitch;
    const unsigned row_step = spacing * planes.result.pitch;

    ShrinkPipeline<Wavelet> pipeline(args.noise[blockIdx.z], args.level);
    const int steps = 2 * taps + lesser(denoise_strip, divide_up(height - corner.y, spacing));
#pragma unroll 1
    for (int listed = 0; listed < steps; listed += denoise_lanes) {
        const int down = listed * spacing;
        const RowOffsets picture_rows(planes.picture, corner.y - taps * spacing + down, args.level);
        const RowOffsets low_rows(planes.picture, band_y + down, args.level);
        const RowOffsets variance_rows(planes.variances, band_y + centre + down, args.level);
#pragma unroll 1
        for (int first = 0; first < lesser(denoise_lanes, steps - listed); first += batch) {
            float samples[batch], lows[batch], variance[batch];
#pragma unroll
            for (int i = 0; i < batch; i++) {
                samples[i] = static_cast<float>(*picture.at(picture_rows[first + i]));
                lows[i] = static_cast<float>(*low.at(low_rows[first + i]));
                variance[i] = *variances.at(variance_rows[first + i]);
            }
#pragma unroll
            for (int i = 0; i < batch; i++) {
                const float removed = pipeline.step(samples[i], has_low ? lows[i] : 0, variance[i]);
                if (row < rows_left)
                    *result.at(row_offset) = Sample(removed);
                row += spacing;
                row_offset += row_step;
            }
        }
    }
}

constexpr int threads = denoise_lanes * denoise_level_warps;

// Long filters need the registers more than they need other warps to hide behind.
template <UpresWavelet Wavelet>
constexpr int resident_blocks = Wavelet == UPRES_WAVELET_HAAR ? 8 : 4;

} // namespace

#define KERNELS(kind, Wavelet, Sample)                                                                       \
    UPRES_KERNEL(denoise_smooth_##kind, PassArgs, threads, resident_blocks<Wavelet>)                         \
    {                                                                                                        \
        smooth<Wavelet, Sample>(args);                                                                       \
    }                                                                                                        \
    UPRES_KERNEL(denoise_shrink_##kind, PassArgs, threads, resident_blocks<Wavelet>)                         \
    {                                                                                                        \
        shrink<Wavelet, Sample>(args);                                                                       \
    }

UPRES_UNDECIMATED_KINDS(KERNELS)

} // namespace upres::cuda
