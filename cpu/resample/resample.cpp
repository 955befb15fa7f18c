// The plain definition of resampling, colour conversion and mending.
#include <algorithm>

#include "core/resample/args.h"
#include "core/resample/colour.h"
#include "core/resample/mend.h"
#include "cpu/runtime/pixels.h"

namespace upres::cpu {
namespace {

// One task makes a tile of the output. Its sums and one filtered row stay on the stack, at any ratio.
constexpr int tile_width = 256;
constexpr int tile_height = 32;
constexpr int enlarging_taps = 6;

struct Tile {
    int lane, left, top, width, height;
};

// Count is the number of taps, or 0 for any.
template <typename Sample, int Count>
UPRES_INLINE void filter_row(const ResampleArgs &args, const Tile &tile, int y, int *levels)
{
    const Source from = args.from[tile.lane];
    const Taps across = args.across;
    const auto *row = reinterpret_cast<const Sample *>(from.row(y));
    const ptrdiff_t step = from.step / from.bytes;
    for (int i = 0; i < tile.width; i++) {
        const ptrdiff_t x = tile.left + i;
        const Sample *samples = row + across.first[x] * step;
        const int16_t *weights = across.weights + x * across.taps;
        int sum = 0;
        for (int k = 0; k < (Count ? Count : across.taps); k++)
            sum += weights[k] * from.level(samples[k * step]);
        levels[i] = shift_rounded(sum, tap_bits);
    }
}

UPRES_VECTORISED void resample_tile(const ResampleArgs args, const Tile tile)
{
    const Taps down = args.down;
    const int32_t *first = down.first + tile.top;
    int sums[tile_height][tile_width] = {};
    int levels[tile_width];

    // Each input row is filtered once, and added to every output row that it reaches.
    for (int y = first[0]; y < first[tile.height - 1] + down.taps; y++) {
        const bool enlarges = args.across.taps == enlarging_taps;
        if (args.from[tile.lane].bytes == 1 && enlarges)
            filter_row<uint8_t, enlarging_taps>(args, tile, y, levels);
        else if (args.from[tile.lane].bytes == 1)
            filter_row<uint8_t, 0>(args, tile, y, levels);
        else if (enlarges)
            filter_row<uint16_t, enlarging_taps>(args, tile, y, levels);
        else
            filter_row<uint16_t, 0>(args, tile, y, levels);
        for (int row = 0; row < tile.height; row++) {
            const int tap = y - first[row];
            if (tap < 0 || tap >= down.taps)
                continue;
            const int weight = down.weights[(tile.top + row) * down.taps + tap];
            for (int i = 0; i < tile.width; i++)
                sums[row][i] += weight * levels[i];
        }
    }

    const Target to = args.to[tile.lane];
    for (int row = 0; row < tile.height; row++) {
        const int y = tile.top + row;
        if (args.keep) {
            for (int i = 0; i < tile.width; i++)
                to.store_code(tile.left + i, y, args.code(tile.lane, tile.left + i, y, sums[row][i]));
        } else {
            for (int i = 0; i < tile.width; i++)
                levels[i] = shift_rounded(sums[row][i], tap_bits);
            store_row(to, tile.left, y, levels, tile.width);
        }
    }
}

void mend_tile(const MendArgs args, Interval xs, Interval ys)
{
    const bool near_edge = args.has_alpha_edge(xs, ys);
    if (!args.hdr && !near_edge)
        return;
    for (int y = ys.first; y <= ys.last; y++)
        for (int x = xs.first; x <= xs.last; x++)
            args.mend(x, y, near_edge);
}

} // namespace

void Device::resample(const ResampleArgs &args)
{
    const Target &to = args.to[0];
    parallel_rows(to.height, tile_height, [&](int top, int bottom, int /*worker*/) {
        for (int left = 0; left < to.width; left += tile_width)
            for (int lane = 0; lane < args.lanes; lane++)
                resample_tile(args, {lane, left, top, std::min(tile_width, to.width - left), bottom - top});
    });
}

void Device::convert_colour(const ColourArgs &args)
{
    parallel_rows(args.to[0].height, tile_height, [args](int top, int bottom, int /*worker*/) {
        for (int y = top; y < bottom; y++)
            for (int x = 0; x < args.to[0].width; x++)
                args.convert(x, y);
    });
}

void Device::mend(const MendArgs &args)
{
    constexpr int side = tile_height;
    parallel_rows(args.to.height, side, [&](int top, int bottom, int /*worker*/) {
        for (int left = 0; left < args.to.width; left += side)
            mend_tile(args, {left, std::min(left + side, args.to.width) - 1}, {top, bottom - 1});
    });
}

} // namespace upres::cpu
