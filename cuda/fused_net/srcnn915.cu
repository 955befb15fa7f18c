// SRCNN 9-1-5, the enlargement and all three layers in one kernel.
//
// A block walks down a strip in steps of 16 output rows. Each warp holds every weight in registers, and takes
// 16 pixels of one phase through the layers a row at a time; the features never leave its registers. The last
// layer is summed down its five rows there too, and only its five column sums go through shared memory.
#include "cuda/fused_net/tensor.cuh"

namespace upres::cuda {
namespace {

using namespace fused_net;
using namespace fused_net::srcnn915;

constexpr int step_rows = 16;
constexpr int first_reach = 4; // of the first layer, in output rows and at most in input columns
constexpr int last_reach = last_side / 2;

template <int Scale>
struct Shared {
    static constexpr int rows = step_rows + 2 * first_reach;
    static constexpr int count = columns(Scale) + 2 * first_reach;
    static constexpr int lead = 8; // room for the sums that fall left of the strip's first output

    // The input enlarged downwards: each row's change to the row below, as pairs of fp16; and from the step's
    // first output row to its last features, the rows themselves, exactly and as pairs.
    uint32_t changes[rows][count];
    float enlarged[step_rows + last_reach][count];
    uint32_t pairs[step_rows + last_reach][count];
    // What each column of the last layer gives to each output of the strip.
    float column_sums[step_rows][last_side][lead + columns(Scale) * Scale];
};

// `left` is the strip's first input column, and `top` the output row of the step's first features.
template <int Scale>
__device__ __forceinline__ void enlarge_down(const Args &args, int left, int top, Shared<Scale> &shared)
{
#pragma unroll 2
    for (int i = threadIdx.x; i < shared.rows * shared.count; i += threads(Scale)) {
        const int row = i / shared.count;
        const int column = i % shared.count;
        const int y = top - first_reach + row;
        const int input_row = input_position(y, Scale);
        float inputs[cubic_taps];
#pragma unroll
        for (int tap = 0; tap < cubic_taps; tap++)
            inputs[tap] =
                to_unit(args.source.clamped(left - first_reach + column, input_row + tap - cubic_reach));
        const auto input = [&](int dy) { return inputs[cubic_reach + dy]; };
        const int phase = y - input_row * Scale;
        const float sample = args.cubic.at(phase, input);
        store_in_pairs(shared.changes[row], column, shared.count, args.cubic.at(phase + 1, input) - sample);
        const int kept = row - first_reach + last_reach;
        if (kept >= 0 && kept < step_rows + last_reach) {
            shared.enlarged[kept][column] = sample;
            store_in_pairs(shared.pairs[kept], column, shared.count, sample);
        }
    }
}

// ReLU of 16 channels from `channel`. The sums of one product lie just as the next one takes its inputs.
template <int Outputs>
__device__ __forceinline__ void activate(uint32_t (&inputs)[4], const Sums<Outputs> &sums, int channel)
{
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const float(&sum)[4] = sums.of[channel / 8 + i / 2];
        inputs[i] = pack_halves_relu(sum[i % 2 * 2], sum[i % 2 * 2 + 1]);
    }
}

template <int Scale, int Depth>
struct Warp {
    using Second = Weights<second_outputs, first_outputs>;
    using Last = Weights<8, last_inputs>;
    using First = Weights<first_outputs, first_inputs>;

    int phase = threadIdx.x / 32 % Scale;
    int column = threadIdx.x / 32 / Scale * 16 + threadIdx.x % 32 / 4; // of this lane's first pixel
    Second second;
    Last last;
    First first;
    Biases<first_outputs> first_biases;
    Biases<second_outputs> second_biases;
    float unfinished[last_side - 1][4] = {}; // the next four output rows

    __device__ __forceinline__ explicit Warp(const Args &args)
        : second(args.weights), last(args.weights + Second::size),
          first(args.weights + Second::size + Last::size + phase * First::size), first_biases(args.biases),
          second_biases(args.biases + first_outputs)
    {
    }

    __device__ __forceinline__ Sums<second_outputs> features(const Shared<Scale> &shared, int row) const
    {
        const int start = column + first_reach + window_start(Scale, phase) + threadIdx.x % 4 * 2;
        Sums<first_outputs> hidden = first_biases.sums();
#pragma unroll
        for (int dy = 0; dy < 8; dy += 2) {
            const uint32_t *upper = &shared.changes[row + dy][start];
            const uint32_t *lower = &shared.changes[row + dy + 1][start];
            const uint32_t samples[] = {upper[0], upper[8], lower[0], lower[8]};
#pragma unroll
            for (int tile = 0; tile < hidden.tiles; tile++)
                first.template apply<Depth>(hidden.of[tile], samples, tile, dy * window_width);
        }
        const uint32_t *middle = &shared.pairs[row + last_reach][start];
#pragma unroll
        for (int tile = 0; tile < hidden.tiles; tile++)
            mma_16x8x8(hidden.of[tile], middle[0], middle[8], first.words[tile * first.steps + 8]);

        Sums<second_outputs> sums = second_biases.sums();
#pragma unroll
        for (int channel = 0; channel < first_outputs; channel += 16) {
            uint32_t inputs[4];
            activate(inputs, hidden, channel);
#pragma unroll
            for (int tile = 0; tile < sums.tiles; tile++)
                second.template apply<Depth>(sums.of[tile], inputs, tile, channel);
        }
        return sums;
    }

    // Adds a row of features to the five output rows that it touches, and hands over the topmost.
    __device__ __forceinline__ void advance(Shared<Scale> &shared, int row)
    {
        const Sums<second_outputs> sums = features(shared, row);
        float newest[4] = {};
#pragma unroll
        for (int channel = 0; channel < second_outputs; channel += 16) {
            uint32_t inputs[4];
            activate(inputs, sums, channel);
#pragma unroll
            for (int dy = last_side - 1; dy > 0; dy--)
                last.template apply<Depth>(unfinished[last_side - 1 - dy], inputs, 0,
                                           dy * second_outputs + channel);
            last.template apply<Depth>(newest, inputs, 0, channel);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int dx = threadIdx.x % 4 * 2 + i % 2;
            const int output = (column + i / 2 * 8 - 1) * Scale + phase + last_reach - dx;
            if (dx < last_side)
                shared.column_sums[row][dx][shared.lead + output] = unfinished[0][i];
#pragma unroll
            for (int later = 1; later < last_side - 1; later++)
                unfinished[later - 1][i] = unfinished[later][i];
            unfinished[last_side - 2][i] = newest[i];
        }
    }
};

// Writes the step's rows `begin` to `end` - 1, whose first is output row `top` + `begin`; an input pixel to a
// thread.
template <int Scale>
__device__ __forceinline__ void write_rows(const Args &args, int left, int top, int begin, int end,
                                           const Shared<Scale> &shared)
{
    const int column = threadIdx.x % columns(Scale); // counted from the strip's second
    const int x = left + 1 + column;
    if (column >= columns(Scale) - 2 || x >= args.source.width)
        return;
    const float bias = __ldg(args.biases + first_outputs + second_outputs);
#pragma unroll 2
    for (int row = begin + threadIdx.x / columns(Scale); row < end; row += threads(Scale) / columns(Scale)) {
        const float *centre = &shared.enlarged[row][column + 1 + first_reach];
        int run[Scale];
#pragma unroll
        for (int phase = 0; phase < Scale; phase++) {
            float sum = bias;
#pragma unroll
            for (int dx = 0; dx < last_side; dx++)
                sum += shared.column_sums[row][dx][shared.lead + column * Scale + phase];
            if (args.residual)
                sum += args.cubic.at(phase, [&](int dx) { return centre[dx]; });
            run[phase] = to_level(sum);
        }
        store_run(args.target, x * Scale, top + row, run);
    }
}

template <int Scale, int Depth>
__device__ __forceinline__ void run_network(const Args &args)
{
    __shared__ Shared<Scale> shared;
    Warp<Scale, Depth> warp(args);
    for_each_run(args.strips, [&](int strip, int begin, int end) {
        const int left = strip * (columns(Scale) - 2) - 1;
        for (int top = begin - last_reach; top < end + last_reach; top += step_rows) {
            const int rows = min(step_rows, end + last_reach - top);
            enlarge_down(args, left, top, shared);
            __syncthreads();
#pragma unroll 1
            for (int row = 0; row < rows; row++)
                warp.advance(shared, row);
            __syncthreads();
            const int output_top = top - last_reach;
            write_rows(args, left, output_top, max(begin - output_top, 0), rows, shared);
            __syncthreads();
        }
    });
}

} // namespace

#define SRCNN915_KERNEL(scale, depth)                                                                        \
    UPRES_KERNEL(srcnn915_x##scale##_k##depth, Args, threads(scale), 2)                                      \
    {                                                                                                        \
        let_next_start();                                                                                    \
        run_network<scale, depth>(args);                                                                     \
    }

SRCNN915_KERNEL(2, 8)
SRCNN915_KERNEL(3, 8)
SRCNN915_KERNEL(4, 8)
SRCNN915_KERNEL(2, 16)
SRCNN915_KERNEL(3, 16)
SRCNN915_KERNEL(4, 16)

} // namespace upres::cuda
