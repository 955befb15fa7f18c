// One warp of one tile; core/flow/solver.h describes the method.
#pragma once

#include <array>

#include "core/flow/solver.h"

namespace upres::cpu {

class FlowTile {
public:
    // `column` and `row` count tiles.
    void solve(const flow::Match &match, const flow::Solver &solver, int column, int row);

private:
    template <typename T>
    using Plane = std::array<T, size_t{flow::tile_width} * flow::tile_height>;

    // A plane for each member, which lets the compiler work along rows.
    struct Vectors {
        Plane<float> x, y;

        flow::Vector at(int index) const { return {x[index], y[index]}; }
        void set(int index, flow::Vector vector)
        {
            x[index] = vector.x;
            y[index] = vector.y;
        }
    };

    void load(const flow::Match &match);
    void build_tensors(const flow::Solver &solver);
    void build_bonds(const flow::Solver &solver);
    void update_ties();
    void update_systems();
    void relax(int colour);
    void store(const flow::Match &match) const;

    int left_ = 0, top_ = 0;          // the tile's corner in the picture
    int first_row_ = 0, end_row_ = 0; // the rows that are solved
    Plane<float> from_{}, warped_{};
    Plane<float> inside_{};  // 1 in the picture, else 0
    Plane<float> visible_{}; // 1 where the pixel and its match are both in the picture, else 0
    Vectors start_{}, flow_{};
    Plane<float> bond_right_{}, bond_down_{};
    Plane<float> tie_right_{}, tie_down_{};
    std::array<Plane<float>, 6> tensors_{};
    std::array<Plane<float>, 3> inverses_{};
    Vectors right_sides_{};
};

} // namespace upres::cpu
