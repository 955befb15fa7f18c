// Brings each input to the colour and the grids that the method reads. Where they agree it does nothing.
#pragma once

#include <optional>

#include "core/method.h"
#include "core/picture.h"
#include "core/resample/colour.h"
#include "core/resample/lanczos.h"

namespace upres {

class Intake {
public:
    Intake(Backend &backend, const Plan &plan, const Layout &layout);

    // Takes in frame window.last, which has just arrived.
    void admit(const Window &window);

    // The same frames as the method reads them.
    Window for_method(Window window) const;
    // The centre frame in the layout's colour, on that format's own grids, and with the input's alpha.
    const Sources &in_layout_colour(const Window &window) const
    {
        return coloured_[window.slot(window.centre)];
    }

private:
    // A resampling of one component, or of U and V together.
    struct Move {
        int component;
        int lanes;
        Lanczos lanczos;
    };
    using Slot = std::array<LevelPlane, 3>;

    void add_moves(std::vector<Move> &moves, const UpresFormat &format, const std::vector<Grid> &grids);
    void apply(const std::vector<Move> &moves, const Slot &to, Sources &sources);

    Backend &backend_;
    bool gray_;
    std::optional<ColourMatrix> matrix_;
    std::vector<Move> to_full_size_; // before the matrix
    std::vector<Move> to_reads_;     // after it
    // By slot of the window.
    std::vector<Slot> converted_, moved_;
    std::vector<Sources> coloured_, read_;
};

} // namespace upres
