// A network as a list of nodes, each of which makes one tensor from earlier ones. docs/networks.md defines
// them.
//
// The picture is divided into square cells of Graph::cell pixels, and every tensor covers it with a whole
// number of positions to a cell. So a tensor's size follows from the picture's, whatever lies between them.
#pragma once

#include <string>
#include <vector>

#include "core/error.h"

namespace upres::net {

constexpr int max_channels = 128;     // of any tensor but a concatenation
constexpr int max_concatenated = 512; // channels of a concatenation
constexpr int max_convolutions = 64;
constexpr int max_nodes = 256;
constexpr int max_operands = 8;    // of a concatenation or a mean
constexpr int max_side = 9;        // of a convolution
constexpr int max_block = 8;       // of space to depth and back
constexpr int max_cell = 8;        // in pixels
constexpr int max_enlargement = 4; // of any tensor, over the picture
constexpr int max_net_planes = 64; // in, and out
constexpr int max_frame_biases = 8192;

constexpr int absent = -1;

enum class Op { input, conv, pointwise, concat, mean, space_to_depth, depth_to_space, enlarge };

// What a convolution reads outside the picture. With `none` its input goes on there, by the input's own
// formula.
enum class Padding { zero, edge, reflect, none };

enum class Activation { none, relu, centred_relu, prelu, silu, sigmoid, tanh, clip };

enum class Interpolation { nearest, linear, cubic };

// The end of a conv or pointwise node:  activation(sum + bias + frame bias + add) * multiply.
struct Epilogue {
    std::vector<float> biases; // one for each channel
    int frame_bias = absent;   // where this node's channels start among the frame's biases
    int add = absent;          // an earlier node of the same shape
    int multiply = absent;     // likewise
    Activation activation = Activation::none;
    std::vector<float> slopes; // prelu: one for each channel. A leaky ReLU is read as this
    float low = 0, high = 0;   // clip
};

struct Node {
    std::string name;
    Op op = Op::input;
    std::vector<int> inputs; // earlier nodes
    int channels = 0;        // given for input and conv; complete() derives the others

    // input, but never in a file: its planes are PackedPlanes, which the GPU reads where they lie. It has one
    // position to a cell, and nothing may read it outside the picture.
    bool packed = false;

    int side = 1;                    // conv: odd
    Padding padding = Padding::zero; // conv
    std::vector<float> weights;      // conv: [channel][input channel][side][side]. pointwise: [channel]
    Epilogue epilogue;               // conv, pointwise

    // Positions along a side, over the input's: 1 / subsampling for input, 1 / block for space_to_depth,
    // block / 1 for depth_to_space, and any ratio above 1 for enlarge.
    int up = 1, down = 1;
    Interpolation interpolation = Interpolation::nearest; // enlarge
    float cubic_a = -0.5F;

    int density = 0; // positions along the side of a cell; from complete()
};

struct Graph {
    std::vector<Node> nodes;      // the channels of the input nodes, in order, are the input planes
    std::vector<int> outputs;     // and the channels of these are the output planes
    Padding fill = Padding::edge; // what completes the last cells of a picture; not `none`

    // From complete().
    int cell = 0;
    int input_planes = 0, output_planes = 0;
    int frame_biases = 0;
};

// The channels of a node whose inputs, in `graph`, have theirs. Fails beyond the limits.
int channels_of(const Graph &graph, const Node &node);

// Derives the shapes. Fails with UPRES_ERROR_MODEL, and names the node, unless they agree and are within
// limits.
void complete(Graph &graph, int max_input_planes = max_net_planes);

// Calls step(), and puts the node's name in front of any fault that it finds in the model.
template <typename Step>
void in_node(const std::string &name, const Step &step)
{
    try {
        step();
    } catch (const Error &error) {
        fail(error.status(), "at its node '%s', %s", printable(name).c_str(), error.what());
    }
}

} // namespace upres::net
