#include "core/resample/lanczos.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace upres {
namespace {

constexpr int lobes = 3;
constexpr double slack = 1e-9; // keeps a position that is whole on paper on one side of ceil() and floor()

double lanczos(double distance)
{
    const double angle = M_PI * std::abs(distance);
    if (angle < slack)
        return 1;
    return angle < M_PI * lobes ? lobes * std::sin(angle) * std::sin(angle / lobes) / (angle * angle) : 0;
}

// Rounds the running sum rather than each weight, so that the total is exact and flat stays flat.
void quantise(const std::vector<double> &exact, int16_t *weights)
{
    const double scale = (1 << tap_bits) / std::accumulate(exact.begin(), exact.end(), 0.0);
    double sum = 0;
    long rounded = 0;
    for (const double weight : exact) {
        sum += weight * scale;
        *weights++ = static_cast<int16_t>(std::lround(sum) - rounded);
        rounded = std::lround(sum);
    }
}

} // namespace

LanczosTaps::LanczosTaps(Backend &backend, const Axis &from, const Axis &to)
{
    const double stretch = std::max(1.0, to.spacing / from.spacing);
    const int reach = from == to ? 1 : static_cast<int>(std::ceil(2 * lobes * stretch - slack));
    taps_ = std::min(reach, from.count);

    std::vector<int32_t> first(to.count);
    std::vector<int16_t> weights(static_cast<size_t>(to.count) * taps_);
    std::vector<double> exact(taps_);
    for (int i = 0; i < to.count; i++) {
        const double centre = (to.first + i * to.spacing - from.first) / from.spacing; // in input samples
        const int start = static_cast<int>(std::floor(centre - reach / 2.0 + slack)) + 1;
        first[i] = clamp(start, 0, from.count - taps_);
        std::fill(exact.begin(), exact.end(), 0.0);
        for (int k = start; k < start + reach; k++)
            exact[clamp(k, 0, from.count - 1) - first[i]] += lanczos((k - centre) / stretch);
        quantise(exact, &weights[static_cast<size_t>(i) * taps_]);
    }
    first_ = backend.upload(first);
    weights_ = backend.upload(weights);
}

} // namespace upres
