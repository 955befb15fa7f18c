#include "cuda/lutsr/lutsr.h"

#include "core/lutsr/model.h"
#include "cuda/lutsr/args.h"

UPRES_EMBEDDED(fatbin_lutsr)

namespace upres::cuda {
namespace {

using namespace lutsr;

std::vector<uint8_t> lay_out_tables(const Model &model)
{
    const Strides strides = strides_for(model.scale);
    const int block = model.scale * model.scale;
    std::vector<uint8_t> bytes(size_t{table_bytes(model.scale)} * model.tables);
    const int8_t *entry = model.entries.data();
    for (size_t a = 0; a < size_t{nodes} * model.tables; a++) // the tables follow each other along this axis
        for (size_t b = 0; b < nodes; b++)
            for (size_t c = 0; c < nodes; c++)
                for (size_t d = 0; d < nodes; d++) {
                    uint8_t *to = &bytes[a * strides.a + b * strides.b + c * strides.c + d * strides.d];
                    for (int i = 0; i < block; i++)
                        to[i] = static_cast<uint8_t>(*entry++ + entry_bias);
                }
    return bytes;
}

class LutSr final : public Method {
public:
    LutSr(Device &device, const Plan &plan, const Model &model)
        : device_(device), components_(plan.treated), convention_(model.convention),
          weights_(weight_map_for(plan)), tables_(device.upload(lay_out_tables(model))),
          upscale_(device.kernel(
              fatbin_lutsr(),
              text("lutsr_x%d_t%d%s", model.scale, model.tables, model.rotnet ? "_weighted" : ""), {threads}))
    {
        if (!model.rotnet)
            return;
        weigh_ = device.kernel(fatbin_lutsr(), "lutsr_weigh", {threads});
        net_ = device.upload(&*model.rotnet, sizeof(RotNet));
        tiles_ = Buffer(device, sizeof(RotationWeights) * weights_.columns * weights_.rows);
        weights_.tiles = tiles_.data<RotationWeights>();
    }

    void run(const Window &window, UpresFrame & /*frame*/, const Targets &targets) override
    {
        for (int component = 0; component < components_; component++) {
            const Source &source = window[window.centre][component];
            if (weights_.tiles)
                device_.launch(weigh_, {weights_.columns, weights_.rows},
                               WeighArgs{source, net_.data<RotNet>(), weights_});
            device_.launch(upscale_, tiles({source.width, source.height}, tile_width, tile_height),
                           UpscaleArgs{source, targets[component], tables_.data(), weights_, convention_});
        }
    }

private:
    Device &device_;
    int components_;
    Convention convention_;
    WeightMap weights_;
    Buffer tables_, net_, tiles_;
    Kernel upscale_, weigh_;
};

} // namespace

std::unique_ptr<Method> make_lutsr(Device &device, const Plan &plan)
{
    return std::make_unique<LutSr>(device, plan, load_model(plan, read_model));
}

} // namespace upres::cuda
