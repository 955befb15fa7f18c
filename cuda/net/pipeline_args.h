// The arguments of the pipelined kernels: net_head, net_pipeline, net_tail and net_whole.
//
// Their warps are specialised. Each keeps a slice of one 3x3 layer's weights, mostly in its registers. In
// every *step* it takes one row of 64 columns from shared memory and finishes one, which the next layer takes
// a step later. So no weight is loaded twice, and a tensor needs only two rows of shared memory.
#pragma once

#include "cuda/net/args.h"

namespace upres::net {

constexpr int slice_channels = 16; // the outputs of one warp
constexpr int max_pipeline_layers = 8;

// Columns from one group to the next in shared memory, such that a warp's stores fill the banks evenly.
constexpr int ring_pitch = conv_columns + 4;
constexpr int ring_rows = 2; // one is written while the other is read

UPRES_INLINE constexpr int ring_bytes(int width, int rows = ring_rows)
{
    return rows * groups_for(width) * ring_pitch * group_bytes;
}

// The warps that a multiprocessor has registers for.
UPRES_INLINE constexpr int pipeline_warps(int width)
{
    return width > 32 ? 8 : 12;
}

// An area's strips, laid end to end, of whose rows each block takes an equal share. Every layer spoils a
// column on each side of a strip and a row at each end, so the strips overlap, and reach beyond the area.
struct Course {
    Area area;
    int layers;
    int share;

    UPRES_INLINE int stride() const { return conv_columns - 2 * layers; }
    UPRES_INLINE int strip_rows() const { return area.y.count() + 2 * layers; }
    UPRES_INLINE int rows() const { return divide_up(area.x.count(), stride()) * strip_rows(); }
    UPRES_INLINE int blocks() const { return divide_up(rows(), share); }
};

// A tensor, or several side by side. A warp must find a row in few instructions, as its products wait
// meanwhile.
struct TensorRows {
    struct {
        Group *origin; // where position (0, 0) would be
        int stride;    // from one row to the next
    } groups[groups_for(wide_width)];
    int count; // of groups. The others repeat the first, and are read as zero
    Area held;
    bool repeats_edges; // else it is zero beyond `held`
};

struct PipelineArgs {
    TensorRows input, addend, output;
    Size size; // of the picture, in positions
    Course course;
    bool zero_padded; // the layers after the first; else they have no padding
    Convolution layers[max_pipeline_layers];
};

// The *cells* of a network are its input, up to 8 channels a position, which come straight from the planes.

constexpr int cell_warps = 3; // that gather them

// Where a channel's samples lie along one axis.
struct CellAxis {
    int first, stride, least, most;

    UPRES_INLINE int at(int position) const { return clamp(first + position * stride, least, most); }
};

struct alignas(16) CellChannel {
    const uint8_t *data;
    int pitch;
    uint16_t mask;     // see Source
    uint8_t up, bytes; // which is 0 in a spare channel
    CellAxis x, y;     // in bytes, and in rows
};

struct Cells {
    CellChannel channels[group_channels];
    Scaling scaling;
};

// The head is a first layer on the cells.
struct HeadArgs {
    Cells cells;
    Area unpadded; // beyond which the cells are zero
    TensorRows output;
    Course course;
    Convolution layer;
};

constexpr int head_warps = 12; // that a multiprocessor has registers for

UPRES_INLINE constexpr int head_bytes(int width)
{
    return ring_bytes(group_channels) + ring_bytes(width, 1) + static_cast<int>(sizeof(Cells));
}

// The tail is the last layer, and writes the output planes itself. A warp has 8 outputs. It also reads cells,
// for the base and for a bypass; see tail.h.

constexpr int max_tail_warps = 12;
constexpr int max_tail_planes = 3;
constexpr int sink_bytes = 48;

// The sample that an output of the tail makes, in the block of its position.
struct TailOutput {
    int8_t plane; // or `absent`
    int8_t dx, dy;
    int8_t base; // its channel of the cells, or `absent`
    float bias;
};

struct TailPlane {
    Target target;
    Coding coding; // of a sum that holds the base
    int block;
};

struct TailLayer {
    const uint32_t *weights;
    const TailOutput *outputs;
    int tiles; // of 8 outputs
    Cells cells;
    bool cells_are_rounded; // fp16 lacks some of their bits, which the base must get back
    bool dithers;
    TailPlane planes[max_tail_planes];
};

struct TailArgs {
    TensorRows input;
    Course course;
    TailLayer tail;
};

UPRES_INLINE constexpr int tail_bytes(int width, int tiles)
{
    return ring_bytes(width) + ring_bytes(group_channels) + static_cast<int>(sizeof(Cells)) +
           tiles * group_channels * sink_bytes;
}

// A whole network in one kernel, from planes to planes: a head on the cells, the inner layers, and a tail.

constexpr int whole_width = 32;
constexpr int whole_inner_layers = 4;
constexpr int whole_threads = 384;
constexpr int whole_cell_rows = 16; // the tail reads them 11 steps after they are gathered
constexpr int whole_bytes = (whole_inner_layers + 1) * ring_bytes(whole_width) +
                            ring_bytes(group_channels, whole_cell_rows) + static_cast<int>(sizeof(Cells)) +
                            cell_warps * group_channels * sink_bytes;
constexpr int whole_layer_bytes = 15 * whole_width * whole_width * sizeof(Half); // of weights, on Hopper

struct WholeArgs {
    Size size; // of the picture, in positions
    Course course;
    Convolution head, layers[whole_inner_layers];
    TailLayer tail;
};

} // namespace upres::net
