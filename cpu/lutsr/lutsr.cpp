// The plain definition of lutsr at x2, x3 and x4, a span of one row at a time.
#include "cpu/lutsr/lutsr.h"

#include <algorithm>

#include "core/lutsr/model.h"
#include "cpu/lutsr/cells.h"
#include "cpu/lutsr/span.h"
#include "cpu/runtime/pixels.h"
#include "cpu/runtime/team.h"

namespace upres::cpu {
namespace {

using namespace lutsr;

struct Job {
    const Model &model;
    const int16_t *entries; // the model's, widened
    Source source;
    Target target;
    WeightMap weights;
};

template <int Scale>
UPRES_INLINE void upscale_span(const Job &job, const Patch &patch, int row, int left, int y, int width)
{
    typename Lanes<Scale * Scale>::Blend blends[rotations][span] = {};
    for (int rotation = 0; rotation < rotations; rotation++) {
        for (int table = 0; table < job.model.tables; table++) {
            const uint32_t *taps[4];
            for (int tap = 0; tap < 4; tap++)
                taps[tap] = patch.at(row, tap_offset(table, tap, rotation));
            look_up<Scale * Scale, 1>(job.entries, table, taps, width, blends[rotation]);
        }
    }

    const Convention convention = job.model.convention;
    const Target target = job.target;
    int levels[Scale][span * Scale];
    for (int x = 0; x < width; x++) {
        int weights[rotations] = {1 << weight_bits, 1 << weight_bits, 1 << weight_bits, 1 << weight_bits};
        if (job.weights.tiles)
            job.weights.at(left + x, y, weights);
        const int centre = job.source.at(left + x, y);
#pragma GCC unroll 16
        for (int i = 0; i < Scale * Scale; i++) {
            int sum = 0;
#pragma GCC unroll 4
            for (int rotation = 0; rotation < rotations; rotation++) // turning back finds what lands here
                sum += blends[rotation][x][turned_index(i, Scale, -rotation & 3)] * weights[rotation];
            levels[i / Scale][x * Scale + i % Scale] = convention.level(centre, sum);
        }
    }
    for (int i = 0; i < Scale; i++)
        store_row(target, left * Scale, y * Scale + i, levels[i], width * Scale);
}

UPRES_VECTORISED void upscale_band(const Job &job, int top, int bottom)
{
    const Source &source = job.source;
    Patch patch;
    for (int left = 0; left < source.width; left += span) {
        const int width = std::min(span, source.width - left);
        patch.load(source, job.model.convention, left, top, width, bottom - top);
        for (int y = top; y < bottom; y++) {
            if (job.model.scale.up == 2)
                upscale_span<2>(job, patch, y - top, left, y, width);
            else if (job.model.scale.up == 3)
                upscale_span<3>(job, patch, y - top, left, y, width);
            else
                upscale_span<4>(job, patch, y - top, left, y, width);
        }
    }
}

class LutSr final : public Method {
public:
    LutSr(Device &device, const Plan &plan, Model model)
        : Method(enlarging(plan.input, model.scale)), device_(device), model_(std::move(model)),
          weights_(weight_map_for(plan))
    {
        // The last vector overhangs its block.
        entries_ = Buffer(device, sizeof(int16_t) * (model_.entries.size() + max_lanes));
        std::fill_n(std::copy(model_.entries.begin(), model_.entries.end(), entries_.data<int16_t>()),
                    max_lanes, 0);
        if (model_.rotnet) {
            tiles_ = Buffer(device, sizeof(RotationWeights) * weights_.columns * weights_.rows);
            weights_.tiles = tiles_.data<RotationWeights>();
        }
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        for (int component = 0; component < layout().components(); component++) {
            const Source &source = window[window.centre][component];
            if (model_.scale == three_halves)
                upscale_cells(device_, model_, entries_.data<int16_t>(), source, targets[component]);
            else
                upscale_pixels(source, targets[component]);
        }
    }

private:
    void upscale_pixels(const Source &source, const Target &target)
    {
        const Job job{model_, entries_.data<int16_t>(), source, target, weights_};
        if (model_.rotnet)
            weigh_tiles(*model_.rotnet, source);
        device_.parallel_rows(source.height, band_rows,
                              [&](int top, int bottom, int /*worker*/) { upscale_band(job, top, bottom); });
    }

    void weigh_tiles(const RotNet &net, const Source &source)
    {
        device_.parallel_for(weights_.columns * weights_.rows, [&](int index, int /*worker*/) {
            RotScratch scratch;
            const Offset tile{index / weights_.columns, index % weights_.columns};
            weigh_tile(OneThread(), net, source, tile, scratch, weights_.tiles[index]);
        });
    }

    Device &device_;
    Model model_;
    WeightMap weights_;
    Buffer entries_, tiles_;
};

} // namespace

std::unique_ptr<Method> make_lutsr(Device &device, const Plan &plan)
{
    Model model = load_model(plan, model_family(plan), read_model);
    if (whole_factor(plan) == 1)
        return nullptr;
    return std::make_unique<LutSr>(device, plan, std::move(model));
}

} // namespace upres::cpu
