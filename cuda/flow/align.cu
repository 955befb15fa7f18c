// Corrects the motion to one frame on each side of the centre. core/flow/align.h describes the method.
#include "core/flow/align.h"
#include "cuda/flow/cells.cuh"

namespace upres::cuda {

using namespace flow;

// The grid's third axis is the side.
UPRES_KERNEL(flow_align, AlignArgs, flow_cell_threads, 3)
{
    __shared__ Constraint constraints[flow_cell_rows][flow_cell_columns];
    const int side = blockIdx.z;
    if (args.step >= args.paths[side].reach())
        return;
    const CellThread thread(args.alignment.columns, args.alignment.rows);
    const Place place = Place::of(args.guide, thread.column, thread.row);
    const auto predicted = predicted_motion(args, side, place);
    constraints[thread.down][thread.across] = constrain(args, side, place, predicted);
    __syncthreads();
    if (!thread.writes)
        return;
    const auto column_sum = [&](int across) {
        return sum_around(constraints[thread.down - 1][across], constraints[thread.down][across],
                          constraints[thread.down + 1][across]);
    };
    args.alignment.vectors[side][args.step][thread.row * args.alignment.columns + thread.column] =
        corrected_motion(sum_around(column_sum(thread.across - 1), column_sum(thread.across),
                                    column_sum(thread.across + 1)),
                         predicted);
}

} // namespace upres::cuda
