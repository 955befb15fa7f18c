#include "cuda/fusion/compensate.h"

#include "cuda/fusion/blocks.h"

namespace upres::cuda {

fusion::Compensate make_compensate(Device &device)
{
    const Kernel kernel =
        device.kernel(fatbin("fusion/fusion_planes"), "fusion_compensate", {fusion_columns, fusion_rows});
    return [&device, kernel](const fusion::CompensateArgs &args) {
        device.launch(kernel, tiles(args.cells[0].size, fusion_columns, fusion_rows, args.neighbours), args);
    };
}

} // namespace upres::cuda
