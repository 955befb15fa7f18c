// The blur, the regulariser and the primal step on a band of cells; core/mfsr/solver.h describes the method.
#pragma once

#include <vector>

#include "core/mfsr/state.h"

namespace upres::cpu {

// Each call covers the rows of cells from `begin` to before `end`.
template <int Factor>
class SolverRows {
public:
    explicit SolverRows(int width);

    void blur_picture(const mfsr::State &state, int begin, int end);
    void project(const mfsr::State &state, int begin, int end);

    void descend(const mfsr::State &state, int begin, int end);

private:
    // Of line_, on each side: as far as the blur reaches in pixels, or its adjoint in knots.
    static constexpr int margin = mfsr::Blur::reach(Factor);

    float *line() { return line_.data() + margin; }
    void blur_across(const mfsr::State &state, int phase, mfsr::Knots<float> *knots);
    void step_flux(const mfsr::State &state, int y);
    void spread(const mfsr::State &state, int y);

    std::vector<float> line_;   // one row, filtered down but not yet across
    std::vector<float> zeros_;  // a row outside the picture
    std::vector<float> forces_; // on the pixels of one row
};

} // namespace upres::cpu
