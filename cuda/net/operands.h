// What the kernels read and write for one tile of one frame, in the forms of their arguments.
#pragma once

#include "cuda/net/tiling.h"
#include "cuda/net/weights.h"

namespace upres::net {

struct Operands {
    const Lowered &lowered;
    const Tiling &tiling;
    Size cells;
    Scaling scaling;
    const uint32_t *words; // of PackedWeights, on the device
    const Source *inputs;
    const Target *outputs;
    const float *frame_biases;
    int tile;

    Size picture_at(int density) const { return {cells.width * density, cells.height * density}; }

    DeviceTensor tensor(int node) const;
    // Of the input of a convolution.
    Extension extension(int node) const;
    // The nodes side by side, as a convolution with that padding reads them.
    TensorRows rows(const std::vector<int> &nodes, Padding padding = Padding::none) const;
    // Channels of the planes, as a convolution reads them. Zero padding is left to the kernel.
    Cells cell_input(const std::vector<PlaneChannel> &channels, const Extension &extension) const;
    Gather gather(const std::vector<PlaneChannel> &channels, int group) const;
    Convolution convolution(const Step &step, const Pass &pass) const;
    ScatterPlane scatter_plane(size_t index) const;
    TailLayer tail(const Pass &pass) const;
};

} // namespace upres::net
