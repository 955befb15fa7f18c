// Each kind of node, and each of its choices, on every path.
#include "tests/unit/net/agreement.h"

using namespace test;

TEST(net, every_side_with_every_padding)
{
    for (int side = 1; side <= 9; side += 2)
        for (const Padding padding : paddings) {
            const Note note(text("side %d, padding %d", side, static_cast<int>(padding)));
            Builder net(side);
            const int first = net.conv(net.input(1), side == 3 ? 9 : 3, side, padding, {Activation::relu});
            expect_agreement(device, net.finish({net.conv(first, 2, side, padding)}));
        }
}

TEST(net, every_padding_after_every_other)
{
    for (const Padding first : paddings)
        for (const Padding second : paddings) {
            const Note note(text("paddings %d, %d", static_cast<int>(first), static_cast<int>(second)));
            Builder net;
            const int inner = net.conv(net.conv(net.input(1), 3, 3, Padding::edge), 2, 3, first);
            expect_agreement(device, net.finish({net.conv(inner, 1, 5, second)}));
        }
}

TEST(net, widths_from_1_to_128)
{
    const int widths[] = {1, 2, 3, 7, 8, 9, 12, 15, 17, 24, 31, 33, 40, 47, 50, 63, 65, 80, 100, 127, 128};
    int previous = 128;
    for (const int width : widths) {
        const Note note(text("%d to %d channels", previous, width));
        Builder net(width);
        const int wide = net.conv(net.input(2), previous, 3, Padding::edge, {Activation::relu});
        const int inner = net.conv(wide, width, 3, Padding::zero, {Activation::prelu});
        expect_agreement(device, net.finish({net.conv(net.conv(inner, width, 1), 2)}));
        previous = width;
    }
}

TEST(net, wide_layers_with_long_sides)
{
    for (const auto &[side, width] : {std::pair{3, 128}, {5, 64}, {7, 37}, {9, 32}, {9, 72}}) {
        const Note note(text("side %d, %d channels", side, width));
        Builder net(side);
        const int wide = net.conv(net.input(3), width, 1, Padding::zero, {Activation::relu});
        expect_agreement(device, net.finish({net.narrowed(net.conv(wide, width, side, Padding::edge))}));
    }
}

TEST(net, every_activation_in_every_epilogue)
{
    for (const Activation activation : activations)
        for (int parts = 0; parts < 8; parts++) {
            const Note note(text("activation %d, parts %d", static_cast<int>(activation), parts));
            Builder net(parts);
            const int channels = parts % 3 ? 11 : 16;
            const int input = net.input(2);
            const int a = net.conv(input, channels, 1), b = net.conv(input, channels, 1);
            const Ending ending{activation, parts & 1 ? a : absent, parts & 2 ? b : absent, parts >= 4};
            const Graph graph =
                net.finish({net.conv(a, channels, 3, Padding::edge, ending), net.pointwise(b, ending)});
            expect_agreement(device, graph, {19, 11});
        }
}

TEST(net, activations_far_from_zero)
{
    for (const Activation activation : {Activation::silu, Activation::sigmoid, Activation::tanh}) {
        Builder net;
        Graph graph = net.finish({net.pointwise(net.input(4), {activation})});
        graph.nodes[1].weights = {3, 8, 100, 30000};
        if (activation == Activation::silu)
            graph.nodes[1].epilogue.biases = {0, -5, -100, -30000};
        expect_agreement(device, graph, {33, 9});
    }
}

TEST(net, concatenations)
{
    for (const std::vector<int> &widths :
         {std::vector{1, 1}, {3, 5, 2}, {16, 16}, {7, 24, 1, 9, 8, 2, 3, 5}, {128, 128, 128, 128}}) {
        const Note note(text("%zu inputs from %d", widths.size(), widths[0]));
        Builder net;
        const int input = net.input(2);
        std::vector<int> parts;
        parts.reserve(widths.size());
        for (const int width : widths)
            parts.push_back(net.conv(input, width, 3, Padding::edge));
        const int whole = net.concat(parts);
        expect_agreement(device, net.finish({net.conv(whole, 4, 1), net.conv(whole, 3, 3)}));
    }
}

TEST(net, concatenations_that_share_repeat_and_nest)
{
    Builder net;
    const int input = net.input(3), a = net.conv(input, 8), b = net.conv(input, 5, 1);
    const int inner = net.concat({a, input, a}), outer = net.concat({b, inner, a});
    const int added = net.conv(outer, net.channels(inner), 3, Padding::reflect, {Activation::relu, inner});
    expect_agreement(device, net.finish({net.narrowed(added), net.concat({b, input}), net.pointwise(inner)}));
}

TEST(net, means)
{
    for (const int count : {1, 2, 3, 8}) {
        Builder net(count);
        const int input = net.input(2);
        std::vector<int> parts(count);
        for (int &part : parts)
            part = net.conv(input, count == 2 ? 16 : 5, 3, Padding::edge, {Activation::relu});
        const int mean = net.mean(parts);
        expect_agreement(device, net.finish({mean, net.conv(mean, 2)}));
    }
}

TEST(net, space_to_depth_with_every_fill)
{
    for (const Padding fill : {Padding::zero, Padding::edge, Padding::reflect})
        for (const int block : {2, 3, 4, 8}) {
            const Note note(text("fill %d, block %d", static_cast<int>(fill), block));
            Builder net(block);
            const int cells = net.space_to_depth(net.input(block == 8 ? 1 : 2), block);
            const int inner = net.conv(cells, block * block, 3, block == 3 ? Padding::none : Padding::zero);
            Graph graph = net.finish({net.depth_to_space(inner, block), net.narrowed(cells)});
            graph.fill = fill;
            expect_agreement(device, graph);
        }
}

TEST(net, shuffles_between_layers)
{
    for (const Padding padding : paddings)
        for (const int block : {2, 3, 4}) {
            const Note note(text("padding %d, block %d", static_cast<int>(padding), block));
            Builder net(block);
            const int fine = net.depth_to_space(net.conv(net.input(1), 3 * block * block, 3, padding), block);
            const int inner = net.conv(fine, 2, 3, padding, {Activation::relu});
            expect_agreement(device,
                             net.finish({fine, net.conv(net.space_to_depth(inner, 2), 2, 3, padding)}));
        }
}

TEST(net, enlargements)
{
    for (const Interpolation kind : {Interpolation::nearest, Interpolation::linear, Interpolation::cubic})
        for (const auto &[up, down] : {std::pair{2, 1}, {3, 1}, {4, 1}, {3, 2}, {5, 4}}) {
            const Note note(text("interpolation %d, %d/%d", static_cast<int>(kind), up, down));
            Builder net(up);
            const int input = net.input(1);
            const int plain = net.enlarge(input, up, down, kind, up == 3 ? -0.75F : -0.5F);
            const int features = net.enlarge(net.conv(input, 3), up, down, kind);
            const Padding padding = up == 2 ? Padding::zero : Padding::none;
            const int sum = net.conv(features, 1, 3, padding, {Activation::none, plain});
            expect_agreement(device, net.finish({plain, sum}));
        }
}

TEST(net, several_planes_in_and_out)
{
    Builder net;
    const int luma = net.input(1), chroma = net.input(2, 2), many = net.input(61, 2);
    const int cells = net.concat({net.space_to_depth(luma, 2), chroma, many});
    const int inner = net.conv(cells, 16, 3, Padding::edge, {Activation::relu});
    expect_agreement(device, net.finish({net.depth_to_space(inner, 2), net.conv(inner, 57), chroma, luma}));
}

TEST(net, unused_nodes_and_repeated_outputs)
{
    Builder net;
    const int unused = net.input(2), input = net.input(1);
    net.conv(unused, 8);
    const int used = net.conv(input, 2);
    net.pointwise(used);
    expect_agreement(device, net.finish({used, input, used}));
}

TEST(net, siblings_read_one_input)
{
    for (const int channels : {5, 16, 64}) {
        Builder net(channels);
        const int trunk = net.conv(net.input(1), channels, 3, Padding::edge, {Activation::relu});
        const int luma = net.conv(trunk, 16, 3, Padding::edge), chroma = net.conv(trunk, 8, 3, Padding::edge);
        const int gate = net.conv(trunk, 8, 3, Padding::zero, {Activation::sigmoid, absent, chroma});
        expect_agreement(device, net.finish({net.depth_to_space(luma, 4), net.depth_to_space(chroma, 2), gate,
                                             net.conv(trunk, 2, 5, Padding::none), net.conv(trunk, 1, 1)}));
    }
}
