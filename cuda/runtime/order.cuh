// The order of kernels in a stream. On Hopper each is launched before the one ahead of it has finished, which
// hides the launch, and so the kernels keep the order themselves. Other cards keep it for them.
#pragma once

namespace upres::cuda {

// Returns once the kernel before this one has finished, and what it wrote can be read. The compiler moves
// __ldg() ahead of this, so that is only for weights and tables, which no kernel writes.
__device__ __forceinline__ void wait_for_previous()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel's blocks in as this one's last blocks leave the card, rather than after them. That
// suits chroma, which has work to do. Elsewhere it costs time: waiting blocks crowd the multiprocessors that
// come free first.
__device__ __forceinline__ void let_next_start()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// For a kernel that did not wait: it must not finish before the one that it overtook. Only the last block
// waits, since one that waits holds its place on the card.
__device__ __forceinline__ void finish_after_previous()
{
    if (blockIdx.x == gridDim.x - 1 && blockIdx.y == gridDim.y - 1)
        wait_for_previous();
}

} // namespace upres::cuda
