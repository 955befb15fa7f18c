// Whole networks of the kinds that people use, and random ones, on every path.
#include <numeric>

#include "tests/unit/net/agreement.h"

using namespace test;

namespace {

// As SRVGGNetCompact: a plain chain, added to the enlarged input.
Graph chain(int channels, int depth, int scale, Padding padding)
{
    Builder net(channels);
    const int input = net.input(3);
    int last = input;
    for (int layer = 0; layer < depth - 1; layer++)
        last = net.conv(last, channels, 3, padding, {Activation::prelu});
    const int detail = net.depth_to_space(net.conv(last, 3 * scale * scale, 3, padding), scale);
    const int base = scale > 1 ? net.enlarge(input, scale, 1, Interpolation::nearest) : input;
    return net.finish({net.as_sum(net.pointwise(detail, {Activation::none, base}))});
}

// As ArtCNN: a skip round the inner layers, and no base.
Graph plain(int channels, int inner_layers, Padding padding)
{
    Builder net(channels);
    const int head = net.conv(net.input(1), channels, 3, padding);
    int last = head;
    for (int layer = 1; layer < inner_layers; layer++)
        last = net.conv(last, channels, 3, padding, {Activation::relu});
    last = net.conv(last, channels, 3, padding, {Activation::none, head});
    return net.finish({net.depth_to_space(net.conv(last, 4, 3, padding, {Activation::clip}), 2)});
}

// Each layer adds its own input, or multiplies by it.
Graph residual(int channels, int outputs)
{
    Builder net(channels);
    int last = net.conv(net.input(1), channels, 3, Padding::none);
    const int head = last;
    last = net.conv(last, channels, 3, Padding::none, {Activation::relu, last});
    last = net.conv(last, channels, 3, Padding::none, {Activation::sigmoid, absent, last});
    last = net.conv(last, channels, 3, Padding::none, {Activation::none, head});
    return net.finish({net.depth_to_space(net.conv(last, outputs, 3, Padding::none), 4)});
}

// Blocks with skips and gates, whose results are joined, and a skip round them all.
Graph gated(int channels, int blocks)
{
    Builder net(channels);
    const int head = net.conv(net.input(1), channels);
    std::vector<int> kept{head};
    for (int block = 0; block < blocks; block++) {
        const int first = net.conv(kept.back(), channels, 3, Padding::zero, {Activation::silu});
        const int second = net.conv(first, channels);
        const int gate = net.pointwise(second, {Activation::tanh});
        kept.push_back(net.pointwise(second, {Activation::none, kept.back(), gate}));
    }
    const int joined = net.conv(net.concat(kept), channels, 1);
    const int sum = net.conv(joined, channels, 3, Padding::zero, {Activation::none, head});
    return net.finish({net.depth_to_space(net.conv(sum, 4, 3, Padding::zero, {Activation::clip}), 2)});
}

// As SPAN: the gate's sigmoid is centred on zero.
Graph span(int channels, int blocks)
{
    Builder net(channels);
    const int head = net.conv(net.pointwise(net.input(3)), channels);
    int last = head, first_block = absent, inner = absent;
    for (int block = 0; block < blocks; block++) {
        inner = net.conv(last, channels, 3, Padding::zero, {Activation::silu});
        const int change =
            net.conv(net.conv(inner, channels, 3, Padding::zero, {Activation::silu}), channels);
        const int gate = net.pointwise(net.pointwise(change, {Activation::sigmoid}));
        last = net.as_sum(net.pointwise(change, {Activation::none, last, gate}));
        first_block = block ? first_block : last;
    }
    const int joined =
        net.conv(net.concat({head, net.conv(last, channels), first_block, inner}), channels, 1);
    return net.finish({net.depth_to_space(net.conv(joined, 12), 2)});
}

// As the video models. A cell becomes `side` pixels a side, so the scale is half of that.
Graph on_cells(int channels, int inner_layers, int side, Padding padding = Padding::zero, bool bypass = true)
{
    Builder net(channels + side);
    const int luma = net.input(1), chroma = net.input(2, 2);
    const int cells = net.concat({net.space_to_depth(luma, 2), chroma});
    int last = cells;
    for (int layer = 0; layer <= inner_layers; layer++)
        last = net.conv(last, channels, 3, layer ? padding : Padding::edge,
                        {Activation::centred_relu, absent, absent, true});
    const auto output = [&](int from, int block, int cell) {
        const int common = std::gcd(block, cell);
        const int outputs = net.channels(from) * block * block;
        const int linear = bypass ? net.conv(cells, outputs, 3, Padding::edge) : absent;
        int detail = net.conv(last, outputs, 3, padding, {Activation::none, linear});
        if (block > 1)
            detail = net.depth_to_space(detail, block);
        if (block > cell)
            from = net.enlarge(from, block / common, cell / common, Interpolation::nearest);
        return net.as_sum(net.pointwise(detail, {Activation::none, from}));
    };
    return net.finish({output(luma, side, 2), output(chroma, (side + 1) / 2, 1)});
}

// Nodes of any kind, each on earlier ones, at half, once or twice the picture's size.
class RandomGraph {
public:
    explicit RandomGraph(int seed) : net_(seed)
    {
        add(net_.input(1 + net_.below(3)), 0);
        if (net_.below(2))
            add(net_.input(1 + net_.below(2), 2), -1);
        for (int count = 4 + net_.below(12); count > 0; count--)
            grow();
    }

    Graph finish()
    {
        const Made last = made_.back(), other = made_[net_.below(static_cast<int>(made_.size()))];
        Graph graph = net_.finish({net_.narrowed(last.node), net_.narrowed(other.node)});
        graph.fill = paddings[net_.below(3)];
        return graph;
    }

private:
    struct Made {
        int node, octave;
    };

    void add(int node, int octave) { made_.push_back({node, octave}); }

    // An earlier node of that size, and with those channels unless they are 0; or `absent`.
    int partner(int octave, int channels)
    {
        std::vector<int> found;
        for (const Made &made : made_)
            if (made.octave == octave && (!channels || net_.channels(made.node) == channels))
                found.push_back(made.node);
        return found.empty() ? absent : found[net_.below(static_cast<int>(found.size()))];
    }

    Ending ending(int octave, int channels)
    {
        return {activations[net_.below(8)], net_.below(2) ? partner(octave, channels) : absent,
                net_.below(4) ? absent : partner(octave, channels), net_.below(4) == 0};
    }

    void grow()
    {
        const int count = static_cast<int>(made_.size());
        const auto [from, octave] = made_[count - 1 - net_.below(upres::lesser(count, 2))];
        const int channels = net_.channels(from), kind = net_.below(12);
        if (kind == 0) {
            add(net_.pointwise(from, ending(octave, channels)), octave);
        } else if (kind == 1) {
            const int other = partner(octave, 0);
            if (channels + net_.channels(other) <= upres::net::max_channels)
                add(net_.concat({from, other}), octave);
        } else if (kind == 2) {
            add(net_.mean({from, partner(octave, channels)}), octave);
        } else if (kind == 3 && octave > -1 && channels <= 16) {
            add(net_.space_to_depth(from, 2), octave - 1);
        } else if (kind == 4 && octave < 1 && channels % 4 == 0) {
            add(net_.depth_to_space(from, 2), octave + 1);
        } else if (kind == 5 && octave < 1) {
            add(net_.enlarge(from, 2, 1, static_cast<Interpolation>(net_.below(3))), octave + 1);
        } else {
            const int widths[] = {channels, channels, 4, 8, 16, 1 + net_.below(20)},
                      sides[] = {1, 3, 3, 3, 5};
            const int width = widths[net_.below(6)], side = sides[net_.below(5)];
            const Padding padding = paddings[net_.below(4)];
            add(net_.conv(from, width, side, padding, ending(octave, width)), octave);
        }
    }

    Builder net_;
    std::vector<Made> made_;
};

} // namespace

TEST(net, deep_chains)
{
    expect_agreement(device, chain(16, 64, 3, Padding::zero));
    expect_agreement(device, chain(32, 8, 4, Padding::none));
    expect_agreement(device, chain(48, 7, 2, Padding::reflect));
    expect_agreement(device, chain(64, 18, 2, Padding::zero));
    for (const int channels : {16, 32, 48, 64}) {
        const Note note(text("%d channels", channels));
        expect_agreement(device, chain(channels, 6, channels / 16, Padding::zero));
    }
}

TEST(net, skips_and_gates)
{
    for (const int channels : {16, 32, 48, 64}) {
        const Note note(text("%d channels", channels));
        expect_agreement(device, plain(channels, 5, channels == 32 ? Padding::none : Padding::zero));
        expect_agreement(device, gated(channels, 3));
        expect_agreement(device, residual(channels, channels == 32 ? 48 : 16));
        expect_agreement(device, span(channels, channels == 48 ? 6 : 2));
    }
}

// Each sum follows an activation, and the GPU makes it in that layer's epilogue.
TEST(net, running_sums)
{
    for (const int channels : {11, 32, 64})
        for (const int side : {1, 3, 5}) {
            const Note note(text("%d channels, side %d", channels, side));
            Builder net(side);
            const Padding padding = side == 1 ? Padding::none : Padding::zero;
            int sum = net.conv(net.input(2), channels);
            for (int term = 0; term < 3; term++) {
                const int layer = net.conv(sum, channels, side, padding, {Activation::centred_relu});
                sum = net.as_sum(net.pointwise(layer, {Activation::none, sum}));
            }
            expect_agreement(device, net.finish({net.conv(sum, 3)}), {77, 21});
        }
}

TEST(net, networks_on_cells)
{
    for (const int side : {2, 3, 4, 6, 8}) {
        const Note note(text("cells of %d", side));
        expect_agreement(device, on_cells(32, 4, side));
        expect_agreement(device, on_cells(64, 7, side));
        expect_agreement(device, on_cells(64, 1, side, Padding::zero, false));
    }
    expect_agreement(device, on_cells(64, 12, 4));
    expect_agreement(device, on_cells(32, 4, 4, Padding::zero, false));
    expect_agreement(device, on_cells(21, 4, 4));
    expect_agreement(device, on_cells(32, 2, 3, Padding::edge));
    expect_agreement(device, on_cells(32, 1, 3, Padding::reflect)); // which net_scatter ends, not net_tail
    expect_agreement(device, on_cells(16, 1, 4, Padding::reflect, false));
    expect_agreement(device, on_cells(64, 2, 6, Padding::none));
}

TEST(net, random_graphs)
{
    for (int seed = 0; seed < 60; seed++) {
        const Note note(text("seed %d", seed));
        expect_agreement(device, RandomGraph(seed).finish());
    }
}

TEST(net, pictures_of_many_tiles)
{
    if (device.backend == UPRES_BACKEND_CPU) {
        expect_agreement(device, chain(8, 3, 2, Padding::reflect), {263, 131});
        return;
    }
    expect_agreement(device, chain(64, 6, 2, Padding::zero), {1283, 727});
    expect_agreement(device, span(48, 2), {971, 547});
    expect_agreement(device, on_cells(64, 7, 4), {1923, 1085});
    expect_agreement(device, on_cells(32, 4, 3), {4099, 301});
    expect_agreement(device, on_cells(32, 4, 4), {1923, 1085});
    expect_agreement(device, plain(16, 5, Padding::zero), {1923, 1085});
    expect_agreement(device, plain(32, 5, Padding::none), {1283, 727});
}

TEST(net, compact_chains)
{
    expect_agreement(device, chain(64, 3, 2, Padding::zero), {35, 9});
    expect_agreement(device, on_cells(32, 2, 4), {37, 21});
    expect_agreement(device, on_cells(32, 4, 4), {37, 21});
    expect_agreement(device, residual(32, 48), {21, 13});
}

TEST(net, compact_graphs)
{
    expect_agreement(device, gated(48, 1), {19, 11});
    expect_agreement(device, span(48, 1), {19, 11});
    for (int seed = 0; seed < 6; seed++)
        expect_agreement(device, RandomGraph(seed).finish(), {13, 7});
}

TEST(net, memory_does_not_grow_with_the_picture)
{
    const auto bytes = [&](Size picture) {
        const Rig rig(device);
        const auto net = rig.backend().make_net(chain(64, 4, 2, Padding::zero), picture, wide_scaling);
        return rig.backend().allocated_bytes();
    };
    EXPECT(bytes({3840, 4320}) <= bytes({3840, 2160}) * 5 / 4);
}

HOST_TEST(net, threads_and_earlier_frames_change_no_pixel)
{
    const Graph graph = on_cells(16, 1, 4, Padding::edge);
    const Size picture{531, 263};
    const auto run_with = [&](int threads, int frames) {
        UpresDevice settings = device;
        settings.threads = threads;
        Rig rig(settings);
        const auto net = rig.backend().make_net(graph, picture, wide_scaling);
        std::vector<Plane> planes;
        while (frames-- > 0)
            planes = run_net(rig, *net, graph, picture, Stimulus(graph, picture, frames));
        return planes;
    };
    const std::vector<Plane> one = run_with(1, 1), several = run_with(5, 2);
    for (size_t index = 0; index < one.size(); index++)
        EXPECT(one[index].codes == several[index].codes);
}
