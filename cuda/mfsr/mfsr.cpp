#include "cuda/mfsr/mfsr.h"

#include "cuda/flow/stages.h"
#include "cuda/fusion/compensate.h"
#include "cuda/mfsr/blocks.h"

namespace upres::cuda {
namespace {

using mfsr::State;

constexpr Extent block{mfsr_columns, mfsr_rows};
constexpr Extent tall_block{mfsr_columns, mfsr_tall_rows};

Extent tall_tiles(Size size, int margin, int layers)
{
    return tiles(size, mfsr_columns - 2 * margin, mfsr_tall_rows - 2 * margin, layers);
}

class MfsrStages final : public mfsr::Stages {
public:
    MfsrStages(Device &device, Size size, int factor)
        : device_(device), size_(size), cells_(tiles(size, mfsr_columns, mfsr_rows)),
          blur_picture_(
              device.kernel(fatbin("mfsr/mfsr_prepare"), text("mfsr_blur_picture_x%d", factor), block)),
          align_(device.kernel(fatbin("mfsr/mfsr_prepare"), "mfsr_align", tall_block)),
          weigh_(device.kernel(fatbin("mfsr/mfsr_prepare"), "mfsr_weigh", block)),
          find_evidence_(device.kernel(fatbin("mfsr/mfsr_prepare"), "mfsr_find_evidence", block)),
          shape_(device.kernel(fatbin("mfsr/mfsr_prepare"), text("mfsr_shape_x%d", factor), block)),
          project_(device.kernel(fatbin("mfsr/mfsr_iterate"), text("mfsr_project_x%d", factor), block)),
          compare_(device.kernel(fatbin("mfsr/mfsr_iterate"), "mfsr_compare", tall_block)),
          descend_(device.kernel(fatbin("mfsr/mfsr_iterate"), text("mfsr_descend_x%d", factor), block)),
          halve_(device.kernel(fatbin("mfsr/mfsr_prepare"), "mfsr_halve", block)),
          finish_(device.kernel(fatbin("mfsr/mfsr_prepare"), text("mfsr_finish_x%d", factor), block))
    {
    }

    size_t real_bytes() const override { return sizeof(uint16_t); }

    void blur_picture(const State &state) override { device_.launch(blur_picture_, cells_, state); }

    void align(const mfsr::AlignArgs &args) override
    {
        const int paths = args.paths[1].length > 0 ? 2 : 1;
        device_.launch(align_, tall_tiles(size_, mfsr_align_margin, paths), args);
    }

    void weigh(const State &state) override { device_.launch(weigh_, cells_, state); }

    void find_evidence(const mfsr::EvidenceArgs &args) override
    {
        const Size examined{args.columns(), args.rows()};
        device_.launch(find_evidence_, tiles(examined, mfsr_columns, mfsr_rows, args.state.frames - 1), args);
    }

    void shape(const State &state) override { device_.launch(shape_, cells_, state); }
    void project(const State &state) override { device_.launch(project_, cells_, state); }

    void compare(const State &state) override
    {
        device_.launch(compare_, tall_tiles(size_, mfsr_compare_margin, 1), state);
    }

    void descend(const State &state) override { device_.launch(descend_, cells_, state); }

    void halve(const mfsr::HalveArgs &args) override
    {
        device_.launch(halve_, tiles({args.target.width, args.target.height}, mfsr_columns, mfsr_rows), args);
    }

    void finish(const mfsr::FinishArgs &args) override { device_.launch(finish_, cells_, args); }

private:
    Device &device_;
    Size size_;
    Extent cells_;
    Kernel blur_picture_, align_, weigh_, find_evidence_, shape_, project_, compare_, descend_, halve_,
        finish_;
};

} // namespace

std::unique_ptr<mfsr::Stages> make_mfsr_stages(Device &device, Size size, int factor)
{
    return std::make_unique<MfsrStages>(device, size, factor);
}

std::unique_ptr<Method> make_mfsr(Device &device, const Plan &plan)
{
    return mfsr::make_method(device, plan,
                             {[&] { return make_flow_stages(device); },
                              [&](Size size, int factor) { return make_mfsr_stages(device, size, factor); },
                              [&] { return make_compensate(device); }});
}

} // namespace upres::cuda
