// The Team of a block's threads, for the code in core that one thread runs on the CPU.
#pragma once

namespace upres::cuda {

// No step has more items than the block has threads.
struct WholeBlock {
    template <typename Body>
    __device__ __forceinline__ void each(int count, const Body &body) const
    {
        if (threadIdx.x < count)
            body(threadIdx.x);
        __syncthreads();
    }
};

} // namespace upres::cuda
