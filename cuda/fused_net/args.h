// What the fused kernels and their host code share.
//
// A layer is a matrix of outputs by inputs, cut into the 8x8 fragments that tensor cores take. Each lane of a
// warp holds one word, two fp16 weights, of every fragment: word (output / 8) * (inputs / 8) + input / 8. In
// memory the words come four at a time, as [word / 4][lane][word % 4].
#pragma once

#include "cuda/fused_net/samples.h"

namespace upres::fused_net {

// The words that a layer takes in memory, for all lanes.
UPRES_INLINE constexpr int packed_words(int outputs, int inputs)
{
    return 32 * align_up(outputs / 8 * (inputs / 8), 4);
}

// The picture is cut into vertical strips, and those are laid end to end and shared equally among the blocks.
struct Strips {
    int count;
    int rows;  // of one strip
    int share; // rows for each block
};

namespace shuffle {

constexpr int columns = 128; // of a strip, 16 to a warp; every layer after the first spoils one on each side
constexpr int threads = 256;
constexpr int head_inputs = 16;  // the first layer's 3x3 taps, as 4x4
constexpr int input_pitch = 144; // words in a row of the input; rows fall in different banks

UPRES_INLINE constexpr int tail_outputs(int scale)
{
    return align_up(scale * scale, 8);
}

// Where the weights of layer `index` start, in words, counting from the layer after the first.
UPRES_INLINE constexpr int layer_start(int channels, int index)
{
    return packed_words(channels, head_inputs) + index * packed_words(channels, 9 * channels);
}

// On Hopper those layers are matrices of [dy, last first][output] by [dx][input], stored as [word][lane].
constexpr int hopper_layer_bytes = 4 * packed_words(32, 9 * 32);
constexpr int hopper_slack = 1;

// Floats of scratch memory for one layer of one block: two unfinished rows.
UPRES_INLINE constexpr int carried_floats(int channels)
{
    return 2 * columns * channels;
}

struct Args {
    Source source;
    Target target;
    const uint32_t *weights; // the layers in order, each [output][dy][dx][input]
    const float *biases;     // [layer][channels]
    float *carried;          // [block][inner + 1][carried_floats]
    Strips strips;
    int scale;
    int inner;     // layers between the first and the last
    int step_rows; // that go through one layer before the next
    int slack;     // rows of shared memory beyond those; the warps meet after this many rows
};

} // namespace shuffle

namespace srcnn915 {

// The first layer takes the input enlarged only downwards: 9 rows of 8 samples. The enlargement across is
// folded into its weights, one set for each phase, and each warp serves one phase. Those rows are nearly
// equal and trained weights on them nearly cancel, which would magnify the rounding to fp16. So the layer
// takes the 8 changes from row to row, and then the middle row.
constexpr int window_width = 8;
constexpr int first_inputs = 9 * window_width;
constexpr int first_outputs = 64;
constexpr int second_outputs = 32;
// The last layer gives a sum for each of its 5 columns, as 8 outputs, from 5 rows of features.
constexpr int last_side = 5;
constexpr int last_inputs = last_side * second_outputs;

// The first of the 8 input columns, relative to the pixel's own.
UPRES_INLINE constexpr int window_start(int scale, int phase)
{
    return scale == 2 && phase == 0 ? -4 : -3;
}

// Input columns of a strip; one on each side only feeds its neighbours.
UPRES_INLINE constexpr int columns(int scale)
{
    return scale == 2 ? 32 : 16;
}

UPRES_INLINE constexpr int threads(int scale)
{
    return 2 * columns(scale) * scale;
}

struct Args {
    Source source;
    Target target;
    const uint32_t *weights; // the second layer, the last, then the first for each phase
    const float *biases;     // of the first layer, the second and the last
    Strips strips;           // in output rows
    Cubic cubic;
    int residual;
};

} // namespace srcnn915

} // namespace upres::fused_net
