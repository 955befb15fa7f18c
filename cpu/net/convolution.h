// A conv node as matrix products: by Winograd's method for 3x3 filters, and directly for the others.
#pragma once

#include "cpu/net/epilogue.h"
#include "cpu/net/kernels.h"
#include "cpu/runtime/device.h"

namespace upres::cpu {

class Convolution {
public:
    Convolution(Device &device, const Kernels &kernels, const net::Node &node, int inputs);

    size_t scratch_floats() const;

    // `from` holds all that `to` reads, padding included. Each finished row goes through the epilogue while
    // it is still in the cache.
    void run(const Features &from, const Features &to, float *scratch, const RowEpilogue &epilogue,
             const Features *tensors) const;

private:
    // Where a weight lies in a matrix of `rows` inputs; Product::weights gives the layout.
    size_t place(int rows, int input, int output) const;
    std::vector<float> direct_weights(const net::Node &node) const;
    std::vector<float> winograd_weights(const net::Node &node) const;

    void convolve_row(const Features &from, const Features &to, int y) const;
    // Blocks `first` to first + count - 1, in reading order.
    void convolve_blocks(const Features &from, const Features &to, int first, int count,
                         float *scratch) const;

    const Kernels &kernels_;
    int side_, inputs_, outputs_;
    int input_lanes_, output_lanes_; // the channels, rounded up to whole vectors
    bool winograd_;
    Buffer weights_;
};

} // namespace upres::cpu
