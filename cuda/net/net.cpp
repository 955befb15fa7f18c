// A network on the GPU: for each tile of the picture, one launch for each step.
#include <algorithm>

#include "core/error.h"
#include "cuda/fused_net/fused_net.h"
#include "cuda/net/tiling.h"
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
          tiling_(device, graph_, steps_, cells_, device.multiprocessors()),
          scatter_(device.kernel(fatbin("net/net_scatter"), "net_scatter", plain_block))
    {
        PackedWeights packed;
        for (const Step &step : steps_)
            launches_.push_back({kernel_for(step), pack(step, packed)});
        weights_ = device.upload(packed.finished());
    }

    void run(const Source *inputs, const Target *outputs, const float *frame_biases) override
    {
        for (int tile = 0; tile < tiling_.count(); tile++) {
            const Work work{inputs, outputs, frame_biases, tile};
            for (size_t index = 0; index < steps_.size(); index++)
                launch(steps_[index], launches_[index], work);
            scatter(work);
        }
    }

    Scratch scratch() const override { return tiling_.scratch(); }

private:
    // Output channels of a node that are computed together, and where their numbers start, in words.
    struct Pass {
        int node;
        int first, count;
        bool fewer_tiles;
        size_t weights, biases, slopes;
    };

    struct Launch {
        Kernel kernel;
        std::vector<Pass> passes;
    };

    struct Work {
        const Source *inputs;
        const Target *outputs;
        const float *frame_biases;
        int tile;
    };

    Kernel kernel_for(const Step &step)
    {
        switch (step.kind) {
        case Kind::gather:
            return device_.kernel(fatbin("net/net_plain"), "net_gather", plain_block);
        case Kind::move:
            return device_.kernel(fatbin("net/net_plain"), "net_move", plain_block);
        case Kind::general:
            return device_.kernel(fatbin("net/net_general"), "net_general", {conv_threads},
                                  step.shared_bytes);
        case Kind::chain:
            if (step.warpgroup)
                return device_.kernel(fatbin("net/net_chain_hopper"), "net_chain_hopper", {conv_threads},
                                      step.shared_bytes);
            return device_.kernel(fatbin("net/net_chain"), text("net_chain_%d", step.width), {conv_threads},
                                  step.shared_bytes);
        default:
            return device_.kernel(fatbin("net/net_wide"), text("net_wide_%d", step.width), {conv_threads},
                                  step.shared_bytes);
        }
    }

    std::vector<Pass> pack(const Step &step, PackedWeights &packed) const
    {
        std::vector<Pass> passes;
        if (step.kind == Kind::gather || step.kind == Kind::move)
            return passes;
        const StepShape shape = step_shape(step.width);
        std::vector<int> parts;
        for (const int input : step.inputs)
            parts.push_back(graph_.nodes[input].channels);
        for (const int index : step.nodes) {
            const Node &node = graph_.nodes[index];
            const int most = step.kind == Kind::chain ? step.width : node.channels;
            for (int first = 0; first < node.channels; first += most) {
                const Filters filters{node, parts, first, lesser(node.channels - first, most),
                                      step.kind == Kind::chain && parts[0] <= group_channels};
                const bool fewer = step.kind == Kind::chain && filters.count <= shape.fewer_channels();
                const int slices = step.kind == Kind::chain ? shape.slices : divide_up(most, step.width);
                const size_t weights =
                    step.warpgroup
                        ? packed.add_for_warpgroup(filters, step.kind == Kind::wide ? wide_width : step.width)
                        : packed.add_for_warps(filters, slices, fewer ? shape.fewer_tiles() : shape.tiles());
                passes.push_back({index, first, filters.count, fewer, weights,
                                  packed.add_values(node.epilogue.biases, first),
                                  packed.add_values(node.epilogue.slopes, first)});
            }
            parts = {node.channels};
        }
        return passes;
    }

    DeviceTensor tensor(const Work &work, int node) const
    {
        if (node == absent || !graph_.nodes[node].packed)
            return tiling_.tensor(work.tile, node);
        int plane = 0;
        for (int earlier = 0; earlier < node; earlier++)
            plane += graph_.nodes[earlier].op == Op::input ? graph_.nodes[earlier].channels : 0;
        const auto packed = PackedPlanes::of(work.inputs[plane], graph_.nodes[node].channels);
        return {packed.data, packed.groups, packed.pitch, {{0, packed.size.width}, {0, packed.size.height}}};
    }

    Size picture_at(int density) const { return {cells_.width * density, cells_.height * density}; }

    Extension extension_of(const Node &node) const { return {node.padding, picture_at(node.density)}; }

    Gather gather_of(int node, int group, const Work &work) const
    {
        const std::vector<PlaneChannel> &channels = lowered_.gathered[node];
        const int first = group * group_channels;
        Gather gather{
            {}, lesser(static_cast<int>(channels.size()) - first, group_channels), graph_.fill, scaling_};
        for (int tap = 0; tap < gather.tap_count; tap++) {
            const PlaneChannel &channel = channels[first + tap];
            gather.taps[tap] = {work.inputs[channel.plane], picture_at(channel.density), channel.step,
                                channel.dx, channel.dy};
        }
        return gather;
    }

    ScatterPlane scatter_of(size_t index, const Work &work) const
    {
        const OutputPlane &plane = lowered_.planes[index];
        const Target &target = work.outputs[index];
        return {tensor(work, plane.node),
                plane.packing,
                plane.coding(scaling_, target.encoding),
                work.inputs[plane.base.plane],
                target,
                tiling_.own_area(work.tile, graph_.nodes[plane.node].density)};
    }

    Convolution convolution_of(const Step &step, const Pass &pass, const Work &work) const
    {
        const Epilogue &epilogue = graph_.nodes[pass.node].epilogue;
        const auto operand = [&](int other) {
            return tensor(work, step.reads_in_place(graph_, pass.node, other) ? absent : other);
        };
        return {weights_.data<uint32_t>() + pass.weights,
                weights_.data<float>() + pass.biases,
                weights_.data<float>() + pass.slopes,
                epilogue.frame_bias == absent ? nullptr
                                              : work.frame_biases + epilogue.frame_bias + pass.first,
                pass.count,
                pass.first / group_channels,
                epilogue.activation,
                epilogue.low,
                epilogue.high,
                lowered_.ends_in_sum[pass.node],
                operand(epilogue.add),
                operand(epilogue.multiply),
                tensor(work, pass.node)};
    }

    void launch(const Step &step, const Launch &launch, const Work &work)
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
        }
    }

    void gather(const Step &step, const Launch &launch, const Work &work)
    {
        const DeviceTensor output = tensor(work, step.nodes[0]);
        for (int group = 0; group < output.groups; group++)
            device_.launch(launch.kernel, tiles(size_of(output.area), plain_columns, plain_rows),
                           GatherArgs{gather_of(step.nodes[0], group, work), output, group});
    }

    void move(const Step &step, const Launch &launch, const Work &work)
    {
        const Node &node = graph_.nodes[step.nodes[0]];
        MoveArgs args{};
        args.op = node.op;
        for (const int input : step.inputs) {
            args.inputs[args.input_count] = tensor(work, input);
            args.input_channels[args.input_count++] = graph_.nodes[input].channels;
        }
        args.input_size = picture_at(graph_.nodes[step.inputs[0]].density);
        args.resizing = Resizing::of(node);
        args.output = tensor(work, step.nodes[0]);
        args.channels = node.channels;
        device_.launch(launch.kernel,
                       tiles(size_of(args.output.area), plain_columns, plain_rows, args.output.groups), args);
    }

    void general(const Step &step, const Launch &launch, const Work &work)
    {
        const Node &node = graph_.nodes[step.nodes[0]];
        GeneralArgs args{
            {}, 0, 0, extension_of(node), node.side, convolution_of(step, launch.passes[0], work)};
        for (const int input : step.inputs) {
            args.inputs[args.input_count] = tensor(work, input);
            args.input_groups += args.inputs[args.input_count++].groups;
        }
        Extent grid =
            tiles(size_of(args.convolution.output.area), conv_columns, step_shape(general_width).rows);
        grid.x *= divide_up(node.channels, general_width);
        device_.launch(launch.kernel, grid, args);
    }

    ChainLink link_of(const Step &step, const Pass &pass, int lag, const Work &work) const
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
                       convolution_of(step, pass, work)};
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

    void chain(const Step &step, const Launch &launch, const Work &work)
    {
        ChainArgs args{};
        args.input = tensor(work, step.inputs[0]);
        args.extension = extension_of(graph_.nodes[step.nodes[0]]);
        for (const Pass &pass : launch.passes) {
            args.lag += pass.first == 0 ? graph_.nodes[pass.node].side / 2 : 0;
            args.links[args.link_count++] = link_of(step, pass, args.lag, work);
        }
        args.loaded = args.links[0].form.lag;
        if (step.gathers)
            args.gather = gather_of(step.inputs[0], 0, work);

        // A later step may need more of an inner layer than the chain's own last layer does.
        args.area = tensor(work, step.nodes.back()).area;
        for (int index = 0; index < args.link_count; index++) {
            const ChainLink &link = args.links[index];
            cover(args.area.x, link.convolution.output.area.x, args.lag - link.form.lag);
            cover(args.area.y, link.convolution.output.area.y, args.lag - link.form.lag);
        }
        const Division division = divide(step, size_of(args.area));
        args.share = division.share;
        device_.launch(launch.kernel, {division.strips, division.parts}, args);
    }

    void wide(const Step &step, const Launch &launch, const Work &work)
    {
        const Convolution convolution = convolution_of(step, launch.passes[0], work);
        const Division division = divide(step, size_of(convolution.output.area));
        device_.launch(launch.kernel, {division.strips, division.parts},
                       WideArgs{tensor(work, step.inputs[0]), extension_of(graph_.nodes[step.nodes[0]]),
                                division.share, convolution});
    }

    void scatter(const Work &work)
    {
        ScatterArgs args{};
        Size largest{0, 0};
        int count = 0;
        for (size_t index = 0; index < lowered_.planes.size(); index++) {
            const Area &area = (args.planes[count++] = scatter_of(index, work)).area;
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
