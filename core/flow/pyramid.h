// The arithmetic of a pyramid level and of the test for a scene cut, for both back ends.
#pragma once

#include "core/flow/solver.h"

namespace upres::flow {

constexpr int max_octaves = 3;

// One sample of a level: the mean under a tent that is two of the level's pixels wide.
template <int Octaves>
UPRES_INLINE uint16_t shrunk_sample(const Source &from, int x, int y)
{
    if constexpr (Octaves == 0) {
        return static_cast<uint16_t>(from.at(x, y));
    } else {
        constexpr int ratio = 1 << Octaves;
        constexpr int taps = 2 * ratio;
        constexpr int weight_bits = 2 * Octaves + 1; // the weights 1, 3, 5 ... 5, 3, 1 add up to this power
        const auto weight = [](int tap) { return 2 * lesser(tap, taps - 1 - tap) + 1; };
        int sum = 0;
        for (int j = 0; j < taps; j++) {
            int row_sum = 0;
            for (int i = 0; i < taps; i++)
                row_sum += weight(i) * from.clamped(x * ratio - ratio / 2 + i, y * ratio - ratio / 2 + j);
            sum += weight(j) * row_sum;
        }
        return static_cast<uint16_t>(shift_rounded(sum, 2 * weight_bits));
    }
}

UPRES_INLINE void shrink_at(const ShrinkArgs &args, int x, int y)
{
    static_assert(max_octaves == 3);
    args.to[y * args.width + x] = args.octaves == 0   ? shrunk_sample<0>(args.from, x, y)
                                  : args.octaves == 1 ? shrunk_sample<1>(args.from, x, y)
                                  : args.octaves == 2 ? shrunk_sample<2>(args.from, x, y)
                                                      : shrunk_sample<3>(args.from, x, y);
}

// Whether the flow fails to explain pixel number `index`.
UPRES_INLINE bool is_mismatch(const CutArgs &args, int index)
{
    constexpr float tolerance = 12; // 8-bit code values: above what is left of heavy noise on a coarse level
    const int x = index % args.from.width;
    const int y = index / args.from.width;
    const Vector point = Vector{static_cast<float>(x), static_cast<float>(y)} + args.flow[index].unpacked();
    return fabsf(interpolate(args.to, point) - args.from.at(x, y)) > tolerance;
}

UPRES_INLINE bool is_cut(int mismatches, int pixels)
{
    constexpr int percent = 35;
    return mismatches * 100 > pixels * percent;
}

} // namespace upres::flow
