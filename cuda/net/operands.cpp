#include "cuda/net/operands.h"

#include <algorithm>

namespace upres::net {

DeviceTensor Operands::tensor(int node) const
{
    const std::vector<Node> &nodes = lowered.graph.nodes;
    if (node == absent || !nodes[node].packed)
        return tiling.tensor(tile, node);
    int plane = 0;
    for (int earlier = 0; earlier < node; earlier++)
        plane += nodes[earlier].op == Op::input ? nodes[earlier].channels : 0;
    const auto packed = PackedPlanes::of(inputs[plane], nodes[node].channels);
    return {packed.data, packed.groups, packed.pitch, {{0, packed.size.width}, {0, packed.size.height}}};
}

Extension Operands::extension(int node) const
{
    const Node &layer = lowered.graph.nodes[node];
    return {layer.padding, picture_at(layer.density)};
}

TensorRows Operands::rows(const std::vector<int> &nodes, Padding padding) const
{
    TensorRows rows{{}, 0, tensor(nodes[0]).area, padding == Padding::edge};
    const Size size = picture_at(lowered.graph.nodes[nodes[0]].density);
    const auto keep = [&](const Area &area) {
        rows.held = {overlap(rows.held.x, area.x), overlap(rows.held.y, area.y)};
    };
    if (padding != Padding::none)
        keep({{0, size.width}, {0, size.height}});
    for (const int node : nodes) {
        const DeviceTensor part = tensor(node);
        keep(part.area);
        for (int group = 0; group < part.groups; group++)
            rows.groups[rows.count++] = {part.at(0, 0, group), part.groups * part.pitch};
    }
    std::fill(rows.groups + rows.count, std::end(rows.groups), rows.groups[0]);
    return rows;
}

Cells Operands::cell_input(const std::vector<PlaneChannel> &channels, const Extension &extension) const
{
    Cells result{{}, scaling};
    for (size_t index = 0; index < channels.size(); index++) {
        const PlaneChannel &channel = channels[index];
        const Source &source = inputs[channel.plane];
        // Edge padding repeats whole cells, and without padding the plane's own edges repeat.
        const auto axis = [&](int offset, int positions, int samples, int unit) {
            const bool edge = extension.padding == Padding::edge;
            const int most = lesser(edge ? offset + (positions - 1) * channel.step : samples, samples - 1);
            return CellAxis{offset * unit, channel.step * unit, lesser(edge ? offset : 0, most) * unit,
                            most * unit};
        };
        result.channels[index] = {source.data,
                                  static_cast<int>(source.pitch),
                                  static_cast<uint16_t>(source.mask),
                                  static_cast<uint8_t>(source.up),
                                  static_cast<uint8_t>(source.bytes),
                                  axis(channel.dx, extension.size.width, source.width, source.step),
                                  axis(channel.dy, extension.size.height, source.height, 1)};
    }
    return result;
}

Gather Operands::gather(const std::vector<PlaneChannel> &channels, int group) const
{
    const int first = group * group_channels;
    Gather gather{
        {}, lesser(static_cast<int>(channels.size()) - first, group_channels), lowered.graph.fill, scaling};
    for (int tap = 0; tap < gather.tap_count; tap++) {
        const PlaneChannel &channel = channels[first + tap];
        gather.taps[tap] = {inputs[channel.plane], picture_at(channel.density), channel.step, channel.dx,
                            channel.dy};
    }
    return gather;
}

Convolution Operands::convolution(const Step &step, const Pass &pass) const
{
    const Epilogue &epilogue = lowered.graph.nodes[pass.node].epilogue;
    const auto operand = [&](int other) {
        return tensor(step.reads_in_place(lowered.graph, pass.node, other) ? absent : other);
    };
    return {words + pass.weights,
            reinterpret_cast<const float *>(words + pass.biases),
            reinterpret_cast<const float *>(words + pass.slopes),
            epilogue.frame_bias == absent ? nullptr : frame_biases + epilogue.frame_bias + pass.first,
            pass.count,
            pass.first / group_channels,
            epilogue.activation,
            epilogue.low,
            epilogue.high,
            lowered.ends_in_sum[pass.node],
            operand(epilogue.add),
            operand(epilogue.multiply),
            tensor(pass.node)};
}

ScatterPlane Operands::scatter_plane(size_t index) const
{
    const OutputPlane &plane = lowered.planes[index];
    return {tensor(plane.node),
            plane.packing,
            plane.coding(scaling, outputs[index].encoding),
            inputs[plane.base.plane],
            outputs[index],
            tiling.own_area(tile, lowered.graph.nodes[plane.node].density)};
}

TailLayer Operands::tail(const Pass &pass) const
{
    const std::vector<PlaneChannel> &channels = lowered.tail.cells;
    const auto is_exact = [&](const PlaneChannel &channel) {
        const bool has_12_bits_or_fewer = inputs[channel.plane].level(max_level) % 16 == 0;
        return scaling.gain == centred.gain && scaling.offset == centred.offset && has_12_bits_or_fewer;
    };
    TailLayer layer{words + pass.weights,
                    reinterpret_cast<const TailOutput *>(words + pass.biases),
                    groups_for(pass.count),
                    cell_input(channels, {Padding::edge, extension(pass.node).size}),
                    !std::all_of(channels.begin(), channels.end(), is_exact),
                    false,
                    {}};
    for (size_t index = 0; index < lowered.planes.size(); index++) {
        const OutputPlane &plane = lowered.planes[index];
        layer.planes[index] = {outputs[index], plane.coding(scaling, outputs[index].encoding),
                               plane.packing.block};
        layer.dithers |= outputs[index].dither != 0;
    }
    return layer;
}

} // namespace upres::net
