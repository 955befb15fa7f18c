// ROT-Net, a block for each tile.
#include "cuda/lutsr/args.h"
#include "cuda/runtime/kernel.cuh"

namespace upres::cuda {
namespace {

using namespace lutsr;

struct WholeBlock {
    template <typename Body>
    __device__ __forceinline__ void each(int count, const Body &body) const
    {
        for (int i = threadIdx.x; i < count; i += rot_team)
            body(i);
        __syncthreads();
    }
};

} // namespace

UPRES_KERNEL(lutsr_weigh, WeighArgs, rot_team, 3)
{
    __shared__ RotScratch scratch;
    const Offset tile{static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.x)};
    weigh_tile(WholeBlock(), *args.net, args.source, tile, scratch,
               args.weights.tiles[tile.y * args.weights.columns + tile.x]);
}

} // namespace upres::cuda
