// The orthonormal 8x8 cosine transform, in which the noise is measured and the second phase filters.
#pragma once

#include "core/portable.h"

namespace upres::uwtdenoise {

constexpr int block_side = 8;
constexpr int block_area = block_side * block_side;

// Row by row. After the transform, element 8 v + u has v half-cycles down the block and u across it.
using Block = float[block_area];

// Transforms each column of `from` into a row of `to`. cN is cos(N pi / 16) / 2.
template <bool Inverse>
UPRES_INLINE void transform_columns(Block &to, const Block &from)
{
    constexpr float c1 = 0.490392640f, c2 = 0.461939766f, c3 = 0.415734806f, c4 = 0.353553391f;
    constexpr float c5 = 0.277785117f, c6 = 0.191341716f, c7 = 0.097545161f;
    Block result;
    UPRES_UNROLL
    for (int column = 0; column < block_side; column++) {
        const auto in = [&](int i) { return from[block_side * i + column]; };
        const auto out = [&](int i) -> float & { return result[block_side * i + column]; };
        // The odd half's matrix is symmetric, so it is its own inverse.
        const auto odd_in = [&](int i) { return Inverse ? in(2 * i + 1) : in(i)-in(7 - i); };
        const float a = odd_in(0), b = odd_in(1), c = odd_in(2), d = odd_in(3);
        const float odd[4] = {c1 * a + c3 * b + c5 * c + c7 * d, c3 * a - c7 * b - c1 * c - c5 * d,
                              c5 * a - c1 * b + c7 * c + c3 * d, c7 * a - c5 * b + c3 * c - c1 * d};
        if constexpr (Inverse) {
            const float outer = c4 * (in(0) + in(4)), inner = c4 * (in(0) - in(4));
            const float outer_step = c2 * in(2) + c6 * in(6), inner_step = c6 * in(2) - c2 * in(6);
            const float even[4] = {outer + outer_step, inner + inner_step, inner - inner_step,
                                   outer - outer_step};
            UPRES_UNROLL
            for (int i = 0; i < 4; i++) {
                out(i) = even[i] + odd[i];
                out(7 - i) = even[i] - odd[i];
            }
        } else {
            const float even[4] = {in(0) + in(7), in(1) + in(6), in(2) + in(5), in(3) + in(4)};
            const float outer = even[0] + even[3], inner = even[1] + even[2];
            const float outer_step = even[0] - even[3], inner_step = even[1] - even[2];
            out(0) = c4 * (outer + inner);
            out(4) = c4 * (outer - inner);
            out(2) = c2 * outer_step + c6 * inner_step;
            out(6) = c6 * outer_step - c2 * inner_step;
            UPRES_UNROLL
            for (int i = 0; i < 4; i++)
                out(2 * i + 1) = odd[i];
        }
    }
    UPRES_UNROLL
    for (int row = 0; row < block_side; row++) {
        UPRES_UNROLL
        for (int column = 0; column < block_side; column++)
            to[block_side * row + column] = result[block_side * column + row];
    }
}

template <bool Inverse = false>
UPRES_INLINE void cosine_transform(Block &block)
{
    transform_columns<Inverse>(block, block);
    transform_columns<Inverse>(block, block);
}

// Sets each element to value(x, y).
template <typename Value>
UPRES_INLINE void fill_block(Block &block, const Value &value)
{
    UPRES_UNROLL
    for (int y = 0; y < block_side; y++) {
        UPRES_UNROLL
        for (int x = 0; x < block_side; x++)
            block[block_side * y + x] = value(x, y);
    }
}

} // namespace upres::uwtdenoise
