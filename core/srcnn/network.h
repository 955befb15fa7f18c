// A srcnn model: convolutions with ReLU between them. docs/models.md gives the file format.
//
// The input's edge samples repeat as far as the network sees, and no layer pads its own input.
#pragma once

#include "core/model/file.h"
#include "core/srcnn/samples.h"

namespace upres::srcnn {

constexpr int max_inner_layers = 16;

enum class Architecture {
    shuffle,  // 3x3 layers at the input's size; the last gives scale x scale corrections to each pixel
    srcnn915, // cubic enlargement, then 9x9, 1x1 and 5x5 layers
};

struct Layer {
    int outputs, inputs, side;
    std::vector<float> weights; // [outputs][inputs][side][side]
    std::vector<float> biases;

    int filter_size() const { return inputs * side * side; }
    float weight(int output, int input, int y, int x) const
    {
        return weights[((output * inputs + input) * side + y) * side + x];
    }
};

struct Network {
    Architecture architecture;
    int scale;
    bool residual; // the last layer gives a correction to the enlarged input, rather than the picture
    std::vector<Layer> layers;

    // How far the layers see, in their own pixels.
    int reach() const;
};

Network read_network(const ModelFile &file);

// Fails if the plan's model cannot be used.
void check_model(const Plan &plan);

} // namespace upres::srcnn
