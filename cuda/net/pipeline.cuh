// What the pipelined kernels share: where a layer is in each step, its products, and its epilogue.
#pragma once

#include "cuda/net/epilogue.cuh"
#include "cuda/net/pipeline_args.h"

namespace upres::cuda {

constexpr int ring_pitch_bytes = ring_pitch * group_bytes;
constexpr int spans = conv_columns / 16; // of 16 columns, as a product takes them

__device__ __forceinline__ int lane_index()
{
    return static_cast<int>(threadIdx.x % 32);
}

// The compiler knows this one to be the same in every lane.
__device__ __forceinline__ int warp_index()
{
    return __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);
}

// Rows in shared memory, by the step that writes them. Column 0 is left of the strip.
template <int Width, int Rows = ring_rows>
struct Ring {
    Group *first;

    __device__ __forceinline__ Group *row(int step) const
    {
        return first + (step & (Rows - 1)) * groups_for(Width) * ring_pitch;
    }

    // The ring that follows `count` such rings.
    __device__ __forceinline__ Ring after(int count) const
    {
        return {first + count * ring_bytes(Width, Rows) / group_bytes};
    }
};

// A row of a Course.
struct Cursor {
    int left, y; // of the picture

    // `offset` counts from the block's first row.
    __device__ __forceinline__ Cursor(const Course &course, int offset)
    {
        const int row = static_cast<int>(blockIdx.x) * course.share + offset;
        const int strip = divide_down(row, course.strip_rows());
        left = course.area.x.begin - course.layers + strip * course.stride();
        y = course.area.y.begin - course.layers + row - strip * course.strip_rows();
    }

    __device__ __forceinline__ void advance(const Course &course)
    {
        if (++y == course.area.y.end + course.layers) {
            y = course.area.y.begin - course.layers;
            left += course.stride();
        }
    }

    __device__ __forceinline__ bool is_inside(Size picture) const
    {
        return (y >= 0) & (y < picture.height) & (left >= 0) & (left + conv_columns <= picture.width);
    }

    // Those that no layer has spoilt.
    __device__ __forceinline__ Span own_columns(const Course &course) const
    {
        return {left + course.layers, min(left + conv_columns - course.layers, course.area.x.end)};
    }
};

// A layer's timetable, if the first row of the pipeline's input is written in step 0.
struct Schedule {
    Span steps;    // in which it takes a row
    Cursor cursor; // the row that it finishes next. The first two are incomplete

    __device__ __forceinline__ Schedule(const Course &course, int layer)
        : steps{1 + 3 * layer, course.share + 2 * course.layers + 1 + layer},
          cursor(course, layer - course.layers - 1)
    {
    }

    __device__ __forceinline__ bool is_complete(int step) const { return step >= steps.begin + 2; }
};

__device__ __forceinline__ int last_step(const Course &course)
{
    return course.share + 3 * course.layers - 1;
}

// A *turn* takes 16 inputs at one dx. These give this lane's address for ldmatrix, in the first span.

__device__ __forceinline__ const Group *feature_turn(const Group *row, int turn)
{
    return row + lane_index() % 16 + (lane_index() / 16 + turn / 3 * 2) * ring_pitch + turn % 3;
}

// Cells are a thin input; see LinkForm.
constexpr int cell_turns = 2;

__device__ __forceinline__ const Group *cell_turn(const Group *row, int turn)
{
    return row + lane_index() % 16 + lane_index() / 16 + turn;
}

// A warp's Tiles of a layer's weights; see PackedWeights::add_for_pipeline().
template <int Turns, int Tiles>
struct HeldWeights {
    uint32_t words[Turns][3][Tiles][2]; // the filter's rows are from the bottom up

    __device__ __forceinline__ HeldWeights(const uint32_t *packed, int first_tile, int layer_tiles)
    {
        packed += first_tile * 64 + lane_index();
#pragma unroll
        for (int row = 0; row < Turns * 3; row++)
#pragma unroll
            for (int i = 0; i < Tiles * 2; i++)
                words[row / 3][row % 3][i / 2][i % 2] = __ldg(packed + row * layer_tiles * 64 + i * 32);
    }

    __device__ __forceinline__ void multiply(float (&sums)[Tiles][4], const uint32_t (&inputs)[4], int turn,
                                             int row) const
    {
#pragma unroll
        for (int tile = 0; tile < Tiles; tile++)
            mma_16x8x16(sums[tile], inputs, words[turn][row][tile][0], words[turn][row][tile][1]);
    }
};

// The sums of the three output rows that an input row touches. The oldest is then finished, and a new one
// begins, so that each input is read once for each dx.
template <int Turns, int Tiles>
class RollingSums {
public:
    using Sums = float[Tiles][4];

    __device__ __forceinline__ RollingSums(const uint32_t *packed, int first_tile, int layer_tiles)
        : weights_(packed, first_tile, layer_tiles)
    {
    }

    // `input_of(turn)` is as feature_turn(). Calls finish(span, sums) for the finished row. AtOnce spans are
    // interleaved, so that no product waits for the one before.
    template <int AtOnce, typename InputOf, typename Finish>
    __device__ __forceinline__ void add_row(const InputOf &input_of, const Finish &finish)
    {
        const auto span_of = [](int i) { return i / (Turns * AtOnce) * AtOnce + i % AtOnce; };
        const auto turn_of = [](int i) { return i / AtOnce % Turns; };
        uint32_t inputs[2][4];
        Sums finished[AtOnce];
        load_matrices(inputs[0], input_of(0));
#pragma unroll
        for (int i = 0; i < spans * Turns; i++) {
            const int span = span_of(i), turn = turn_of(i);
            if (i + 1 < spans * Turns)
                load_matrices(inputs[(i + 1) % 2], input_of(turn_of(i + 1)) + 16 * span_of(i + 1));
            if (turn == 0)
                roll(finished[i % AtOnce], open_[span]);
            weights_.multiply(finished[i % AtOnce], inputs[i % 2], turn, 0);
            weights_.multiply(open_[span][0], inputs[i % 2], turn, 1);
            weights_.multiply(open_[span][1], inputs[i % 2], turn, 2);
            if (turn == Turns - 1)
                finish(span, finished[i % AtOnce]);
        }
    }

private:
    // It costs nothing: a product may leave its sums in other registers than it takes them from.
    __device__ __forceinline__ static void roll(Sums &finished, Sums (&open)[2])
    {
#pragma unroll
        for (int i = 0; i < Tiles * 4; i++) {
            finished[i / 4][i % 4] = open[0][i / 4][i % 4];
            open[0][i / 4][i % 4] = open[1][i / 4][i % 4];
            open[1][i / 4][i % 4] = 0;
        }
    }

    HeldWeights<Turns, Tiles> weights_;
    Sums open_[spans][2] = {};
};

// The bias and the activation of a slice of a layer, of which a lane has four neighbouring channels:
// max(x, floor) + slope * min(x, 0). Without Sloped it serves only the two kinds of ReLU.
template <bool Sloped>
class SliceEpilogue {
public:
    __device__ __forceinline__ SliceEpilogue(const Convolution &layer, int slice) : slice_(slice)
    {
        const bool prelu = layer.activation == Activation::prelu;
#pragma unroll
        for (int tile = 0; tile < 2; tile++) {
            const PairValues values =
                PairValues::of(layer, slice * slice_channels + output_channel(2, tile, lane_index() % 4 * 2));
            biases_[tile] = __floats2half2_rn(values.initial[0], values.initial[1]);
            floors_[tile] = prelu ? __float2half2_rn(0) : values.parameter;
            slopes_[tile] = prelu ? values.parameter : __float2half2_rn(layer.activation == Activation::none);
        }
    }

    // `sums` are two tiles.
    __device__ __forceinline__ void store(Group *row, int span, const float (*sums)[4]) const
    {
#pragma unroll
        for (int run = 0; run < 2; run++) {
            Pack pack;
#pragma unroll
            for (int tile = 0; tile < 2; tile++) {
                const __half2 x =
                    __hadd2(__floats2half2_rn(sums[tile][2 * run], sums[tile][2 * run + 1]), biases_[tile]);
                const __half2 above = at_least(x, floors_[tile]);
                pack.values[tile] =
                    word_of(Sloped ? __hfma2(at_most(x, __float2half2_rn(0)), slopes_[tile], above) : above);
            }
            own(row, 16 * span + 8 * run) = pack;
        }
    }

    // Zero padding for the next layer: clears what store() left outside the picture, in some spans.
    __device__ __forceinline__ void clear_outside(Group *row, Span some, const Cursor &cursor,
                                                  Size size) const
    {
        if (cursor.is_inside(size))
            return;
        const bool in_row = Span{0, size.height}.holds(cursor.y);
#pragma unroll
        for (int run = 0; run < 2 * some.count(); run++) {
            const int column = 16 * some.begin + 8 * run;
            if (!in_row || !Span{0, size.width}.holds(cursor.left + column + lane_index() / 4))
                own(row, column) = {};
        }
    }

private:
    using Pack = Vector<uint32_t, 2>;

    __device__ __forceinline__ Pack &own(Group *row, int column) const
    {
        Group *group = row + (2 * slice_ + lane_index() % 4 / 2) * ring_pitch + 1 + lane_index() / 4 + column;
        return reinterpret_cast<Pack *>(group)[lane_index() % 2];
    }

    int slice_;
    __half2 biases_[2], floors_[2], slopes_[2];
};

// A warp's slice of a layer of Width channels.
template <int Width>
class SliceSums : public RollingSums<Width / 16 * 3, 2> {
public:
    __device__ __forceinline__ SliceSums(const Convolution &layer, int slice)
        : RollingSums<Width / 16 * 3, 2>(layer.weights, 2 * slice, groups_for(Width))
    {
    }

    template <typename Epilogue>
    __device__ __forceinline__ void step(const Group *input, Group *output, const Epilogue &epilogue)
    {
        this->template add_row<1>(
            [&](int turn) { return feature_turn(input, turn); },
            [&](int span, const float(&sums)[2][4]) { epilogue.store(output, span, sums); });
    }
};

} // namespace upres::cuda
