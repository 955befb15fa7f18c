// Mends the two faults that any sharp enlargement has, in place and in integers.
//
// HDR: an overshoot that is a faint halo in SDR is many times the light in PQ or HLG. So a sample may be no
// brighter than Lanczos makes it, or than the four input samples around it.
//
// Alpha: it is enlarged by Lanczos, and colour with another edge would leave a fringe. So where alpha
// changes, colour follows the same weights: as they are if it is premultiplied, and times alpha if it is
// straight, which keeps out whatever transparent pixels hold.
#pragma once

#include "core/format.h"
#include "core/resample/args.h"

namespace upres {

// Where output samples lie among the input's, along one axis.
struct Positions {
    static constexpr int bits = 24;
    int64_t first, spacing;

    // The input sample at or before output sample i. It may lie outside the picture.
    UPRES_INLINE int before(int i) const { return static_cast<int>((first + i * spacing) >> bits); }
};

// The least and the greatest of some levels.
struct Extremes {
    int low = max_level, high = 0;

    UPRES_INLINE void add(int level)
    {
        low = lesser(low, level);
        high = greater(high, level);
    }
};

struct MendArgs {
    // Alpha that spans 1 / edge_sharpness of its own height under the taps is wholly an edge.
    static constexpr int edge_sharpness = 8;
    // How far an encoder's error may take premultiplied colour beyond its alpha.
    static constexpr int premultiplied_slack = 8 * levels_per_code;

    Source from, alpha; // of the input
    Target to;          // holds the enlargement of `from`
    Taps across, down;  // Lanczos between them
    Positions columns, rows;
    int shift_x, shift_y; // of `from`, if it is subsampled
    int zero, span;       // the level of black or neutral, and from there to the end of the range
    bool chroma;
    bool hdr, has_alpha;
    UpresAlphaMode alpha_mode;

    UPRES_INLINE void mend(int x, int y) const
    {
        const int held = to.load_code(x, y);
        int code = hdr ? limited(x, y, held) : held;
        if (has_alpha && !is_opaque(x, y))
            code = matched_to_alpha(x, y, code);
        if (code != held)
            to.store_code(x, y, code);
    }

    // The alpha of a sample of `from`: the mean of the first and the last pixel of its group.
    UPRES_INLINE int alpha_at(int column, int row) const
    {
        const int first = alpha.at(column << shift_x, row << shift_y);
        if (!(shift_x | shift_y))
            return first;
        return (first + alpha.clamped(((column + 1) << shift_x) - 1, ((row + 1) << shift_y) - 1)) / 2;
    }

private:
    // Of level(column, row), over the 2x2 input samples around an output sample.
    template <typename Level>
    UPRES_INLINE Extremes around(int x, int y, const Level &level) const
    {
        const int left = columns.before(x), top = rows.before(y);
        Extremes extremes;
        for (int i = 0; i < 4; i++)
            extremes.add(
                level(clamp(left + i % 2, 0, from.width - 1), clamp(top + i / 2, 0, from.height - 1)));
        return extremes;
    }

    // Calls visit(column, row, weight) for every tap of an output sample. The weights sum to 1 << tap_bits,
    // nearly.
    template <typename Visit>
    UPRES_INLINE void each_tap(int x, int y, const Visit &visit) const
    {
        for (int j = 0; j < down.taps; j++)
            for (int i = 0; i < across.taps; i++)
                visit(across.first[x] + i, down.first[y] + j,
                      shift_rounded(across.weights[x * across.taps + i] * down.weights[y * down.taps + j],
                                    tap_bits));
    }

    // Exactly the level that the resampler gives.
    UPRES_INLINE int lanczos(int x, int y) const
    {
        int sum = 0;
        for (int j = 0; j < down.taps; j++) {
            int along = 0;
            for (int i = 0; i < across.taps; i++)
                along +=
                    across.weights[x * across.taps + i] * from.at(across.first[x] + i, down.first[y] + j);
            sum += down.weights[y * down.taps + j] * shift_rounded(along, tap_bits);
        }
        return shift_rounded(sum, tap_bits);
    }

    // Chroma adds light in either direction, so it is held on both sides.
    UPRES_INLINE int limited(int x, int y, int code) const
    {
        const Extremes near = around(x, y, [&](int column, int row) { return from.at(column, row); });
        const int low = chroma ? to.code(x, y, near.low) : 0, high = to.code(x, y, near.high);
        if (code >= low && code <= high)
            return code;
        const int plain = to.code(x, y, lanczos(x, y));
        return clamp(code, lesser(low, plain), greater(high, plain));
    }

    UPRES_INLINE bool is_opaque(int x, int y) const
    {
        return around(x, y, [&](int column, int row) { return alpha_at(column, row); }).low == alpha.mask;
    }

    UPRES_INLINE int matched_to_alpha(int x, int y, int code) const
    {
        Extremes alphas;
        each_tap(x, y, [&](int column, int row, int /*weight*/) { alphas.add(alpha_at(column, row)); });
        if (alphas.low == alphas.high)
            return code;
        const int share =
            (lesser((alphas.high - alphas.low) * edge_sharpness, alphas.high) << blend_bits) / alphas.high;
        return code + shift_rounded((to.code(x, y, level_at_edge(x, y)) - code) * share, blend_bits);
    }

    UPRES_INLINE int level_at_edge(int x, int y) const
    {
        if (alpha_mode == UPRES_ALPHA_MODE_PREMULTIPLIED)
            return lanczos(x, y);
        bool straight = alpha_mode == UPRES_ALPHA_MODE_STRAIGHT;
        int64_t colour = 0, coverage = 0;
        Extremes visible;
        each_tap(x, y, [&](int column, int row, int weight) {
            const int level = from.at(column, row), opacity = alpha_at(column, row);
            const int amount = chroma ? greater(level - zero, zero - level) : level - zero;
            straight |= amount - premultiplied_slack > (int64_t{opacity} * span >> level_bits);
            colour += int64_t{weight} * opacity * level;
            coverage += int64_t{weight} * opacity;
            if (opacity)
                visible.add(level);
        });
        if (!straight || coverage <= 0)
            return lanczos(x, y);
        // Negative lobes can leave little coverage, and so a quotient far outside the colours that made it.
        return static_cast<int>(
            clamp<int64_t>((colour + coverage / 2) / coverage, visible.low, visible.high));
    }
};

// The geometry and range of one component of `format`, on its way between two grids. The rest is left zero.
MendArgs mend_args(const UpresFormat &format, int component, const Grid &from, const Grid &to);

} // namespace upres
