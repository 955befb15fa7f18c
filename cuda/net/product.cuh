// A warp's part of a step of a convolution, as mma.sync products of 16 columns by 16 inputs by 8 outputs.
//
// A *turn* takes 16 inputs at one dx. It reads each input row from shared memory once, and adds it to the
// three output rows that it touches. Weights come through the L1 cache and take no shared memory. Every
// register is loaded for the next turn as soon as this turn has finished with it.
#pragma once

#include "cuda/net/epilogue.cuh"

namespace upres::cuda {

// The order in which a row's inputs are read: `across` columns of two groups, then of the next two.
struct Walk {
    int turns; // at least 2 for a 3x3 filter
    int across;
    int pair_bytes; // from two groups to the next two
};

// For `Tiles` times 8 output channels.
template <int Width, int Tiles>
class WarpSums {
public:
    static constexpr int rows = step_shape(Width).rows;
    static constexpr int slices = step_shape(Width).slices;
    static constexpr int matrices = slices; // of 16 columns, side by side
    using Result = Results<Tiles, rows, 2 * matrices>;

    __device__ __forceinline__ static int slice() { return threadIdx.x / 32 % slices; }
    __device__ __forceinline__ static int first_column() { return threadIdx.x / 32 / slices * 16 * matrices; }

    // What this lane adds to a row's address for ldmatrix. The upper 8 of 16 inputs lie `upper_bytes`
    // further.
    __device__ __forceinline__ static int lane_offset(int upper_bytes)
    {
        return (first_column() + threadIdx.x % 16) * group_bytes + threadIdx.x % 32 / 16 * upper_bytes;
    }

    __device__ __forceinline__ explicit WarpSums(const PairValues (&values)[Tiles])
    {
#pragma unroll
        for (int tile = 0; tile < Tiles; tile++)
#pragma unroll
            for (int i = 0; i < rows * matrices * 4; i++)
                sums_[tile][i / 4 / matrices][i / 4 % matrices][i % 4] = values[tile].initial[i % 4];
    }

    // Adds the products of Taps rows of the filter. `row_at(i)` is this lane's address in input row i, which
    // may be read once `await_input()` has returned. Returns the weights that follow; one turn of them is
    // read, but not used.
    template <int Taps, typename RowAt, typename Await>
    __device__ __forceinline__ const uint32_t *add(const uint32_t *packed, const Walk &walk,
                                                   const RowAt &row_at, const Await &await_input)
    {
        Factors<Taps> factors;
        const int mine = static_cast<int>(threadIdx.x % 32) * 2 * tiles_to_a_load(Tiles);
        packed += mine;
#pragma unroll
        for (int i = 0; i < Taps * Tiles; i += tiles_to_a_load(Tiles))
            factors.load_weights(packed, i);
        await_input();
#pragma unroll
        for (int row = 0; row < rows + Taps - 1; row++)
            factors.load_inputs(row_at(row), row);

        // The next turn's offset is found a turn early, so that its loads need not wait for it.
        int pair_offset = 0, dx = 0, turns = walk.turns;
        const auto advance = [&] {
            if (++dx == walk.across) {
                dx = 0;
                pair_offset += walk.pair_bytes;
            }
            return --turns > 0 ? pair_offset + dx * group_bytes : 0;
        };
        int offset = advance();
        const auto turn = [&] {
            packed += turn_words(Taps, Tiles);
            take_turn(factors, packed, [&](int row) { return row_at(row) + offset; });
            offset = advance();
        };
        turn(); // apart from the loop, so that it takes the initial sums from where they are
        if (Taps > 1 || turns >= 0) {
#pragma unroll 1
            do // NOLINT(bugprone-infinite-loop): advance() counts the turns
                turn();
            while (turns >= 0);
        }
        return packed - mine;
    }

    __device__ __forceinline__ Result rounded() const
    {
        Result results;
        results.each([&](__half2 &pair, int tile, int row, int run) {
            const float *sums = &sums_[tile][row][run / 2][run % 2 * 2];
            pair = __floats2half2_rn(sums[0], sums[1]);
        });
        return results;
    }

private:
    template <int Taps>
    struct Factors {
        uint32_t inputs[rows + Taps - 1][matrices][4];
        uint32_t weights[2 * Taps * Tiles]; // [dy][tile][input group]

        __device__ __forceinline__ void load_inputs(const uint8_t *from, int row)
        {
#pragma unroll
            for (int matrix = 0; matrix < matrices; matrix++)
                load_matrices(inputs[row][matrix], from + matrix * 16 * group_bytes);
        }

        __device__ __forceinline__ void load_weights(const uint32_t *packed, int first)
        {
            constexpr int words = 2 * tiles_to_a_load(Tiles);
            preload_words<words>(weights + 2 * first, packed + 64 * first);
        }
    };

    template <int Taps, typename RowAt>
    __device__ __forceinline__ void take_turn(Factors<Taps> &factors, const uint32_t *next_weights,
                                              const RowAt &next_row_at)
    {
        constexpr int at_once = tiles_to_a_load(Tiles);
#pragma unroll
        for (int first = 0; first < Taps * Tiles; first += at_once) {
            const int dy = first / Tiles;
            const bool last_tiles = (first + at_once) % Tiles == 0;
#pragma unroll
            for (int row = 0; row < rows; row++) {
#pragma unroll
                for (int i = 0; i < at_once * matrices; i++) {
                    const int index = first + i % at_once, matrix = i / at_once;
                    mma_16x8x16(sums_[index % Tiles][row][matrix], factors.inputs[row + dy][matrix],
                                factors.weights[2 * index], factors.weights[2 * index + 1]);
                }
                if (last_tiles && (row == 0 || dy == Taps - 1))
                    factors.load_inputs(next_row_at(row + dy), row + dy);
            }
            factors.load_weights(next_weights, first);
        }
    }

    float sums_[Tiles][rows][matrices][4];
};

} // namespace upres::cuda
