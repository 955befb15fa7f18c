#include "core/uwtdenoise/tables.h"

#include <algorithm>
#include <array>
#include <complex>

#include "core/wavelet/bank.h"

namespace upres::uwtdenoise {
namespace {

constexpr double pi = 3.14159265358979323846;

using Response = std::array<double, block_side>; // along one axis

double sinc(double x)
{
    return x == 0 ? 1 : std::sin(pi * x) / (pi * x);
}

double power_gain(const wavelet::Filter &filter, double frequency)
{
    const std::complex<double> turn = std::polar(1.0, frequency);
    std::complex<double> sum = 0;
    for (int k = 0; k < filter.taps; k++)
        sum = sum * turn + double{filter.weights[k]};
    return std::norm(sum);
}

// Of `last` after `level` levels of `low`. The spacing of a filter's taps multiplies its frequencies.
Response cascade(const wavelet::Filter &low, int level, const wavelet::Filter &last, double gain = 1)
{
    constexpr int points = 256; // more than any cascade has taps each side of its middle, so sums are exact
    Response response{};
    for (int point = 0; point < points; point++) {
        const double place = (point + 0.5) / points;
        double power = gain * gain * power_gain(last, pi * place * (1 << level));
        for (int finer = 0; finer < level; finer++)
            power *= power_gain(low, pi * place * (1 << finer));
        response[lesser<long>(std::lround(place * block_side), block_side - 1)] += power / points;
    }
    return response;
}

void combine(Block &block, const Response &across, const Response &down)
{
    fill_block(block, [&](int u, int v) { return static_cast<float>(across[u] * down[v]); });
}

} // namespace

Interpolator make_interpolator()
{
    constexpr int lobes = Interpolator::taps / 2;
    // Weights are whole steps that add up to exactly 1, so flat areas stay flat whatever the C library's
    // sine.
    constexpr double steps = 1024;
    Interpolator interpolator{};
    for (int phase = 0; phase <= Interpolator::phases; phase++) {
        double exact[Interpolator::taps];
        double sum = 0;
        for (int k = 0; k < Interpolator::taps; k++) {
            const double distance = k + 1 - lobes - static_cast<double>(phase) / Interpolator::phases;
            exact[k] = sinc(distance) * sinc(distance / lobes);
            sum += exact[k];
        }
        double so_far = 0;
        for (int k = 0; k < Interpolator::taps; k++) {
            const double before = std::round(so_far);
            so_far += exact[k] / sum * steps;
            interpolator.table[phase].weights[k] = static_cast<float>((std::round(so_far) - before) / steps);
        }
        wavelet::Filter filter{Interpolator::taps, 0, {}};
        std::copy_n(interpolator.table[phase].weights, Interpolator::taps, filter.weights);
        for (int frequency = 0; frequency < block_side; frequency++)
            interpolator.kept[phase][frequency] =
                static_cast<float>(power_gain(filter, pi * frequency / block_side));
    }
    return interpolator;
}

Responses make_responses(const wavelet::Kind &kind)
{
    Responses responses{};
    const wavelet::Bank bank = wavelet::bank_of(kind.wavelet);
    const double high_gain = kind.transform == UPRES_TRANSFORM_DWT ? 2 : 1; // JPEG 2000's scale
    for (int level = 0; level < kind.levels; level++) {
        const Response low = cascade(bank.low, level, bank.low);
        const Response high = cascade(bank.low, level, bank.high, high_gain);
        Block *bands = &responses.filters[wavelet::details * level];
        combine(bands[0], low, high);
        combine(bands[1], high, low);
        combine(bands[2], high, high);
    }
    const wavelet::Filter pair_mean = wavelet::bank_of(UPRES_WAVELET_HAAR).low;
    for (int octaves = 0; octaves < mean_filters; octaves++) {
        const Response mean = cascade(pair_mean, octaves, {1, 0, {1}});
        combine(responses.filters[first_mean_filter + octaves], mean, mean);
    }
    return responses;
}

} // namespace upres::uwtdenoise
