// Lays a convolution's numbers out as the kernels read them.
//
// Weights are fp16, in the fragments that tensor cores take: lane i of a warp holds inputs 2 (i % 4) and the
// next, of output i / 4, of an 8x8 matrix. They stand in the order of their use, so a kernel reads straight
// on.
#pragma once

#include "cuda/net/steps.h"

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
    // As [pair of input groups][dx][dy, from the bottom][tile][input group][lane], for `width` inputs and
    // outputs. wgmma can read each turn of it as one matrix.
    size_t add_for_pipeline(const Filters &filters, int width);
    // Likewise, for `width` inputs and the tail's own outputs. Two turns on the cells follow.
    size_t add_for_tail(const Filters &filters, int width, const Tail &tail);
    size_t add_outputs(const Tail &tail);
    // Floats from `first` on, and then zeros to a whole number of the widest steps.
    size_t add_values(const std::vector<float> &values, int first);

    // With room for what a kernel reads ahead.
    std::vector<uint32_t> finished();

private:
    std::vector<uint32_t> words_;
};

// Output channels of a node that are computed together, and where their numbers start, in words.
struct Pass {
    int node;
    int first, count;
    bool fewer_tiles;
    size_t weights, biases, slopes; // a tail's biases are its TailOutputs
};

// Adds the numbers of a step's convolutions, in the layout of its kernel.
std::vector<Pass> pack(const Lowered &lowered, const Step &step, PackedWeights &packed);

} // namespace upres::net
