#include "core/mfsr/camera.h"

#include <array>
#include <complex>
#include <vector>

namespace upres::mfsr {
namespace {

// Distances here are in cells, and frequencies in cycles a cell.
using Complex = std::complex<double>;
using Equation = std::vector<double>; // coefficients, then the right side

constexpr double full_turn = 6.283185307179586;
constexpr int frequency_steps = 32; // in one cycle a cell
constexpr int offset_steps = 8;     // across a cell

Complex wave(double frequency, double position)
{
    return std::polar(1.0, full_turn * frequency * position);
}

double pixel_position(int pixel, int factor)
{
    return (pixel + 0.5) / factor - 0.5;
}

double keys_cubic(double distance)
{
    const double t = std::abs(distance);
    return t < 1 ? (1.5 * t - 2.5) * t * t + 1 : t < 2 ? ((2.5 - 0.5 * t) * t - 4) * t + 2 : 0;
}

double gain(double frequency, int factor, double sigma)
{
    if (sigma > 0)
        return std::exp(-0.5 * std::pow(full_turn * frequency * sigma / factor, 2));
    double sum = 0;
    for (int pixel = -2 * factor; pixel < 3 * factor; pixel++) {
        const double position = pixel_position(pixel, factor);
        sum += keys_cubic(position) * wave(frequency, position).real();
    }
    return sum / factor;
}

// What one tap adds to a sample of a wave, through the four knots.
Complex response(double frequency, double tap_position, const Taps &taps)
{
    const std::array<double, 4> positions{-1 - tap_position, tap_position, -tap_position, 1 + tap_position};
    Complex sum = 0;
    for (size_t knot = 0; knot < positions.size(); knot++)
        sum += double{taps.weights[knot]} * wave(frequency, positions[knot]);
    return sum;
}

// Gauss-Jordan elimination, which needs no pivoting on normal equations.
void eliminate(std::vector<Equation> &equations)
{
    for (size_t pivot = 0; pivot < equations.size(); pivot++) {
        for (size_t row = 0; row < equations.size(); row++) {
            const double ratio = row == pivot ? 0 : equations[row][pivot] / equations[pivot][pivot];
            for (size_t column = 0; column < equations[row].size(); column++)
                equations[row][column] -= ratio * equations[pivot][column];
        }
    }
}

} // namespace

// Least squares over all offsets and frequencies, weighted by the falling spectrum of natural pictures.
Blur fit_blur(int factor, double sigma)
{
    const int count = Blur::tap_count(factor);
    std::vector<Equation> equations(count, Equation(count + 1));
    std::vector<Complex> terms(count + 1);
    for (int step = 0; step < frequency_steps * factor / 2; step++) {
        const double frequency = (step + 0.5) / frequency_steps;
        const double wanted = gain(frequency, factor, sigma);
        for (int place = 0; place < offset_steps; place++) {
            const double offset = (place + 0.5) / offset_steps - 0.5;
            const Taps taps = Taps::value(static_cast<float>(offset));
            for (int tap = 0; tap < count; tap++)
                terms[tap] = response(frequency, pixel_position(tap - Blur::reach(factor), factor), taps);
            terms[count] = wanted * wave(frequency, offset);
            for (int row = 0; row < count; row++)
                for (int column = 0; column <= count; column++)
                    equations[row][column] +=
                        (std::conj(terms[row]) * terms[column]).real() / (frequency * frequency);
        }
    }
    eliminate(equations);

    const auto solution = [&](int tap) { return equations[tap][count] / equations[tap][tap]; };
    double sum = 0;
    for (int tap = 0; tap < count; tap++)
        sum += solution(tap);
    Blur blur{};
    for (int tap = 0; tap < count; tap++)
        blur.taps[tap] = static_cast<float>(solution(tap) / sum);
    return blur;
}

} // namespace upres::mfsr
