// Mends the two faults that any sharp enlargement has, in place and in integers.
//
// HDR: an overshoot that is a faint halo in SDR is many times the light in PQ or HLG. So a sample may be no
// brighter than Lanczos makes it, or than the input samples next to it.
//
// Alpha: it is enlarged by Lanczos, and colour with another edge would leave a fringe. So where alpha
// changes, colour follows the same weights: as they are if it is premultiplied, and times alpha if it is
// straight, which keeps out whatever transparent pixels hold.
#pragma once

#include "core/format.h"
#include "core/resample/args.h"

namespace upres {

// Samples along one axis, both ends included.
struct Interval {
    int first, last;
};

// Where output samples lie among the input's, along one axis.
struct Positions {
    static constexpr int bits = 24;
    static constexpr int slack = 1 << (bits - 8); // more than the rounding of `spacing` can add up to
    int64_t first, spacing;

    // Of `count` input samples: the two around output sample i, or the one under it and one to each side.
    UPRES_INLINE Interval next_to(int i, int count) const
    {
        const int64_t position = first + i * spacing;
        return {clamp(static_cast<int>((position - slack) >> bits), 0, count - 1),
                clamp(static_cast<int>((position + slack) >> bits) + 1, 0, count - 1)};
    }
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

// A share of a rectangle's samples: from (x, y), every step_x-th of every step_y-th row.
struct Stride {
    int x = 0, y = 0, step_x = 1, step_y = 1;
};

struct MendArgs {
    // Alpha that spans 1 / edge_sharpness of its own height under the taps is wholly an edge.
    static constexpr int edge_sharpness = 8;
    // How far an encoder's error may take premultiplied colour beyond its alpha.
    static constexpr int premultiplied_slack = 8 * levels_per_code;

    Source from; // a component of the input
    Target to;   // holds its enlargement
    bool chroma;

    bool hdr;
    Source lanczos; // the enlargement that Lanczos makes
    Positions columns, rows;

    bool has_alpha;
    Source alpha; // of the input
    UpresAlphaMode alpha_mode;
    Taps across, down;    // Lanczos from `from` to `to`
    int shift_x, shift_y; // of `from`, if it is subsampled
    int zero, span;       // the level of black or neutral, and from there to the end of the range
    // For chroma, which may be neutral where the picture is transparent, and so not show that it is straight.
    Source luma;
    int luma_zero, luma_span;

    // Whether alpha changes under the taps of a tile of the output. Mostly it does not, which is quick to
    // see.
    UPRES_INLINE bool has_alpha_edge(Interval xs, Interval ys, Stride stride = {}) const
    {
        if (!has_alpha)
            return false;
        const int left = across.first[xs.first], right = across.first[xs.last] + across.taps;
        const int top = down.first[ys.first], bottom = down.first[ys.last] + down.taps;
        const int corner = alpha_at(left, top);
        for (int row = top + stride.y; row < bottom; row += stride.step_y)
            for (int column = left + stride.x; column < right; column += stride.step_x)
                if (alpha_at(column, row) != corner)
                    return true;
        return false;
    }

    // `near_edge` is has_alpha_edge() of any tile that holds the sample.
    UPRES_INLINE void mend(int x, int y, bool near_edge) const
    {
        if (!hdr && !near_edge)
            return;
        const int held = to.load_code(x, y);
        int code = near_edge ? matched_to_alpha(x, y, held) : held;
        if (hdr)
            code = limited(x, y, code);
        if (code != held)
            to.store_code(x, y, code);
    }

private:
    // Chroma adds light in either direction, so it is held on both sides.
    UPRES_INLINE int limited(int x, int y, int code) const
    {
        const int plain = to.code(x, y, lanczos.at(x, y));
        if (chroma ? code == plain : code <= plain)
            return code;
        const Interval xs = columns.next_to(x, from.width), ys = rows.next_to(y, from.height);
        Extremes near;
        for (int row = ys.first; row <= ys.last; row++)
            for (int column = xs.first; column <= xs.last; column++)
                near.add(from.at(column, row));
        return clamp(code, lesser(to.code(x, y, near.low), plain), greater(to.code(x, y, near.high), plain));
    }

    // The alpha of a sample of `from`: the mean of the first and the last pixel of its group.
    UPRES_INLINE int alpha_at(int column, int row) const
    {
        const int first = alpha.at(column << shift_x, row << shift_y);
        if (!(shift_x | shift_y))
            return first;
        return (first + alpha.clamped(((column + 1) << shift_x) - 1, ((row + 1) << shift_y) - 1)) / 2;
    }

    // Calls visit(column, row, weight) for every tap of an output sample. The weights sum to 1 << 2 *
    // tap_bits.
    template <typename Visit>
    UPRES_INLINE void each_tap(int x, int y, const Visit &visit) const
    {
        const int left = across.first[x], top = down.first[y];
        for (int j = 0; j < down.taps; j++)
            for (int i = 0; i < across.taps; i++)
                visit(left + i, top + j,
                      across.weights[x * across.taps + i] * down.weights[y * down.taps + j]);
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

    // Premultiplied colour does this only where it is meant to glow.
    UPRES_INLINE static bool exceeds(int amount, int opacity, int range)
    {
        return amount - premultiplied_slack > (int64_t{opacity} * range >> level_bits);
    }

    // At the first pixel of a chroma sample's group.
    UPRES_INLINE bool luma_exceeds(int column, int row) const
    {
        const int x = column << shift_x, y = row << shift_y;
        return exceeds(luma.at(x, y) - luma_zero, alpha.at(x, y), luma_span);
    }

    // Lanczos takes alpha past both its ends, where it is cut off. Premultiplied colour must be cut with it.
    UPRES_INLINE int cut_with_alpha(int level, int opacity) const
    {
        if (opacity > alpha.mask)
            return zero + static_cast<int>(int64_t{level - zero} * alpha.mask / opacity);
        return opacity > 0 ? level : zero;
    }

    UPRES_INLINE int level_at_edge(int x, int y) const
    {
        bool exceeded = false;
        int64_t plain = 0, colour = 0, coverage = 0;
        Extremes visible;
        each_tap(x, y, [&](int column, int row, int64_t weight) {
            const int level = from.at(column, row), opacity = alpha_at(column, row);
            exceeded |= exceeds(chroma ? greater(level - zero, zero - level) : level - zero, opacity, span);
            if (chroma && alpha_mode == UPRES_ALPHA_MODE_UNKNOWN)
                exceeded |= luma_exceeds(column, row);
            plain += weight * level;
            colour += weight * opacity * level;
            coverage += weight * opacity;
            if (opacity)
                visible.add(level);
        });
        const bool straight =
            alpha_mode == UPRES_ALPHA_MODE_UNKNOWN ? exceeded : alpha_mode == UPRES_ALPHA_MODE_STRAIGHT;
        // Negative lobes can leave little coverage, and so a quotient far outside the colours that made it.
        if (straight && coverage > 0)
            return static_cast<int>(
                clamp<int64_t>((colour + coverage / 2) / coverage, visible.low, visible.high));
        const auto unweighted = [](int64_t sum) {
            return shift_rounded(static_cast<int>(sum >> tap_bits), tap_bits);
        };
        return straight || exceeded ? unweighted(plain)
                                    : cut_with_alpha(unweighted(plain), unweighted(coverage));
    }
};

// The geometry and range of one component of `format`, on its way between two grids. The rest is left zero.
MendArgs mend_args(const UpresFormat &format, int component, const Grid &from, const Grid &to);

} // namespace upres
