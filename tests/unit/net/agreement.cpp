#include "tests/unit/net/agreement.h"

#include <cmath>

#include "core/net/groups.h"
#include "cpu/net/kernels.h"

namespace test {
namespace {

using namespace upres;
using net::Node;

constexpr uint16_t guard_level = 0xa5c3;
constexpr int guard = 3; // samples to the right of an output, and rows below it

// In a network's values.
struct Tolerance {
    double largest, rms;
};
constexpr Tolerance fp32_tolerance{0.0004, 0.0002}, fp16_tolerance{0.03, 0.003};

Plane plane_of(const Graph &graph, const Node &node, Size picture)
{
    const int width = divide_up(picture.width * node.density, graph.cell);
    const int height = divide_up(picture.height * node.density, graph.cell);
    return {width, height, std::vector<uint16_t>(static_cast<size_t>(width) * height)};
}

// Multiply-adds for a pixel, with an allowance for handling each value.
double cost_of(const Graph &graph)
{
    double cost = 0;
    for (const Node &node : graph.nodes)
        cost += static_cast<double>(node.weights.size() + 20 * node.channels) * node.density * node.density;
    return cost / (graph.cell * graph.cell);
}

void expect_alike(const std::vector<Plane> &actual, const std::vector<Plane> &expected, Tolerance tolerance)
{
    double squares = 0, count = 0, clipped = 0;
    for (size_t index = 0; index < expected.size(); index++) {
        const Plane &plane = expected[index];
        for (int y = 0; y < plane.height; y++)
            for (int x = 0; x < plane.width; x++) {
                const double value = wide_scaling.value(actual[index].at(x, y));
                const double wanted = wide_scaling.value(plane.at(x, y));
                EXPECT_MSG(std::abs(value - wanted) <= tolerance.largest,
                           "plane %zu has %g at (%d, %d), not %g", index, value, x, y, wanted);
                squares += (value - wanted) * (value - wanted);
                clipped += plane.at(x, y) == 0 || plane.at(x, y) == max_level;
                count++;
            }
    }
    // A few samples say little about the mean.
    EXPECT_NEAR(std::sqrt(squares / greater(count, 100.0)), 0, tolerance.rms);
    EXPECT_MSG(clipped <= count / 20, "the graph's values are too large to compare");
}

// Appends a source for each of the node's planes.
void upload_input(Rig &rig, const Node &node, const Plane *planes, std::vector<Source> &sources)
{
    const int width = planes->width, height = planes->height;
    if (!node.packed) {
        for (int channel = 0; channel < node.channels; channel++)
            sources.push_back({reinterpret_cast<const uint8_t *>(rig.upload(planes[channel].codes)),
                               2 * width, width, height, 2, 2, 0, max_level});
        return;
    }
    auto packed = net::PackedPlanes::shaped({width, height}, node.channels);
    std::vector<net::Group> groups(packed.bytes() / net::group_bytes);
    packed.data = groups.data();
    for (int channel = 0; channel < node.channels; channel++)
        for (int i = 0; i < width * height; i++)
            packed.at(i % width, i / width, channel / net::group_channels)
                ->channels[channel % net::group_channels] =
                Half(wide_scaling.value(planes[channel].codes[i]));
    packed.data = rig.upload(groups);
    for (int channel = 0; channel < node.channels; channel++)
        sources.push_back(packed.source(channel));
}

std::vector<Plane> run_on(const UpresDevice &device, const Graph &graph, Size picture)
{
    Rig rig(device);
    const auto net = rig.backend().make_net(graph, picture, wide_scaling);
    // Nothing of an earlier frame may remain.
    if (device.backend == UPRES_BACKEND_CUDA)
        run_net(rig, *net, graph, picture, Stimulus(graph, picture, 1));
    return run_net(rig, *net, graph, picture, Stimulus(graph, picture));
}

} // namespace

Stimulus::Stimulus(const Graph &graph, Size picture, int seed) : frame_biases(graph.frame_biases)
{
    std::minstd_rand random(seed + 1);
    for (const Node &node : graph.nodes)
        for (int channel = 0; node.op == net::Op::input && channel < node.channels; channel++)
            for (uint16_t &level : planes.emplace_back(plane_of(graph, node, picture)).codes)
                level = static_cast<uint16_t>(24576 + 16 * (random() % 1024));
    for (float &bias : frame_biases)
        bias = static_cast<float>(random() % 256) / 512 - 0.25F;
}

std::vector<Plane> run_net(Rig &rig, net::Net &net, const Graph &graph, Size picture,
                           const Stimulus &stimulus)
{
    std::vector<Source> sources;
    for (const Node &node : graph.nodes)
        if (node.op == net::Op::input)
            upload_input(rig, node, &stimulus.planes[sources.size()], sources);
    std::vector<Plane> planes;
    std::vector<Target> targets;
    for (const int output : graph.outputs)
        for (int channel = 0; channel < graph.nodes[output].channels; channel++) {
            const Plane &plane = planes.emplace_back(plane_of(graph, graph.nodes[output], picture));
            uint16_t *levels = rig.filled((plane.width + guard) * (plane.height + guard), guard_level);
            Target target =
                LevelView(reinterpret_cast<uint8_t *>(levels), {plane.width, plane.height}).target();
            target.pitch = 2 * (plane.width + guard);
            targets.push_back(target);
        }

    net.run(sources.data(), targets.data(), graph.frame_biases ? rig.upload(stimulus.frame_biases) : nullptr);

    for (size_t index = 0; index < planes.size(); index++) {
        Plane &plane = planes[index];
        const int width = plane.width + guard, height = plane.height + guard;
        const Plane whole{width, height, rig.download<uint16_t>(targets[index].data, width * height)};
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                if (x < plane.width && y < plane.height)
                    plane.at(x, y) = whole.at(x, y);
                else
                    EXPECT_MSG(whole.at(x, y) == guard_level, "(%d, %d) lies outside plane %zu", x, y, index);
    }
    return planes;
}

void expect_agreement(const UpresDevice &device, const Graph &graph, Size picture)
{
    const Note note(text("%dx%d", picture.width, picture.height));
    if (device.backend == UPRES_BACKEND_CUDA) {
        expect_alike(run_on(device, graph, picture), run_on(twin(), graph, picture), fp16_tolerance);
        return;
    }
    UpresDevice forced = device;
    forced.cpu_path = UPRES_CPU_REFERENCE;
    const std::vector<Plane> expected = run_on(forced, graph, picture);
    for (const UpresCpuPath path : {UPRES_CPU_PORTABLE, UPRES_CPU_AVX2, UPRES_CPU_AVX512})
        if (cpu::offers(path)) {
            const Note which(text("cpu_path %d", path));
            forced.cpu_path = path;
            expect_alike(run_on(forced, graph, picture), expected, fp32_tolerance);
        }
}

void expect_agreement(const UpresDevice &device, const Graph &graph)
{
    expect_agreement(device, graph, {1, 1});
    expect_agreement(device, graph, {7, 5});
    const double budget = device.backend == UPRES_BACKEND_CUDA ? 2e9 : 4e6;
    const int seam = 131 * graph.cell - 1; // longer than a tile of the CPU's
    for (const Size size : {Size{29, 19}, {seam, 2}, {3, seam}, {149, 83}, {301, 211}})
        if (cost_of(graph) * size.width * size.height <= budget)
            expect_agreement(device, graph, size);
}

} // namespace test
