// The plain definition of lutsr at x1.5, a span of one row of cells at a time.
#include "cpu/lutsr/cells.h"

#include <algorithm>

#include "core/lutsr/cell.h"
#include "cpu/lutsr/span.h"

namespace upres::cpu {
namespace {

using namespace lutsr;

constexpr int span_cells = span / cell_side;

struct CellJob {
    const Model &model;
    const int16_t *entries;
    Source source;
    Target target;
};

// `row` is in the patch, and `left` and `top` in the source, all in pixels.
UPRES_INLINE void upscale_span(const CellJob &job, const Patch &patch, int row, int left, int top, int cells)
{
    int sums[block_samples][span_cells] = {};
    for (int rotation = 0; rotation < rotations; rotation++) {
        for (int table = 0; table < job.model.tables; table++) {
            const uint32_t *taps[4];
            for (int tap = 0; tap < 4; tap++)
                taps[tap] = patch.at(row, cell_tap(table, tap, rotation));
            Lanes<cell_entries>::Blend blends[span_cells] = {};
            look_up<cell_entries, cell_side>(job.entries, table, taps, cells, blends);
            for (int entry = 0; entry < cell_entries; entry++) {
                int *sum = sums[cell_place(table, entry, rotation)];
                for (int i = 0; i < cells; i++)
                    sum[i] += blends[i][entry];
            }
        }
    }

    const Source source = job.source;
    const Target target = job.target;
    const int shift = job.model.convention.shift;
    for (int i = 0; i < cells; i++) {
        const int x = left + i * cell_side;
        const int cell[cell_side][cell_side] = {{source.at(x, top), source.clamped(x + 1, top)},
                                                {source.clamped(x, top + 1), source.clamped(x + 1, top + 1)}};
#pragma GCC unroll 9
        for (int place = 0; place < block_samples; place++) {
            const int to_x = x / cell_side * block_side + place % block_side;
            const int to_y = top / cell_side * block_side + place / block_side;
            if (to_x < target.width && to_y < target.height)
                target.store(to_x, to_y, block_level(cell, place, sums[place][i], shift));
        }
    }
}

// `first` and `end` are rows of cells.
UPRES_VECTORISED void upscale_band(const CellJob &job, int first, int end)
{
    const int top = first * cell_side;
    const int height = (end - first) * cell_side;
    Patch patch;
    for (int left = 0; left < job.source.width; left += span) {
        const int cells = std::min(span_cells, divide_up(job.source.width - left, cell_side));
        patch.load(job.source, job.model.convention, left, top, cells * cell_side, height);
        for (int row = 0; row < height; row += cell_side)
            upscale_span(job, patch, row, left, top + row, cells);
    }
}

} // namespace

void upscale_cells(Device &device, const Model &model, const int16_t *entries, const Source &source,
                   const Target &target)
{
    const CellJob job{model, entries, source, target};
    device.parallel_rows(divide_up(source.height, cell_side), band_rows / cell_side,
                         [&](int first, int end, int /*worker*/) { upscale_band(job, first, end); });
}

} // namespace upres::cpu
