// A 3x3 layer of 48 or 64 channels on Hopper, as wgmma products of 64 outputs by 16 inputs by 64 columns.
//
// A block is one warpgroup. It keeps the whole layer's weights in its registers, as the products' left
// factor, and walks down a strip two rows at a time. The tensor cores read the right factor straight from a
// ring of input rows, where dx and dy are only offsets in a descriptor. Rows are fetched two steps ahead.
#include "cuda/net/epilogue.cuh"
#include "cuda/runtime/hopper.cuh"

#ifdef UPRES_HOPPER_CODE

namespace upres::cuda {
namespace {

constexpr int runs = conv_columns / 8;
constexpr int pitch_bytes = chain_columns * group_bytes;

// A warp's 16 outputs, as [dy][pair of groups][dx].
template <int Groups>
struct Weights {
    static constexpr int row_products = Groups / 2 * 3;
    uint32_t words[3][row_products][4];

    __device__ __forceinline__ explicit Weights(const uint32_t *packed)
    {
#pragma unroll
        for (int i = 0; i < 3 * row_products; i++)
            load_words<4>(words[i / row_products][i % row_products],
                          packed + 4 * (i * conv_threads + threadIdx.x));
    }
};

template <int Groups>
__device__ __forceinline__ uint8_t *ring_row(int row)
{
    return dynamic_shared<uint8_t>() + row % static_cast<unsigned>(wide_slots) * Groups * pitch_bytes;
}

using Result = Results<2, wide_rows, runs>;
using Sums = float[wide_rows * runs][4];

// Starts the products of one step, whose input begins at `first` of the ring.
template <int Groups>
__device__ __forceinline__ void start_step(Sums &sums, const Weights<Groups> &weights, int first)
{
    begin_products(sums);
#pragma unroll
    for (int row = 0; row < wide_rows + 2; row++) {
        const uint64_t input = describe_matrix(ring_row<Groups>(first + row), pitch_bytes, 8 * group_bytes);
#pragma unroll
        for (int i = 0; i < Weights<Groups>::row_products; i++) {
            const int offset = i / 3 * 2 * pitch_bytes + i % 3 * group_bytes;
#pragma unroll
            for (int output = 0; output < wide_rows; output++)
                if (row >= output && row - output < 3)
                    start_product(reinterpret_cast<float(&)[runs][4]>(sums[output * runs]),
                                  weights.words[row - output][i], advance_matrix(input, offset));
        }
    }
    commit_products();
}

// For an input of Groups groups.
template <int Groups>
__device__ __forceinline__ void run_wide(const WideArgs &args)
{
    const Convolution &convolution = args.convolution;
    const Area &area = convolution.output.area;
    const int left = area.x.begin + blockIdx.x * conv_columns;
    const int begin = area.y.begin + blockIdx.y * args.share;
    const int count = min(args.share, area.y.end - begin);
    const Weights<Groups> weights(convolution.weights);
    wait_for_previous();

    // Row 0 of the ring is the one above `begin`.
    const auto fetch = [&](int first) {
        const Patch patch{left - 1, begin - 1 + first, chain_columns, wide_rows, 0, Groups};
        const auto row_at = [&](int row) {
            return reinterpret_cast<Group *>(ring_row<Groups>(first) + row * Groups * pitch_bytes);
        };
        if (first < count + 2) {
            // The weights of 64 inputs leave too few registers for both kinds of load.
            if (Groups < 8 && is_plain<Groups>(args.input, args.extension, patch))
                load_plain_patch<chain_columns, Groups, wide_rows>(args.input, args.extension, patch, row_at);
            else
                load_patch<chain_columns, Groups>(args.input, args.extension, patch, row_at);
        }
        commit_copies();
    };
#pragma unroll 1
    for (int first = 0; first < wide_slots - wide_rows; first += wide_rows)
        fetch(first);

    const int group = threadIdx.x / 32 * 2;
    const auto values_of = [&](int channel) {
        return PairValues::of(convolution, group * group_channels + channel);
    };
    const auto initial_of = [&](int tile) {
        const int channel = warpgroup_channel(tile);
        const PairValues both = values_of(channel & ~1);
        return channel % 2 ? both.initial[1] : both.initial[0];
    };
    const float initial[] = {initial_of(0), initial_of(1)};
    const PairValues values[] = {values_of(Result::channel(0)), values_of(Result::channel(1))};
#pragma unroll 1
    for (int row = 0; row < count; row += wide_rows) {
        Sums sums;
#pragma unroll
        for (int i = 0; i < wide_rows * runs * 4; i++)
            sums[i / 4][i % 4] = initial[i % 4 / 2];
        finish_copies<1>();
        show_copies_to_products();
        __syncthreads();
        start_step(sums, weights, row);
        fetch(row + wide_slots - wide_rows);
        finish_products(sums);

        Result results;
        results.each([&](__half2 &pair, int half, int output, int run) {
            pair = transposed_pair(sums[output * runs + run], half);
        });
        finish(results, {left + static_cast<int>(threadIdx.x % 32 / 4), begin + row, group, area},
               convolution, values);
    }
}

} // namespace

UPRES_UNORDERED_KERNEL(net_wide_48, WideArgs, conv_threads, conv_blocks)
{
    run_wide<6>(args);
}

UPRES_UNORDERED_KERNEL(net_wide_64, WideArgs, conv_threads, conv_blocks)
{
    run_wide<8>(args);
}

} // namespace upres::cuda

#endif
