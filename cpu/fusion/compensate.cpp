#include "cpu/fusion/compensate.h"

namespace upres::cpu {
namespace {

UPRES_VECTORISED void compensate_row(const fusion::CompensateArgs &args, int neighbour, int row)
{
    for (int column = 0; column < args.columns; column++)
        compensate_cell(args, neighbour, column, row);
}

} // namespace

fusion::Compensate make_compensate(Device &device)
{
    return [&device](const fusion::CompensateArgs &args) {
        device.parallel_for(args.neighbours * args.rows, [&](int index, int) {
            compensate_row(args, index / args.rows, index % args.rows);
        });
    };
}

} // namespace upres::cpu
