#include "core/flow/cell.h"

#include <complex>

namespace upres::flow {
namespace {

constexpr double pi = 3.14159265358979323846;

double sinc(double x)
{
    return x == 0 ? 1 : std::sin(pi * x) / (pi * x);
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
        for (int frequency = 0; frequency < Interpolator::frequencies; frequency++) {
            const std::complex<double> turn = std::polar(1.0, pi * frequency / Interpolator::frequencies);
            std::complex<double> gain = 0;
            for (const float weight : interpolator.table[phase].weights)
                gain = gain * turn + double{weight};
            interpolator.kept[phase][frequency] = static_cast<float>(std::norm(gain));
        }
    }
    return interpolator;
}

} // namespace upres::flow
