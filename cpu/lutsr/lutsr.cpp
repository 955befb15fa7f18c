// The plain definition of lutsr, a span of one row at a time.
#include "cpu/lutsr/lutsr.h"

#include <algorithm>
#include <cstring>

#include "core/lutsr/model.h"

namespace upres::cpu {
namespace {

using namespace lutsr;

constexpr int span = 128;
constexpr int band_rows = 16;

// The prepared pixels of a span in a band of rows, with `reach` more on every side.
using Patch = uint32_t[band_rows + 2 * reach][span + 2 * reach];

struct Job {
    const Model &model;
    const int16_t *entries; // the model's, widened
    Source source;
    Target target;
    WeightMap weights;
};

struct OneThread {
    template <typename Body>
    void each(int count, const Body &body) const
    {
        for (int i = 0; i < count; i++)
            body(i);
    }
};

// A table's block, or a sum of them, as one vector of 16-bit lanes. Three tables' blends fit.
constexpr int lanes_for(int scale)
{
    return scale == 2 ? 4 : 16;
}

template <int Scale>
struct Lanes {
    static constexpr int count = lanes_for(Scale);
    typedef int16_t Blend __attribute__((vector_size(2 * count))); // NOLINT(modernize-use-using)
};

// Adds one table's look-ups at one rotation to the blends of a span in row `row` of the patch.
template <int Scale>
UPRES_INLINE void look_up(const Job &job, const Patch &patch, int row, int width, int table, int rotation,
                          typename Lanes<Scale>::Blend *blends)
{
    constexpr uint32_t block = Scale * Scale;
    constexpr Strides strides{block * nodes * nodes * nodes, block * nodes * nodes, block * nodes, block};
    const uint32_t *taps[4];
    for (int tap = 0; tap < 4; tap++) {
        const Offset offset = tap_offset(table, tap, rotation);
        taps[tap] = &patch[row + reach + offset.y][reach + offset.x];
    }

    uint32_t corners[5][span];
    int16_t weights[5][span];
    for (int x = 0; x < width; x++) {
        const Simplex simplex = find_simplex(taps[0][x], taps[1][x], taps[2][x], taps[3][x], strides);
        for (int i = 0; i < 5; i++) {
            corners[i][x] = simplex.corners[i];
            weights[i][x] = static_cast<int16_t>(simplex.weights[i]);
        }
    }

    const int16_t *entries = job.entries + size_t{block} * table_entries * table;
    for (int x = 0; x < width; x++) {
        typename Lanes<Scale>::Blend blend = blends[x];
#pragma GCC unroll 5
        for (int i = 0; i < 5; i++) {
            typename Lanes<Scale>::Blend entry;
            std::memcpy(&entry, entries + corners[i][x], sizeof(entry));
            blend += entry * weights[i][x];
        }
        blends[x] = blend;
    }
}

template <int Scale>
UPRES_INLINE void upscale_span(const Job &job, const Patch &patch, int row, int left, int y, int width)
{
    typename Lanes<Scale>::Blend blends[rotations][span] = {};
    for (int rotation = 0; rotation < rotations; rotation++)
        for (int table = 0; table < job.model.tables; table++)
            look_up<Scale>(job, patch, row, width, table, rotation, blends[rotation]);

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
        for (int x = 0; x < width * Scale; x++)
            target.store(left * Scale + x, y * Scale + i, levels[i][x]);
}

UPRES_VECTORISED void upscale_band(const Job &job, int top, int bottom)
{
    const Source &source = job.source;
    const Convention &convention = job.model.convention;
    Patch patch;
    for (int left = 0; left < source.width; left += span) {
        const int width = std::min(span, source.width - left);
        for (int y = top - reach; y < bottom + reach; y++)
            for (int x = left - reach; x < left + width + reach; x++)
                patch[y - top + reach][x - left + reach] = prepare(
                    source.at(convention.inside(x, source.width), convention.inside(y, source.height)));
        for (int y = top; y < bottom; y++) {
            if (job.model.scale == 2)
                upscale_span<2>(job, patch, y - top, left, y, width);
            else if (job.model.scale == 3)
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
        entries_ = Buffer(device, sizeof(int16_t) * (model_.entries.size() + lanes_for(model_.scale)));
        std::fill_n(std::copy(model_.entries.begin(), model_.entries.end(), entries_.data<int16_t>()),
                    lanes_for(model_.scale), 0);
        if (model_.rotnet) {
            tiles_ = Buffer(device, sizeof(RotationWeights) * weights_.columns * weights_.rows);
            weights_.tiles = tiles_.data<RotationWeights>();
        }
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        for (int component = 0; component < layout().components(); component++) {
            const Job job{model_, entries_.data<int16_t>(), window[window.centre][component],
                          targets[component], weights_};
            if (model_.rotnet)
                weigh_tiles(*model_.rotnet, job.source);
            device_.parallel_rows(job.source.height, band_rows, [&](int top, int bottom, int /*worker*/) {
                upscale_band(job, top, bottom);
            });
        }
    }

private:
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
