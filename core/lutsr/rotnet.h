// ROT-Net, in fixed point: it weighs the four rotations for each 32x32 tile of the input.
//
// One body serves both back ends. A `Team` runs it: team.each(count, f) calls f(i) for every i below count,
// and returns once all have been made, by one CPU thread or by the threads of a GPU block.
#pragma once

#include "core/lutsr/lookup.h"

namespace upres::lutsr {

constexpr int rot_tile = 32;
constexpr int rot_team = 256; // the threads that a tile keeps busy
constexpr int rot_bits = 10;  // of weights and activations; biases have twice as many
constexpr int rot_max_activation = (16 << rot_bits) - 1;

template <int Outputs, int Inputs>
struct alignas(16) RotLayer {
    int32_t weights[Outputs][Inputs];
    int32_t biases[Outputs];
};

struct RotNet {
    RotLayer<8, 1 * 9> conv1;
    RotLayer<8, 8 * 9> conv2;
    RotLayer<16, 8 * 9> conv3;
    RotLayer<16, 16> fc1;
    RotLayer<rotations, 16> fc2;
};

// Weights of 0 to 2, with weight_bits bits of fraction.
struct alignas(4) RotationWeights {
    uint8_t of[rotations];
};

// Channels of Side x Side activations inside a border of zeros.
template <int Channels, int Side>
struct alignas(4) RotMap {
    static constexpr int padded = Side + 2;
    static constexpr int count = Channels * padded * padded;
    int16_t values[count];

    UPRES_INLINE static constexpr int index(int channel, int y, int x)
    {
        return (channel * padded + y + 1) * padded + x + 1;
    }
};

struct RotScratch {
    RotMap<1, rot_tile> input;
    RotMap<8, rot_tile / 2> first;
    RotMap<8, rot_tile / 4> second;
    RotMap<16, rot_tile / 8> third;
    int row_sums[rot_tile];
    int means[16], hidden[16];
    int offset; // the tile's mean, as an activation
};

UPRES_INLINE int activate(int sum)
{
    return clamp(shift_rounded(sum, rot_bits), 0, rot_max_activation);
}

// A 3x3 convolution, the activation, and a 2x2 maximum. An item makes one pixel of as many channels as keeps
// the count of items at rot_team.
template <int Outputs, int Inputs, int Side, typename Team>
UPRES_INLINE void convolve_and_pool(const Team &team, const RotLayer<Outputs, Inputs * 9> &layer,
                                    const RotMap<Inputs, Side> &in, RotMap<Outputs, Side / 2> &out)
{
    constexpr int half = Side / 2;
    constexpr int together = Outputs * half * half / rot_team;
    team.each(rot_team, [&](int item) {
        const int first = item / (half * half) * together;
        const int y = item / half % half;
        const int x = item % half;
        const int16_t *corner = &in.values[in.index(0, 2 * y - 1, 2 * x - 1)];
        const auto *filters = &layer.weights[first];
        int sums[together][4] = {};
        UPRES_UNROLL
        for (int input = 0; input < Inputs * 9; input++) {
            const int place = in.index(input / 9, input % 9 / 3 - 1, input % 3 - 1);
            UPRES_UNROLL
            for (int i = 0; i < together * 4; i++)
                sums[i / 4][i % 4] += filters[i / 4][input] * corner[place + i / 2 % 2 * in.padded + i % 2];
        }
        UPRES_UNROLL
        for (int i = 0; i < together; i++) {
            const int largest = greater(greater(sums[i][0], sums[i][1]), greater(sums[i][2], sums[i][3]));
            out.values[out.index(first + i, y, x)] =
                static_cast<int16_t>(activate(largest + layer.biases[first + i]));
        }
    });
}

template <int Outputs>
UPRES_INLINE int connect(const RotLayer<Outputs, 16> &layer, int output, const int (&in)[16])
{
    int sum = layer.biases[output];
    for (int i = 0; i < 16; i++)
        sum += layer.weights[output][i] * in[i];
    return sum;
}

// Fills scratch.input with (8-bit value - the tile's mean) / 128, and the borders of the later maps with
// zeros.
template <typename Team>
UPRES_INLINE void load_tile(const Team &team, const Source &source, Offset tile, RotScratch &scratch)
{
    constexpr int gain = (1 << rot_bits) / 128;
    auto &input = scratch.input;
    team.each(scratch.first.count, [&](int i) {
        scratch.first.values[i] = 0;
        if (i < scratch.second.count)
            scratch.second.values[i] = 0;
        if (i >= input.count)
            return;
        const int y = i / input.padded - 1;
        const int x = i % input.padded - 1;
        const bool inside = lesser(x, y) >= 0 && greater(x, y) < rot_tile;
        const int level = inside ? source.clamped(tile.x * rot_tile + x, tile.y * rot_tile + y) : 0;
        input.values[i] = static_cast<int16_t>(level / levels_per_code * gain);
    });
    team.each(rot_tile, [&](int y) {
        int sum = 0;
        for (int x = 0; x < rot_tile; x++)
            sum += input.values[input.index(0, y, x)];
        scratch.row_sums[y] = sum;
    });
    team.each(1, [&](int) {
        int sum = 0;
        for (const int row_sum : scratch.row_sums)
            sum += row_sum;
        scratch.offset = (sum + rot_tile * rot_tile / 2) / (rot_tile * rot_tile);
    });
    team.each(rot_tile * rot_tile, [&](int i) {
        int16_t &value = input.values[input.index(0, i / rot_tile, i % rot_tile)];
        value = static_cast<int16_t>(value - scratch.offset);
    });
}

template <typename Team>
UPRES_INLINE void weigh_tile(const Team &team, const RotNet &net, const Source &source, Offset tile,
                             RotScratch &scratch, RotationWeights &result)
{
    load_tile(team, source, tile, scratch);
    convolve_and_pool<8, 1>(team, net.conv1, scratch.input, scratch.first);
    convolve_and_pool<8, 8>(team, net.conv2, scratch.first, scratch.second);
    convolve_and_pool<16, 8>(team, net.conv3, scratch.second, scratch.third);
    team.each(16, [&](int channel) {
        int sum = 0;
        for (int i = 0; i < 16; i++)
            sum += scratch.third.values[scratch.third.index(channel, i / 4, i % 4)];
        scratch.means[channel] = shift_rounded(sum, 4);
    });
    team.each(16, [&](int i) { scratch.hidden[i] = activate(connect(net.fc1, i, scratch.means)); });
    team.each(rotations, [&](int i) {
        const int change = shift_rounded(connect(net.fc2, i, scratch.hidden), 2 * rot_bits - weight_bits);
        result.of[i] = static_cast<uint8_t>(clamp((1 << weight_bits) + change, 0, 2 << weight_bits));
    });
}

// The weights of every tile, row by row.
struct WeightMap {
    RotationWeights *tiles;
    int columns, rows;

    // The weights at a pixel, blended bilinearly between the centres of the tiles around it.
    UPRES_INLINE void at(int x, int y, int (&weights)[rotations]) const
    {
        constexpr int span = 2 * rot_tile; // half pixels between centres
        static_assert(span == 1 << 6);
        const int across = clamp(2 * x + 1 - rot_tile, 0, (columns - 1) * span);
        const int down = clamp(2 * y + 1 - rot_tile, 0, (rows - 1) * span);
        const int left = across / span;
        const int right = lesser(left + 1, columns - 1);
        const int upper = down / span * columns;
        const int lower = lesser(down / span + 1, rows - 1) * columns;
        const RotationWeights corners[] = {tiles[upper + left], tiles[upper + right], tiles[lower + left],
                                           tiles[lower + right]};
        const int fx = across % span;
        const int fy = down % span;
        for (int i = 0; i < rotations; i++) {
            const int above = corners[0].of[i] * (span - fx) + corners[1].of[i] * fx;
            const int below = corners[2].of[i] * (span - fx) + corners[3].of[i] * fx;
            weights[i] = shift_rounded(above * (span - fy) + below * fy, 12);
        }
    }
};

} // namespace upres::lutsr
