#include "core/grain/filter.h"

#include <cmath>
#include <optional>

namespace upres::grain {
namespace {

using Weights = std::array<double, filter_taps>;

constexpr int most_coefficient = 127;

constexpr Offset tap_at(int index)
{
    return {index % (2 * reach + 1) - reach, index / (2 * reach + 1) - reach};
}

// Solves the Yule-Walker equations for the grain with white noise of `floor` times its variance added. A
// measured autocorrelation need not be positive definite, and then there is no answer.
std::optional<Weights> predictor(const Profile &profile, double floor)
{
    double rows[filter_taps][filter_taps + 1];
    for (int i = 0; i < filter_taps; i++) {
        const Offset tap = tap_at(i);
        for (int j = 0; j < filter_taps; j++)
            rows[i][j] = profile.correlation({tap.x - tap_at(j).x, tap.y - tap_at(j).y});
        rows[i][i] += floor;
        rows[i][filter_taps] = profile.correlation(tap);
    }
    for (int pivot = 0; pivot < filter_taps; pivot++) {
        if (rows[pivot][pivot] < floor / 2)
            return std::nullopt;
        for (int i = 0; i < filter_taps; i++) {
            const double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (int j = pivot; j <= filter_taps; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    }
    Weights weights;
    for (int i = 0; i < filter_taps; i++)
        weights[i] = rows[i][filter_taps] / rows[i][i];
    return weights;
}

// From the response to one sample, which must die away soon: a decoder filters a field as small as 44x38.
std::optional<double> gain_of(const Filter &filter, int shift)
{
    constexpr int near = 12, far = 32;
    constexpr double most_beyond = 0.02; // of the energy
    double response[reach + far + 1][2 * (reach + far) + 1] = {};
    double energy = 0, beyond = 0;
    for (int y = 0; y <= far; y++) {
        for (int x = -far; x <= far; x++) {
            double sum = 0;
            for (int i = 0; i < filter_taps; i++)
                sum +=
                    filter.coefficients[i] * response[reach + y + tap_at(i).y][reach + far + x + tap_at(i).x];
            const double value = x == 0 && y == 0 ? 1 : sum / (1 << shift);
            response[reach + y][reach + far + x] = value;
            energy += value * value;
            beyond += greater(std::abs(x), y) > near ? value * value : 0;
        }
    }
    if (!std::isfinite(energy) || beyond > most_beyond * energy)
        return std::nullopt;
    return std::sqrt(energy);
}

// Rounds the running sum rather than each weight, since the gain at low frequencies hangs on the total.
std::optional<Filter> rounded(const Weights &weights, int shift)
{
    Filter filter;
    double error = 0;
    for (int i = 0; i < filter_taps; i++) {
        error += weights[i] * (1 << shift);
        if (std::abs(error) > most_coefficient)
            return std::nullopt;
        filter.coefficients[i] = static_cast<int>(std::lround(error));
        error -= filter.coefficients[i];
    }
    const std::optional<double> gain = gain_of(filter, shift);
    if (!gain)
        return std::nullopt;
    filter.gain = *gain;
    return filter;
}

} // namespace

int Filter::finest_shift() const
{
    int shift = most_filter_shift;
    for (const int coefficient : coefficients)
        while (shift > least_filter_shift &&
               (std::abs(coefficient) + 1) << (shift - least_filter_shift) > most_coefficient)
            shift--;
    return shift;
}

// More white noise makes a tamer filter, and in the end none.
Filter design_filter(const Profile &profile, int shift)
{
    for (int floor_bits = -8; floor_bits < 8; floor_bits++)
        if (const std::optional<Weights> weights = predictor(profile, std::ldexp(1, floor_bits)))
            if (const std::optional<Filter> filter = rounded(*weights, shift))
                return *filter;
    return {};
}

} // namespace upres::grain
