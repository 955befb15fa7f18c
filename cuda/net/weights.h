// Lays a convolution's numbers out as the kernels read them.
//
// Weights are fp16, in the fragments that tensor cores take: lane i of a warp holds inputs 2 (i % 4) and the
// next, of output i / 4, of an 8x8 matrix. They stand in the order of their use, so a kernel reads straight
// on.
#pragma once

#include "cuda/net/args.h"

namespace upres::net {

// Some of a node's output channels.
struct Filters {
    const Node &node;
    std::vector<int> parts; // the channels of each input; in the kernel each starts at a whole group
    int first, count;
    bool thin; // the input is one group, which pairs with itself at the next dx
};

class PackedWeights {
public:
    // Each returns where it starts, in words.

    // As [slice][pair of input groups][dy, in sides over 3][dx][dy, in a side of 3][load][lane][tile][input
    // group].
    size_t add_for_warps(const Filters &filters, int slices, int tiles);
    // As [dy][pair of input groups][dx][warp][lane][input group][tile], with 16 of `width` outputs to a warp.
    size_t add_for_warpgroup(const Filters &filters, int width);
    // Floats from `first` on, and then zeros to a whole number of the widest steps.
    size_t add_values(const std::vector<float> &values, int first);

    // With room for what a kernel reads ahead.
    std::vector<uint32_t> finished();

private:
    std::vector<uint32_t> words_;
};

} // namespace upres::net
