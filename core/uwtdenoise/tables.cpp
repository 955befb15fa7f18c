#include "core/uwtdenoise/tables.h"

#include <array>
#include <complex>

#include "core/wavelet/bank.h"

namespace upres::uwtdenoise {
namespace {

constexpr double pi = 3.14159265358979323846;

using Response = std::array<double, block_side>; // along one axis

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
