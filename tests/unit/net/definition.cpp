// Small cases of docs/networks.md, worked by hand, so that the paths cannot agree on a wrong reading.
#include <cmath>

#include "tests/unit/net/agreement.h"

using namespace test;

namespace {

using Values = std::vector<double>;

// The input's one plane is `given`, in eighths, row by row. So are the outputs, one after the other; only the
// first `expected` of them are compared.
void expect_result(const UpresDevice &device, const Graph &graph, Size picture, const Values &given,
                   const Values &expected, const std::vector<float> &frame_biases = {})
{
    Stimulus stimulus(graph, picture);
    stimulus.frame_biases = frame_biases;
    for (size_t i = 0; i < given.size(); i++)
        stimulus.planes[0].codes[i] = wide_scaling.level(static_cast<float>(given[i] / 8));
    Rig rig(device);
    const auto net = rig.backend().make_net(graph, picture, wide_scaling);
    Values actual;
    for (const Plane &plane : run_net(rig, *net, graph, picture, stimulus))
        for (const int level : plane.codes)
            actual.push_back(8 * wide_scaling.value(level));
    for (size_t i = 0; i < expected.size(); i++) {
        const Note note(text("value %zu", i));
        EXPECT_NEAR(actual.at(i), expected[i], device.backend == UPRES_BACKEND_CUDA ? 0.02 : 0.002);
    }
}

// Two layers. The first reads its right neighbour, and the second the position two to the left.
Graph right_then_left(Padding padding)
{
    Builder net;
    Graph graph = net.finish({net.conv(net.conv(net.input(1), 1, 3, padding), 1, 5, padding)});
    for (const auto &[node, tap] : {std::pair{1, 5}, {2, 10}}) {
        std::vector<float> &weights = graph.nodes[node].weights;
        weights.assign(weights.size(), 0);
        weights[tap] = 1;
        graph.nodes[node].epilogue.biases = {0};
    }
    return graph;
}

} // namespace

TEST(net, paddings_by_hand)
{
    const Values row{1, 2, 3, 4};
    expect_result(device, right_then_left(Padding::zero), {4, 1}, row, {0, 0, 2, 3});
    expect_result(device, right_then_left(Padding::edge), {4, 1}, row, {2, 2, 2, 3});
    expect_result(device, right_then_left(Padding::reflect), {4, 1}, row, {4, 3, 2, 3});
    expect_result(device, right_then_left(Padding::none), {4, 1}, row, {1, 1, 2, 3});
}

TEST(net, cells_and_fills_by_hand)
{
    Builder net;
    Graph graph = net.finish({net.space_to_depth(net.input(1), 2)});
    const Values rows{1, 2, 3, 4, 5, 6};
    expect_result(device, graph, {3, 2}, rows, {1, 3, 2, 3, 4, 6, 5, 6});
    graph.fill = Padding::reflect;
    expect_result(device, graph, {3, 2}, rows, {1, 3, 2, 2, 4, 6, 5, 5});
    graph.fill = Padding::zero;
    expect_result(device, graph, {3, 2}, rows, {1, 3, 2, 0, 4, 6, 5, 0});
    expect_result(device, net.finish({net.depth_to_space(1, 2)}), {3, 2}, rows, rows);
}

TEST(net, enlargements_by_hand)
{
    const auto enlarged = [](int up, int down, Interpolation interpolation) {
        Builder net;
        return net.finish({net.enlarge(net.input(1), up, down, interpolation)});
    };
    expect_result(device, enlarged(3, 2, Interpolation::nearest), {4, 1}, {1, 2, 3, 4}, {1, 2, 2, 3, 4, 4});
    expect_result(device, enlarged(2, 1, Interpolation::linear), {2, 1}, {0, 8}, {0, 2, 6, 8});
    expect_result(device, enlarged(2, 1, Interpolation::cubic), {2, 1}, {0, 8},
                  {-0.5625, 1.625, 6.375, 8.5625});
}

TEST(net, epilogues_by_hand)
{
    // The sum, bias, frame bias and added input come to -1 and 2. The result is multiplied by the input.
    const auto expect = [&](Activation activation, double low, double high) {
        const Note note(text("activation %d", static_cast<int>(activation)));
        Builder net;
        const int input = net.input(1);
        Graph graph = net.finish({net.pointwise(input, {activation, input, input})});
        graph.nodes[1].weights = {0.5F};
        upres::net::Epilogue &epilogue = graph.nodes[1].epilogue;
        epilogue.biases = {0.75F};
        epilogue.slopes = {0.25F};
        epilogue.frame_bias = 1;
        complete(graph);
        expect_result(device, graph, {2, 1}, {-8, 8}, {-8 * low, 8 * high}, {9, -0.25F});
    };
    const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
    expect(Activation::none, -1, 2);
    expect(Activation::relu, 0, 2);
    expect(Activation::centred_relu, -0.5, 1.5);
    expect(Activation::prelu, -0.25, 2);
    expect(Activation::silu, -sigmoid(-1), 2 * sigmoid(2));
    expect(Activation::sigmoid, sigmoid(-1), sigmoid(2));
    expect(Activation::tanh, std::tanh(-1), std::tanh(2));
    expect(Activation::clip, -0.375, 0.625);
}
