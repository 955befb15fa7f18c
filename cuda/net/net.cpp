// A network on the GPU: for each tile of the picture, one launch for each step.
#include <algorithm>
#include <climits>

#include "core/error.h"
#include "cuda/fused_net/fused_net.h"
#include "cuda/net/operands.h"
#include "cuda/net/weights.h"
#include "cuda/runtime/device.h"

namespace upres::cuda {
namespace {

using namespace net;
using Kind = Step::Kind;

constexpr Extent plain_block{plain_columns, plain_rows};

Size size_of(const Area &area)
{
    return {area.x.count(), area.y.count()};
}

// Widens `span` until it holds `more`, less `margin` at each end.
void cover(Span &span, Span more, int margin)
{
    span = {lesser(span.begin, more.begin + margin), greater(span.end, more.end - margin)};
}

class GraphNet final : public Net {
public:
    GraphNet(Device &device, const Graph &graph, Size picture, Scaling scaling)
        : device_(device), scaling_(scaling), cells_(cells_of(graph, picture)), lowered_(lower(graph)),
          graph_(lowered_.graph),
          steps_(choose_steps(lowered_, cells_,
                              {device.multiprocessors(), device.max_shared_bytes(),
                               device.multiprocessor_shared_bytes(), device.runs_hopper_code()})),
          tiling_(device, lowered_, steps_, cells_, device.multiprocessors()),
          scatter_(device.kernel(fatbin("net/net_scatter"), "net_scatter", plain_block))
    {
        PackedWeights packed;
        for (const Step &step : steps_)
            launches_.push_back({kernel_for(step), pack(lowered_, step, packed)});
        weights_ = device.upload(packed.finished());
    }

    void run(const Source *inputs, const Target *outputs, const float *frame_biases) override
    {
        for (int tile = 0; tile < tiling_.count(); tile++) {
            const Operands work{lowered_, tiling_, cells_,       scaling_, weights_.data<uint32_t>(),
                                inputs,   outputs, frame_biases, tile};
            for (size_t index = 0; index < steps_.size(); index++)
                launch(steps_[index], launches_[index], work);
            if (!lowered_.has_tail())
                scatter(work);
        }
    }

    Scratch scratch() const override { return tiling_.scratch(); }

private:
    struct Launch {
        Kernel kernel;
        std::vector<Pass> passes;
    };

    Kernel kernel_for(const Step &step)
    {
        const auto kernel = [&](const std::string &file, const std::string &suffix) {
            return device_.kernel(fatbin("net/" + file), file + suffix, {step.threads}, step.shared_bytes);
        };
        const std::string width = text("_%d", step.width);
        switch (step.kind) {
        case Kind::gather:
            return device_.kernel(fatbin("net/net_plain"), "net_gather", plain_block);
        case Kind::move:
            return device_.kernel(fatbin("net/net_plain"), "net_move", plain_block);
        case Kind::general:
            return kernel("net_general", "");
        case Kind::chain:
            return step.warpgroup ? kernel("net_chain_hopper", "") : kernel("net_chain", width);
        case Kind::wide:
            return kernel("net_wide", width);
        case Kind::head:
            return kernel("net_head", "");
        case Kind::pipeline:
            return kernel("net_pipeline", width);
        case Kind::tail:
            return kernel("net_tail", width);
        default:
            return kernel(step.warpgroup ? "net_whole_hopper" : "net_whole", "");
        }
    }

    void launch(const Step &step, const Launch &launch, const Operands &work)
    {
        switch (step.kind) {
        case Kind::gather:
            return gather(step, launch, work);
        case Kind::move:
            return move(step, launch, work);
        case Kind::general:
            return general(step, launch, work);
        case Kind::chain:
            return chain(step, launch, work);
        case Kind::wide:
            return wide(step, launch, work);
        case Kind::head:
            return head(step, launch, work);
        case Kind::pipeline:
            return pipeline(step, launch, work);
        case Kind::tail:
            return tail(step, launch, work);
        case Kind::whole:
            return whole(step, launch, work);
        }
    }

    void gather(const Step &step, const Launch &launch, const Operands &work)
    {
        const DeviceTensor output = work.tensor(step.nodes[0]);
        for (int group = 0; group < output.groups; group++)
            device_.launch(launch.kernel, tiles(size_of(output.area), plain_columns, plain_rows),
                           GatherArgs{work.gather(lowered_.gathered[step.nodes[0]], group), output, group});
    }

    void move(const Step &step, const Launch &launch, const Operands &work)
    {
        const Node &node = graph_.nodes[step.nodes[0]];
        MoveArgs args{};
        args.op = node.op;
        for (const int input : step.inputs) {
            args.inputs[args.input_count] = work.tensor(input);
            args.input_channels[args.input_count++] = graph_.nodes[input].channels;
        }
        args.input_size = work.picture_at(graph_.nodes[step.inputs[0]].density);
        args.resizing = Resizing::of(node);
        args.output = work.tensor(step.nodes[0]);
        args.channels = node.channels;
        device_.launch(launch.kernel,
                       tiles(size_of(args.output.area), plain_columns, plain_rows, args.output.groups), args);
    }

    void general(const Step &step, const Launch &launch, const Operands &work)
    {
        const Node &node = graph_.nodes[step.nodes[0]];
        GeneralArgs args{
            {}, 0, 0, work.extension(step.nodes[0]), node.side, work.convolution(step, launch.passes[0])};
        for (const int input : step.inputs) {
            args.inputs[args.input_count] = work.tensor(input);
            args.input_groups += args.inputs[args.input_count++].groups;
        }
        Extent grid =
            tiles(size_of(args.convolution.output.area), conv_columns, step_shape(general_width).rows);
        grid.x *= divide_up(node.channels, general_width);
        device_.launch(launch.kernel, grid, args);
    }

    ChainLink link_of(const Step &step, const Pass &pass, int lag, const Operands &work) const
    {
        const Node &node = graph_.nodes[pass.node];
        const auto place = std::find(step.nodes.begin(), step.nodes.end(), pass.node);
        const bool feeds_next = pass.node != step.nodes.back();
        const int input = place == step.nodes.begin() ? step.inputs[0] : place[-1];
        const int input_groups = groups_for(graph_.nodes[input].channels);
        const auto gain = [&](int operand) {
            return step.reads_in_place(graph_, pass.node, operand) ? 1.0F : 0.0F;
        };
        ChainLink link{{},
                       gain(node.epilogue.add),
                       gain(node.epilogue.multiply) + lowered_.gate_gains[pass.node],
                       work.convolution(step, pass)};
        LinkForm &form = link.form;
        form.reach = node.side / 2;
        form.thin = input_groups == 1;
        form.across = form.thin ? form.reach + 1 : node.side;
        form.turns = divide_up(input_groups, 2) * form.across;
        form.lag = lag;
        form.fewer_tiles = pass.fewer_tiles;
        form.activation = static_cast<unsigned>(node.epilogue.activation);
        form.adds = node.epilogue.add != absent;
        form.multiplies = node.epilogue.multiply != absent;
        form.stores = link.convolution.output.data != nullptr;
        form.stays = feeds_next;
        form.zero_padded_next = feeds_next && graph_.nodes[place[1]].padding == Padding::zero;
        return link;
    }

    void chain(const Step &step, const Launch &launch, const Operands &work)
    {
        ChainArgs args{};
        args.input = work.tensor(step.inputs[0]);
        args.extension = work.extension(step.nodes[0]);
        for (const Pass &pass : launch.passes) {
            args.lag += pass.first == 0 ? graph_.nodes[pass.node].side / 2 : 0;
            args.links[args.link_count++] = link_of(step, pass, args.lag, work);
        }
        args.loaded = args.links[0].form.lag;
        if (step.gathers)
            args.gather = work.gather(lowered_.gathered[step.inputs[0]], 0);

        // A later step may need more of an inner layer than the chain's own last layer does.
        args.area = work.tensor(step.nodes.back()).area;
        for (int index = 0; index < args.link_count; index++) {
            const ChainLink &link = args.links[index];
            cover(args.area.x, link.convolution.output.area.x, args.lag - link.form.lag);
            cover(args.area.y, link.convolution.output.area.y, args.lag - link.form.lag);
        }
        const Division division = divide(step, size_of(args.area));
        args.share = division.share;
        device_.launch(launch.kernel, {division.strips, division.parts}, args);
    }

    void wide(const Step &step, const Launch &launch, const Operands &work)
    {
        const Convolution convolution = work.convolution(step, launch.passes[0]);
        const Division division = divide(step, size_of(convolution.output.area));
        device_.launch(launch.kernel, {division.strips, division.parts},
                       WideArgs{work.tensor(step.inputs[0]), work.extension(step.nodes[0]), division.share,
                                convolution});
    }

    void head(const Step &step, const Launch &launch, const Operands &work)
    {
        constexpr Span everywhere{INT_MIN, INT_MAX};
        const Extension extension = work.extension(step.nodes[0]);
        const auto [width, height] = extension.size;
        const TensorRows output = work.rows(step.nodes);
        const HeadArgs args{work.cell_input(lowered_.gathered[step.inputs[0]], extension),
                            extension.padding == Padding::zero ? Area{{0, width}, {0, height}}
                                                               : Area{everywhere, everywhere},
                            output, course_of(step, output.held), work.convolution(step, launch.passes[0])};
        device_.launch(launch.kernel, {args.course.blocks()}, args);
    }

    void pipeline(const Step &step, const Launch &launch, const Operands &work)
    {
        const Extension extension = work.extension(step.nodes[0]);
        const Node &last = graph_.nodes[step.nodes.back()];
        const int addend = last.epilogue.add == absent ? last.epilogue.multiply : last.epilogue.add;
        const TensorRows output = work.rows({step.nodes.back()});
        PipelineArgs args{work.rows(step.inputs, extension.padding),
                          addend == absent ? TensorRows{} : work.rows({addend}),
                          output,
                          extension.size,
                          course_of(step, output.held),
                          last.padding == Padding::zero,
                          {}};
        for (size_t index = 0; index < launch.passes.size(); index++)
            args.layers[index] = work.convolution(step, launch.passes[index]);
        device_.launch(launch.kernel, {args.course.blocks()}, args);
    }

    void tail(const Step &step, const Launch &launch, const Operands &work)
    {
        const TailArgs args{work.rows(step.inputs, graph_.nodes[step.nodes[0]].padding),
                            course_of(step, work.tensor(step.nodes[0]).area), work.tail(launch.passes[0])};
        device_.launch(launch.kernel, {args.course.blocks()}, args);
    }

    void whole(const Step &step, const Launch &launch, const Operands &work)
    {
        WholeArgs args{work.extension(step.nodes[0]).size,
                       course_of(step, work.tensor(step.nodes.back()).area),
                       work.convolution(step, launch.passes[0]),
                       {},
                       work.tail(launch.passes.back())};
        for (int layer = 0; layer < whole_inner_layers; layer++)
            args.layers[layer] = work.convolution(step, launch.passes[1 + layer]);
        device_.launch(launch.kernel, {args.course.blocks()}, args);
    }

    void scatter(const Operands &work)
    {
        ScatterArgs args{};
        Size largest{0, 0};
        int count = 0;
        for (size_t index = 0; index < lowered_.planes.size(); index++) {
            const Area &area = (args.planes[count++] = work.scatter_plane(index)).area;
            largest = {greater(largest.width, area.x.count()), greater(largest.height, area.y.count())};
            if (count == max_scatter_planes || index + 1 == lowered_.planes.size()) {
                device_.launch(scatter_, tiles(largest, plain_columns, scatter_rows, count), args);
                count = 0;
            }
        }
    }

    Device &device_;
    Scaling scaling_;
    Size cells_;
    Lowered lowered_;
    const Graph &graph_;
    std::vector<Step> steps_;
    Tiling tiling_;
    Kernel scatter_;
    std::vector<Launch> launches_; // by step
    Buffer weights_;
};

} // namespace

std::unique_ptr<Net> Device::make_net(const Graph &graph, Size picture, Scaling scaling)
{
    if (std::unique_ptr<Net> fused = make_fused_net(*this, graph, picture, scaling))
        return fused;
    return std::make_unique<GraphNet>(*this, graph, picture, scaling);
}

} // namespace upres::cuda
