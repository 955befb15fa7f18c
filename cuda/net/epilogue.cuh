// What follows a convolution's sums: biases, operands, the activation and the store. It is done in fp16, on
// two channels at a time.
#pragma once

#include "cuda/net/load.cuh"

namespace upres::cuda {

// A warp's results for Tiles x Rows x Runs matrices of 8 columns by 8 outputs. Lane i holds column i / 4, and
// a pair of outputs of each tile. A Pack is its pairs of `together` tiles, which are neighbouring channels;
// see output_channel().
template <int Tiles, int Rows, int Runs, int RowStride = 1>
struct Results {
    static constexpr int tiles = Tiles, rows = Rows, runs = Runs, row_stride = RowStride;
    static constexpr int last_row = (Rows - 1) * RowStride;
    static constexpr int together = tiles_together(Tiles);
    using Pack = Vector<uint32_t, together>; // as __half2, its words would be copied one by one

    Pack packs[Tiles / together][Rows][Runs];

    __device__ __forceinline__ __half2 &pair(int tile, int row, int run)
    {
        return reinterpret_cast<__half2 &>(packs[tile / together][row][run].values[tile % together]);
    }

    // The first of this lane's two channels of a tile.
    __device__ __forceinline__ static int channel(int tile)
    {
        return output_channel(together, tile, threadIdx.x % 4 * 2);
    }

    // This lane's group, for the first Pack, and that Pack's place in it. The next lies together groups on.
    __device__ __forceinline__ static int own_group() { return threadIdx.x % 4 * together / 4; }
    __device__ __forceinline__ static Pack *own_part(Group *group)
    {
        return reinterpret_cast<Pack *>(group) + threadIdx.x % (4 / together);
    }

    // Calls visit(pair, tile, row, run).
    template <typename Visit>
    __device__ __forceinline__ void each(const Visit &visit)
    {
#pragma unroll
        for (int i = 0; i < Tiles * Rows * Runs; i++)
            visit(pair(i % Tiles, i / Tiles / Runs, i / Tiles % Runs), i % Tiles, i / Tiles / Runs,
                  i / Tiles % Runs);
    }

    // Calls visit(pack, its groups beyond own_group(), row, run).
    template <typename Visit>
    __device__ __forceinline__ void each_pack(const Visit &visit)
    {
#pragma unroll
        for (int group = 0; group < Tiles; group += together)
#pragma unroll
            for (int i = 0; i < Rows * Runs; i++)
                visit(packs[group / together][i / Runs][i % Runs], group, i / Runs, i % Runs);
    }
};

// A warpgroup's sums are transposed: a lane has two columns of output lane / 4, for each of two tiles.
__device__ __forceinline__ int warpgroup_channel(int tile)
{
    return output_channel(tiles_together(2), tile, threadIdx.x % 32 / 4);
}

__device__ __forceinline__ __half2 transposed_pair(const float (&sums)[4], int tile)
{
    return transposed(__floats2half2_rn(sums[2 * tile], sums[2 * tile + 1]));
}

// Where a lane's results lie.
struct Place {
    int x, y;   // of its first result, in the picture
    int group;  // the warp's first, counted within the Convolution
    Area valid; // results outside this are spoilt, or another block's
};

__device__ __forceinline__ float whole_bias(const Convolution &convolution, int channel)
{
    const float bias = __ldg(convolution.biases + channel);
    return convolution.frame_biases && channel < convolution.channels
               ? bias + convolution.frame_biases[channel]
               : bias;
}

// What a lane needs for two neighbouring output channels.
struct alignas(16) PairValues {
    float initial[4];  // sums, twice over as a product takes them
    __half2 parameter; // of the activation: PReLU's slope, or else the least result

    // The centred ReLU is max(sum + min(bias, 0), -max(bias, 0)), which is exactly zero when the sum is.
    __device__ __forceinline__ static PairValues of(const Convolution &convolution, int channel)
    {
        float first = whole_bias(convolution, channel), second = whole_bias(convolution, channel + 1);
        float2 parameter{0, 0};
        if (convolution.activation == Activation::centred_relu) {
            parameter = {-fmaxf(first, 0), -fmaxf(second, 0)};
            first = fminf(first, 0);
            second = fminf(second, 0);
        } else if (convolution.activation == Activation::prelu) {
            parameter = __ldg(reinterpret_cast<const float2 *>(convolution.slopes + channel));
        } else if (convolution.activation == Activation::clip) {
            parameter = {convolution.low, convolution.low};
        }
        return {{first, second, first, second}, __float22half2_rn(parameter)};
    }
};

static_assert(sizeof(PairValues) == pair_values_bytes);

template <typename Result>
__device__ __forceinline__ void activate(Result &results, Activation activation,
                                         const Convolution &convolution,
                                         const PairValues (&values)[Result::tiles])
{
    const __half2 zero = __float2half2_rn(0);
    if (activation == Activation::relu || activation == Activation::centred_relu ||
        activation == Activation::clip) {
        results.each([&](__half2 &x, int tile, int, int) { x = at_least(x, values[tile].parameter); });
        if (activation == Activation::clip) {
            const __half2 high = __float2half2_rn(convolution.high);
            results.each([&](__half2 &x, int, int, int) { x = at_most(x, high); });
        }
    } else if (activation == Activation::prelu) {
        results.each([&](__half2 &x, int tile, int, int) {
            x = __hfma2(at_most(x, zero), values[tile].parameter, at_least(x, zero));
        });
    } else if (activation != Activation::none) {
        // sigmoid(x) is (1 + tanh(x / 2)) / 2, and SiLU is x times that.
        const __half2 scale = __float2half2_rn(activation == Activation::tanh ? 1 : 0.5F);
        const __half2 offset = __float2half2_rn(activation == Activation::tanh ? 0 : 0.5F);
        const bool silu = activation == Activation::silu;
        results.each([&](__half2 &x, int, int, int) {
            const __half2 curve = __hfma2(approximate_tanh(__hmul2(x, scale)), scale, offset);
            x = silu ? __hmul2(x, curve) : curve;
        });
    }
}

// Calls visit(pack, address) for the valid results that `tensor` holds. `first_group` is the Convolution's.
template <typename Result, typename Visit>
__device__ __forceinline__ void each_in_tensor(Result &results, const Place &place,
                                               const DeviceTensor &tensor, int first_group,
                                               const Visit &visit)
{
    const Span columns = overlap(place.valid.x, tensor.area.x);
    const Span rows = overlap(place.valid.y, tensor.area.y);
    const int own = first_group + place.group + Result::own_group();
    auto *first = reinterpret_cast<uint8_t *>(Result::own_part(tensor.at(place.x, place.y, own)));
    results.each_pack([&](typename Result::Pack &pack, int group, int row, int run) {
        row *= Result::row_stride;
        const int line = (row * tensor.groups + group) * tensor.pitch;
        const bool in_row = rows.holds(place.y + row), in_column = columns.holds(place.x + 8 * run);
        if (own + group < tensor.groups && in_row && in_column)
            visit(pack, reinterpret_cast<typename Result::Pack *>(first +
                                                                  (ptrdiff_t{line} + 8 * run) * group_bytes));
    });
}

// Adds an operand to the results, or multiplies them by it. `own_input` adds the layer's input to it; see
// ChainLink.
template <bool Adds, typename Result, typename OwnInput>
__device__ __forceinline__ void combine(Result &results, const Place &place, const Convolution &convolution,
                                        const OwnInput &own_input)
{
    const DeviceTensor &tensor = Adds ? convolution.add : convolution.multiply;
    const float gain = own_input.gain(Adds);
    if (!tensor.data && gain == 0)
        return;
    Result operand{};
    if (tensor.data)
        each_in_tensor(operand, place, tensor, convolution.first_group,
                       [](typename Result::Pack &pack, const typename Result::Pack *from) {
                           pack = load_uncached(from);
                       });
    if (gain != 0)
        own_input.add_to(operand, gain);
    if (Adds || convolution.ends_in_sum)
        results.each([&](__half2 &x, auto... at) { x = __hadd2(x, operand.pair(at...)); });
    else
        results.each([&](__half2 &x, auto... at) { x = __hmul2(x, operand.pair(at...)); });
}

// For a kernel that takes every operand from a tensor.
struct NoOwnInput {
    __device__ __forceinline__ static float gain(bool /*adds*/) { return 0; }
    template <typename Operand>
    __device__ __forceinline__ static void add_to(Operand & /*operand*/, float /*gain*/)
    {
    }
};

template <typename Result>
__device__ __forceinline__ void store(Result &results, const Place &place, const Convolution &convolution)
{
    each_in_tensor(results, place, convolution.output, convolution.first_group,
                   [](const typename Result::Pack &pack, typename Result::Pack *to) { *to = pack; });
}

// The whole epilogue of a kernel that runs one layer.
template <typename Result>
__device__ __forceinline__ void finish(Result &results, const Place &place, const Convolution &convolution,
                                       const PairValues (&values)[Result::tiles])
{
    combine<true>(results, place, convolution, NoOwnInput{});
    activate(results, convolution.activation, convolution, values);
    combine<false>(results, place, convolution, NoOwnInput{});
    store(results, place, convolution);
}

} // namespace upres::cuda
