// Alignment, in bands of cells with a margin above and below.
#include "cpu/uwtdenoise/passes.h"

namespace upres::cpu {
namespace {

using namespace uwtdenoise;

constexpr int band_rows = 24; // of cells

UPRES_VECTORISED void constrain_row(Constraint *constraints, const AlignArgs &args, int side, int row)
{
    for (int column = 0; column < args.alignment.columns; column++) {
        const Place place = Place::of(args.guide, column, row);
        constraints[column] = constrain(args, side, place, predicted_motion(args, side, place));
    }
}

} // namespace

Aligner::Aligner(Device &device, int width)
    : device_(device), constraints_(device.workers(), band_rows + 3, divide_up(width, cell_side))
{
}

void Aligner::run(const AlignArgs &args, int side)
{
    const int columns = args.alignment.columns;
    device_.parallel_rows(args.alignment.rows, band_rows, [&](int begin, int end, int worker) {
        const auto constraints = [&](int row) { return constraints_.row(worker, row - begin + 2); };
        Constraint *column_sums = constraints_.row(worker, 0);
        for (int row = begin - 1; row < end + 1; row++)
            constrain_row(constraints(row), args, side, row);
        for (int row = begin; row < end; row++) {
            for (int column = 0; column < columns; column++)
                column_sums[column] = sum_around(constraints(row - 1)[column], constraints(row)[column],
                                                 constraints(row + 1)[column]);
            for (int column = 0; column < columns; column++) {
                const Constraint around = sum_around(column_sums[greater(column - 1, 0)], column_sums[column],
                                                     column_sums[lesser(column + 1, columns - 1)]);
                args.alignment.vectors[side][args.step][row * columns + column] = corrected_motion(
                    around, predicted_motion(args, side, Place::of(args.guide, column, row)));
            }
        }
    });
}

} // namespace upres::cpu
