// Alignment, in tiles of cells with a margin all round.
#include "cpu/flow/align.h"

namespace upres::cpu {
namespace {

using namespace flow;

constexpr int tile_columns = 62, tile_rows = 24;

UPRES_VECTORISED void constrain_row(Constraint *constraints, const AlignArgs &args, int side, int left,
                                    int count, int row)
{
    for (int i = 0; i < count; i++) {
        const Place place = Place::of(args.guide, left + i, row);
        constraints[i] = constrain(args, side, place, predicted_motion(args, side, place));
    }
}

void align_tile(const AlignArgs &args, int side, int left, int top)
{
    const int columns = lesser(tile_columns, args.alignment.columns - left);
    const int bottom = lesser(top + tile_rows, args.alignment.rows);
    Constraint rows[3][tile_columns + 2];
    const auto at = [&](int row) { return rows[(row + 1) % 3]; };
    for (int row = top - 1; row <= top; row++)
        constrain_row(at(row), args, side, left - 1, columns + 2, row);
    for (int row = top; row < bottom; row++) {
        constrain_row(at(row + 1), args, side, left - 1, columns + 2, row + 1);
        const auto column_sum = [&](int i) { return sum_around(at(row - 1)[i], at(row)[i], at(row + 1)[i]); };
        for (int i = 0; i < columns; i++)
            args.alignment.vectors[side][args.step][row * args.alignment.columns + left + i] =
                corrected_motion(sum_around(column_sum(i), column_sum(i + 1), column_sum(i + 2)),
                                 predicted_motion(args, side, Place::of(args.guide, left + i, row)));
    }
}

} // namespace

void align_side(Device &device, const AlignArgs &args, int side)
{
    const int across = divide_up(args.alignment.columns, tile_columns);
    device.parallel_for(across * divide_up(args.alignment.rows, tile_rows), [&](int tile, int) {
        align_tile(args, side, tile % across * tile_columns, tile / across * tile_rows);
    });
}

} // namespace upres::cpu
