#include "cpu/flow/stages.h"

#include <vector>

#include "core/flow/pyramid.h"
#include "cpu/flow/align.h"
#include "cpu/flow/tile.h"
#include "cpu/runtime/pixels.h"

namespace upres::cpu {
namespace {

class FlowStages final : public flow::Stages {
public:
    explicit FlowStages(Device &device) : device_(device), tiles_(device.workers()) {}

    void shrink(const flow::ShrinkArgs &args) override
    {
        each_pixel(device_, {args.width, args.height}, [&](int x, int y) { flow::shrink_at(args, x, y); });
    }

    void warp(const flow::WarpArgs &args) override
    {
        const flow::Image &image = args.matches[0].from;
        const int columns = divide_up(image.width, flow::kept_width);
        const int tiles = columns * divide_up(image.height, flow::kept_height);
        device_.parallel_for(tiles * args.match_count, [&](int index, int worker) {
            const int tile = index % tiles;
            tiles_[worker].solve(args.matches[index / tiles], args.solver, tile % columns, tile / columns);
        });
    }

    void find_cut(const flow::CutArgs &args) override
    {
        const int pixels = args.from.width * args.from.height;
        int mismatches = 0;
        for (int index = 0; index < pixels; index++)
            mismatches += flow::is_mismatch(args, index) ? 1 : 0;
        *args.cut = flow::is_cut(mismatches, pixels) ? 1 : 0;
    }

    void align(const flow::AlignArgs &args) override
    {
        for (int side = 0; side < flow::sides; side++)
            if (args.step < args.paths[side].reach())
                align_side(device_, args, side);
    }

    void paint(const flow::PaintArgs &args) override
    {
        each_pixel(device_, {args.target.width, args.target.height}, [&](int x, int y) { args.paint(x, y); });
    }

private:
    Device &device_;
    std::vector<FlowTile> tiles_; // one for each worker
};

} // namespace

std::unique_ptr<flow::Stages> make_flow_stages(Device &device)
{
    return std::make_unique<FlowStages>(device);
}

} // namespace upres::cpu
