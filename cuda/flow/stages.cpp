#include "cuda/flow/stages.h"

#include "cuda/flow/blocks.h"

namespace upres::cuda {
namespace {

class FlowStages final : public flow::Stages {
public:
    explicit FlowStages(Device &device)
        : device_(device),
          shrink_(device.kernel(fatbin("flow/flow"), "flow_shrink", {flow_block_width, flow_block_height})),
          warp_(device.kernel(fatbin("flow/flow"), "flow_warp", {flow_quad_columns, flow_quad_rows})),
          find_cut_(device.kernel(fatbin("flow/flow"), "flow_find_cut", {flow_cut_threads})),
          align_(device.kernel(fatbin("flow/align"), "flow_align", {flow_cell_columns, flow_cell_rows})),
          paint_(device.kernel(fatbin("flow/flow"), "flow_paint", {flow_block_width, flow_block_height}))
    {
    }

    void shrink(const flow::ShrinkArgs &args) override
    {
        device_.launch(shrink_, tiles({args.width, args.height}, flow_block_width, flow_block_height), args);
    }

    void warp(const flow::WarpArgs &args) override
    {
        const Size size{args.matches[0].from.width, args.matches[0].from.height};
        device_.launch(warp_, tiles(size, flow::kept_width, flow::kept_height, args.match_count), args);
    }

    void find_cut(const flow::CutArgs &args) override { device_.launch(find_cut_, {}, args); }

    void align(const flow::AlignArgs &args) override
    {
        device_.launch(align_, cell_grid(args.alignment, flow::sides), args);
    }

    void paint(const flow::PaintArgs &args) override
    {
        const Size size{args.target.width, args.target.height};
        device_.launch(paint_, tiles(size, flow_block_width, flow_block_height), args);
    }

private:
    Device &device_;
    Kernel shrink_, warp_, find_cut_, align_, paint_;
};

} // namespace

std::unique_ptr<flow::Stages> make_flow_stages(Device &device)
{
    return std::make_unique<FlowStages>(device);
}

Extent cell_grid(const flow::Alignment &cells, int layers)
{
    return tiles({cells.columns, cells.rows}, flow_cell_columns - 2, flow_cell_rows - 2, layers);
}

} // namespace upres::cuda
