#include "cpu/mfsr/rows.h"

#include <algorithm>
#include <array>

#include "core/mfsr/solver.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

using mfsr::Knots;
using mfsr::Pair;
using mfsr::State;

template <int Factor>
SolverRows<Factor>::SolverRows(int width)
    : line_(width * Factor + 2 * margin), zeros_(size_t{4} * width), forces_(size_t{Factor} * width)
{
}

// Makes one row of a row of cells' knots from line().
template <int Factor>
UPRES_VECTORISED void SolverRows<Factor>::blur_across(const State &state, int phase, Knots<float> *knots)
{
    const mfsr::Blur blur = state.blur;
    const float *pixels = line();
    for (int x = 0; x < state.width; x++)
        for (int column = 0; column < 2; column++)
            knots[x].values[phase][column] =
                blur.knot<Factor>(column, [&](int i) { return pixels[x * Factor + i]; });
}

template <int Factor>
void SolverRows<Factor>::blur_picture(const State &state, int begin, int end)
{
    for (int y = begin; y < end; y++) {
        for (int phase = 0; phase < 2; phase++) {
            for (int x = -margin; x < state.start.width + margin; x++)
                line()[x] = state.blur.knot<Factor>(
                    phase, [&](int j) { return state.picture_at<float>(x, y * Factor + j); });
            blur_across(state, phase, &state.picture_knots[state.cell(0, y)]);
        }
    }
}

// `y` counts pixels.
template <int Factor>
UPRES_VECTORISED void SolverRows<Factor>::step_flux(const State &state, int y)
{
    const mfsr::Pass pass = state.pass;
    const int width = state.start.width;
    const auto fill = [&](float *values, int row) {
        const float *leading = &state.leading.as<float>()[row * width];
        for (int x = 0; x < width; x++)
            values[x] = leading[x] + pass.flatten * state.start_at(x, row);
    };
    float *here = line();
    float *below = forces_.data();
    fill(here, y);
    fill(below, lesser(y + 1, state.start.height - 1));
    here[width] = here[width - 1];

    Pair<float> *flux = &state.flux.as<Pair<float>>()[y * width];
    const mfsr::Metric *metrics = &state.metrics[y * width];
    for (int x = 0; x < width; x++) {
        const flow::Vector next = mfsr::next_flux(
            flux[x].unpacked(), {here[x + 1] - here[x], below[x] - here[x]}, metrics[x], pass);
        flux[x].x = next.x;
        flux[x].y = next.y;
    }
}

template <int Factor>
UPRES_VECTORISED void SolverRows<Factor>::project(const State &state, int begin, int end)
{
    const mfsr::Blur blur = state.blur;
    const int width = state.start.width;
    std::fill(line_.begin(), line_.end(), 0.0f);
    for (int y = begin; y < end; y++) {
        for (int phase = 0; phase < 2; phase++) {
            std::array<const float *, Factor + 2 * margin> rows{};
            for (int j = -margin; j < Factor + margin; j++) {
                const int row = y * Factor + (phase == 0 ? j : Factor - 1 - j);
                const bool inside = row >= 0 && row < state.start.height;
                rows[j + margin] = inside ? &state.leading.as<float>()[row * width] : zeros_.data();
            }
            float *blurred = line();
            UPRES_INDEPENDENT
            for (int x = 0; x < width; x++)
                blurred[x] = blur.knot<Factor>(0, [&](int j) { return rows[j + margin][x]; });
            blur_across(state, phase, &state.leading_knots.as<Knots<float>>()[state.cell(0, y)]);
        }
    }
    for (int y = begin * Factor; y < end * Factor; y++)
        step_flux(state, y);
}

// Fills forces_ for the row of pixels `y`.
template <int Factor>
UPRES_VECTORISED void SolverRows<Factor>::spread(const State &state, int y)
{
    const mfsr::Blur blur = state.blur;
    float *knots = line();
    std::fill(line_.begin(), line_.end(), 0.0f);
    for (int m = -3; m <= 4; m++) {
        const int row = y / Factor + (m >> 1);
        const float weight =
            blur.spread<Factor>(y % Factor, [&](int knot) { return knot == m ? 1.0f : 0.0f; });
        if (!state.has_cell(0, row))
            continue;
        const Knots<float> *forces = &state.force_knots.as<Knots<float>>()[state.cell(0, row)];
        for (int x = 0; x < state.width; x++)
            for (int column = 0; column < 2; column++)
                knots[2 * x + column] += weight * forces[x].values[m & 1][column];
    }
    for (int x = 0; x < state.width; x++)
        for (int i = 0; i < Factor; i++)
            forces_[x * Factor + i] = blur.spread<Factor>(i, [&](int m) { return knots[2 * x + m]; });
}

template <int Factor>
UPRES_VECTORISED void SolverRows<Factor>::descend(const State &state, int begin, int end)
{
    const mfsr::Pass pass = state.pass;
    const int width = state.start.width;
    for (int y = begin * Factor; y < end * Factor; y++) {
        spread(state, y);

        // No flux leaves the picture.
        const Pair<float> *flux = &state.flux.as<Pair<float>>()[y * width];
        const float above = y > 0 ? 1 : 0;
        const float below = y + 1 < state.start.height ? 1 : 0;
        const Pair<float> *flux_above = y > 0 ? flux - width : flux;
        float *rightward = line();
        for (int x = 0; x < width - 1; x++)
            rightward[x] = flux[x].x;
        rightward[width - 1] = 0;

        float *detail = &state.detail.as<float>()[y * width];
        float *leading = &state.leading.as<float>()[y * width];
        const float *steps = &state.steps[state.cell(0, y / Factor)];
        UPRES_INDEPENDENT
        for (int cell = 0; cell < state.width; cell++) {
            for (int i = 0; i < Factor; i++) {
                const int x = cell * Factor + i;
                const float divergence =
                    rightward[x] - rightward[x - 1] + below * flux[x].y - above * flux_above[x].y;
                mfsr::descend_pixel<float, Factor>(detail[x], leading[x], forces_[x], divergence, steps[cell],
                                                   pass);
            }
        }
    }
}

template class SolverRows<2>;
template class SolverRows<3>;
template class SolverRows<4>;

} // namespace upres::cpu
