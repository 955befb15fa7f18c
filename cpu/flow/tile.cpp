#include "cpu/flow/tile.h"

#include "cpu/runtime/device.h"

namespace upres::cpu {

using flow::tile_height;
using flow::tile_margin;
using flow::tile_width;
using flow::Vector;

void FlowTile::load(const flow::Match &match)
{
    const flow::Image &image = match.from;
    for (int row = first_row_ - 1; row <= end_row_; row++) {
        for (int column = 0; column < tile_width; column++) {
            const int at = row * tile_width + column;
            const int x = clamp(left_ + column, 0, image.width - 1);
            const int y = clamp(top_ + row, 0, image.height - 1);
            const Vector start = flow::start_at(match.start, x, y);
            const Vector point = Vector{static_cast<float>(x), static_cast<float>(y)} + start;
            const bool inside = x == left_ + column && y == top_ + row;
            from_[at] = image.at(x, y);
            warped_[at] = flow::interpolate(match.to, point);
            inside_[at] = inside ? 1 : 0;
            visible_[at] = inside && flow::contains(image, point) ? 1 : 0;
            start_.set(at, start);
            flow_.set(at, start);
        }
    }
}

// The loops from here on run through the rows' ends as well, whose results relax() leaves unused.
UPRES_VECTORISED void FlowTile::build_tensors(const flow::Solver &solver)
{
    const flow::Solver settings = solver;
    const int end = end_row_ * tile_width - 1;
    for (int at = first_row_ * tile_width + 1; at < end; at++) {
        const flow::Tensor tensor = flow::data_tensor(&from_[at], &warped_[at], settings);
        tensors_[0][at] = visible_[at] * tensor.xx;
        tensors_[1][at] = visible_[at] * tensor.xy;
        tensors_[2][at] = visible_[at] * tensor.yy;
        tensors_[3][at] = visible_[at] * tensor.xt;
        tensors_[4][at] = visible_[at] * tensor.yt;
        tensors_[5][at] = visible_[at] * tensor.tt;
    }
}

UPRES_VECTORISED void FlowTile::build_bonds(const flow::Solver &solver)
{
    const flow::Solver settings = solver;
    const int end = end_row_ * tile_width;
    for (int at = (first_row_ - 1) * tile_width; at < end; at++) {
        const int right = at + 1;
        const int down = at + tile_width;
        bond_right_[at] = inside_[at] * inside_[right] * flow::bond(from_[right] - from_[at], settings);
        bond_down_[at] = inside_[at] * inside_[down] * flow::bond(from_[down] - from_[at], settings);
    }
}

UPRES_VECTORISED void FlowTile::update_ties()
{
    const int end = end_row_ * tile_width;
    for (int at = (first_row_ - 1) * tile_width; at < end; at++) {
        tie_right_[at] = flow::tie(bond_right_[at], flow_.at(at + 1) - flow_.at(at));
        tie_down_[at] = flow::tie(bond_down_[at], flow_.at(at + tile_width) - flow_.at(at));
    }
}

UPRES_VECTORISED void FlowTile::update_systems()
{
    const int end = end_row_ * tile_width;
    for (int at = first_row_ * tile_width; at < end; at++) {
        const flow::Tensor tensor{tensors_[0][at], tensors_[1][at], tensors_[2][at],
                                  tensors_[3][at], tensors_[4][at], tensors_[5][at]};
        const float ties = tie_right_[at - 1] + tie_right_[at] + tie_down_[at - tile_width] + tie_down_[at];
        const flow::System system = flow::linearise(tensor, start_.at(at), flow_.at(at), ties);
        inverses_[0][at] = system.xx;
        inverses_[1][at] = system.xy;
        inverses_[2][at] = system.yy;
        right_sides_.set(at, system.right_side);
    }
}

// Steps the pixels whose column + row has the parity `colour`. Solving whole rows is faster than picking
// them.
UPRES_VECTORISED void FlowTile::relax(int colour)
{
    for (int row = first_row_; row < end_row_; row++) {
        std::array<float, tile_width> next_x;
        std::array<float, tile_width> next_y;
        for (int column = 0; column < tile_width; column++) {
            const int at = row * tile_width + column;
            const Vector pull = tie_right_[at - 1] * flow_.at(at - 1) + tie_right_[at] * flow_.at(at + 1) +
                                tie_down_[at - tile_width] * flow_.at(at - tile_width) +
                                tie_down_[at] * flow_.at(at + tile_width);
            const flow::System system{inverses_[0][at], inverses_[1][at], inverses_[2][at],
                                      right_sides_.at(at)};
            const Vector next = flow::relax(system, flow_.at(at), pull);
            next_x[column] = next.x;
            next_y[column] = next.y;
        }
        for (int column = 2 - (row + colour) % 2; column < tile_width - 1; column += 2)
            flow_.set(row * tile_width + column, {next_x[column], next_y[column]});
    }
}

void FlowTile::store(const flow::Match &match) const
{
    const int end_row = lesser(tile_height - tile_margin, match.from.height - top_);
    const int end_column = lesser(tile_width - tile_margin, match.from.width - left_);
    for (int row = tile_margin; row < end_row; row++) {
        for (int column = tile_margin; column < end_column; column++) {
            const int at = row * tile_width + column;
            match.result[(top_ + row) * match.from.width + left_ + column] =
                flow::finish(start_.at(at), flow_.at(at));
        }
    }
}

void FlowTile::solve(const flow::Match &match, const flow::Solver &solver, int column, int row)
{
    left_ = column * flow::kept_width - tile_margin;
    top_ = row * flow::kept_height - tile_margin;
    first_row_ = greater(1, -top_);
    end_row_ = lesser(tile_height - 1, match.from.height - top_);

    load(match);
    build_tensors(solver);
    build_bonds(solver);
    for (int update = 0; update < solver.updates; update++) {
        update_ties();
        update_systems();
        for (int sweep = 0; sweep < solver.sweeps; sweep++) {
            relax(0);
            relax(1);
        }
    }
    store(match);
}

} // namespace upres::cpu
