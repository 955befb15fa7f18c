#include "cpu/mfsr/compare.h"

#include "core/mfsr/solver.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

using mfsr::Knots;
using mfsr::State;

BandComparer::BandComparer(int width) : leading_(width), forces_(3, PatchRow(width)), duals_(width) {}

UPRES_VECTORISED void BandComparer::load_leading(const State &state, int y)
{
    leading_.clear();
    for (int j = 0; j < 4; j++) {
        const int row = 2 * y + j - 1;
        if (!state.has_cell(0, row >> 1))
            continue;
        const Knots<float> *cells = &state.leading_knots.as<Knots<float>>()[state.cell(0, row >> 1)];
        const int width = state.width;
        UPRES_INDEPENDENT
        for (int x = 0; x < width; x++) {
            leading_.knots(j, 1)[x] = leading_.knots(j, 3)[x - 1] = cells[x].values[row & 1][0];
            leading_.knots(j, 2)[x] = leading_.knots(j, 0)[x + 1] = cells[x].values[row & 1][1];
        }
    }
}

UPRES_VECTORISED void BandComparer::step_duals(const State &state, int frame, int y, bool keep)
{
    const mfsr::Pass pass = state.pass;
    const int width = state.width;
    const int first = state.sample(frame, state.cell(0, y));
    const mfsr::Sample *samples = &state.samples[first];
    const float *duals = &state.duals.as<float>()[first];
    float *next = keep ? &state.spare.as<float>()[first] : duals_.data();
    PatchRow &force = forces(y);
    UPRES_INDEPENDENT
    for (int x = 0; x < width; x++) {
        mfsr::Patch leading;
        for (int knot = 0; knot < 16; knot++)
            leading.knots[knot / 4][knot % 4] = leading_.knots(knot / 4, knot % 4)[x];
        const mfsr::Taps across = mfsr::Taps::value(samples[x].offset().x);
        const mfsr::Taps down = mfsr::Taps::value(samples[x].offset().y);
        const float dual = mfsr::next_dual(duals[x], samples[x], leading.sample(across, down), pass);
        next[x] = dual;
        for (int j = 0; j < 4; j++)
            for (int i = 0; i < 4; i++)
                force.knots(j, i)[x] += dual * down.weights[j] * across.weights[i];
    }
}

// A knot lies in the patches of four cells.
UPRES_VECTORISED void BandComparer::gather(const State &state, int y)
{
    PatchRow &above = forces(y - 1);
    PatchRow &own = forces(y);
    PatchRow &below = forces(y + 1);
    Knots<float> *cells = &state.force_knots.as<Knots<float>>()[state.cell(0, y)];
    const int width = state.width;
    UPRES_INDEPENDENT
    for (int x = 0; x < width; x++) {
        const auto left = [&](PatchRow &row, int j) { return row.knots(j, 1)[x] + row.knots(j, 3)[x - 1]; };
        const auto right = [&](PatchRow &row, int j) { return row.knots(j, 2)[x] + row.knots(j, 0)[x + 1]; };
        cells[x].values[0][0] = left(own, 1) + left(above, 3);
        cells[x].values[0][1] = right(own, 1) + right(above, 3);
        cells[x].values[1][0] = left(own, 2) + left(below, 0);
        cells[x].values[1][1] = right(own, 2) + right(below, 0);
    }
}

// The rows next to the band bear on its knots, so they are worked out here as well.
void BandComparer::compare(const State &state, int begin, int end)
{
    for (int y = begin - 1; y <= end; y++) {
        forces(y).clear();
        if (state.has_cell(0, y)) {
            load_leading(state, y);
            for (int frame = 0; frame < state.frames; frame++)
                step_duals(state, frame, y, y >= begin && y < end);
        }
        if (y > begin)
            gather(state, y - 1);
    }
}

} // namespace upres::cpu
