#include "cuda/lutsr/lutsr.h"

#include <cstring>

#include "core/lutsr/model.h"
#include "cuda/lutsr/args.h"

namespace upres::cuda {
namespace {

using namespace lutsr;

// The strides that put a table's node where the square that holds its taps finds it, at one rotation.
Strides strides_in_square(const Strides &square, int rotation)
{
    const uint32_t by_corner[2][2] = {{square.a, square.b}, {square.c, square.d}};
    const Offset opposite = tap_offset(0, 3, rotation);
    const auto stride = [&](int tap) {
        const Offset offset = tap_offset(0, tap, rotation);
        return by_corner[offset.y - lesser(opposite.y, 0)][offset.x - lesser(opposite.x, 0)];
    };
    return {stride(0), stride(1), stride(2), stride(3)};
}

template <size_t Block>
void copy_table(const int8_t *entry, const Strides &strides, size_t node_bytes, uint8_t *to)
{
    for (size_t a = 0; a < nodes; a++)
        for (size_t b = 0; b < nodes; b++)
            for (size_t c = 0; c < nodes; c++)
                for (size_t d = 0; d < nodes; d++, entry += Block) {
                    const size_t node = a * strides.a + b * strides.b + c * strides.c + d * strides.d;
                    std::memcpy(to + node * node_bytes, entry, Block);
                }
}

// Where the kernels find a table. A node that holds several blocks has one for each rotation.
struct TableLayout {
    uint32_t start; // in words
    int node_words, node_blocks;
};

TableLayout layout_of(Factor scale, int table)
{
    if (scale == three_halves)
        return {cell_table_start(table), cell_node_words(table), table == 0 ? rotations : 1};
    return {table_start(scale.up, table), node_words(scale.up, table), node_blocks(scale.up, table)};
}

std::vector<uint32_t> lay_out_tables(const Model &model)
{
    const int side = model.scale == three_halves ? cell_side : model.scale.up; // of a block of entries
    const auto copy = side == 2 ? copy_table<4> : side == 3 ? copy_table<9> : copy_table<16>;
    std::vector<uint32_t> words(layout_of(model.scale, model.tables).start);
    for (int table = 0; table < model.tables; table++) {
        const TableLayout layout = layout_of(model.scale, table);
        for (int rotation = 0; rotation < layout.node_blocks; rotation++)
            copy(&model.entries[size_t{table_entries} * table * side * side],
                 strides_in_square(padded_strides(side), rotation), sizeof(uint32_t) * layout.node_words,
                 reinterpret_cast<uint8_t *>(&words[layout.start + rotation * block_words(side)]));
    }
    for (uint32_t &word : words)
        word ^= 0x01010101U * entry_bias;
    return words;
}

Kernel upscale_kernel(Device &device, const Model &model)
{
    if (model.scale == three_halves)
        return device.kernel(fatbin("lutsr/lutsr_cells"), text("lutsr_cells_t%d", model.tables),
                             {cell_threads});
    const int scale = model.scale.up;
    return device.kernel(by_squares(scale) ? fatbin("lutsr/lutsr_squares") : fatbin("lutsr/lutsr_pixels"),
                         text("lutsr_x%d_t%d%s", scale, model.tables, model.rotnet ? "_weighted" : ""),
                         {threads(scale)});
}

// The input pixels of one block of threads.
Size tile_of(Factor scale)
{
    if (scale == three_halves)
        return {cell_tile_width * cell_side, cell_tile_height * cell_side};
    return {tile_width(scale.up), tile_height(scale.up)};
}

class LutSr final : public Method {
public:
    LutSr(Device &device, const Plan &plan, const Model &model)
        : Method(enlarging(plan.input, model.scale)), device_(device), tile_(tile_of(model.scale)),
          convention_(model.convention), weights_(weight_map_for(plan)),
          tables_(device.upload(lay_out_tables(model))), upscale_(upscale_kernel(device, model))
    {
        if (!model.rotnet)
            return;
        weigh_ = device.kernel(fatbin("lutsr/rotnet"), "lutsr_weigh", {rot_team});
        net_ = device.upload(&*model.rotnet, sizeof(RotNet));
        tiles_ = Buffer(device, sizeof(RotationWeights) * weights_.columns * weights_.rows);
        weights_.tiles = tiles_.data<RotationWeights>();
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        for (int component = 0; component < layout().components(); component++) {
            const Source &source = window[window.centre][component];
            if (weights_.tiles)
                device_.launch(weigh_, {weights_.columns, weights_.rows},
                               WeighArgs{source, net_.data<RotNet>(), weights_});
            device_.launch(
                upscale_, tiles({source.width, source.height}, tile_.width, tile_.height),
                UpscaleArgs{source, targets[component], tables_.data<uint32_t>(), weights_, convention_});
        }
    }

private:
    Device &device_;
    Size tile_;
    Convention convention_;
    WeightMap weights_;
    Buffer tables_, net_, tiles_;
    Kernel upscale_, weigh_;
};

} // namespace

std::unique_ptr<Method> make_lutsr(Device &device, const Plan &plan)
{
    const Model model = load_model(plan, model_family(plan), read_model);
    if (whole_factor(plan) == 1)
        return nullptr;
    return std::make_unique<LutSr>(device, plan, model);
}

} // namespace upres::cuda
