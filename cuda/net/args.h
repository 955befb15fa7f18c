// What the network kernels and their host code share. Tensors have the layout of core/net/groups.h, in global
// and in shared memory alike.
#pragma once

#include "core/net/groups.h"
#include "core/net/net.h"
#include "core/net/positions.h"

namespace upres::net {

// The part of a tensor that one tile of the picture needs. Spare channels of the last group are finite.
struct DeviceTensor {
    Group *data; // null for a tensor that is absent, or that never leaves shared memory
    int groups;
    int pitch; // columns from one group to the next
    Area area;

    UPRES_INLINE Group *at(int x, int y, int group) const
    {
        return data + (((y - area.y.begin) * groups + group) * pitch + x - area.x.begin);
    }
};

// One channel that is read straight from a plane, at (x * step + dx, y * step + dy).
struct Tap {
    Source source;
    Size filled; // the plane, extended to whole cells; beyond that its edges repeat
    int step, dx, dy;
};

// Fills one group of a tensor from planes.
struct Gather {
    Tap taps[group_channels];
    int tap_count;
    Padding fill;
    Scaling scaling;
};

// Convolutions. A block of four warps computes 64 columns of a few rows at a time, which is a *step*.

constexpr int conv_threads = 128;
constexpr int conv_columns = 64;
constexpr int conv_blocks = 2; // on a multiprocessor, where each hides the other's loads and epilogues

// How the warps share a step of a layer with `width` output channels. Each holds at most 128 sums a lane.
struct StepShape {
    int width;
    int rows;
    int slices; // the warps are split this many ways over output channels, and the rest over columns

    UPRES_INLINE constexpr int tiles() const
    {
        return width / group_channels / slices;
    } // of 8 outputs, in a warp
    // A layer with few outputs computes only this many.
    UPRES_INLINE constexpr int fewer_tiles() const { return divide_up(tiles(), 2); }
    UPRES_INLINE constexpr int fewer_channels() const { return fewer_tiles() * slices * group_channels; }
};

UPRES_INLINE constexpr StepShape step_shape(int width)
{
    return {width, width == 16 ? 16 : width == 32 ? 8 : 4, width > 32 ? 2 : 1};
}

// The tensor cores give a lane two outputs of each tile. A warp's channels are dealt to its tiles so that a
// lane's outputs of this many tiles are neighbours, and move with one load or store.
UPRES_INLINE constexpr int tiles_together(int tiles)
{
    return tiles % 4 == 0 ? 4 : tiles % 2 == 0 ? 2 : 1;
}

UPRES_INLINE constexpr int output_channel(int together, int tile, int output)
{
    return (tile - tile % together) * group_channels + (output / 2 * together + tile % together) * 2 +
           output % 2;
}

// Weights are loaded for this many tiles at once, which is up to 16 bytes a lane.
UPRES_INLINE constexpr int tiles_to_a_load(int tiles)
{
    return tiles % 2 == 0 ? 2 : 1;
}

// Of a warp's weights for 16 inputs and `taps` rows of the filter.
UPRES_INLINE constexpr int turn_words(int taps, int tiles)
{
    return taps * tiles * 64;
}

// A convolution's input, and how it goes on outside the picture.
struct Extension {
    Padding padding;
    Size size; // of the picture, in the tensor's positions
};

// The weights and the epilogue of some output channels of a convolution.
struct Convolution {
    const uint32_t *weights;   // see weights.h
    const float *biases;       // for whole steps
    const float *slopes;       // likewise, with PReLU
    const float *frame_biases; // for `channels`; null without them
    int channels;
    int first_group; // of the output tensor, where these channels start
    Activation activation;
    float low, high;
    bool ends_in_sum; // `multiply` is added instead, after the activation
    DeviceTensor add, multiply, output;
};

// The general layer: any side and any number of inputs, which pass through shared memory a few at a time.
constexpr int general_width = 32;
constexpr int general_pitch = conv_columns + max_side - 1;

UPRES_INLINE constexpr int general_groups_at_once(int side)
{
    return side <= 3 ? 4 : 2;
}

struct GeneralArgs {
    DeviceTensor inputs[max_operands]; // concatenated, each to a whole number of groups
    int input_count;
    int input_groups; // of them all
    Extension extension;
    int side;
    Convolution convolution;
};

// A chain of 1x1 and 3x3 layers, whose features stay in shared memory. It may read the input planes itself.
constexpr int max_chain_links = 10;
constexpr int chain_columns = conv_columns + 2;
constexpr int pair_values_bytes = 32;
constexpr int warpgroup_chain_width = 32;

// Columns from one group to the next in shared memory, such that a warp's stores fill the banks evenly.
UPRES_INLINE constexpr int chain_pitch(int width)
{
    return width == 16 ? chain_columns + 2 : chain_columns;
}

// Of shared memory, for a chain with `lag` layers of 3x3; see feature_rows.cuh.
UPRES_INLINE constexpr int chain_bytes(int width, int links, int lag)
{
    return (step_shape(width).rows + 2 * lag) * groups_for(width) * chain_pitch(width) * group_bytes +
           links * width / 2 * pair_values_bytes;
}

// All that a link's branches depend on, in one word that is read once.
struct LinkForm {
    unsigned reach : 1;             // 1 for 3x3
    unsigned turns : 4, across : 2; // see Walk
    unsigned thin : 1;              // its input is one group, so it takes 16 inputs from two columns
    unsigned lag : 4;               // the 3x3 layers up to and including this one
    unsigned fewer_tiles : 1;       // see StepShape
    unsigned activation : 3;
    unsigned adds : 1, multiplies : 1, stores : 1;
    unsigned stays : 1; // in shared memory; else any next link makes further channels from the same input
    unsigned zero_padded_next : 1;
};

struct ChainLink {
    LinkForm form;
    // An operand of the epilogue is gain * (its tensor, if any, + the layer's own input), unless the gain is
    // 0.
    float add_gain, multiply_gain;
    Convolution convolution;
};

struct ChainArgs {
    DeviceTensor input;
    Extension extension;
    Area area;  // of the last layer
    int share;  // rows for each block
    int lag;    // of the last link
    int loaded; // that of the first, which spoils nothing: all that it reaches is loaded
    int link_count;
    ChainLink links[max_chain_links];
    Gather gather; // in place of the input's data, if it has taps
};

// On Hopper, one 3x3 layer of 48 or 64 inputs and up to 64 outputs, whose weights stay in registers.
constexpr int wide_width = 64;
constexpr int wide_rows = 2;
constexpr int wide_slots = 8;

UPRES_INLINE constexpr int wide_bytes(int inputs)
{
    return wide_slots * groups_for(inputs) * chain_columns * group_bytes;
}

struct WideArgs {
    DeviceTensor input;
    Extension extension;
    int share; // rows for each block
    Convolution convolution;
};

// The kernels without weights take a position to a thread, or a few of one column.

constexpr int plain_columns = 64;
constexpr int plain_rows = 4; // of threads
constexpr int plain_threads = plain_columns * plain_rows;
constexpr int scatter_rows = 4 * plain_rows; // of a block

struct GatherArgs {
    Gather gather;
    DeviceTensor output;
    int group;
};

// Which channels of a tensor an output plane is made of: block x block at each position.
struct Packing {
    int first_channel;
    int block;
    // The base is an input plane, enlarged by repeating its samples. It has 1 or 2 along a block, or else 0.
    int base_span = 0;
};

// A sample's code is floor(clamp(channel * gain + the base's level * base_gain + offset, low, high)).
struct Coding {
    float gain, base_gain, offset;
    float low, high;
    float per_level; // of dither
};

struct ScatterPlane {
    DeviceTensor input;
    Packing packing;
    Coding coding;
    Source base;
    Target target;
    Area area; // the tile's own positions of the tensor
};

constexpr int max_scatter_planes = 3;

struct ScatterArgs {
    ScatterPlane planes[max_scatter_planes];
};

// Any node that has no weights.
struct MoveArgs {
    Op op;
    DeviceTensor inputs[max_operands];
    int input_channels[max_operands];
    int input_count;
    Size input_size;
    Resizing resizing;
    DeviceTensor output;
    int channels;
};

} // namespace upres::net
