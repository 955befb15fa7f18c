// The shuffle networks, every layer in one kernel: all but the layers after the first, which come in two
// kinds.
//
// A block walks down a strip of 128 columns in steps of a few rows, and takes each step through all the
// layers. The step's features stay in shared memory, where a layer writes over the rows that it has read. A
// warp reads each row of its 16 columns once, and adds it to the three output rows that it touches. The two
// that are unfinished when the step ends wait in scratch memory for the next step, so no row is computed
// twice and the depth is free.
#pragma once

#include "cuda/fused_net/tensor.cuh"

namespace upres::cuda {

using namespace fused_net;
using namespace fused_net::shuffle;

constexpr int group_bytes = 16 * columns; // 8 channels of a row

// A place in the ring of feature rows, which starts shared memory. A row is [channel / 8][column][channel %
// 8] in fp16, so that 8 neighbouring pixels fill the banks exactly.
template <int Channels>
struct Ring {
    static constexpr int row_bytes = Channels / 8 * group_bytes;
    int bytes;
    int offset;

    __device__ __forceinline__ Ring moved(int rows) const
    {
        const int place = offset + rows * row_bytes;
        return {bytes, place < 0 ? place + bytes : place >= bytes ? place - bytes : place};
    }

    __device__ __forceinline__ uint8_t *row() const { return dynamic_shared<uint8_t>() + offset; }

    // Returns this row, and moves to the next.
    __device__ __forceinline__ uint8_t *next()
    {
        uint8_t *current = row();
        offset = offset + row_bytes == bytes ? 0 : offset + row_bytes;
        return current;
    }

    // The step's input samples follow the ring.
    __device__ __forceinline__ uint32_t *input() const { return dynamic_shared<uint32_t>() + bytes / 4; }
};

// Where a step lies. A layer finishes the row above the one that it reads, so each one moves the step up by
// one.
struct Step {
    int left; // the picture's column at the strip's column 0
    int top;  // the picture's row at the step's row 0, for the first layer
    int rows;
    int done; // rows in the earlier steps of this run

    // The first row that is worth reading after `layers` layers beyond the first, each of which needed two
    // rows before it gave a true one. It is negative once those lie in earlier steps.
    __device__ __forceinline__ int first_true_row(int layers) const { return 2 * layers - done; }
};

// What this lane addresses in a row for load_matrices(), in bytes, at each dx.
struct Neighbours {
    int offsets[3];

    __device__ __forceinline__ Neighbours()
    {
        const int column = threadIdx.x / 32 * 16 + threadIdx.x % 16;
#pragma unroll
        for (int dx = 0; dx < 3; dx++)
            offsets[dx] = clamp(column + dx - 1, 0, columns - 1) * 16 + threadIdx.x % 32 / 16 * group_bytes;
    }

    // 16 inputs from `input`, in the order [dx][channel].
    template <int Channels>
    __device__ __forceinline__ void load(uint32_t (&features)[4], const uint8_t *row, int input) const
    {
        load_matrices(features, row + offsets[input / Channels] + input % Channels / 8 * group_bytes);
    }
};

// A lane's share of a finished row, in fp16.
template <int Outputs>
struct Features {
    uint32_t words[Outputs / 8][2];

    template <bool Relu>
    __device__ __forceinline__ static Features from(const float (*tiles)[4])
    {
        Features features;
#pragma unroll
        for (int i = 0; i < Outputs / 4; i++) {
            const float *pair = &tiles[i / 2][i % 2 * 2];
            features.words[i / 2][i % 2] =
                Relu ? pack_halves_relu(pair[0], pair[1]) : pack_halves(pair[0], pair[1]);
        }
        return features;
    }

    __device__ __forceinline__ void store(uint8_t *row) const
    {
        uint32_t *mine = reinterpret_cast<uint32_t *>(row) + threadIdx.x / 32 * 64 + threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < Outputs / 4; i++)
            mine[i / 2 * group_bytes / 4 + i % 2 * 32] = words[i / 2][i % 2];
    }
};

// A thread's unfinished sums of one layer, in scratch memory. They are its own, so nothing is synchronised,
// and they pass by the L1 cache, which is left to the weights.
template <int Channels>
struct Carry {
    float4 *place;

    __device__ __forceinline__ Carry(const Args &args, int layer)
    {
        const size_t slot = blockIdx.x * (args.inner + 1) + layer;
        place = reinterpret_cast<float4 *>(args.carried + slot * carried_floats(Channels)) + threadIdx.x;
    }

    __device__ __forceinline__ void save(int tile, const float (&sum)[4]) const
    {
        __stcg(place + tile * threads, make_float4(sum[0], sum[1], sum[2], sum[3]));
    }

    __device__ __forceinline__ void restore(int tile, float (&sum)[4]) const
    {
        const float4 saved = __ldcg(place + tile * threads);
        sum[0] = saved.x;
        sum[1] = saved.y;
        sum[2] = saved.z;
        sum[3] = saved.w;
    }
};

// Half of the threads take the even rows and half the odd, a column each. The 4x4 window reaches one column
// left and two right, and the three columns that this adds are shared out by row.
__device__ __forceinline__ void load_input(const Source &source, const Step &step, uint32_t *input)
{
    constexpr int count = columns + 3;
    constexpr int stride = threads / columns;
    constexpr int at_once = 6; // loads in flight
    const int rows = step.rows + 2;
    const int edge_row = threadIdx.x / 3;
    const int edge_column = columns + threadIdx.x % 3;
    const int edge = source.clamped(step.left + edge_column - 1, step.top + min(edge_row, rows - 1) - 1);

    const int column = threadIdx.x % columns;
    const uint8_t *samples = source.data + clamp(step.left + column - 1, 0, source.width - 1) * source.step;
    for (int first = threadIdx.x / columns; first < rows; first += at_once * stride) {
        int levels[at_once];
#pragma unroll
        for (int k = 0; k < at_once; k++)
            levels[k] = source.load(samples + clamp(step.top + first + k * stride - 1, 0, source.height - 1) *
                                                  source.pitch);
#pragma unroll
        for (int k = 0; k < at_once; k++)
            if (first + k * stride < rows)
                store_in_pairs(input + (first + k * stride) * input_pitch, column, count, to_unit(levels[k]));
    }
    if (edge_row < rows)
        store_in_pairs(input + edge_row * input_pitch, edge_column, count, to_unit(edge));
}

template <int Channels, int Depth>
__device__ __forceinline__ void first_layer(const Args &args, const Step &step, Ring<Channels> ring)
{
    const Weights<Channels, head_inputs> weights(args.weights);
    const Biases<Channels> biases(args.biases);
    load_input(args.source, step, ring.input());
    __syncthreads();

    // Lanes with t of 0 and 1 take the window's rows 0 and 2; the others take row 1, and a row of zero
    // weights.
    const int t = threadIdx.x % 4;
    const uint32_t *lower =
        ring.input() + 2 * input_pitch + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + t % 2 * 2;
    const uint32_t *upper = lower + (t / 2 - 2) * input_pitch;
    uint32_t samples[] = {upper[0], upper[8], lower[0], lower[8]};
#pragma unroll 2
    for (int row = 1; row <= step.rows; row++) {
        Sums<Channels> sums = biases.sums();
#pragma unroll
        for (int tile = 0; tile < sums.tiles; tile++)
            weights.template apply<Depth>(sums.of[tile], samples, tile, 0);
        const int next = min(row, step.rows - 1) * input_pitch;
#pragma unroll
        for (int i = 0; i < 4; i++)
            samples[i] = (i < 2 ? upper : lower)[next + i % 2 * 8];
        Features<Channels>::template from<true>(sums.of).store(ring.next());
    }
}

// Adds the last layer's corrections to their pixels, a pixel to a thread.
template <int Channels, int Scale>
__device__ __forceinline__ void shuffle_out(const Args &args, const Step &step, const Ring<Channels> &ring)
{
    constexpr int at_once = Scale == 2 ? 5 : 2; // loads in flight
    constexpr int stride = threads / columns;
    const int margin = args.inner + 1;
    const int column = threadIdx.x % columns;
    const int x = step.left + column;
    if (column < margin || column >= columns - margin || x >= args.source.width)
        return;
    const int top = step.top - margin;
    const int begin = max(step.first_true_row(margin), 0) + threadIdx.x / columns;
    for (int first = begin; first < step.rows; first += at_once * stride) {
        int bases[at_once];
#pragma unroll
        for (int k = 0; k < at_once; k++)
            bases[k] = args.source.at(x, top + min(first + k * stride, step.rows - 1));
#pragma unroll
        for (int k = 0; k < at_once; k++) {
            const int row = first + k * stride;
            if (row >= step.rows)
                break;
            using Group = Vector<__half, 8>;
            Group groups[tail_outputs(Scale) / 8];
#pragma unroll
            for (int group = 0; group < tail_outputs(Scale) / 8; group++)
                groups[group] =
                    reinterpret_cast<const Group *>(ring.moved(row).row())[group * columns + column];
            int levels[Scale * Scale];
#pragma unroll
            for (int i = 0; i < Scale * Scale; i++)
                levels[i] = to_level(to_unit(bases[k]) + __half2float(groups[i / 8].values[i % 8]));
            store_block<Scale>(args.target, x * Scale, (top + row) * Scale, levels);
        }
    }
}

// `Layers` runs the layers after the first. layers.begin(step) comes before that one, and then
// layers.run<Outputs, Relu>(step, index, in, out) for each that has true rows to read.
template <int Channels, int Depth, typename Layers>
__device__ __forceinline__ void run_step(const Args &args, const Step &step, Layers &layers,
                                         Ring<Channels> &ring)
{
    layers.begin(step);
    first_layer<Channels, Depth>(args, step, ring);
#pragma unroll 1
    for (int index = 0; index <= args.inner; index++) {
        const int first = max(step.first_true_row(index), 0);
        if (first >= step.rows)
            break;
        const Ring<Channels> in = ring.moved(first);
        ring = ring.moved(-args.slack);
        if (index < args.inner)
            layers.template run<Channels, true>(step, index, in, ring.moved(first));
        else if (args.scale == 2)
            layers.template run<tail_outputs(2), false>(step, index, in, ring.moved(first));
        else
            layers.template run<tail_outputs(4), false>(step, index, in, ring.moved(first));
    }
    __syncthreads();
    if (args.scale == 2)
        shuffle_out<Channels, 2>(args, step, ring);
    else if (args.scale == 3)
        shuffle_out<Channels, 3>(args, step, ring);
    else
        shuffle_out<Channels, 4>(args, step, ring);
}

template <int Channels, int Depth, typename Layers>
__device__ __forceinline__ void run_network(const Args &args, Layers layers)
{
    let_next_start();
    Ring<Channels> ring{(args.step_rows + args.slack) * Ring<Channels>::row_bytes, 0};
    const int margin = args.inner + 1;
    for_each_run(args.strips, [&](int strip, int begin, int end) {
        const int left = strip * (columns - 2 * margin) - margin;
        const int rows = end - begin + 2 * margin;
        for (int done = 0; done < rows; done += args.step_rows) {
            const Step step{left, begin - margin + done, min(args.step_rows, rows - done), done};
            run_step<Channels, Depth>(args, step, layers, ring);
        }
    });
}

} // namespace upres::cuda
