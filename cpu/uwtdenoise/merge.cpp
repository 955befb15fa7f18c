// The temporal merge, in bands of cells with a margin of one cell all round.
#include "cpu/uwtdenoise/passes.h"

namespace upres::cpu {
namespace {

using namespace uwtdenoise;

constexpr int band_rows = 16; // of cells

UPRES_VECTORISED void compare_row(Cell *cells, Mismatch *mismatches, int count, const MergeArgs &args,
                                  int component, int side, int step)
{
    const Stack &stack = args.volume.stacks[component];
    for (int i = 0; i < count; i++)
        mismatches[i] =
            cells[i].compare(stack, args.noise[component], *args.interpolator, args.alignment, side, step);
}

} // namespace

Merger::Merger(Device &device, UpresSample sample, int width)
    : device_(device), sample_(sample),
      cells_(device.workers(), band_rows + 2, divide_up(width, cell_side) + 2),
      mismatches_(device.workers(), band_rows + 2, divide_up(width, cell_side) + 2),
      line_(device.workers(), 1, align_up(width, cell_side))
{
}

void Merger::run(const MergeArgs &args, int component)
{
    device_.parallel_rows(
        args.variances[component].cells.height, band_rows,
        [&](int begin, int end, int worker) { merge_band(args, component, begin, end - begin, worker); });
}

void Merger::merge_band(const MergeArgs &args, int component, int first_row, int rows, int worker)
{
    const Noise &noise = args.noise[component];
    const Plane &variances = args.variances[component].cells;
    const int columns = variances.width;
    const auto cells = [&](int row) { return cells_.row(worker, row + 1) + 1; };
    const auto mismatches = [&](int row) { return mismatches_.row(worker, row + 1) + 1; };

    for (int row = -1; row <= rows; row++)
        for (int column = -1; column <= columns; column++)
            cells(row)[column].start(args.volume.stacks[component], noise, column, first_row + row);

    for (int side = 0; side < sides; side++) {
        for (int step = 0; step < args.volume.paths[side].reach(); step++) {
            for (int row = -1; row <= rows; row++)
                compare_row(cells(row) - 1, mismatches(row) - 1, columns + 2, args, component, side, step);
            for (int row = 0; row < rows; row++) {
                for (int column = 0; column < columns; column++) {
                    float mismatch = mismatches(row)[column].own;
                    for (int i = 0; i < 9; i++)
                        mismatch += mismatches(row + i / 3 - 1)[column + i % 3 - 1].shared;
                    cells(row)[column].blend(mismatch);
                }
            }
        }
    }

    const Plane &merged = args.merged[component];
    float *line = line_.row(worker, 0);
    for (int row = 0; row < rows; row++) {
        const int top = (first_row + row) * cell_side;
        for (int y = 0; y < lesser(cell_side, merged.height - top); y++) {
            for (int column = 0; column < columns; column++)
                for (int x = 0; x < cell_side; x++)
                    line[column * cell_side + x] = cells(row)[column].merged(x, y);
            store_row(merged, top + y, line, sample_);
        }
        for (int column = 0; column < columns; column++)
            variances.row<float>(first_row + row)[column] = cells(row)[column].variance_left(noise);
    }
}

} // namespace upres::cpu
