// The samples' dual step on a band of cells; core/mfsr/solver.h describes the method.
#pragma once

#include <vector>

#include "core/mfsr/state.h"

namespace upres::cpu {

class BandComparer {
public:
    explicit BandComparer(int width);

    // For the rows from `begin` to before `end`.
    void compare(const mfsr::State &state, int begin, int end);

private:
    // The patches of a row of cells, with an array for each knot so that the compiler can work along the row.
    // The cells just outside it hold 0.
    class PatchRow {
    public:
        explicit PatchRow(int width)
            : pitch_(width + 2), values_(sizeof(mfsr::Patch) / sizeof(float) * pitch_)
        {
        }
        float *knots(int j, int i) { return values_.data() + (4 * j + i) * pitch_ + 1; }
        void clear() { values_.assign(values_.size(), 0); }

    private:
        ptrdiff_t pitch_;
        std::vector<float> values_;
    };

    PatchRow &forces(int y) { return forces_[(y + 3) % 3]; }
    void load_leading(const mfsr::State &state, int y);
    void step_duals(const mfsr::State &state, int frame, int y, bool keep);
    void gather(const mfsr::State &state, int y);

    PatchRow leading_;
    std::vector<PatchRow> forces_; // of the last three rows
    std::vector<float> duals_;     // of a row that belongs to another band
};

} // namespace upres::cpu
