#include "cpu/fusion/compensate.h"

namespace upres::cpu {
namespace {

UPRES_VECTORISED void compensate_row(const fusion::CompensateArgs &args, int neighbour, int row)
{
    for (int column = 0; column < args.cells[0].size.width; column++)
        compensate_cell(args, neighbour, column, row);
}

} // namespace

fusion::Compensate make_compensate(Device &device)
{
    return [&device](const fusion::CompensateArgs &args) {
        const int rows = args.cells[0].size.height;
        device.parallel_for(args.neighbours * rows,
                            [&](int index, int) { compensate_row(args, index / rows, index % rows); });
    };
}

} // namespace upres::cpu
