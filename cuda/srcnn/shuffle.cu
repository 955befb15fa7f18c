// The shuffle networks, every layer in one kernel.
//
// A block walks down a strip of 128 columns in steps of a few rows, and takes each step through all the
// layers. The step's features stay in shared memory, where a layer writes over the rows that it has read. A
// warp keeps the layer's weights in registers, reads each row of its 16 columns once, and adds it to the
// three output rows that it touches. The two that are unfinished when the step ends wait in scratch memory
// for the next step, so no row is computed twice and the depth is free.
#include "cuda/srcnn/tensor.cuh"

namespace upres::cuda {
namespace {

using namespace srcnn;
using namespace srcnn::shuffle;

constexpr int group_bytes = 16 * columns; // 8 channels of a row

// Rows of features in shared memory, each [channel / 8][column][channel % 8] in fp16, so that 8 neighbouring
// pixels fill the banks exactly. A layer's output lies `slack` rows before its input, around the ring.
template <int Channels>
struct Ring {
    static constexpr int row_bytes = Channels / 8 * group_bytes;
    int bytes;
    int start; // of the step's first row, in bytes

    __device__ __forceinline__ int offset(int row) const
    {
        const int place = start + row * row_bytes;
        return place < 0 ? place + bytes : place >= bytes ? place - bytes : place;
    }

    __device__ __forceinline__ uint8_t *row(int index) const
    {
        return dynamic_shared<uint8_t>() + offset(index);
    }
    __device__ __forceinline__ uint32_t *input() const { return dynamic_shared<uint32_t>() + bytes / 4; }
};

// Where a step lies. A layer finishes the row above the one that it reads, so each one moves the step up by
// one.
struct Step {
    int left; // the picture's column at the strip's column 0
    int top;  // the picture's row at the step's row 0, for the first layer
    int rows;
    int done; // rows in the earlier steps of this run
};

template <bool Relu, int Outputs>
__device__ __forceinline__ void store_features(uint8_t *row, const Sums<Outputs> &sums)
{
    uint32_t *words = reinterpret_cast<uint32_t *>(row) + threadIdx.x / 32 * 64 + threadIdx.x % 32;
#pragma unroll
    for (int tile = 0; tile < sums.tiles; tile++)
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const float low = sums.of[tile][2 * half];
            const float high = sums.of[tile][2 * half + 1];
            words[tile * group_bytes / 4 + 32 * half] =
                Relu ? pack_halves_relu(low, high) : pack_halves(low, high);
        }
}

__device__ __forceinline__ void load_input(const Source &source, const Step &step, uint32_t *input)
{
    constexpr int count = columns + 3; // the 4x4 window reaches one column left and two right
    constexpr int at_once = 4;         // loads in flight
    const int total = (step.rows + 2) * count;
    for (int first = threadIdx.x; first < total; first += at_once * threads) {
        int levels[at_once];
#pragma unroll
        for (int k = 0; k < at_once; k++) {
            const int i = first + k * threads;
            levels[k] = source.clamped(step.left + i % count - 1, step.top + i / count - 1);
        }
#pragma unroll
        for (int k = 0; k < at_once; k++) {
            const int i = first + k * threads;
            if (i < total)
                store_in_pairs(input + i / count * input_pitch, i % count, count, to_unit(levels[k]));
        }
    }
}

template <int Channels, int Depth>
__device__ __forceinline__ void first_layer(const Args &args, const Step &step, const Ring<Channels> &ring)
{
    const Weights<Channels, head_inputs> weights(args.weights);
    const Biases<Channels> biases(args.biases);
    load_input(args.source, step, ring.input());
    __syncthreads();

    // Lanes with t of 0 and 1 take the window's rows 0 and 2; the others take row 1, and a row of zero
    // weights.
    const int t = threadIdx.x % 4;
    const uint32_t *window = ring.input() + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + t % 2 * 2;
#pragma unroll 2
    for (int row = 0; row < step.rows; row++) {
        const uint32_t *upper = window + (row + t / 2) * input_pitch;
        const uint32_t *lower = window + (row + 2) * input_pitch;
        const uint32_t samples[] = {upper[0], upper[8], lower[0], lower[8]};
        Sums<Channels> sums = biases.sums();
#pragma unroll
        for (int tile = 0; tile < sums.tiles; tile++)
            weights.template apply<Depth>(sums.of[tile], samples, tile, 0);
        store_features<true>(ring.row(row), sums);
    }
}

// `place` is this thread's own, so nothing need be synchronised. The L1 cache is left to the weights.
template <int Outputs>
__device__ __forceinline__ void carry_out(float4 *place, const Sums<Outputs> &sums)
{
#pragma unroll
    for (int tile = 0; tile < sums.tiles; tile++) {
        const float(&sum)[4] = sums.of[tile];
        __stcg(place + tile * threads, make_float4(sum[0], sum[1], sum[2], sum[3]));
    }
}

template <int Outputs>
__device__ __forceinline__ void carry_in(const float4 *place, Sums<Outputs> &sums)
{
#pragma unroll
    for (int tile = 0; tile < sums.tiles; tile++) {
        const float4 sum = __ldcg(place + tile * threads);
        sums.of[tile][0] = sum.x;
        sums.of[tile][1] = sum.y;
        sums.of[tile][2] = sum.z;
        sums.of[tile][3] = sum.w;
    }
}

// Layer `index`, counted from the one after the first.
template <int Channels, int Outputs, int Depth, bool Relu>
__device__ __forceinline__ void next_layer(const Args &args, const Step &step, int index,
                                           Ring<Channels> &ring)
{
    const Ring<Channels> in = ring;
    ring.start = in.offset(-args.slack);
    // Each layer before this one needed two rows before it gave a true one.
    const int warm_up = 2 * index - step.done;
    if (warm_up >= step.rows)
        return;

    const Weights<Outputs, 9 * Channels> weights(args.weights + packed_words(Channels, head_inputs) +
                                                 index * packed_words(Channels, 9 * Channels));
    const Biases<Outputs> biases(args.biases + (index + 1) * Channels);
    const size_t slot = blockIdx.x * (args.inner + 1) + index;
    float4 *carried =
        reinterpret_cast<float4 *>(args.carried + slot * carried_floats(Channels)) + threadIdx.x;
    Sums<Outputs> above = biases.sums();
    Sums<Outputs> level = above;
    if (warm_up < 0) {
        carry_in(carried, above);
        carry_in(carried + above.tiles * threads, level);
    }

    int sources[3]; // the pixel that this lane addresses for load_matrices(), at each dx
#pragma unroll
    for (int dx = 0; dx < 3; dx++) {
        const int column = threadIdx.x / 32 * 16 + threadIdx.x % 16;
        sources[dx] = clamp(column + dx - 1, 0, columns - 1) * 16 + threadIdx.x % 32 / 16 * group_bytes;
    }

    for (int first = max(warm_up, 0); first < step.rows; first += args.slack) {
        __syncthreads(); // the rows to read are written, and the rows to overwrite are read
        const int end = min(first + args.slack, step.rows);
#pragma unroll 1
        for (int row = first; row < end; row++) {
            Sums<Outputs> below = biases.sums();
#pragma unroll
            for (int input = 0; input < 3 * Channels; input += 16) { // over [dx][channel]
                uint32_t features[4];
                load_matrices(features,
                              in.row(row) + sources[input / Channels] + input % Channels / 8 * group_bytes);
#pragma unroll
                for (int tile = 0; tile < below.tiles; tile++) {
                    weights.template apply<Depth>(above.of[tile], features, tile, 6 * Channels + input);
                    weights.template apply<Depth>(level.of[tile], features, tile, 3 * Channels + input);
                    weights.template apply<Depth>(below.of[tile], features, tile, input);
                }
            }
            store_features<Relu>(ring.row(row), above);
            above = level;
            level = below;
        }
    }
    carry_out(carried, above);
    carry_out(carried + above.tiles * threads, level);
}

// Adds the last layer's corrections to their pixels, a pixel to a thread.
template <int Channels, int Scale>
__device__ __forceinline__ void shuffle_out(const Args &args, const Step &step, const Ring<Channels> &ring)
{
    constexpr int at_once = 4; // loads in flight
    constexpr int stride = threads / columns;
    const int margin = args.inner + 1;
    const int column = threadIdx.x % columns;
    const int x = step.left + column;
    if (column < margin || column >= columns - margin || x >= args.source.width)
        return;
    const int top = step.top - margin;
    const int first_true = max(2 * margin - step.done, 0);
    for (int first = first_true + threadIdx.x / columns; first < step.rows; first += at_once * stride) {
        int bases[at_once];
#pragma unroll
        for (int k = 0; k < at_once; k++)
            bases[k] = args.source.at(x, top + min(first + k * stride, step.rows - 1));
#pragma unroll
        for (int k = 0; k < at_once; k++) {
            const int row = first + k * stride;
            if (row >= step.rows)
                break;
            Vector<__half, 8> groups[tail_outputs(Scale) / 8];
#pragma unroll
            for (int group = 0; group < tail_outputs(Scale) / 8; group++)
                groups[group] =
                    reinterpret_cast<const Vector<__half, 8> *>(ring.row(row))[group * columns + column];
#pragma unroll
            for (int i = 0; i < Scale; i++) {
                int run[Scale];
#pragma unroll
                for (int j = 0; j < Scale; j++) {
                    const int output = i * Scale + j;
                    run[j] =
                        to_level(to_unit(bases[k]) + __half2float(groups[output / 8].values[output % 8]));
                }
                store_run(args.target, x * Scale, (top + row) * Scale + i, run);
            }
        }
    }
}

template <int Channels, int Depth>
__device__ __forceinline__ void run_step(const Args &args, const Step &step, Ring<Channels> &ring)
{
    first_layer<Channels, Depth>(args, step, ring);
#pragma unroll 1
    for (int index = 0; index < args.inner; index++)
        next_layer<Channels, Channels, Depth, true>(args, step, index, ring);
    if (args.scale == 2)
        next_layer<Channels, tail_outputs(2), Depth, false>(args, step, args.inner, ring);
    else
        next_layer<Channels, tail_outputs(4), Depth, false>(args, step, args.inner, ring);
    __syncthreads();
    if (args.scale == 2)
        shuffle_out<Channels, 2>(args, step, ring);
    else if (args.scale == 3)
        shuffle_out<Channels, 3>(args, step, ring);
    else
        shuffle_out<Channels, 4>(args, step, ring);
}

template <int Channels, int Depth>
__device__ __forceinline__ void run_network(const Args &args)
{
    Ring<Channels> ring{(args.step_rows + args.slack) * Ring<Channels>::row_bytes, 0};
    const int margin = args.inner + 1;
    for_each_run(args.strips, [&](int strip, int begin, int end) {
        const int left = strip * (columns - 2 * margin) - margin;
        const int rows = end - begin + 2 * margin;
        for (int done = 0; done < rows; done += args.step_rows)
            run_step<Channels, Depth>(
                args, {left, begin - margin + done, min(args.step_rows, rows - done), done}, ring);
    });
}

} // namespace

#define SHUFFLE_KERNEL(channels, depth)                                                                      \
    UPRES_KERNEL(shuffle_c##channels##_k##depth, Args, threads, 32 / channels)                               \
    {                                                                                                        \
        run_network<channels, depth>(args);                                                                  \
    }

SHUFFLE_KERNEL(16, 8)
SHUFFLE_KERNEL(16, 16)
SHUFFLE_KERNEL(32, 8)
SHUFFLE_KERNEL(32, 16)

} // namespace upres::cuda
